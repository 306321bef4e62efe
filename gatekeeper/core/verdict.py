"""The exit statuses, and the immutable result that every command ends with."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum


class Status(IntEnum):
    """One meaning per number, across all commands."""

    word: str
    meaning: str

    def __new__(cls, code: int, word: str = "", meaning: str = "") -> Status:
        member = int.__new__(cls, code)
        member._value_, member.word, member.meaning = code, word, meaning
        return member

    OK = 0, "accepted", "the patch keeps behaviour; the word is `clean` where no patch is judged"
    FAILED = 1, "failed", "Gatekeeper itself failed; nothing is known"
    USAGE = 2, "usage", "a bad argument, setting or scenario file; a required sandbox is missing"
    DRIFT = 3, "drift", "behaviour differs"
    REFUSED = 4, "refused", "the patch breaks the rules, can't be read, or no longer fits the target"
    UNPROVEN = 5, "unproven", "the bytes match, but the oracle could not have seen a mistake there"
    WITHHELD = 6, "withheld", "a secret, or too large a prompt; nothing was sent"
    ENDPOINT = 7, "endpoint", "the model's endpoint or the forge failed"
    NO_ORACLE = 8, "no-oracle", "the oracle can't judge: missing, empty, red or flaky before the patch"
    FINDINGS = 9, "findings", "a look-over, such as `doctor`, found something"
    INTERRUPTED = 130, "interrupted", "stopped by Ctrl-C or SIGTERM"


@dataclass(frozen=True)
class Difference:
    """One way in which two results differ. `lines` is a short diff, with invisible characters spelt out."""

    channel: str  # "exit_code", "stdout", "stderr" or "file"
    summary: str
    lines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Drift:
    """A scenario, a check or a derived input whose result changed."""

    name: str
    differences: tuple[Difference, ...]
    kind: str = "scenario"  # or "check", or "derived"
    hidden: bool = False
    cause: str | None = None  # set when something other than the program explains it
    scenario: Mapping[str, object] | None = None  # a derived input, ready to paste


@dataclass(frozen=True)
class Gap:
    """A place where the oracle could not have seen a mistake."""

    reason: str
    message: str
    line: int | None = None
    side: str = "new"  # which version of the file `line` counts in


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


@dataclass(frozen=True)
class Evidence:
    """Why a change whose bytes match may be trusted, or may not."""

    scenarios: int
    checks: int
    inputs: int
    files: tuple[FileEvidence, ...]


@dataclass(frozen=True)
class Verdict:
    """How a command ended. `message` names the cause and the next thing to do."""

    status: Status
    reason: str
    message: str
    diff: bytes | None = None  # set where a patch was judged
    drift: tuple[Drift, ...] = ()
    evidence: Evidence | None = None
    sandbox: str | None = None
    warnings: tuple[str, ...] = ()
    details: Mapping[str, object] = field(default_factory=dict)  # a command's own JSON fields
    listing: tuple[str, ...] = ()  # the same facts as lines for a terminal, shown above the message

    @property
    def ok(self) -> bool:
        return self.status is Status.OK

    @property
    def word(self) -> str:
        return "clean" if self.ok and self.diff is None else self.status.word


class GatekeeperError(Exception):
    """The work can't go on. A rejected patch is never one of these: that is a `Verdict`."""

    def __init__(self, status: Status, reason: str, message: str) -> None:
        super().__init__(message)
        self.verdict = Verdict(status, reason, message)

    @classmethod
    def of(cls, verdict: Verdict) -> GatekeeperError:
        error = cls(verdict.status, verdict.reason, verdict.message)
        error.verdict = verdict
        return error
