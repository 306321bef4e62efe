"""The verdict that every command ends with, and the error that carries one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

from gatekeeper.core.reasons import Reason
from gatekeeper.core.status import Status as Status


@dataclass(frozen=True)
class Difference:
    """One way in which two results differ. `lines` is a short diff, with invisible characters spelt out."""

    channel: str  # such as "exit_code", "stdout", "stderr", "file", "test", "call" or "api"
    summary: str
    lines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Judged:
    """What a verdict is about: a patch, two commits, or a commit and the working tree."""

    base: str | None  # for a patch, the commit that the working tree stood on
    head: str | None
    patch: str | None  # the start of the SHA-256 of its diff
    files: tuple[str, ...]


@dataclass(frozen=True)
class Culprit:
    """A part of a change, without which a drift goes away. With no lines, it is the whole file."""

    path: str
    function: str | None = None
    lines: tuple[int, ...] = ()
    old_lines: tuple[int, ...] = ()


@dataclass(frozen=True)
class Drift:
    """A scenario, a check, a derived input or a call whose result changed."""

    name: str
    differences: tuple[Difference, ...]
    kind: str = "scenario"  # or "check", "derived" or "call"
    hidden: bool = False
    cause: str | None = None  # set when something other than the program explains it
    scenario: Mapping[str, object] | None = None  # a derived input, ready to paste
    test: str | None = None  # a call, as a pytest function that passes on the old code alone
    command: str | None = None  # its input, as shell commands
    at_fault: tuple[Culprit, ...] = ()


@dataclass(frozen=True)
class GapWaiver:
    reason: str
    by: str | None = None  # on a pull request, who gave it


@dataclass(frozen=True)
class Gap:
    """A place where the oracle could not have seen a mistake."""

    reason: Reason
    message: str
    line: int | None = None
    side: str = "new"  # which version of the file `line` counts in
    lines: tuple[int, ...] = ()  # set if it is about several
    id: str = ""  # the same for as long as the code of its function is, or else of its file
    function: str | None = None
    advice: str = ""
    waiver: GapWaiver | None = None
    code: tuple[str, ...] = ()  # its first lines, as they stand in the file


class PartState(StrEnum):
    SHOWN = "shown"
    TESTED = "tested"
    NOT_JUDGED = "not-judged"
    GAP = "gap"


@dataclass(frozen=True)
class Part:
    """A function, another definition, some statements or a whole file that a change touches."""

    name: str
    state: PartState
    detail: str = ""  # what was shown; or why it was not, or was not judged


@dataclass(frozen=True)
class FileEvidence:
    """What is known of one changed file."""

    path: str
    ran: bool = False  # a scenario was seen to use the patched copy
    proof: str | None = None
    statements: int = 0
    statements_run: int = 0
    branches: int = 0
    branches_run: int = 0
    faults: int = 0
    faults_noticed: int = 0
    gaps: tuple[Gap, ...] = ()
    parts: tuple[Part, ...] = ()

    @property
    def open_gaps(self) -> tuple[Gap, ...]:
        return tuple(gap for gap in self.gaps if not gap.waiver)

    @property
    def is_judged(self) -> bool:
        return not any(part.state is PartState.NOT_JUDGED for part in self.parts)


@dataclass(frozen=True)
class Evidence:
    """Why a change whose bytes match may be trusted, or may not."""

    scenarios: int
    checks: int
    inputs: int
    files: tuple[FileEvidence, ...]
    tests_set_aside: tuple[str, ...] = ()
    tests: int = 0
    failing_tests: tuple[str, ...] = ()  # before the change, or now and then; they judge nothing
    closing_inputs: tuple[Mapping[str, object], ...] = ()  # as scenarios: derived inputs that closed a gap


@dataclass(frozen=True)
class Verdict:
    """How a command ended. `message` names the cause and the next thing to do."""

    status: Status
    reason: Reason
    message: str
    diff: bytes | None = None  # set where a patch was judged
    drift: tuple[Drift, ...] = ()
    evidence: Evidence | None = None
    sandbox: str | None = None
    warnings: tuple[str, ...] = ()
    hint: str = ""  # a last sentence that suits the command line, which another front end may replace
    judged: Judged | None = None

    @property
    def full_message(self) -> str:
        """The message and the hint, as they are shown and stored."""
        return f"{self.message} {self.hint}" if self.hint else self.message

    @property
    def ok(self) -> bool:
        return self.status is Status.OK

    @property
    def word(self) -> str:
        return "clean" if self.ok and self.diff is None else self.status.word

    @property
    def files(self) -> tuple[FileEvidence, ...]:
        """The evidence for each changed file, if there is any."""
        return self.evidence.files if self.evidence else ()

    @property
    def rejects(self) -> bool:
        """Whether a patch was judged and did not pass, as opposed to a failure to judge it."""
        return self.status in (Status.DRIFT, Status.REFUSED, Status.UNPROVEN)

    def with_text(self, text: str) -> Verdict:
        """With `text` after all that it says now."""
        return replace(self, message=self.full_message + text, hint="")

    def with_warnings(self, *warnings: str) -> Verdict:
        return replace(self, warnings=(*self.warnings, *warnings))

    def overruled_by(self, other: Verdict) -> Verdict:
        """With the status, reason and words of `other`. The diff and the findings stay."""
        return replace(self, status=other.status, reason=other.reason, message=other.message, hint=other.hint)


class GatekeeperError(Exception):
    """The work can't go on. A rejected patch is never one of these: that is a `Verdict`."""

    def __init__(self, status: Status, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.verdict = Verdict(status, reason, message)

    @classmethod
    def of(cls, verdict: Verdict) -> GatekeeperError:
        error = cls(verdict.status, verdict.reason, verdict.message)
        error.verdict = verdict
        return error
