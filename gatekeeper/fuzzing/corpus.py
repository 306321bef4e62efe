"""The inputs tried so far, and which to derive the next ones from."""

from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Protocol

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.fuzzing.harness import Execution, Harness, Request
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.mutator import Parent
from gatekeeper.fuzzing.inputs.planner import Promise
from gatekeeper.fuzzing.inputs.sweeps import Site
from gatekeeper.fuzzing.observations import Observations
from gatekeeper.oracle.result import Result

_LONGEST_KEPT_OUTPUT = 20_000  # of a trial that shows nothing new; thousands of them must fit in memory
_MOST_SEEDS_SWEPT = 3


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


class Plans(Protocol):
    """Makes the inputs that are worth trying for certain."""

    @property
    def swept_sites(self) -> Container[Site]:
        """Those whose value was found in a field of an input, which then went through a palette of values."""

    def learn(
        self, given: Input, sides: Mapping[Side, Observations], promise: Promise, goal_sites: Container[Site]
    ) -> Parent: ...

    def next_input(self) -> Input | None: ...


class Mutates(Protocol):
    random: Random

    def mutate(self, parent: Parent) -> Input: ...


def learn_flags(dictionary: Dictionary, seeds: Sequence[Input], harness: Harness) -> None:
    """Read each program's `--help`, and that of the subcommands that the scenarios use."""

    def ask(questions: Iterable[Input]) -> None:
        by_argv = {
            given.scenario.argv: Request(given.with_fields(before=(), after=())) for given in questions
        }
        for request, run in zip(by_argv.values(), harness.run_many(list(by_argv.values())), strict=True):
            text = (run.result.stdout.data + run.result.stderr.data)[:50_000].decode(errors="replace")
            dictionary.add_help(text, "".join(request.given.arguments[:-1]))

    ask(given.with_arguments("--help") for given in seeds)
    with_command = [given for given in seeds if given.arguments and given.arguments[0] in dictionary.commands]
    ask(given.with_arguments(given.arguments[0], "--help") for given in with_command)


