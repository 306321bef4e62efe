"""The record of one judged draft. `history.receipts` stores it."""

import secrets
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime

from gatekeeper.core.results import Judgement
from gatekeeper.core.verdict import Verdict


@dataclass(frozen=True)
class Receipt:
    judgement: Judgement
    command: str
    target: str | None  # None where commits were judged
    seconds: float
    drafter: str | None = None
    goal: str | None = None
    prompt: str | None = None
    reply: str | None = None
    prompt_tokens: int = 0
    reply_tokens: int = 0
    baseline: str | None = None  # the commit that the working tree stood on, or the merge base
    target_digest: str | None = None  # SHA-256 of the target before the change
    oracle_digest: str = ""
    project: str = "."  # its folder, from git's root
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    time: str = field(default_factory=lambda: datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))

    @property
    def verdict(self) -> Verdict:
        return self.judgement.verdict

    def facts(self) -> dict[str, object]:
        """All but the judgement."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.name != "judgement"}
