"""rope's extract-method, on a copy of one file."""

import ast
import re
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from rope.base.exceptions import RopeError
from rope.base.project import Project
from rope.refactor.extract import ExtractMethod

from gatekeeper.bundle.task import Task
from gatekeeper.drafters.candidates import Candidate
from gatekeeper.patch.change import FileChange
from gatekeeper.patch.functions import functions_in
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
)
_STAND_IN = re.compile(r"_gatekeeper_string_(\d+)\([^()]*\)")


def extract(task: Task, candidate: Candidate, name: str) -> FileChange | Refusal:
    source = Source.read(task.source)
    lines = list(source.lines)
    strings = _take_out_strings(lines, candidate)
    last = candidate.last - (len(source.lines) - len(lines))
    start, stop = len(joined(lines[: candidate.first - 1])), len(joined(lines[:last])) - 1
    with (
        tempfile.TemporaryDirectory(prefix="gatekeeper-") as folder,
        warnings.catch_warnings(action="ignore"),
    ):
        Path(folder, "target.py").write_bytes(joined(lines).encode(source.encoding, "surrogateescape"))
        project = Project(folder, ropefolder=None, automatic_soa=False)
        try:
            changes = ExtractMethod(project, project.get_file("target.py"), start, stop).get_changes(name)
        except _ROPE_FAILURES as error:
            return Refusal("cannot-extract", f"rope can't extract from line {candidate.first}: {error}")
    drafted = "\n".join(_put_back(line, strings) for line in changes.changes[0].new_contents.split("\n"))
    result = _spaced(task, source, drafted.removesuffix("\n").split("\n"), name)
    return checked_change(task.target, task.source, source.rewritten(result))


def _take_out_strings(lines: list[str], candidate: Candidate) -> list[tuple[str, int]]:
    """rope fails on f-strings and re-indents the inside of long strings, so a call stands in for each.

    Gives each string's text, and the indent of the line that it began on.
    """
    strings: list[tuple[str, int]] = []
    for node in sorted(_strings(candidate.statements), key=lambda node: (-node.lineno, -node.col_offset)):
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
        if isinstance(node, ast.JoinedStr) or (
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


def _spaced(task: Task, source: Source, lines: list[str], name: str) -> list[str]:
    """rope leaves one blank line above a new function. Most files have two at the top level."""
    new = next((f for f in functions_in(task.target, source.rewritten(lines)) if f.name == name), None)
    roomy = re.search(r"\n\n\n(def|class|@)", source.text)
    if new and roomy and lines[new.first - 3].strip():
        return [*lines[: new.first - 1], "", *lines[new.first - 1 :]]
    return lines
