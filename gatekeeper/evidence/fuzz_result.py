"""What a search saw, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.core.verdict import Drift
from gatekeeper.fuzzing.inputs.input import Input


class StopReason(Enum):
    FINISHED = auto()  # its count of inputs is spent, or more could show nothing more
    NOT_ALLOWED = auto()  # there is no sandbox and no consent, so only the scenarios ran
    COUNTEREXAMPLE = auto()
    OUT_OF_TIME = auto()
    UNSTEADY = auto()  # too many differences came and went for the rest to be looked into


@dataclass(frozen=True)
class FuzzResult:
    stopped: StopReason
    tried: int  # derived inputs
    agreed: int
    coverage: Mapping[Side, Coverage]
    killed: Mapping[Side, frozenset[int]]  # mutants, by probe
    survivors: Mapping[Side, tuple[int, ...]]
    counterexample: Drift | None
    inner_difference: Input | None  # the output agrees on it, but not the values within
    masked_effect: Input | None  # on it, the change's values may land inside a mask
