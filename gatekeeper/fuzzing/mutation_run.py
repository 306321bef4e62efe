"""Switching each mutant on, and looking for an input that kills it."""

from collections.abc import Callable, Hashable, Iterable, Sequence

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.fuzzing.harness import Harness, Isolation, Request
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.languages.plan import surviving_mutants
from gatekeeper.oracle.result import Result

# Inputs for each mutant. An equivalent mutant can't be killed, and would otherwise use up the whole budget.
_MOST_TRIES = {Isolation.BATCH: 300, Isolation.FORK: 100, Isolation.COLD: 12}
_PATHS_FIRST = 30  # a program with hundreds of paths would otherwise leave no tries for the odd files


class MutationRun:
    """Tracks which mutants of one version of the program have been killed, and by which input.

    An input kills a mutant if the result with it switched on differs from the result that the trial holds.
    Most die on the first input, so each round gives the survivors more inputs than the round before.
    """

    def __init__(
        self, harness: Harness, side: Side, same: Callable[[Result, Result], bool], mutants: Iterable[int]
    ) -> None:
        self._harness = harness
        self._side = side
        self._same = same
        self.killed: dict[int, Trial] = {}
        self._answered: set[Hashable] = set()
        self._tried: dict[int, set[Trial]] = {mutant: set() for mutant in mutants}

    def survivors(self, reached: Coverage) -> list[int]:
        return surviving_mutants(self._harness.plan, reached, self.killed)

    def tries_left(self, mutant: int) -> int:
        # A mutant in code that ran as a warm process loaded needs a cold start for each try.
        isolation = Isolation.COLD if mutant in self._harness.at_import else self._harness.isolation
        if self._harness.plan.mutants[mutant].text:  # a shell starts about as fast as Python forks
            isolation = Isolation.FORK
        return _MOST_TRIES[isolation] - len(self._tried[mutant])

    def try_to_kill(
        self, trials: Sequence[Trial], tries: int, in_time: Callable[[], bool], confirm: bool = True
    ) -> None:
        """Try each mutant on up to `tries` inputs that reach it and that it has not met.

        Without `confirm`, one differing run counts: enough for a survey, on inputs that are known to be steady.
        """
        ranked = self._unlike_first(trials)
        queues = {mutant: self._untried(mutant, ranked) for mutant in self._tried}
        share = 1
        while tries > 0 and in_time():
            pairs = []
            for mutant, queue in queues.items():
                if self._harness.plan.mutants[mutant].group not in self._answered:
                    most = min(share, tries, self.tries_left(mutant))
                    pairs += [(mutant, trial) for _, trial in zip(range(most), queue, strict=False)]
            if not pairs:
                return
            self._try(pairs, confirm)
            tries -= share
            share *= 2

    def _untried(self, mutant: int, trials: Sequence[Trial]) -> Iterable[Trial]:
        runs_on_import = mutant in self._harness.at_import
        if telling := self._harness.plan.mutants[mutant].telling:
            richest = sorted(trials, key=lambda trial: _richness(trial.given, telling), reverse=True)
            trials = list(
                dict.fromkeys(trial for pair in zip(trials, richest, strict=True) for trial in pair)
            )
        for trial in trials:
            if (runs_on_import or mutant in trial.runs[self._side].coverage) and trial not in self._tried[
                mutant
            ]:
                yield trial

    def _unlike_first(self, trials: Sequence[Trial]) -> list[Trial]:
        """One input for each path through the code, then one for each path with odd files, and then the rest."""
        by_path: dict[Coverage, Trial] = {}
        by_oddity: dict[Hashable, Trial] = {}
        for trial in trials:
            run = trial.runs[self._side]
            by_path.setdefault(run.coverage, trial)
            if oddity := _oddity(trial.given):
                by_oddity.setdefault(
                    (oddity, run.result.exit_code, frozenset(run.result.modes.values())), trial
                )
        paths = list(by_path.values())
        return list(dict.fromkeys([*paths[:_PATHS_FIRST], *by_oddity.values(), *paths, *trials]))

    def _try(self, pairs: Sequence[tuple[int, Trial]], confirm: bool) -> None:
        harness = self._harness
        kills: dict[Hashable, tuple[int, Trial]] = {}
        runs = harness.run_many([Request(trial.given, mutant) for mutant, trial in pairs])
        for (mutant, trial), run in zip(pairs, runs, strict=True):
            self._tried[mutant].add(trial)
            if not self._same(trial.runs[self._side].result, run.result):
                kills.setdefault(harness.plan.mutants[mutant].group, (mutant, trial))
        if confirm:
            kills = self._confirmed(kills)
        for group, (mutant, trial) in kills.items():
            self._answered.add(group)
            self.killed[mutant] = trial

    def _confirmed(self, kills: dict[Hashable, tuple[int, Trial]]) -> dict[Hashable, tuple[int, Trial]]:
        """It must be the mutant that made the difference: not chance, nor what another mutant left behind."""
        confirmed = {}
        for group, (mutant, trial) in kills.items():
            isolation = Isolation.COLD if mutant in self._harness.at_import else Isolation.BATCH
            requests = [Request(trial.given), Request(trial.given, mutant)]
            plain, mutated = (run.result for run in self._harness.run_many(requests, isolation))
            known = trial.runs[self._side].result
            if self._same(known, plain) and not self._same(known, mutated):
                confirmed[group] = mutant, trial
        return confirmed


def _richness(given: Input, characters: str) -> int:
    """The most of these characters in one line or one argument."""
    lines = [line for data in given.texts.values() for line in data.decode(errors="replace").split("\n")]
    return max((sum(map(line.count, characters)) for line in (*lines, *given.arguments)), default=0)


def _oddity(given: Input) -> frozenset[object]:
    """What is unusual in its files. That seldom changes the path through the code, and often kills a mutant."""
    found: set[object] = {state and state.mode for _, state in given.special_files}
    for data in given.texts.values():
        if b"\r" in data:
            found.add(("return", b'"' in data))
        if not data.isascii():
            found.add(("not ASCII", data.decode(errors="ignore").encode() == data))
    return frozenset(found)
