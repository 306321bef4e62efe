"""What a search saw, as plain data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Drift, Gap

LEAST_FOR_THE_SHOWN = 96  # inputs after which a file that is shown statically is settled


class StopReason(IntEnum):
    """Where there were several searches, the last of these stands for all."""

    FINISHED = auto()  # its count of inputs is spent, or more could show nothing more
    NOT_ALLOWED = auto()  # there is no sandbox and no consent, so only the scenarios ran
    OUT_OF_TIME = auto()  # before it had tried the inputs that every change gets
    UNSTEADY = auto()  # too many differences came and went for the rest to be looked into
    COUNTEREXAMPLE = auto()


def _no_probes() -> dict[Side, frozenset[int]]:
    return dict.fromkeys(Side, frozenset())


@dataclass(frozen=True)
class FuzzResult:
    """By default, nothing was seen. `|` joins what two searches of one change saw."""

    stopped: StopReason = StopReason.FINISHED
    is_budget_spent: bool = (
        False  # it may have been spent after those inputs, on the goals that were still open
    )
    tried: int = 0  # derived inputs
    agreed: int = 0
    coverage: Mapping[Side, Coverage] = field(default_factory=lambda: dict.fromkeys(Side, Coverage()))
    killed: Mapping[Side, frozenset[int]] = field(default_factory=_no_probes)  # mutants, by probe
    # Sites at which a kind of value that never came is ruled out: their operand is one of the code's own
    # constants, or was found in an input, where every kind of value was then tried.
    settled_sites: Mapping[Side, frozenset[int]] = field(default_factory=_no_probes)
    counterexample: Drift | None = None
    # What it found besides, each with its file. One with no file is a gap of every file that is not shown.
    gaps: tuple[tuple[str, Gap], ...] = ()
    closing_inputs: tuple[Mapping[str, object], ...] = ()  # as scenarios

    @classmethod
    def of_lead(cls, message: str) -> FuzzResult:
        return cls(gaps=(("", Gap(Reason.STATE_DIFFERS, message)),))

    def __or__(self, other: FuzzResult) -> FuzzResult:
        return FuzzResult(
            max(self.stopped, other.stopped),
            self.is_budget_spent or other.is_budget_spent,
            self.tried + other.tried,
            self.agreed + other.agreed,
            {side: self.coverage[side] | other.coverage[side] for side in Side},
            {side: self.killed[side] | other.killed[side] for side in Side},
            {side: self.settled_sites[side] | other.settled_sites[side] for side in Side},
            self.counterexample or other.counterexample,
            self.gaps + other.gaps,
            self.closing_inputs + other.closing_inputs,
        )
