"""What a search saw, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.core.verdict import Drift
from gatekeeper.fuzzing.inputs.input import Input

LEAST_FOR_THE_SHOWN = 96  # inputs after which a file that is shown statically is settled


class StopReason(Enum):
    FINISHED = auto()  # its count of inputs is spent, or more could show nothing more
    NOT_ALLOWED = auto()  # there is no sandbox and no consent, so only the scenarios ran
    COUNTEREXAMPLE = auto()
    OUT_OF_TIME = auto()  # before it had tried the inputs that every change gets
    UNSTEADY = auto()  # too many differences came and went for the rest to be looked into


@dataclass(frozen=True)
class FuzzResult:
    stopped: StopReason
    is_budget_spent: bool  # it may have been spent after those inputs, on the goals that were still open
    tried: int  # derived inputs
    agreed: int
    coverage: Mapping[Side, Coverage]
    killed: Mapping[Side, frozenset[int]]  # mutants, by probe
    survivors: Mapping[Side, tuple[int, ...]]
    # Sites at which a kind of value that never came is ruled out: their operand is one of the code's own
    # constants, or was found in an input, where every kind of value was then tried.
    settled_sites: Mapping[Side, frozenset[int]]
    counterexample: Drift | None
    inner_difference: Input | None  # the output agrees on it, but not the values within
    other_processes: Input | None  # on it, the versions start different programs
    masked_effect: Input | None  # on it, the change's values may land inside a mask
