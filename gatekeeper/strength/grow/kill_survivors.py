"""Finding a few inputs that notice the planted faults which the scenarios miss."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gatekeeper.core.limits import GROW_SECONDS
from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.languages.python.probes import bit
from gatekeeper.strength.grow.trials import is_readable, splice
from gatekeeper.strength.project_harness import ProjectHarness

_TRIES_BY_SCENARIOS, _TRIES_BY_CANDIDATES, _JOIN_TRIES = 6, 9, 6
_MORE_TRIES, _MORE_SECONDS = 30, 60  # for a quick program


@dataclass(frozen=True)
class Kill:
    trial: Trial
    faults: tuple[int, ...]


def kills(
    harness: ProjectHarness, have: Sequence[Trial], candidates: Sequence[Trial], most: int
) -> list[Kill]:
    """Up to `most` inputs, made from `candidates`, that notice what `have` does not."""
    deadline = time.monotonic() + GROW_SECONDS
    caught: dict[Trial, list[int]] = defaultdict(list)
    for mark, trial in _killed(harness, have, candidates, deadline):
        caught[trial].append(mark)
    left = [Kill(trial, tuple(marks)) for trial, marks in caught.items()]
    chosen: list[Kill] = []
    while left and len(chosen) < most:
        left.sort(key=lambda kill: -len(kill.faults))
        if time.monotonic() > deadline:
            return [*chosen, *left][:most]
        best, left = _widened(harness, left[0], left[1:])
        chosen.append(best)
        also = harness.try_to_kill([mark for kill in left for mark in kill.faults], [best.trial], 1)
        left = [
            Kill(kill.trial, rest)
            for kill in left
            if (rest := tuple(mark for mark in kill.faults if mark not in also))
        ]
    return chosen


def _killed(
    harness: ProjectHarness, have: Sequence[Trial], candidates: Sequence[Trial], deadline: float
) -> Iterator[tuple[int, Trial]]:
    """Each fault that `have` misses and a hunter notices. What survives a few hunters meets more, if time is left."""
    again = []
    for planted, within in _by_function(harness):
        if time.monotonic() > deadline:
            return
        noticed = harness.try_to_kill(planted, _unlike_first(have, within), _TRIES_BY_SCENARIOS)
        survivors, ranked = (
            [mark for mark in planted if mark not in noticed],
            _unlike_first(candidates, within),
        )
        yield from (found := harness.try_to_kill(survivors, ranked, _TRIES_BY_CANDIDATES)).items()
        again.append(([mark for mark in survivors if mark not in found], ranked))
    deadline = min(deadline - GROW_SECONDS / 2, time.monotonic() + _MORE_SECONDS)
    for survivors, ranked in sorted(again, key=lambda each: len(each[0])):
        if time.monotonic() < deadline:
            yield from harness.try_to_kill(survivors, ranked[_TRIES_BY_CANDIDATES:], _MORE_TRIES).items()


def _by_function(harness: ProjectHarness) -> Iterator[tuple[list[int], int]]:
    """The faults of each function, with the marks of the paths through it."""
    planted: dict[object, list[int]] = defaultdict(list)
    for mark, fault in harness.plan.faults.items():
        if not harness.harnesses[0].at_import & bit(mark):  # each try would need a cold start
            planted[fault.statement.function].append(mark)
    within: dict[object, int] = defaultdict(int)
    for statement in harness.statements:
        within[statement.function] |= harness.ways[statement] | bit(
            harness.plan.ran.get(id(statement.node), 0)
        )
    return ((marks, within[function]) for function, marks in planted.items())


def _unlike_first(trials: Sequence[Trial], within: int) -> list[Trial]:
    """One of each path through these marks, the fullest first; then a second of each, and so on."""
    met: dict[int, int] = defaultdict(int)

    def rank(trial: Trial) -> tuple[int, int]:
        met[path := trial.runs[0].marks & within] += 1
        return met[path], -path.bit_count()

    return sorted(trials, key=rank)


def _widened(harness: ProjectHarness, best: Kill, others: Sequence[Kill]) -> tuple[Kill, list[Kill]]:
    """Append others' text for as long as all their faults are still noticed. Also gives those not taken in."""
    left, words = list(others), set(best.trial.given.arguments)
    alike = sorted(others, key=lambda other: len(set(other.trial.given.arguments) - words))
    for other in alike[:_JOIN_TRIES]:
        if not (given := splice(best.trial.given, other.trial.given)):
            continue
        [both] = harness.run([given])
        if is_readable(given, both.runs[0].result) and all(
            len(harness.try_to_kill(marks, [both], 1)) == len(marks) for marks in (other.faults, best.faults)
        ):
            best = Kill(both, best.faults + other.faults)
            left.remove(other)
    return best, left
