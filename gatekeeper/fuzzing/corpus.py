"""The inputs tried so far, and which to derive the next ones from."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.fuzzing.harness import Execution, Harness
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.mutator import InputMutator
from gatekeeper.oracle.result import Result

_BASES = 3


@dataclass(frozen=True, eq=False)
class Trial:
    """An input, and how each version ran on it. A program that is not being changed counts as the new one."""

    given: Input
    runs: Mapping[Side, Execution]

    @property
    def coverage(self) -> Coverage:
        return self.runs[Side.NEW].coverage

    @property
    def result(self) -> Result:
        return self.runs[Side.NEW].result


def learn_flags(dictionary: Dictionary, seeds: Sequence[Input], harness: Harness) -> None:
    """Read each program's `--help`, and that of the subcommands that the scenarios use."""

    def ask(given: Input, *words: str) -> None:
        if (key := (given.program, words)) not in asked:
            asked.add(key)
            result = harness.run(given.with_arguments(*words, "--help")).result
            dictionary.add_help((result.stdout.data + result.stderr.data)[:50_000].decode(errors="replace"))

    asked: set[Hashable] = set()
    for given in seeds:
        ask(given)
        if given.arguments and given.arguments[0] in dictionary.commands:
            ask(given, given.arguments[0])


class Corpus:
    """Keeps the inputs that reach a new probe, and favours those that come nearest to the `focus` of a plan."""

    def __init__(
        self,
        harnesses: Mapping[Side, Harness],
        seeds: Sequence[Trial],
        mutator: InputMutator,
        sandboxed: bool,
    ) -> None:
        self.trials: list[Trial] = []
        self.coverage = {side: harness.at_import for side, harness in harnesses.items()}
        self._first = next(iter(harnesses))
        self._focus = {side: harness.plan.focus for side, harness in harnesses.items()}
        self._mutator, self._sandboxed = mutator, sandboxed
        self.novel: list[Trial] = []
        self._tried: set[Hashable] = {trial.given.key for trial in seeds}
        self._known_words = {word for trial in seeds for word in trial.given.arguments}
        self._banned: set[str] = set()
        # An input that runs ten times as long as its scenario is given up on.
        self._patience = {
            trial.given.scenario.name: 2 + 10 * trial.runs[self._first].seconds for trial in seeds
        }
        for trial in seeds:
            self.add(trial, novel=True)
        nearest = sorted(seeds, key=self._promise, reverse=True)
        self._planned: Iterator[Input] = mutator.planned([trial.given for trial in nearest[:_BASES]])

    def _nearness(self, trial: Trial) -> int:
        return sum(len(run.coverage & self._focus[side]) for side, run in trial.runs.items())

    def _promise(self, trial: Trial) -> tuple[int, ...]:
        """Where nothing comes near the change, a scenario that does real work beats one that prints help."""
        run = trial.runs[self._first]
        return self._nearness(trial), len(run.coverage), not run.result.exit_code, trial.given.size

    def add(self, trial: Trial, novel: bool = False) -> None:
        self.trials.append(trial)
        coverage = {side: self.coverage[side] | run.coverage for side, run in trial.runs.items()}
        if novel or coverage != self.coverage:
            self.novel.append(trial)
        self.coverage = coverage

    def ban(self, arguments: Iterable[str]) -> None:
        """Don't try these again, unless a scenario has them: a flag such as `--watch`, say."""
        self._banned.update(set(arguments) - self._known_words)

    def next_inputs(self, count: int, aimed: Sequence[Trial] = ()) -> list[Input]:
        """New inputs; fewer than `count` only if few more can be made. `aimed` are parents to favour."""
        random = self._mutator.random
        near = [trial for trial in self.novel if self._nearness(trial)]
        pools = [each for each in (aimed, aimed, near, near, self.novel) if each]

        def made(turn: int) -> Input:
            parent = max(random.choices(random.choice(pools), k=2), key=self._nearness)
            return (next(self._planned, None) if turn % 2 else None) or self._mutator.mutate(parent.given)

        return self.unmet(map(made, range(count * 10)), count)

    def unmet(self, offered: Iterable[Input], count: int) -> list[Input]:
        """The first of these that are new, and fit to run."""
        taken: list[Input] = []
        for given in offered:
            if given.key not in self._tried and self._is_harmless(given):
                self._tried.add(given.key)
                taken.append(
                    given.with_timeout(min(self._patience[given.scenario.name], given.scenario.timeout_sec))
                )
            if len(taken) == count:
                break
        return taken

    def _is_harmless(self, given: Input) -> bool:
        new_words = set(given.arguments) - self._known_words
        leaves_the_tree = any(word.startswith(("/", "~")) or ".." in word for word in new_words)
        return self._banned.isdisjoint(new_words) and (self._sandboxed or not leaves_the_tree)
