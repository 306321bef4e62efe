"""Writing probes into a copy of a script. Every line keeps its number, and the program gets no new variable."""

import ast
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from gatekeeper.core.encoding import decode_lossless
from gatekeeper.languages.python.syntax.parsing import syntax_error, tree_of
from gatekeeper.patch.source import Source
from gatekeeper.toolchain.callgraph.facts import Script


@cache
def runtime_source(name: str) -> str:
    return (Path(__file__).with_name("runtime") / name).read_text()


def with_probes(script: Script, number: int, log: str, shell_tracer: str) -> bytes | None:
    """None if the script can't be traced."""
    if script.language == "shell" and (script.source or not script.problem):
        return _shell(script, number, shlex.quote(log), shlex.quote(shell_tracer))
    if script.language == "python" and not script.problem:
        traced = _python(script, number, log)
        return None if syntax_error(traced) else traced
    return None


def _shell(script: Script, number: int, log: str, tracer: str) -> bytes:
    # Each probe is a subshell with no stderr, so that neither `set -x` nor `set -e` tells of it.
    opening = f"{{ (set +eu; trap - ERR; _gk_file={number}; . {tracer} >>{log}) && :; }} 2>/dev/null; "
    first = re.search(rb"(?m)^(?!\xef\xbb\xbf#)[ \t]*(?=[^\s#])", script.source)
    edits = [(first.end(), opening) if first else (len(script.source), f"\n{opening}\n")]
    for call in script.calls:
        # A word that expands to none, and leaves `$?` as it was for the words after it.
        write = f"_gk=$?; command echo call $$ {number}:{call.line} >>{log} || :; exit $_gk"
        if call.mark_at is not None and not script.problem:
            edits.append((call.mark_at, f" $({{ {write}; }} 2>/dev/null)"))
    traced = script.source
    for at, text in sorted(edits, reverse=True):
        traced = traced[:at] + text.encode(errors="surrogateescape") + traced[at:]
    return traced


def _python(script: Script, number: int, log: str) -> bytes:
    source, body = Source.read(script.source), tree_of(script.source).body
    given = {"LOG": log, "FILE": number}
    probe = f"__import__('builtins').exec({runtime_source('tracer.py')!a}, {given!a})"
    edits = list(_opening(body, source.lines, probe))
    for line, column in {(call.line, call.mark_at) for call in script.calls if call.mark_at is not None}:
        mark = f"getattr(__import__('builtins'), '_gatekeeper_calls_', id)('{number}:{line}'); "
        edits.append((line, column, mark))
    lines = [*source.lines, ""]
    for line, column, text in sorted(edits, reverse=True):
        row = lines[line - 1].encode(errors="surrogateescape")
        lines[line - 1] = decode_lossless(row[:column] + text.encode() + row[column:])
    return source.rewritten(lines, final_newline=True)


def _opening(body: Sequence[ast.stmt], lines: Sequence[str], probe: str) -> Iterator[tuple[int, int, str]]:
    """The earliest place for the probe that adds no line, as (line, column, text) to insert."""
    prologue = [
        node
        for at, node in enumerate(body)
        if getattr(node, "module", "") == "__future__"
        or (at == 0 and isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    ]
    if prologue:
        yield *_end(prologue[-1]), f"; {probe}"
        return
    end = 0
    for node in body:
        # A traceback quotes its lines, so a blank one is best. A coding line holds only under a blank or a comment.
        blank = next((n for n in range(end + 1, node.lineno) if not lines[n - 1] and n > 1), None)
        if blank and not any(line.startswith("@") for line in lines[end:blank]):
            yield blank, 0, probe
            return
        while isinstance(node, ast.Try | ast.TryStar):
            node = node.body[0]
        if not hasattr(node, "body") and not isinstance(node, ast.Match):
            yield node.lineno, node.col_offset, f"{probe}; "
            return
        heads = [getattr(node, name, None) for name in ("test", "iter", "subject")]
        if head := next(filter(None, [*heads, *(i.context_expr for i in getattr(node, "items", ()))]), None):
            yield head.lineno, head.col_offset, f"({probe} or ("
            yield *_end(head), "))"
            return
        end = _end(next(outer for outer in body if _end(outer) >= _end(node)))[0]
    yield len(lines) + 1, 0, probe


def _end(node: ast.stmt | ast.expr) -> tuple[int, int]:
    return node.end_lineno or node.lineno, node.end_col_offset or 0
