"""What every drafter gives, and is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from gatekeeper.bundle.task import Task
from gatekeeper.core.change import FileChange
from gatekeeper.core.verdict import Verdict
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.patch.refusal import Refusal

Failures = Sequence[Verdict]  # on the drafts of the round before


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

    @property
    def at_once(self) -> int:
        """The most drafts that it makes in one round."""

    def draft(self, task: Task, baseline: Baseline, failures: Failures, count: int) -> list[Draft] | Verdict:
        """One round: from one to `count` drafts. A verdict in return says why nothing is left."""