class Corpus:
    """Keeps the inputs that reached a new probe, and makes the next inputs from those.

    Such an input is run once more, observed, and so becomes a parent. Half of the next inputs are planned from
    what those runs showed. The rest are random edits, mostly of parents that reach the `focus` of a plan.
    """

    def __init__(
        self,
        harnesses: Mapping[Side, Harness],
        seeds: Sequence[Trial],
        makers: tuple[Plans, Mutates],
        is_sandboxed: bool,
    ) -> None:
        self.trials: list[Trial] = []
        self.novel: list[Trial] = []
        self.coverage = {side: harness.at_import for side, harness in harnesses.items()}
        self.planner, self.mutator = makers
        self._focus = {side: harness.plan.focus for side, harness in harnesses.items()}
        self._near_coverage = Coverage()
        self._is_sandboxed = is_sandboxed
        self._unobserved: list[Input] = []
        self._parents: list[Parent] = []
        self._near_parents: list[Parent] = []
        self._seed_parents: list[Parent] = []
        self._leads: list[Parent] = []
        self._lead_keys: set[Hashable] = set()
        self._promising: set[Hashable] = (
            set()
        )  # inputs that reached more of the change, or with a new kind of value
        self._small_keys: set[Hashable] = set()  # scenarios cut down to a line or two
        self._kinds: dict[Side, Coverage] = {}
        self._hazards: dict[Side, Coverage] = {}
        self._goal_sites: set[Site] = set()
        for side, harness in harnesses.items():
            self._kinds[side] = Coverage.of(goal.probe for goal in harness.plan.value_goals)
            self._hazards[side] = Coverage.of(hazard.probe for hazard in harness.plan.hazards)
            self._goal_sites.update((side, str(goal.site)) for goal in harness.plan.value_goals)
        self._seed_keys = {trial.given.key for trial in seeds}
        self._tried: set[int] = {hash(key) for key in self._seed_keys}
        self._known_words: set[str] = set()
        for trial in seeds:
            self._known_words.update(_words_of(trial.given), trial.given.scenario.env.values())
        self._banned: set[str] = set()
        # An input that runs ten times as long as its scenario is given up on.
        self._patience = {trial.given.scenario.name: 2 + 10 * trial.runs[Side.NEW].seconds for trial in seeds}
        for trial in sorted(
            seeds, key=lambda trial: (self.nearness(trial), len(trial.coverage)), reverse=True
        ):
            self.add(trial, is_novel=True)

    def nearness(self, trial: Trial) -> int:
        """How many of the changed statements it ran."""
        return sum(len(run.coverage & self._focus[side]) for side, run in trial.runs.items())

    def add(self, trial: Trial, is_novel: bool = False) -> None:
        for side, run in trial.runs.items():
            if not run.coverage <= self.coverage[side]:
                gained = run.coverage - self.coverage[side]
                if gained & self._hazards[side]:
                    self._lead_keys.add(trial.given.key)
                elif gained & (self._kinds[side] | self._focus[side]) and not run.result.crashed:
                    self._promising.add(trial.given.key)
                self.coverage[side] |= run.coverage
                is_novel = True
        # A flag or a kind of line may be known already, and yet be new together with the change.
        if not trial.coverage <= self._near_coverage and self.nearness(trial) and not trial.result.crashed:
            self._near_coverage |= trial.coverage
            is_novel = True
        if is_novel:
            self.novel.append(trial)
            self._unobserved.append(trial.given)
        streams = trial.result.streams().values()
        if is_novel or sum(len(stream.data) for stream in streams if stream) < _LONGEST_KEPT_OUTPUT:
            self.trials.append(trial)

    def add_lead(self, trial: Trial) -> None:
        """An input near which a difference is likely. Half of the random inputs then come from the leads."""
        self._lead_keys.add(trial.given.key)
        self._unobserved.append(trial.given)

    def take_unobserved(self) -> list[Input]:
        """The inputs that `learn` wants observed runs of."""
        inputs, self._unobserved = self._unobserved, []
        return inputs

    def learn(self, observed: Trial) -> Input:
        """Gives its input, with the files that it was seen to read."""
        seen = {side: run.observations for side, run in observed.runs.items() if run.observations}
        is_near = bool(self.nearness(observed)) or not any(self._focus.values())
        key = observed.given.key
        promise = Promise.NEAR if is_near else Promise.FAR
        is_first_seed = key in self._seed_keys and len(self._seed_parents) < _MOST_SEEDS_SWEPT
        if key in self._lead_keys or (is_near and (key in self._promising or is_first_seed)):
            promise = Promise.HIGH
        parent = self.planner.learn(observed.given, seen, promise, self._goal_sites)
        self._parents.append(parent)
        if key in self._lead_keys:
            self._leads.append(parent)
        elif is_near and (key in self._seed_keys or key in self._small_keys):
            self._seed_parents.append(parent)
        elif is_near and not observed.result.crashed:
            self._near_parents.append(parent)
        if is_near and key in self._seed_keys:
            small = parent.cut_short()
            self._small_keys.update(given.key for given in small)
            self._unobserved += small
        return parent.given

    def ban(self, arguments: Iterable[str]) -> None:
        """Don't try these again, unless a scenario has them: a flag such as `--watch`, say."""
        self._banned.update(set(arguments) - self._known_words)

    def next_inputs(self, count: int) -> list[Input]:
        """New inputs; fewer than `count` only if few more can be made."""
        random = self.mutator.random
        weighted = (self._seed_parents, 2), (self._near_parents, 3), (self._parents, 1), (self._leads, 5)
        pools = [pool for pool, weight in weighted for _ in range(weight) if pool]

        def offered() -> Iterable[Input]:
            for turn in range(count * 10):
                planned = self.planner.next_input() if turn % 2 else None
                yield planned or self.mutator.mutate(random.choice(random.choice(pools)))

        return self.unmet(offered(), count)

    def unmet(self, offered: Iterable[Input], count: int) -> list[Input]:
        """The first of these that are new, and fit to run."""
        taken: list[Input] = []
        for given in offered:
            if hash(given.key) not in self._tried and self._is_harmless(given):
                self._tried.add(hash(given.key))
                taken.append(
                    given.with_timeout(min(self._patience[given.scenario.name], given.scenario.timeout_sec))
                )
            if len(taken) == count:
                break
        return taken

    def _is_harmless(self, given: Input) -> bool:
        new_words = _words_of(given) - self._known_words
        if not self._banned.isdisjoint(new_words) or any("\0" in word for word in new_words):
            return False
        paths = [path for path, _ in (*given.fixtures, *given.special_files)]
        if any(path.startswith(("/", "..")) or "/../" in path for path in paths):
            return False
        if self._is_sandboxed:  # there `/` is harmless, but walking it takes long
            return new_words.isdisjoint(("/", "//", "..", "../"))
        new_words.update(value for name, value in given.scenario.env.items() if not name.startswith("PYTHON"))
        return not any(word.startswith(("/", "~")) or ".." in word for word in new_words - self._known_words)


def _words_of(given: Input) -> set[str]:
    """The arguments of all its steps."""
    others = (*given.scenario.before, *given.scenario.after)
    return {*given.arguments, *(word for step in others for word in step.argv[1:])}
