"""Finding a few inputs that kill the mutants which the scenarios miss."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gatekeeper.core.coverage import Coverage
from gatekeeper.core.limits import GROW_SECONDS
from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.strength.grow.trials import is_readable, splice
from gatekeeper.strength.project_harness import ProjectHarness

# Inputs for each mutant. Most die on the first few, and an equivalent one would take all the time that there is.
_TRIES_BY_SCENARIOS = 6
_TRIES_BY_CANDIDATES = 9
_JOIN_TRIES = 6  # each runs all the mutants of two inputs again
# A quick program has time left over, which its survivors get.
_MORE_TRIES = 30
_MORE_SECONDS = 60


@dataclass(frozen=True)
class Kill:
    trial: Trial
    mutants: tuple[int, ...]


def kills(
    harness: ProjectHarness,
    have: Sequence[Trial],
    candidates: Sequence[Trial],
    most: int,
    caught: dict[Trial, list[int]],
) -> list[Kill]:
    """Up to `most` inputs, made from `candidates`, that kill what `have` does not.

    `caught` gets each candidate that kills such a mutant, as soon as it has.
    """
    deadline = time.monotonic() + GROW_SECONDS
    for probe, trial in _killed(harness, have, candidates, deadline):
        caught.setdefault(trial, []).append(probe)
    left = [Kill(trial, tuple(mutants)) for trial, mutants in caught.items()]
    chosen: list[Kill] = []
    while left and len(chosen) < most:
        left.sort(key=lambda kill: -len(kill.mutants))
        if time.monotonic() > deadline:
            return [*chosen, *left][:most]
        best, left = _widened(harness, left[0], left[1:])
        chosen.append(best)
        also = harness.try_to_kill([probe for kill in left for probe in kill.mutants], [best.trial], 1)
        left = [
            Kill(kill.trial, rest)
            for kill in left
            if (rest := tuple(probe for probe in kill.mutants if probe not in also))
        ]
    return chosen


def _killed(
    harness: ProjectHarness, have: Sequence[Trial], candidates: Sequence[Trial], deadline: float
) -> Iterator[tuple[int, Trial]]:
    """Each mutant that `have` misses and a candidate kills. What survives a few meets more, if time is left."""
    again = []
    for mutants, within in _by_function(harness):
        if time.monotonic() > deadline:
            return
        killed = harness.try_to_kill(mutants, _unlike_first(have, within), _TRIES_BY_SCENARIOS)
        survivors, ranked = (
            [probe for probe in mutants if probe not in killed],
            _unlike_first(candidates, within),
        )
        yield from (found := harness.try_to_kill(survivors, ranked, _TRIES_BY_CANDIDATES)).items()
        again.append(([probe for probe in survivors if probe not in found], ranked))
    deadline = min(deadline - GROW_SECONDS / 2, time.monotonic() + _MORE_SECONDS)
    for survivors, ranked in sorted(again, key=lambda each: len(each[0])):
        if time.monotonic() < deadline:
            yield from harness.try_to_kill(survivors, ranked[_TRIES_BY_CANDIDATES:], _MORE_TRIES).items()


def _by_function(harness: ProjectHarness) -> Iterator[tuple[list[int], Coverage]]:
    """The mutants of each function, with the probes of the paths through it."""
    program = harness.program
    mutants: dict[object, list[int]] = defaultdict(list)
    for probe, statement in program.mutated.items():
        if probe not in harness.at_import:  # each try would need a cold start
            mutants[statement.function].append(probe)
    within: dict[object, Coverage] = defaultdict(Coverage)
    for statement, probe in program.probes.items():
        within[statement.function] |= program.branches[statement] | Coverage.of([probe])
    for function, its_mutants in mutants.items():
        yield its_mutants, within[function]


def _unlike_first(trials: Sequence[Trial], within: Coverage) -> list[Trial]:
    """One of each path through these probes, the fullest first; then a second of each, and so on."""
    met: dict[Coverage, int] = defaultdict(int)

    def rank(trial: Trial) -> tuple[int, int]:
        met[path := trial.coverage & within] += 1
        return met[path], -len(path)

    return sorted(trials, key=rank)


def _widened(harness: ProjectHarness, best: Kill, others: Sequence[Kill]) -> tuple[Kill, list[Kill]]:
    """Append others' text for as long as all their mutants are still killed. Also gives those not taken in."""
    left, words = list(others), set(best.trial.given.arguments)
    alike = sorted(others, key=lambda other: len(set(other.trial.given.arguments) - words))
    for other in alike[:_JOIN_TRIES]:
        if not (given := splice(best.trial.given, other.trial.given)):
            continue
        [both] = harness.run([given])
        if is_readable(given, both.result) and all(
            len(harness.try_to_kill(mutants, [both], 1)) == len(mutants)
            for mutants in (other.mutants, best.mutants)
        ):
            best = Kill(both, best.mutants + other.mutants)
            left.remove(other)
    return best, left
