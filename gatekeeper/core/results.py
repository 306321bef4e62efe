"""The results of the commands that judge patches or look after history. `report.listings` renders them."""

from collections.abc import Mapping
from dataclasses import dataclass

from gatekeeper.core.command_result import CommandResult, json_if, not_in_json
from gatekeeper.core.reasons import Reason


@dataclass(frozen=True)
class FunctionSize:
    name: str
    lines: int
    complexity: int

    def __str__(self) -> str:
        return f"{self.name} ({self.lines} lines, complexity {self.complexity})"


@dataclass(frozen=True)
class LongestFunction:
    """A file's longest function, before and after a change. None where the file has no Python function."""

    before: FunctionSize | None
    after: FunctionSize | None

    def as_lines(self) -> list[str]:
        if self.before and self.after:
            return [f"longest function: {self.before} -> {self.after}"]
        return []


@dataclass(frozen=True)
class Judgement(CommandResult):
    """One judged draft, as a receipt keeps it. For commits, as from `verify --base`, it has no target."""

    target: str | None = json_if("target")
    drafter: str | None = json_if("target")
    subject: str | None = json_if("subject")  # what an accepted draft does, as a commit's subject
    longest_function: LongestFunction | None = json_if("subject")
    receipt: str | None = json_if("receipt")


@dataclass(frozen=True, kw_only=True)
class StepResult(Judgement):
    """`verify` of one patch, which may then have been applied."""

    receipt: str | None = None
    applied: bool = False
    commit: str | None = None


@dataclass(frozen=True)
class Attempt:
    verdict: str
    reason: Reason
    receipt: str | None


@dataclass(frozen=True)
class DraftCounts:
    accepted: int
    refused: int
    drift: int
    unproven: int


@dataclass(frozen=True)
class Tokens:
    prompt: int = 0
    reply: int = 0

    @property
    def total(self) -> int:
        return self.prompt + self.reply


@dataclass(frozen=True, kw_only=True)
class ProposeResult(StepResult):
    """The last attempt's result, and what all the attempts took."""

    drafts: DraftCounts
    tokens: Tokens
    attempts: tuple[Attempt, ...]
    pull_request: int | None = json_if("pull_request")  # the one that the service opened with this step


@dataclass(frozen=True)
class PromptResult(CommandResult):
    """`bundle` and `propose --dry-run`."""

    target: str
    prompt: str
    bytes: int


@dataclass(frozen=True)
class LandedStep:
    commit: str
    subject: str
    target: str
    receipt: str | None


@dataclass(frozen=True, kw_only=True)
class LoopResult(CommandResult):
    drafter: str
    drafts: DraftCounts
    tokens: Tokens
    branch: str
    steps: tuple[LandedStep, ...]
    stopped: str
    seconds: float
    longest_function: Mapping[str, LongestFunction]  # by target


@dataclass(frozen=True)
class ReviewResult(CommandResult):
    """A pull request's verdict. `base` is set if its commits were judged, and `number` once it is ready to post."""

    base: str | None = json_if("base")  # the merge base
    head: str | None = json_if("head")
    first_drift: str | None = json_if("base")  # the first commit that drifts
    first_drift_subject: str = not_in_json("")
    project: str | None = json_if("base")  # its folder, from git's root
    number: int | None = json_if("number")
    base_branch: str | None = json_if("number")
    waived_by: str | None = json_if("number")


def as_review(result: CommandResult) -> ReviewResult:
    """A result of another kind, such as a failure, keeps only its verdict."""
    return result if isinstance(result, ReviewResult) else ReviewResult(result.verdict)


@dataclass(frozen=True)
class DoctorCheck:
    name: str
    ok: bool
    reason: Reason
    message: str


@dataclass(frozen=True)
class DoctorResult(CommandResult):
    checks: tuple[DoctorCheck, ...]


@dataclass(frozen=True, kw_only=True)
class UndoResult(CommandResult):
    path: str
    edited: bool  # whether the file was edited after the step
    edits: str = not_in_json("")  # those edits, as a diff
    commits: tuple[str, ...]  # that touched the file after the step
    restored: bool = False
    saved: str | None = None  # where the discarded edits are


@dataclass(frozen=True)
class LogEntry:
    id: str
    time: str
    command: str
    verdict: str
    reason: Reason
    target: str | None
    drafter: str | None
    subject: str | None


@dataclass(frozen=True)
class LogResult(CommandResult):
    receipts: tuple[LogEntry, ...]


@dataclass(frozen=True)
class ShowResult(CommandResult):
    receipt: Mapping[str, object]  # the receipt's facts, and under "result" what its run printed with --json
    html: str | None = json_if("html")
