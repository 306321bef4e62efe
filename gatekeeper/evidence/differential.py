"""Running old against new on derived inputs, until they differ or the budget is spent."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from gatekeeper.core.limits import SEARCH_SECONDS
from gatekeeper.core.verdict import Drift
from gatekeeper.evidence.masked import input_with_masked_effect
from gatekeeper.evidence.pair import VersionPair
from gatekeeper.fuzzing.corpus import Corpus, Trial, learn_flags
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.mutator import InputMutator
from gatekeeper.fuzzing.mutation_run import MutationRun
from gatekeeper.languages.python.probes import bit

_BATCH = 16
_ROUND = 96  # further inputs between two tries of the surviving faults
_TRIES_A_ROUND = 40
_IDLE_ROUNDS = 3  # with no new mark and no further fault noticed
_MOST_FALSE_ALARMS = 8
_QUIET_SECONDS = 5


@dataclass(frozen=True)
class Budget:
    """Counts of derived inputs: `least` are always tried, and up to `most` while something is still unseen."""

    least: int
    most: int


class DifferentialFuzzer:
    def __init__(self, pair: VersionPair, seeds: Sequence[Input], dictionary: Dictionary) -> None:
        baseline = pair.baseline
        self._pair, self._progress = pair, baseline.session.progress
        self._started = self._spoke = time.monotonic()
        self._timeouts = {given.scenario.name: given.scenario.timeout_sec for given in seeds}
        self._harnesses = (pair.old, pair.new)
        self.mutation_runs = [
            MutationRun(harness, side, baseline.project.masks, harness.plan.faults)
            for side, harness in enumerate(self._harnesses)
        ]
        self.drift: Drift | None = None
        self.inner_difference: Input | None = None  # the output agrees on it, but not the values within
        self.masked_effect: Input | None = None  # on it, the change's values may land inside a mask
        self.tried = self.agreed = self._false_alarms = self._state_alarms = 0
        self.out_of_time = False
        trials = self._run(seeds)
        if baseline.session.workspace.may_run_generated_inputs:
            learn_flags(dictionary, seeds, pair.old)
        sandboxed = baseline.session.workspace.confines
        self.corpus = Corpus(self._harnesses, trials, InputMutator(dictionary, seeds), sandboxed)
        for trial in trials:
            self._compare_states(trial)

    @property
    def gave_up(self) -> bool:
        """Whether too many differences came and went for the rest to be looked into."""
        return self._false_alarms > _MOST_FALSE_ALARMS

    def run(self, budget: Budget) -> None:
        self._search(budget)
        if not self.drift:
            self.masked_effect = input_with_masked_effect(self._pair, self.corpus.novel)

    def _search(self, budget: Budget) -> None:
        self._explore(budget.least)
        gains: list[int] = []
        while self._is_open():
            self._pair.both(
                lambda harness: self.mutation_runs[harness is self._pair.new].try_to_kill(
                    self.corpus.trials, _TRIES_A_ROUND, self._in_time
                )
            )
            before = self.tried
            gains.append(
                sum(marks.bit_count() for marks in self.corpus.marks)
                + sum(len(p.noticed) for p in self.mutation_runs)
            )
            if gains.count(gains[-1]) > _IDLE_ROUNDS:
                return
            if self.inner_difference or self.tried >= budget.most or (aimed := self._aims()) is None:
                return
            self._explore(self.tried + _ROUND, aimed)
            if self.tried == before:
                return

    def _in_time(self) -> bool:
        self.out_of_time = time.monotonic() - self._started > SEARCH_SECONDS
        return not self.out_of_time

    def _is_open(self) -> bool:
        return not self.drift and not self.gave_up and not self.out_of_time

    def _aims(self) -> list[Trial] | None:
        """The smallest inputs that reach the surviving faults; None if more inputs could show nothing more."""
        aimed, is_open = [], False
        for harness, mutation_run, marks in zip(
            self._harnesses, self.mutation_runs, self.corpus.marks, strict=True
        ):
            is_open |= any(not marks & bit(need.mark) for need in harness.plan.needs)
            for mark in mutation_run.survivors(marks):
                if not mutation_run.has_tries_left(mark):
                    return None
                is_open = True
                aimed += sorted(mutation_run.reaching(mark, self.corpus.trials), key=lambda t: t.given.size)[
                    :8
                ]
        return aimed if is_open else None

    def _run(self, inputs: Sequence[Input]) -> list[Trial]:
        runs = self._pair.both(
            lambda harness: [harness.run(given) for given in inputs if self._in_time() or not self.tried]
        )
        return [Trial(given, (old, new)) for given, old, new in zip(inputs, *runs, strict=False)]

    def _explore(self, until: int, aimed: Sequence[Trial] = ()) -> None:
        while self.tried < until and self._is_open() and (inputs := self.corpus.next_inputs(_BATCH, aimed)):
            self.tried += len(inputs)
            for trial in self._run(inputs):
                if self._is_open():
                    self._compare(trial)
            if time.monotonic() - self._spoke > _QUIET_SECONDS:
                self._spoke = time.monotonic()
                self._progress(f"{self.agreed} derived inputs agree so far")

    def _compare(self, trial: Trial) -> None:
        given, (old, new) = trial.given, (run.result for run in trial.runs)
        hangs = new.ending != "exited"
        if old.ending != "exited":
            self.corpus.ban(given.arguments)
        elif old != new and (hangs or self._pair.differ_warm(given, 4)):
            self.drift = self._pair.counterexample(given, self._timeouts[given.scenario.name], hangs)
            self._false_alarms += not self.drift
        elif old == new or (masked := self._pair.baseline.project.masks.masked)(old) == masked(new):
            self.agreed += 1
            self.corpus.add(trial)
            self._compare_states(trial)

    def _compare_states(self, trial: Trial) -> None:
        old, new = trial.runs
        if old.state == new.state or self.inner_difference or self._state_alarms > _MOST_FALSE_ALARMS:
            return
        # Values such as the time or an address differ in any two runs, and then say nothing.
        if self._pair.states_differ(trial.given, cold=False) and self._pair.states_differ(
            trial.given, cold=True
        ):
            self.inner_difference = trial.given
        else:
            self._state_alarms += 1
