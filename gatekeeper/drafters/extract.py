"""rope's extract-method, on a copy of one file."""

import ast
import io
import re
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from pathlib import Path

from rope.base.exceptions import RopeError
from rope.base.project import Project
from rope.refactor.extract import ExtractMethod

from gatekeeper.bundle.task import Task
from gatekeeper.core.change import FileChange
from gatekeeper.core.reasons import Reason
from gatekeeper.drafters.candidates import Candidate
from gatekeeper.languages.python.functions import Function, FunctionNode, functions_in
from gatekeeper.languages.python.syntax.nodes import TemplateStr
from gatekeeper.patch.reply import Refusal, checked_change
from gatekeeper.patch.source import Source, joined

# rope also fails from within, on syntax that it does not know.
_ROPE_FAILURES = (
    RopeError,
    AssertionError,
    AttributeError,
    LookupError,
    RecursionError,
    SyntaxError,
    TypeError,
    ValueError,
)
_STAND_IN = re.compile(r"_gatekeeper_string_(\d+)\([^()]*\)")


def extract(task: Task, candidate: Candidate, name: str) -> FileChange | Refusal:
    """rope sees only the function, since any other part of the file could hold syntax that it fails on."""
    source = Source.read(task.source)
    function = candidate.function
    lines = list(source.lines)
    strings = _take_out_strings(lines, function.node)
    first, last = (_line_after_folding(line, function.node) for line in (candidate.first, candidate.last))
    header, plain_header = _without_type_parameters(lines, function.node)
    lines[_line_after_folding(function.node.lineno, function.node) - 1] = plain_header

    opening = _opening(function)
    shown = [*opening, *lines[function.first - 1 : _line_after_folding(function.last, function.node)]]
    offset = function.first - 1 - len(opening)
    start = len(joined(shown[: first - 1 - offset]))
    stop = len(joined(shown[: last - offset])) - 1
    try:
        drafted = _ask_rope(joined(shown), start, stop, name).removesuffix("\n").split("\n")[len(opening) :]
    except _ROPE_FAILURES as error:
        return Refusal(Reason.CANNOT_EXTRACT, f"rope can't extract from line {candidate.first}: {error}")
    if plain_header in drafted:
        drafted[drafted.index(plain_header)] = header
    restored = "\n".join(_put_back(line, strings) for line in drafted).split("\n")
    whole = [*source.lines[: function.first - 1], *restored, *source.lines[function.last :]]
    return checked_change(
        task.target, task.source, source.rewritten(_add_blank_line(task, source, whole, name))
    )


def _ask_rope(text: str, start: int, stop: int, name: str) -> str:
    with (
        tempfile.TemporaryDirectory(prefix="gatekeeper-") as folder,
        warnings.catch_warnings(action="ignore"),
        redirect_stdout(io.StringIO()),  # rope prints where it failed
    ):
        Path(folder, "target.py").write_bytes(text.encode(errors="surrogateescape"))
        project = Project(folder, ropefolder=None, automatic_soa=False)
        changes = ExtractMethod(project, project.get_file("target.py"), start, stop).get_changes(name)
    drafted: str = changes.changes[0].new_contents
    return drafted


def _opening(function: Function) -> list[str]:
    """The line that an indented function needs above it."""
    if "." in function.name:
        return ["class Owner:"]
    return ["if True:"] if function.node.col_offset else []


def _without_type_parameters(lines: list[str], node: FunctionNode) -> tuple[str, str]:
    """The `def` line as it is, and as a Python from before 3.12 can read it."""
    header = lines[_line_after_folding(node.lineno, node) - 1]
    if not getattr(node, "type_params", None):
        return header, header
    return header, re.sub(r"\[.*?\]\(", "(", header, count=1)


def _line_after_folding(line: int, function: FunctionNode) -> int:
    """Where a line is, once each string above it or ending on it takes a single line."""
    lost = 0
    for node in _strings([function]):
        if node.end_lineno and node.end_lineno <= line:
            lost += node.end_lineno - node.lineno
    return line - lost


def _take_out_strings(lines: list[str], function: FunctionNode) -> list[tuple[str, int]]:
    """rope fails on f-strings and re-indents the inside of long strings, so a call stands in for each.

    Gives each string's text, and the indent of the line that it began on.
    """
    strings: list[tuple[str, int]] = []
    for node in sorted(_strings([function]), key=lambda node: (-node.lineno, -node.col_offset)):
        rows = slice(node.lineno - 1, node.end_lineno)
        data = "\n".join(lines[rows]).encode()  # the tree's columns count bytes
        end = data.rfind(b"\n") + 1 + (node.end_col_offset or 0)
        names = ", ".join(dict.fromkeys(name.id for name in ast.walk(node) if isinstance(name, ast.Name)))
        stand_in = f"_gatekeeper_string_{len(strings)}({names})"
        strings.append((data[node.col_offset : end].decode(), _indent(lines[rows.start])))
        lines[rows] = [data[: node.col_offset].decode() + stand_in + data[end:].decode()]
    return strings


def _strings(nodes: Iterable[ast.AST]) -> Iterator[ast.expr]:
    for node in nodes:
        if isinstance(node, (ast.JoinedStr, TemplateStr)) or (
            isinstance(node, ast.Constant) and node.lineno != node.end_lineno
        ):
            yield node
        else:
            yield from _strings(ast.iter_child_nodes(node))


def _put_back(line: str, strings: list[tuple[str, int]]) -> str:
    def text(stand_in: re.Match[str]) -> str:
        string, indent = strings[int(stand_in[1])]
        if re.search(r"'''|\"\"\"|\\\n", string):
            return string
        return string.replace("\n" + " " * (indent - _indent(line)), "\n")  # pieces side by side may move

    return _STAND_IN.sub(text, line)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _add_blank_line(task: Task, source: Source, lines: list[str], name: str) -> list[str]:
    """rope leaves one blank line above a new function. Most files have two at the top level."""
    new = next((f for f in functions_in(task.target, source.rewritten(lines)) if f.name == name), None)
    roomy = re.search(r"\n\n\n(def|class|@)", source.text)
    if new and roomy and lines[new.first - 3].strip():
        return [*lines[: new.first - 1], "", *lines[new.first - 1 :]]
    return lines
