"""Differential fuzzing: running old against new on derived inputs, until they differ or the budget is spent."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Drift, Gap
from gatekeeper.evidence.analyse import StaticAnalysis
from gatekeeper.evidence.confirming import Confirmer, Dismissed
from gatekeeper.evidence.fuzz_result import LEAST_FOR_THE_SHOWN, FuzzResult, StopReason
from gatekeeper.evidence.masked import input_with_masked_effect
from gatekeeper.evidence.pair import VersionPair
from gatekeeper.fuzzing.corpus import Corpus, Trial
from gatekeeper.fuzzing.harness import Isolation, Request
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.mutation_run import MutationRun
from gatekeeper.languages.plan import unmet_goals, unmet_value_goals
from gatekeeper.oracle.result import Result

# By the seconds that a run takes: the inputs that must reach a change which is not shown statically, and how many
# run between two looks at the results. A slow program gets fewer, since nobody waits many minutes for a verdict.
_EFFORT = ((0.002, 4000, 128), (0.01, 2000, 128), (0.05, 800, 32), (0.3, 320, 8), (math.inf, 120, 2))
_FOR_SHELL = 600  # every run is a cold start, and the required inputs do most of the work
_SHARE_FOR_THE_SHOWN = 16  # the search only checks the proof's assumptions there
_MOST_FACTOR = 2  # times as many inputs in all, while some goal is open or few inputs reach the change
_IDLE_ROUNDS = 2  # of a third as many inputs each, with no goal met
_TRIES_A_ROUND = 127
_MOST_NOT_CONFIRMED = 8  # each costs cold runs
_MOST_UNSTEADY = 100  # and more than have agreed
_MOST_LOOKS_UNDER_MASKS = 40  # output with the time in it differs on every input
_PATIENCE = 1500  # inputs
_MOST_LEADS = 8
_QUIET_SECONDS = 5


class DifferentialFuzzer:
    """Looks for an input on which the two versions differ, and notes how much of the change the inputs tested.

    It first tries a fixed number of inputs that reach the change. Then, while a goal is open, it takes turns: it
    tries to kill the surviving mutants with the inputs so far, and tries more inputs. All choices are seeded,
    so that only the deadline can make two runs end differently.
    """

    def __init__(
        self, pair: VersionPair, confirmer: Confirmer, dictionary: Dictionary, deadline: float
    ) -> None:
        self._pair = pair
        self._confirmer = confirmer
        self._dictionary = dictionary
        self._deadline = deadline
        self._spoke = time.monotonic()
        self._half_time = (self._spoke + deadline) / 2
        self._seeds = pair.source.seeds()
        self._mutation_runs = {
            side: MutationRun(harness, side, pair.source.same, harness.plan.mutants)
            for side, harness in pair.harnesses.items()
        }
        self._required: list[Input] = []
        self._values_at: dict[tuple[Side, str], set[str]] = {}
        self._dismissed: Counter[Dismissed] = Counter()
        self._lead_paths: set[Coverage] = set()
        self._counterexample: Drift | None = None
        self._inner_difference: Input | None = None
        self._other_processes: Input | None = None
        self._tried = self._agreed = self._reaching = self._last_gain = self._looks_under_masks = 0
        self._batch, self._least = 1, 0
        self._seconds = 0.0  # that the old version has taken on derived inputs
        self._is_cut_short = False
        self.closing: list[Trial] = []  # once it has run: derived inputs that closed a gap

    def run(self, analysis: StaticAnalysis) -> FuzzResult:
        is_shown = all(file.is_shown for file in analysis.files.values())
        # With a gap that no input can close, only a counterexample can still change the verdict.
        has_lasting_gap = any(file.gaps for file in analysis.files.values())
        pair, session, seeds = self._pair, self._pair.session, self._seeds
        trials = pair.run_many([Request(given) for given in seeds])
        corpus = Corpus(pair.harnesses, trials, pair.source.makers(self._dictionary), session.confines)
        timed = trials
        if (
            pair.isolation is Isolation.BATCH
        ):  # the first runs of a batch take several times as long as the rest
            timed = pair.run_many([Request(given) for given in seeds] * 3)[len(seeds) :]
        seconds = median(trial.runs[Side.OLD].seconds for trial in timed)
        least, self._batch = self._effort(seconds)
        if is_shown:
            least = max(least // _SHARE_FOR_THE_SHOWN, LEAST_FOR_THE_SHOWN)
        self._least = least
        masked_effect = None
        if session.may_run_generated_inputs:
            session.settled.add(lambda: [f"derived inputs on which old and new agreed: {self._agreed}"])
            session.progress("comparing old and new on derived inputs")
            for trial in trials:
                if not self._stop_reason() and self._agrees(corpus, trial):
                    self._compare_states(corpus, trial)
            pair.source.learn_words(self._dictionary, pair.harnesses[Side.OLD])
            if not is_shown:
                self._try_found_texts(corpus, trials, least // 2)
            is_finished = self._explore(
                corpus, least, least if is_shown else _MOST_FACTOR * least, may_cut=True
            )
            self._is_cut_short = not is_finished and not self._stop_reason()
            self._kill_mutants(corpus)
            if not has_lasting_gap:
                self._close_gaps(corpus, self._least)
            if not self._counterexample:
                masked_effect = input_with_masked_effect(pair, corpus.novel)
        runs = self._mutation_runs
        self.closing = _closing(pair, trials, corpus.novel, runs)
        return FuzzResult(
            self._stop_reason() or StopReason.FINISHED,
            not self._in_time(),
            self._tried,
            self._agreed,
            corpus.coverage,
            {side: frozenset(runs[side].killed) for side in Side},
            {side: self._settled_sites(corpus, side) for side in Side},
            self._counterexample,
            tuple(("", gap) for gap in self._unseen_values(masked_effect)),
        )

    def _effort(self, seconds: float) -> tuple[int, int]:
        least, batch = next((least, batch) for most, least, batch in _EFFORT if seconds <= most)
        return _FOR_SHELL if self._dictionary.is_for_shell and seconds < 1 else least, batch

    def _unseen_values(self, masked_effect: Input | None) -> Iterator[Gap]:
        shown = self._pair.source.shown
        if self._inner_difference:
            message = "variables near the change hold other values than before, but no output shows it"
            yield Gap(Reason.STATE_DIFFERS, f"{message}: {shown(self._inner_difference)}")
        if self._other_processes:
            message = "the two versions start different programs, and no output shows a difference"
            yield Gap(Reason.STATE_DIFFERS, f"{message}: {shown(self._other_processes)}")
        if masked_effect:
            message = "the changed code handles values that vary from run to run, and a mask hides them"
            yield Gap(Reason.MASKED, f"{message}: {shown(masked_effect)}")

    def _stop_reason(self) -> StopReason | None:
        if not self._pair.session.may_run_generated_inputs:
            return StopReason.NOT_ALLOWED
        if self._counterexample:
            return StopReason.COUNTEREXAMPLE
        if self._is_cut_short:
            return StopReason.OUT_OF_TIME
        if self._dismissed[Dismissed.NOT_CONFIRMED] > _MOST_NOT_CONFIRMED:
            return StopReason.UNSTEADY
        if self._dismissed[Dismissed.UNSTEADY] > max(_MOST_UNSTEADY, self._agreed):
            return StopReason.UNSTEADY
        return None

    def _in_time(self) -> bool:
        return time.monotonic() < self._deadline

    def _may_go_on(self) -> bool:
        return self._in_time() and not self._stop_reason()

    def _is_stalled(self) -> bool:
        """No input has reached the change, and none has found anything new for long. More would be no better."""
        return not self._reaching and self._tried - self._last_gain > _PATIENCE

    def _kill_mutants(self, corpus: Corpus) -> None:
        def try_to_kill(mutation_run: MutationRun) -> None:
            mutation_run.try_to_kill(corpus.trials, _TRIES_A_ROUND, self._may_go_on)

        self._pair.session.at_once(try_to_kill, self._mutation_runs.values())

    def _close_gaps(self, corpus: Corpus, least: int) -> None:
        counts = [self._open_goals(corpus)]
        while counts[-1] and counts.count(counts[-1]) <= _IDLE_ROUNDS and self._may_go_on():
            if self._tried >= _MOST_FACTOR * least + least // 3:
                return
            self._explore(corpus, self._reaching + least // 3, self._tried + least // 3)
            self._kill_mutants(corpus)
            counts.append(self._open_goals(corpus))

    def _open_goals(self, corpus: Corpus) -> int:
        """A difference within counts as one, since more inputs may bring it out."""
        count = int(bool(self._inner_difference))
        for side, harness in self._pair.harnesses.items():
            reached = corpus.coverage[side]
            settled = self._settled_sites(corpus, side)
            count += len(unmet_goals(harness.plan, reached, settled))
            count += sum(hazard.probe in reached for hazard in harness.plan.hazards)
            count += len(self._mutation_runs[side].survivors(reached))
            count += len(unmet_value_goals(harness.plan, reached, settled))
        return count

    def _settled_sites(self, corpus: Corpus, side: Side) -> frozenset[int]:
        literals = {word for tier in self._dictionary.tiers for word in tier}
        plan, swept = self._pair.harnesses[side].plan, corpus.planner.swept_sites
        choices = self._dictionary.choices()
        settled = set()
        for way in plan.goals:
            values = self._values_at.get((side, str(way.site)))
            if (side, str(way.site)) in swept or (values and values <= choices):
                settled.add(way.site)
        at_import = self._pair.harnesses[side].at_import
        settled.update(
            goal.site for goal in plan.value_goals if goal.type_probe in at_import
        )  # before any input
        for goal in plan.value_goals:
            values = self._values_at.get((side, str(goal.site)))
            if (side, str(goal.site)) in swept or (values and values <= literals):
                settled.add(goal.site)
        return frozenset(settled)

    def _explore(self, corpus: Corpus, reaching: int, tried: int, may_cut: bool = False) -> bool:
        """Go on until so many inputs have reached the change, or have been tried. False if it is cut short.

        The count comes from the scenarios' time, and derived inputs may be far slower. With `may_cut`, their own
        time sets it once half of the budget is spent, so that the rest is left for the mutants.
        """
        while True:
            if may_cut and self._tried and time.monotonic() > self._half_time:
                self._least = reaching = min(reaching, self._effort(self._seconds / self._tried)[0])
                tried = min(tried, _MOST_FACTOR * reaching)
            if self._may_go_on():
                self._observe(corpus, corpus.take_unobserved())  # which may show that more is required
            if not self._required and (self._reaching >= reaching or self._tried >= tried):
                break
            if not self._may_go_on():
                return False
            if self._is_stalled():
                break
            required, self._required = self._required[: self._batch], self._required[self._batch :]
            inputs = required or corpus.next_inputs(self._batch)
            if not inputs:
                break
            self._try(corpus, inputs)
        return True

    def _try_found_texts(self, corpus: Corpus, seeds: Sequence[Trial], most: int) -> None:
        """A program that reads a language, such as SQL, has far better inputs in its tests than we can make."""
        ranked = sorted(seeds, key=lambda trial: (corpus.nearness(trial), len(trial.coverage)), reverse=True)
        readers = [trial.given for trial in ranked if trial.given.first_text]
        if not readers or not self._may_go_on():
            return
        known = len(corpus.novel)
        texts = self._pair.source.texts(self._dictionary)
        self._try(corpus, corpus.unmet(map(readers[0].with_first_text, texts), most))
        # A text may show its worth only with another scenario's flags.
        telling = [trial.given.first_text for trial in corpus.novel[known:]]
        offered = (reader.with_first_text(text) for text in [*telling, *texts] for reader in readers[1:])
        self._try(corpus, corpus.unmet(offered, most // 2))

    def _try(self, corpus: Corpus, inputs: Sequence[Input]) -> None:
        has_focus = any(harness.plan.focus for harness in self._pair.harnesses.values())
        for at in range(0, len(inputs), self._batch):
            if at and not self._may_go_on():
                return
            batch = inputs[at : at + self._batch]
            self._tried += len(batch)
            known = len(corpus.novel)
            for trial in self._pair.run_many([Request(given) for given in batch]):
                self._seconds += trial.runs[Side.OLD].seconds
                if not self._stop_reason() and self._agrees(corpus, trial):
                    self._agreed += 1
                    self._reaching += bool(corpus.nearness(trial)) or not has_focus
                    corpus.add(trial)
                    self._compare_states(corpus, trial)
            if len(corpus.novel) > known:
                self._last_gain = self._tried
            if time.monotonic() - self._spoke > _QUIET_SECONDS:
                self._spoke = time.monotonic()
                left = self._least - self._reaching
                to_do = f"; {left} more should reach the change" if left > 0 else ""
                self._pair.session.progress(f"{self._agreed} derived inputs agree so far{to_do}")

    def _observe(self, corpus: Corpus, inputs: Sequence[Input]) -> None:
        for trial in self._pair.run_many([Request(given, observe=True) for given in inputs]):
            given = corpus.learn(trial)
            if corpus.nearness(trial):
                ran = [
                    run.coverage & self._pair.harnesses[side].plan.focus for side, run in trial.runs.items()
                ]
                offered = list(self._pair.source.required(trial, ran, given, self._dictionary))
                self._required += corpus.unmet(offered, len(offered))
            for side, run in trial.runs.items():
                if run.observations:
                    for site, values in run.observations.values.items():
                        self._values_at.setdefault((side, site), set()).update(values)

    def _agrees(self, corpus: Corpus, trial: Trial) -> bool:
        """Whether both versions gave the same result. If they did not, this finds out why."""
        given = trial.given
        old, new = trial.runs[Side.OLD].result, trial.runs[Side.NEW].result
        if old.ending != "exited":
            corpus.ban(given.arguments)
            return False
        if old == new:
            return True
        differs_under_masks_alone = self._pair.source.same(old, new)
        if differs_under_masks_alone:
            self._looks_under_masks += 1
            if self._looks_under_masks > _MOST_LOOKS_UNDER_MASKS:
                return True
        elif self._other_processes and self._pair.source.same(_without_effects(old), _without_effects(new)):
            return True
        original = next(seed for seed in self._seeds if seed.scenario.name == given.scenario.name)
        found = self._confirmer.examine(given, original, hangs=new.ending != "exited")
        if isinstance(found, Drift):
            self._counterexample = found
            return False
        self._dismissed[found] += 1
        if found is Dismissed.CODE_AS_DATA:
            corpus.ban(word for word in given.arguments if not word.startswith("-"))
        elif found is Dismissed.OTHER_PROCESSES:
            self._other_processes = given
        return found is Dismissed.OTHER_PROCESSES or self._pair.source.same(old, new)

    def _compare_states(self, corpus: Corpus, trial: Trial) -> None:
        old, new = trial.runs[Side.OLD], trial.runs[Side.NEW]
        # A crash ends the two versions at other points, and what they did before shows in their output.
        if old.state == new.state or old.result.crashed or new.coverage in self._lead_paths:
            return
        if len(self._lead_paths) >= _MOST_LEADS:
            return
        self._lead_paths.add(new.coverage)
        if not self._inner_difference and self._states_differ(trial.given):
            self._inner_difference = trial.given
        if self._inner_difference:
            corpus.add_lead(trial)

    def _states_differ(self, given: Input) -> bool:
        """Values such as the time or an address differ in any two runs, and then say nothing."""
        states = []
        for _ in range(2):
            trial = self._pair.run(given, Isolation.COLD)
            states.append((trial.runs[Side.OLD].state, trial.runs[Side.NEW].state))
        return states[0] == states[1] and states[0][0] != states[0][1]


def _without_effects(result: Result) -> Result:
    return replace(result, effects={})


def _closing(
    pair: VersionPair, seeds: Sequence[Trial], novel: Sequence[Trial], runs: Mapping[Side, MutationRun]
) -> list[Trial]:
    """Those that first met a goal which no scenario meets, and then those that killed what no scenario kills."""
    found = []
    for side, harness in pair.harnesses.items():
        open_goals = Coverage.of(goal.probe for goal in harness.plan.goals) - harness.at_import
        for trial in (*seeds, *novel):
            if trial.runs[side].coverage & open_goals:
                open_goals -= trial.runs[side].coverage
                found.append(trial)
    found += [trial for run in runs.values() for trial in run.killed.values()]
    return [trial for trial in dict.fromkeys(found) if trial not in seeds]
