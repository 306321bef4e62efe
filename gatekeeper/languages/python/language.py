"""Python, as a `Language`."""

import ast
import re
from importlib.util import decode_source

from gatekeeper.core.change import Change
from gatekeeper.languages.protocol import AnalysisContext, LanguageAnalysis, Start, WarmProcess
from gatekeeper.languages.python.analysis import analyse_python
from gatekeeper.languages.python.astdiff.shared_expressions import quote
from gatekeeper.languages.python.detect import is_python
from gatekeeper.languages.python.fork_server import ForkServer
from gatekeeper.languages.python.functions import functions_in
from gatekeeper.languages.python.launch import launch_behind_wrapper, launch_of
from gatekeeper.languages.python.syntax.parsing import syntax_error, tree_of
from gatekeeper.workspace.scratch import Command, Scratch

_NEAR_LINES = 12  # a gap is at the start of its statement, and may quote a later line of that
_TRACEBACK = b"Traceback (most recent call last):\n"
_CHAINED = (b"another exception occurred:\n\n", b"the following exception:\n\n")
_EXCEPTION = re.compile(rb"(?:  .*\n)*([\w.]+)(?=: |\n)")
_WARNING = re.compile(rb"^(.*):\d+: (\w*Warning: .*\n)(?:  .*\n)?", re.MULTILINE)
_ADDRESS = re.compile(rb" at 0x[0-9a-fA-F]{6,}")


class Python:
    has_exact_parser = True

    def recognises(self, path: str, data: bytes) -> bool:
        return is_python(path, data)

    def syntax_error(self, data: bytes) -> str | None:
        problem = syntax_error(data)
        return str(problem) if problem else None

    def functions(self, path: str, data: bytes) -> dict[str, range]:
        return {each.name: range(each.first, each.last + 1) for each in functions_in(path, data)}

    def as_written(self, message: str, data: bytes, line: int) -> str:
        text = decode_source(data)
        for node in ast.walk(tree_of(data)):
            if (
                isinstance(node, ast.expr | ast.keyword | ast.stmt)
                and line <= node.lineno < line + _NEAR_LINES
            ):
                written = quote(node) in message and ast.get_source_segment(text, node)
                if written and len(written) < 100 and "\n" not in written:
                    message = message.replace(quote(node), f"`{written}`")
        return message

    def analyse(self, change: Change, context: AnalysisContext) -> LanguageAnalysis:
        return analyse_python(change, context)

    def start_warm(
        self, command: Command, scratch: Scratch, coverage_map: str, seen: Start | None
    ) -> WarmProcess | None:
        launch = launch_behind_wrapper(command, scratch, seen) if seen else launch_of(command, scratch)
        return ForkServer(launch, command, scratch, coverage_map) if launch else None

    def without_own_wording(self, stdout: bytes, stderr: bytes) -> tuple[bytes, bytes]:
        if b"Warning: " in stderr:
            stderr = _WARNING.sub(rb"\1: \2", stderr)
        if b" at 0x" in stdout or b" at 0x" in stderr:
            stdout, stderr = _ADDRESS.sub(b" at 0x", stdout), _ADDRESS.sub(b" at 0x", stderr)
        return stdout, _with_exception_type_alone(stderr)


def _with_exception_type_alone(stderr: bytes) -> bytes:
    """A traceback's message holds private names and the interpreter's wording, and its chain is no contract."""
    before, *tracebacks = stderr.split(_TRACEBACK)
    kept = [before]
    for text in tracebacks:
        if text.endswith(_CHAINED):
            continue
        exception = _EXCEPTION.match(text)
        if exception and text is tracebacks[-1]:
            text = exception[1].rpartition(b".")[2] + b"\n"  # a class may move to another module
        kept.append(text)
    return _TRACEBACK.join(kept)
