"""What every drafter gives, and is given."""

from dataclasses import dataclass
from typing import Protocol

from gatekeeper.bundle.task import Task
from gatekeeper.core.change import FileChange
from gatekeeper.core.verdict import Verdict
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.patch.refusal import Refusal


@dataclass(frozen=True)
class Draft:
    outcome: FileChange | Refusal
    prompt: str | None = None
    reply: str | None = None
    prompt_tokens: int = 0
    reply_tokens: int = 0
    warnings: tuple[str, ...] = ()


class Drafter(Protocol):
    """One serves a whole run, and remembers what it has tried."""

    @property
    def name(self) -> str: ...

    @property
    def hint(self) -> str:
        """What more attempts would bring, for a user whose attempts have all failed."""

    def draft(self, task: Task, baseline: Baseline, last: Verdict | None) -> Draft | Verdict:
        """`last` is the verdict on the attempt before. A verdict in return says why nothing is left."""
