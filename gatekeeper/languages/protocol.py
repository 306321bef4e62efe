"""What the gate needs of a programming language. A new one implements `Language`, and is listed in table.py."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Protocol

from gatekeeper.core.change import Change, Side
from gatekeeper.core.verdict import Gap
from gatekeeper.languages.plan import ProbePlan
from gatekeeper.languages.words import Words
from gatekeeper.workspace.process import Outcome
from gatekeeper.workspace.scratch import Command, Scratch
from gatekeeper.workspace.stream import Mask


@dataclass(frozen=True)
class AnalysisContext:
    """What a language may know of the project beyond the changed files."""

    # Whether a file other than the given ones holds a word.
    is_mentioned_outside: Callable[[Collection[str], str], bool]
    first_probe: Mapping[Side, int]  # lower numbers belong to other languages' files
    has_masked_output: bool  # if so, the changed statements' values are sampled, to see whether they vary


@dataclass(frozen=True)
class FileAnalysis:
    is_shown: bool  # whether a static proof shows that its behaviour is the same
    summary: str  # what was shown, or else the first obstacle
    gaps: tuple[Gap, ...] = ()  # those that no input can close


@dataclass(frozen=True)
class LanguageAnalysis:
    files: Mapping[str, FileAnalysis]
    plans: Mapping[Side, ProbePlan]
    words: Words


class WarmProcessFailed(Exception):
    """It has died or hangs, or can't stand in for cold starts of this program."""


class WarmProcess(Protocol):
    """A process that runs one program on many inputs, faster than starting it each time."""

    def run(self, command: Command, mask: Mask) -> Outcome: ...

    def preload(self, library_only: bool) -> None:
        """Load once what the runs so far have loaded, or only the part that is the language's own library."""

    def stop_learning(self) -> None:
        """Later runs need not note what they load."""

    def close(self) -> None: ...


class Language(Protocol):
    def recognises(self, path: str, data: bytes) -> bool: ...

    def syntax_error(self, data: bytes) -> str | None:
        """Why this is not valid code. It is never run."""

    def analyse(self, change: Change, context: AnalysisContext) -> LanguageAnalysis:
        """All that can be known without running. Both versions of each file are valid code of this language."""

    def start_warm(self, command: Command, scratch: Scratch) -> WarmProcess | None:
        """None if the command does not start a program of this language. Cold starts always work."""

    def without_own_wording(self, stdout: bytes, stderr: bytes) -> tuple[bytes, bytes]:
        """The output, less what the interpreter words by itself and a right patch may change."""
