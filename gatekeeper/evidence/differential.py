"""Differential fuzzing: running old against new on derived inputs, until they differ or the budget is spent."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from gatekeeper.core.change import Change, Side
from gatekeeper.core.limits import SEARCH_SECONDS
from gatekeeper.core.verdict import Drift
from gatekeeper.evidence.analyse import StaticAnalysis
from gatekeeper.evidence.fuzz_result import FuzzResult, StopReason
from gatekeeper.evidence.masked import input_with_masked_effect
from gatekeeper.evidence.pair import VersionPair, open_pair
from gatekeeper.fuzzing.corpus import Corpus, Trial, learn_flags
from gatekeeper.fuzzing.harness import Execution, Harness
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.source import InputSource
from gatekeeper.fuzzing.mutation_run import MutationRun
from gatekeeper.oracle.baseline import Baseline

_BATCH = 16
_ROUND = 96  # further inputs between two tries of the surviving mutants
_TRIES_A_ROUND = 40
_IDLE_ROUNDS = 3  # with no new coverage and no further mutant killed
_MOST_FALSE_ALARMS = 8  # each costs cold runs
_QUIET_SECONDS = 5


@dataclass(frozen=True)
class Budget:
    """Counts of derived inputs: `least` are always tried, and up to `most` while something is still unseen."""

    least: int
    most: int


def fuzz(change: Change, baseline: Baseline, analysis: StaticAnalysis, source: InputSource) -> FuzzResult:
    with open_pair(change, baseline, analysis.plans, source) as pair:
        return DifferentialFuzzer(pair, Dictionary.of(analysis.words)).run(_budget(analysis))


def _budget(analysis: StaticAnalysis) -> Budget:
    files = analysis.files.values()
    if any(file.gaps for file in files):
        return Budget(320, 320)  # only a counterexample can still change the verdict
    if all(file.is_shown for file in files):
        return Budget(96, 96)
    return Budget(320, 1280)


class DifferentialFuzzer:
    """Looks for an input on which the two versions differ, and notes how much of the change the inputs tested.

    It first tries a fixed number of inputs. Then it takes turns: it tries to kill the surviving mutants with
    the inputs so far, and derives more inputs from those that reach the survivors.
    """

    def __init__(self, pair: VersionPair, dictionary: Dictionary) -> None:
        self._pair = pair
        self._dictionary = dictionary
        self._started = self._spoke = time.monotonic()
        self._seeds = pair.source.seeds()
        self._timeouts = {given.scenario.name: given.scenario.timeout_sec for given in self._seeds}
        self._mutation_runs = {
            side: MutationRun(harness, side, pair.source.same, harness.plan.mutants)
            for side, harness in pair.harnesses.items()
        }
        self._counterexample: Drift | None = None
        self._inner_difference: Input | None = None
        self._tried = self._agreed = self._false_alarms = self._state_alarms = 0
        self._is_out_of_time = False

    def run(self, budget: Budget) -> FuzzResult:
        pair, session = self._pair, self._pair.session
        trials = self._run(self._seeds)
        if session.may_run_generated_inputs:
            learn_flags(self._dictionary, self._seeds, pair.harnesses[Side.OLD])
        corpus = Corpus(pair.harnesses, trials, pair.source.mutator(self._dictionary), session.confines)
        for trial in trials:
            self._compare_states(trial)
        masked_effect = None
        if session.may_run_generated_inputs:
            session.progress("comparing old and new on derived inputs")
            self._search(corpus, budget)
            if not self._counterexample:
                masked_effect = input_with_masked_effect(pair, corpus.novel)
        runs = self._mutation_runs
        return FuzzResult(
            self._stop_reason() or StopReason.FINISHED,
            self._tried,
            self._agreed,
            corpus.coverage,
            {side: frozenset(runs[side].killed) for side in Side},
            {side: tuple(runs[side].survivors(corpus.coverage[side])) for side in Side},
            self._counterexample,
            self._inner_difference,
            masked_effect,
        )

    def _stop_reason(self) -> StopReason | None:
        if not self._pair.session.may_run_generated_inputs:
            return StopReason.NOT_ALLOWED
        if self._counterexample:
            return StopReason.COUNTEREXAMPLE
        if self._is_out_of_time:
            return StopReason.OUT_OF_TIME
        if self._false_alarms > _MOST_FALSE_ALARMS:
            return StopReason.UNSTEADY
        return None

    def _search(self, corpus: Corpus, budget: Budget) -> None:
        def try_to_kill(mutation_run: MutationRun) -> None:
            mutation_run.try_to_kill(corpus.trials, _TRIES_A_ROUND, self._in_time)

        self._explore(corpus, budget.least)
        gains: list[int] = []
        while not self._stop_reason():
            self._pair.session.at_once(try_to_kill, self._mutation_runs.values())
            before = self._tried
            gains.append(
                sum(len(corpus.coverage[side]) + len(self._mutation_runs[side].killed) for side in Side)
            )
            if gains.count(gains[-1]) > _IDLE_ROUNDS or self._inner_difference or self._tried >= budget.most:
                return
            aimed = self._aims(corpus)
            if aimed is None:
                return
            self._explore(corpus, self._tried + _ROUND, aimed)
            if self._tried == before:
                return

    def _in_time(self) -> bool:
        self._is_out_of_time = time.monotonic() - self._started > SEARCH_SECONDS
        return not self._is_out_of_time

    def _aims(self, corpus: Corpus) -> list[Trial] | None:
        """The smallest inputs that reach the surviving mutants; None if more inputs could show nothing more."""
        aimed = []
        is_open = False
        for side, mutation_run in self._mutation_runs.items():
            reached = corpus.coverage[side]
            is_open |= any(goal.probe not in reached for goal in self._pair.harnesses[side].plan.goals)
            for mutant in mutation_run.survivors(reached):
                if not mutation_run.has_tries_left(mutant):
                    return None
                is_open = True
                aimed += sorted(mutation_run.reaching(mutant, corpus.trials), key=lambda t: t.given.size)[:8]
        return aimed if is_open else None

    def _run(self, inputs: Sequence[Input]) -> list[Trial]:
        def run_all(harness: Harness) -> list[Execution]:
            return [harness.run(given) for given in inputs if self._in_time() or not self._tried]

        olds, news = self._pair.both(run_all)
        return [
            Trial(given, {Side.OLD: old, Side.NEW: new})
            for given, old, new in zip(inputs, olds, news, strict=False)
        ]

    def _explore(self, corpus: Corpus, until: int, aimed: Sequence[Trial] = ()) -> None:
        while self._tried < until and not self._stop_reason():
            inputs = corpus.next_inputs(_BATCH, aimed)
            if not inputs:
                return
            self._tried += len(inputs)
            for trial in self._run(inputs):
                if not self._stop_reason():
                    self._compare(corpus, trial)
            if time.monotonic() - self._spoke > _QUIET_SECONDS:
                self._spoke = time.monotonic()
                self._pair.session.progress(f"{self._agreed} derived inputs agree so far")

    def _compare(self, corpus: Corpus, trial: Trial) -> None:
        given = trial.given
        old, new = trial.runs[Side.OLD].result, trial.runs[Side.NEW].result
        hangs = new.ending != "exited"
        if old.ending != "exited":
            corpus.ban(given.arguments)
        elif old != new and (hangs or self._pair.differ_warm(given, 4)):
            self._counterexample = self._pair.counterexample(
                given, self._timeouts[given.scenario.name], hangs
            )
            if not self._counterexample:
                self._false_alarms += 1
        elif self._pair.source.same(old, new):
            self._agreed += 1
            corpus.add(trial)
            self._compare_states(trial)

    def _compare_states(self, trial: Trial) -> None:
        if trial.runs[Side.OLD].state == trial.runs[Side.NEW].state:
            return
        if self._inner_difference or self._state_alarms > _MOST_FALSE_ALARMS:
            return
        # Values such as the time or an address differ in any two runs, and then say nothing.
        if all(self._pair.states_differ(trial.given, cold) for cold in (False, True)):
            self._inner_difference = trial.given
        else:
            self._state_alarms += 1
