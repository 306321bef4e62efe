"""Which of a program's many possible faults to plant."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Sequence

from gatekeeper.evidence.delta.statements import Statement
from gatekeeper.evidence.faults import Fault
from gatekeeper.strength.gauge import all_faults

_MOST_A_FUNCTION = 40
_MOST_OUTSIDE_FUNCTIONS = 30  # these run on import, so each try costs a cold start


def sample(statements: Sequence[Statement], ran: Collection[int], most: int) -> list[Fault]:
    """A fixed sample of the faults in the statements whose `order` is in `ran`, with every function in it."""
    by_function: dict[object, list[Fault]] = defaultdict(list)
    for statement in statements:
        if statement.order in ran:
            by_function[statement.function and (statement.path, statement.scope)] += all_faults(statement)
    ranked = [
        (rank, fault)
        for function, faults in by_function.items()
        for rank, fault in enumerate(
            shuffled(faults)[: _MOST_A_FUNCTION if function else _MOST_OUTSIDE_FUNCTIONS]
        )
    ]
    return [fault for _, fault in sorted(ranked, key=lambda pair: pair[0])[:most]]


def shuffled(faults: Sequence[Fault]) -> list[Fault]:
    return sorted(faults, key=lambda fault: zlib.crc32(ascii((fault.statement.path, fault.unseen)).encode()))
