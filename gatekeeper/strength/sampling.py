"""Which of a program's many possible faults to plant."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Sequence

from gatekeeper.languages.python.astdiff.statements import Statement
from gatekeeper.languages.python.mutators import Mutant
from gatekeeper.strength.project_harness import all_mutants

_MOST_A_FUNCTION = 40
_MOST_OUTSIDE_FUNCTIONS = 30  # these run on import, so each try costs a cold start


def sample(
    statements: Sequence[Statement], ran: Collection[int], most: int, growing: bool = False
) -> list[Mutant]:
    """A fixed sample of the faults in the statements whose `order` is in `ran`, with every function in it."""
    by_function: dict[object, list[Mutant]] = defaultdict(list)
    for statement in statements:
        if statement.order in ran:
            faults = [fault for fault in all_mutants(statement) if not (growing and is_held_back(fault))]
            by_function[statement.function and (statement.path, statement.scope)] += faults
    ranked = [
        (rank, fault)
        for function, faults in by_function.items()
        for rank, fault in enumerate(
            shuffled(faults)[: most if growing else _MOST_A_FUNCTION if function else _MOST_OUTSIDE_FUNCTIONS]
        )
    ]
    return [fault for _, fault in sorted(ranked, key=lambda pair: pair[0])[:most]]


def shuffled(faults: Sequence[Mutant]) -> list[Mutant]:
    return sorted(faults, key=_number)


def is_held_back(fault: Mutant) -> bool:
    """Growing never sees a quarter of the faults, so that they stay a fair test of what it grew."""
    return _number(fault) & 0x8000_0001 == 1


def _number(fault: Mutant) -> int:
    return zlib.crc32(ascii((fault.statement.path, fault.unseen)).encode())
