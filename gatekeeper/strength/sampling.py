"""Which of a program's many possible mutants to plant."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import zip_longest

from gatekeeper.languages.python.whole_program import Mutation, Statement, all_mutations

_MOST_A_FUNCTION = 40  # so that one long function does not take the whole sample
_MOST_OUTSIDE_FUNCTIONS = 30  # these run on import, so each try costs a cold start


def sample(
    statements: Sequence[Statement],
    ran: Collection[int],
    most: int,
    most_a_function: int = _MOST_A_FUNCTION,
    is_usable: Callable[[Mutation], bool] = lambda _: True,
) -> list[Mutation]:
    """A fixed sample from the statements whose `order` is in `ran`. The functions take turns."""
    by_function: dict[object, list[Mutation]] = defaultdict(list)
    for statement in statements:
        if statement.order in ran:
            function = (statement.path, statement.scope) if statement.function else None
            by_function[function] += filter(is_usable, all_mutations(statement))
    queues = []
    for owner, mutations in by_function.items():
        queues.append(shuffled(mutations)[: most_a_function if owner else _MOST_OUTSIDE_FUNCTIONS])
    chosen: list[Mutation] = []
    for turn in zip_longest(*queues):
        chosen += filter(None, turn)
    return chosen[:most]


def shuffled(mutations: Sequence[Mutation]) -> list[Mutation]:
    return sorted(mutations, key=fixed_number)


def fixed_number(mutation: Mutation) -> int:
    """A number that looks random, and is the same on every run."""
    return zlib.crc32(ascii((mutation.statement.path, mutation.message)).encode())
