"""Python, as a `Language`."""

import re

from gatekeeper.core.change import Change
from gatekeeper.languages.protocol import AnalysisContext, LanguageAnalysis, WarmProcess
from gatekeeper.languages.python.analysis import analyse_python
from gatekeeper.languages.python.detect import is_python
from gatekeeper.languages.python.fork_server import ForkServer, launch_of
from gatekeeper.languages.python.syntax.parsing import syntax_error
from gatekeeper.workspace.scratch import Command, Scratch

_TRACEBACK = b"Traceback (most recent call last):"
# These messages hold private names, line numbers and addresses.
_OWN_ERROR = re.compile(
    rb"^(TypeError|NameError|UnboundLocalError|AttributeError|RecursionError): .*\n\Z", re.MULTILINE
)
_WARNING = re.compile(rb"^(.*):\d+: (\w*Warning: .*\n)(?:  .*\n)?", re.MULTILINE)
_ADDRESS = re.compile(rb" at 0x[0-9a-fA-F]{6,}")


class Python:
    def recognises(self, path: str, data: bytes) -> bool:
        return is_python(path, data)

    def syntax_error(self, data: bytes) -> str | None:
        problem = syntax_error(data)
        return str(problem) if problem else None

    def analyse(self, change: Change, context: AnalysisContext) -> LanguageAnalysis:
        return analyse_python(change, context)

    def start_warm(self, command: Command, scratch: Scratch) -> WarmProcess | None:
        launch = launch_of(command, scratch)
        return ForkServer(launch, command, scratch) if launch else None

    def without_own_wording(self, stdout: bytes, stderr: bytes) -> tuple[bytes, bytes]:
        stderr = _WARNING.sub(rb"\1: \2", stderr)
        if _TRACEBACK in stderr:
            stderr = _OWN_ERROR.sub(rb"\1\n", stderr)
        return _ADDRESS.sub(b" at 0x", stdout), _ADDRESS.sub(b" at 0x", stderr)
