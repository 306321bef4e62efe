"""bash and POSIX sh, as a `Language`. The parser loads only when a change has such a file."""

from gatekeeper.core.change import Change
from gatekeeper.languages.protocol import AnalysisContext, LanguageAnalysis, Start, WarmProcess
from gatekeeper.languages.shell.detect import is_shell
from gatekeeper.workspace.scratch import Command, Scratch


class Shell:
    has_exact_parser = False

    def recognises(self, path: str, data: bytes) -> bool:
        return is_shell(path, data)

    def syntax_error(self, data: bytes) -> str | None:
        from gatekeeper.languages.shell.analysis import syntax_error

        return syntax_error(data)

    def functions(self, path: str, data: bytes) -> dict[str, range]:
        from gatekeeper.languages.shell import syntax

        nodes = syntax.below(syntax.parse(data), "function_definition")
        return {syntax.name_of(node): range(syntax.line(node), node.end_point[0] + 2) for node in nodes}

    def as_written(self, message: str, data: bytes, line: int) -> str:
        return message

    def analyse(self, change: Change, context: AnalysisContext) -> LanguageAnalysis:
        from gatekeeper.languages.shell.analysis import analyse_shell

        return analyse_shell(change, context)

    def start_warm(
        self, command: Command, scratch: Scratch, coverage_map: str, seen: Start | None
    ) -> WarmProcess | None:
        return None

    def without_own_wording(self, stdout: bytes, stderr: bytes) -> tuple[bytes, bytes]:
        """Only the project can tell the shell's messages from a program's own; see oracle/shell_errors.py."""
        return stdout, stderr
