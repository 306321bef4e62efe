"""What the gate needs of a programming language. A new one implements `Language`, and is listed in table.py."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from gatekeeper.core.change import Change, Side
from gatekeeper.core.verdict import Gap, Part
from gatekeeper.languages.plan import ProbePlan
from gatekeeper.languages.words import Words
from gatekeeper.workspace.effects import FileState, Written
from gatekeeper.workspace.process import Outcome
from gatekeeper.workspace.scratch import Command, Scratch
from gatekeeper.workspace.stream import Mask


@dataclass(frozen=True)
class Surroundings:
    """The project around the changed files. By default there is nothing else."""

    sources: Mapping[str, bytes] = field(default_factory=dict)  # its Python files, tests too
    is_program: Callable[[str], bool] = lambda path: True  # as against a test or a doc
    holders: Callable[[str], Collection[str]] = lambda word: ()  # the files of any kind that hold a word
    is_public: Callable[[str], bool | None] = lambda path: (
        None
    )  # what the config says of a module, if anything
    # Whether a script of ours succeeds, on the project's interpreter and in the sandbox.
    run_python: Callable[[Side, str, Sequence[str]], bool] = lambda side, script, arguments: False
    oldest_python: tuple[int, int] = (3, 0)  # that the project says it supports


@dataclass(frozen=True)
class AnalysisContext:
    """What a language may know of the project beyond the changed files."""

    surroundings: Surroundings
    # Whether a file other than the given ones holds a word.
    is_mentioned_outside: Callable[[Collection[str], str], bool]
    # Unchanged files that lead to the changed ones. Probes there guide the search.
    callers: Callable[[], Mapping[str, bytes]]
    entries: Mapping[
        str, bytes
    ]  # the first few of those: if one loads, the scenarios do run the scratch tree
    first_probe: Mapping[Side, int]  # lower numbers belong to other languages' files
    has_masked_output: bool  # if so, the changed statements' values are sampled, to see whether they vary


class Home(NamedTuple):
    """The definition that a line belongs to."""

    name: str | None
    code: str  # stands for both its versions


@dataclass(frozen=True)
class AdaptedTest:
    source: bytes
    dropped: tuple[str, ...]


@dataclass(frozen=True)
class FileAnalysis:
    is_shown: bool  # whether a static proof shows that its behaviour is the same
    summary: str  # what was shown, or else the first obstacle
    gaps: tuple[Gap, ...]  # those that no input can close
    parts: tuple[Part, ...]  # one that is not shown counts as tested, until it has a gap
    home_of: Callable[[Side, int], Home]
    loads: Callable[[], bool]  # tries whether the new version does, for a shown file that no input loaded


@dataclass(frozen=True)
class LanguageAnalysis:
    files: Mapping[str, FileAnalysis]
    plans: Mapping[Side, ProbePlan]
    words: Words
    # From a test file of the base, by path and content, to one that fits the names that are shown to be gone.
    adapt_test: Callable[[str, bytes], AdaptedTest | None]


class WarmProcessFailed(Exception):
    """It has died or hangs, or can't stand in for cold starts of this program."""


@dataclass(frozen=True)
class Job:
    """One run of a batch."""

    command: Command
    files: Mapping[str, FileState | None]  # to write or delete first, by the names of workspace/effects.py
    mutant: int
    cpu_seconds: float
    observe: bool


@dataclass(frozen=True)
class JobResult:
    outcome: Outcome
    seconds: float
    header: bytes  # this and the next two are the parts of the coverage map
    log: bytes
    probes: bytes
    written: Mapping[str, Written]


class WarmProcess(Protocol):
    """A process that runs one program on many inputs, faster than starting it each time."""

    def run(self, command: Command, mask: Mask, learn: bool = False) -> Outcome:
        """One run, as isolated as a cold one. With `learn`, it notes what the run loads."""

    def preload(self, library_only: bool) -> bool:
        """Load once what runs were seen to load. Says whether some of that is the project's own code."""

    def run_batch(self, jobs: Sequence[Job]) -> tuple[list[JobResult], bool]:
        """Runs that may leak state to each other, up to the first that can't be run this way.

        Also says whether that one used up its processor time. The caller resets the scratch tree afterwards.
        """

    def close(self) -> None: ...


@dataclass(frozen=True)
class Start:
    """How an instrumented file's interpreter was seen to be started, behind whatever wrapper."""

    argv: tuple[str, ...]
    cwd: str
    env: Mapping[str, str]


class Language(Protocol):
    has_exact_parser: bool  # if not, code that it can't parse may still be valid

    def recognises(self, path: str, data: bytes) -> bool: ...

    def syntax_error(self, data: bytes) -> str | None:
        """Why this is not valid code. It is never run."""

    def functions(self, path: str, data: bytes) -> Mapping[str, range]:
        """The lines of each, by its name."""

    def as_written(self, message: str, data: bytes, line: int) -> str:
        """The message of a gap on that line, with the code that it quotes spelt as in the file."""

    def analyse(self, change: Change, context: AnalysisContext) -> LanguageAnalysis:
        """All that can be known without running. Both versions of each file are valid code of this language."""

    def start_warm(
        self, command: Command, scratch: Scratch, coverage_map: str, seen: Start | None
    ) -> WarmProcess | None:
        """None if the command does not start a program of this language. Cold starts always work."""

    def without_own_wording(self, stdout: bytes, stderr: bytes) -> tuple[bytes, bytes]:
        """The output, less what the interpreter words by itself and a right patch may change."""
