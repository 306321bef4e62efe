"""Switching each mutant on, and looking for an input that kills it."""

import signal
from collections.abc import Callable, Iterable, Sequence

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.fuzzing.harness import Harness
from gatekeeper.oracle.result import Result

# Inputs for each mutant. An equivalent mutant can't be killed, and would otherwise use up the whole budget.
_MOST_TRIES = 200
# A mutant in code that runs on import needs a cold start for each try, which costs some ten times as much.
_MOST_COLD_TRIES = 12


class MutationRun:
    """Tracks which mutants of one version of the program have been killed, and by which input.

    An input kills a mutant if the result with it switched on differs from the result that the trial holds.
    """

    def __init__(
        self, harness: Harness, side: Side, same: Callable[[Result, Result], bool], mutants: Iterable[int]
    ) -> None:
        self._harness = harness
        self._side = side
        self._same = same
        self.killed: dict[int, Trial] = {}
        self._tried: dict[int, set[Trial]] = {mutant: set() for mutant in mutants}

    def survivors(self, reached: Coverage) -> list[int]:
        """A value that can't be put slightly off, such as an object, makes no mutant."""
        found = []
        for probe, mutant in self._harness.plan.mutants.items():
            if probe not in self.killed and (probe in reached or not mutant.is_perturbation):
                found.append(probe)
        return found

    def reaching(self, mutant: int, trials: Sequence[Trial]) -> list[Trial]:
        if mutant in self._harness.at_import:
            return list(trials)
        return [trial for trial in trials if mutant in trial.runs[self._side].coverage]

    def has_tries_left(self, mutant: int) -> bool:
        most = _MOST_COLD_TRIES if mutant in self._harness.at_import else _MOST_TRIES
        return len(self._tried[mutant]) < most

    def try_to_kill(
        self, trials: Sequence[Trial], tries: int, in_time: Callable[[], bool], confirm: bool = True
    ) -> None:
        """Try each mutant on up to `tries` inputs that reach it and that it has not met.

        Without `confirm`, one differing run counts: enough for a survey, on inputs that are known to be steady.
        """
        for mutant, tried in self._tried.items():
            if mutant in self.killed:
                continue
            fresh = [trial for trial in self.reaching(mutant, trials) if trial not in tried]
            for trial in self._likeliest_first(fresh)[:tries]:
                if not (self.has_tries_left(mutant) and in_time()):
                    break
                tried.add(trial)
                if self._kills(trial, mutant, confirm):
                    self.killed[mutant] = trial
                    break

    def _likeliest_first(self, trials: Sequence[Trial]) -> list[Trial]:
        """First what has killed other mutants, then one input for each path through the code, then the rest."""
        killers = set(self.killed.values())
        paths: set[Coverage] = set()
        proven, unlike, rest = [], [], []
        for trial in trials:
            path = trial.runs[self._side].coverage
            if trial in killers:
                proven.append(trial)
            elif path not in paths:
                unlike.append(trial)
            else:
                rest.append(trial)
            paths.add(path)
        return [*proven, *unlike, *rest]

    def _kills(self, trial: Trial, mutant: int, confirm: bool) -> bool:
        harness = self._harness
        known = trial.runs[self._side]
        is_cold = mutant in harness.at_import
        cpu_seconds = 0.2 + 10 * known.seconds + (2 if is_cold else 0)
        given = trial.given.with_timeout(5 + 4 * cpu_seconds)
        mutated = harness.run(given, mutant=mutant, cpu_seconds=cpu_seconds).result
        if mutated.ending == "timeout" or self._same(mutated, known.result):
            return False
        if not confirm:
            return True
        # It must be the mutant that made the difference: not chance, and not a cold start.
        if not self._same(harness.run(given, cold=is_cold).result, known.result):
            return False
        if mutated.exit_code == 128 + signal.SIGPROF:  # it never ends
            return True
        return not self._same(harness.run(given, mutant=mutant, cpu_seconds=cpu_seconds).result, known.result)
