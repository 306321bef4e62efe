"""Switching each planted fault on, and seeing whether an input notices."""

import signal
from collections.abc import Callable, Iterable, Sequence

from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.fuzzing.harness import Harness
from gatekeeper.languages.python.probes import bit
from gatekeeper.oracle.masks import Masks

_MOST_TRIES, _MOST_COLD_TRIES = 200, 12  # inputs for each fault


class MutationRun:
    """Some faults of one rig, whose runs are at `side` in each trial."""

    def __init__(self, harness: Harness, side: int, masks: Masks, marks: Iterable[int]) -> None:
        self._harness, self._side, self._masks = harness, side, masks
        self.noticed: dict[int, Trial] = {}
        self._tried: dict[int, set[Trial]] = {mark: set() for mark in marks}

    def survivors(self, reached: int) -> list[int]:
        """A value that has no near neighbour, such as an object, makes no fault."""
        faults = self._harness.plan.faults.items()
        return [
            m
            for m, fault in faults
            if m not in self.noticed and (reached & bit(m) or not fault.is_perturbation)
        ]

    def reaching(self, mark: int, trials: Sequence[Trial]) -> list[Trial]:
        at_import = self._harness.at_import & bit(mark)
        return [trial for trial in trials if at_import or trial.runs[self._side].marks & bit(mark)]

    def has_tries_left(self, mark: int) -> bool:
        return len(self._tried[mark]) < (
            _MOST_COLD_TRIES if self._harness.at_import & bit(mark) else _MOST_TRIES
        )

    def try_to_kill(
        self, trials: Sequence[Trial], tries: int, in_time: Callable[[], bool], confirm: bool = True
    ) -> None:
        """Try each fault on up to `tries` inputs that reach it and that it has not met.

        Without `confirm`, one differing run counts: enough for a survey, on inputs that are known to be steady.
        """
        for mark, tried in self._tried.items():
            if mark in self.noticed:
                continue
            fresh = [trial for trial in self.reaching(mark, trials) if trial not in tried]
            for trial in self._most_telling(fresh)[:tries]:
                if not (self.has_tries_left(mark) and in_time()):
                    break
                tried.add(trial)
                if self._notices(trial, mark, confirm):
                    self.noticed[mark] = trial
                    break

    def _most_telling(self, trials: Sequence[Trial]) -> list[Trial]:
        """First what has noticed other faults, then one input for each path through the file, then the rest."""
        proven, paths = set(self.noticed.values()), set[int]()

        def rank(trial: Trial) -> int:
            marks = trial.runs[self._side].marks
            repeated = marks in paths
            paths.add(marks)
            return 0 if trial in proven else 1 + repeated

        return sorted(trials, key=rank)

    def _notices(self, trial: Trial, mark: int, confirm: bool) -> bool:
        harness, masked, known = self._harness, self._masks.masked, trial.runs[self._side]
        cpu_seconds = 0.2 + 10 * known.seconds + 2 * bool(harness.at_import & bit(mark))
        given = trial.given.with_timeout(5 + 4 * cpu_seconds)
        faulty = harness.run(given, fault=mark, cpu_seconds=cpu_seconds).result
        if faulty.ending == "timeout" or masked(faulty) == masked(known.result):
            return False
        if not confirm:
            return True
        # It must be the fault that made the difference: not chance, and not a cold start.
        cold = bool(harness.at_import & bit(mark))
        if masked(harness.run(given, cold=cold).result) != masked(known.result):
            return False
        endless = faulty.exit_code == 128 + signal.SIGPROF
        return endless or masked(harness.run(given, fault=mark, cpu_seconds=cpu_seconds).result) != masked(
            known.result
        )
