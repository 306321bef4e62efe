"""Searching for inputs that take new paths through a whole program."""

import time
from collections.abc import Iterable, Iterator, Sequence

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.core.limits import GROW_SECONDS
from gatekeeper.discovery.inventory import all_files
from gatekeeper.fuzzing.corpus import Corpus, Trial, learn_flags
from gatekeeper.fuzzing.inputs.argument_edits import each_flag
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.found_texts import found_texts
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.mutator import InputMutator
from gatekeeper.fuzzing.inputs.planner import Planner
from gatekeeper.languages.python.whole_program import Statement
from gatekeeper.oracle.hidden import files_not_hidden
from gatekeeper.strength.grow.trials import MOST_INPUT, gain, greedy_cover, is_readable, watching_files
from gatekeeper.strength.project_harness import ProjectHarness
from gatekeeper.strength.self_reading import naming_source, reads_source

_ROUND = 256  # inputs of each kind
_MOST_ROUNDS = 10
_IDLE_ROUNDS = 2  # with no new coverage
_MOST_FOUND_TEXTS = 1200
_RICH_INPUTS = 10
_BATCH = 128  # inputs between two looks at the clock


class Explorer:
    """Coverage-guided fuzzing of a whole program, for inputs that a person could read as scenarios.

    It starts from the texts in the project's own tests and samples. Then it works in rounds, each aimed at the
    branches that have gone only one way, until some rounds gain nothing. It varies no file that an argument
    does not name, since a scenario could not hold that.
    """

    def __init__(self, harness: ProjectHarness, start: Sequence[Trial]) -> None:
        # What grows is sent to models, so it may take nothing from a hidden scenario, unless it is hidden too.
        start = [trial for trial in start if not trial.given.scenario.hidden] or start
        seeds = [trial.given for trial in start]
        program, project = harness.program, harness.session.project
        self._harness = harness
        self._deadline = time.monotonic() + GROW_SECONDS
        self._dictionary = Dictionary()
        self._dictionary.add_families(harness.families)
        self._dictionary.add_tier(())
        self._dictionary.add_tier([*program.literals(program.statements), *harness.scripts.words.others])
        learn_flags(self._dictionary, seeds, harness.first)
        mutator = InputMutator(self._dictionary, seeds)
        self._random = mutator.random
        makers = Planner(self._dictionary, mutator.random, None), mutator
        self._corpus = Corpus({Side.NEW: harness.first}, start, makers, harness.session.confines)
        ranked = [trial.given for trial in sorted(start, key=lambda trial: -len(trial.coverage))]
        self._readers = [given for given in ranked if any(given.texts.values())][:3]
        self._best = (self._readers or ranked)[0]
        files = files_not_hidden(project.root, project.scenarios, all_files(project.repo, project.root))
        self._texts = found_texts(project.root, files) if self._readers else []
        self._largest = 2 * max(MOST_INPUT, *(given.size for given in seeds))
        self._by_path: dict[Coverage, Trial] = {}

    @property
    def found(self) -> list[Trial]:
        """Readable inputs that each take a path of their own, smallest first."""
        return sorted(self._by_path.values(), key=lambda trial: trial.given.size)

    def explore(self) -> None:
        corpus, program, readers = self._corpus, self._harness.program, self._readers
        found = (readers[at % len(readers)].with_first_text(text) for at, (_, text) in enumerate(self._texts))
        self._try(found, _MOST_FOUND_TEXTS)
        history: list[Coverage] = []
        for _ in range(_MOST_ROUNDS):
            reached = corpus.coverage[Side.NEW]
            if history.count(reached) >= _IDLE_ROUNDS or time.monotonic() > self._deadline:
                break
            history.append(reached)
            self._dictionary.replace_closest(program.literals(self._frontier(reached)))
            for trial in self._harness.run(corpus.take_unobserved(), observe=True):
                corpus.learn(trial)
            self._try(self._with_frontier_words(), _ROUND)
            self._run(corpus.next_inputs(2 * _ROUND))
            self._combine()
            statements = self._harness.statements
            ran = sum(each.probe in corpus.coverage[Side.NEW] for each in statements)
            self._harness.session.progress(
                f"{len(corpus.trials)} inputs reach {ran} of {len(statements)} statements"
            )

    def _frontier(self, reached: Coverage) -> list[Statement]:
        """The statements that ran and never went some way. They hold the words that would take it."""
        program = self._harness.program
        found = [each.parent for each in program.statements if not program.ran(each, reached)]
        found += [each for each, branches in program.branches.items() if not branches <= reached]
        return [each for each in dict.fromkeys(found) if each and program.ran(each, reached)]

    def _with_frontier_words(self) -> Iterator[Input]:
        """Each as a flag's value, as the whole text, and as its last line."""
        words = self._random.sample(self._dictionary.tiers[0], len(self._dictionary.tiers[0]))
        valued = each_flag(self._best, self._dictionary, [word for word in words if word.isidentifier()])
        for word in words:
            line = f"{word}\n".encode()
            yield self._best.with_first_text(line)
            yield self._best.with_first_text(self._best.first_text.rstrip(b"\n") + b"\n" + line)
            yield next(valued, self._best)
        yield from valued

    def _combine(self) -> None:
        """Much code needs a flag and a kind of text at once, so mix the richest inputs with all that is new."""
        rich = [trial.given for trial in greedy_cover(list(self._by_path.values()), _RICH_INPUTS)]
        pairs = [(one, trial.given) for one in rich for trial in self._corpus.novel]
        self._random.shuffle(pairs)
        self._try((one.with_first_text(other.first_text) for one, other in pairs), _ROUND // 2)
        self._try((other.with_first_text(one.first_text) for one, other in pairs), _ROUND // 2)
        # A flag's own samples are often in a file that is named after it.
        named: list[Input] = []
        for trial in self._corpus.novel:
            names = [word.strip("-").replace("-", "_") for word in trial.given.arguments if len(word) > 2]
            texts = [text for path, text in self._texts if any(name in path for name in names)]
            named += map(trial.given.with_first_text, texts[:16])
        self._try(named, _ROUND)

    def _try(self, offered: Iterable[Input], most: int) -> None:
        self._run(self._corpus.unmet(offered, most))

    def _run(self, inputs: Sequence[Input]) -> None:
        """Keep the runs that are fit to build on, for as long as time is left."""
        inputs = [watching_files(given) for given in inputs if given.size <= self._largest]
        for at in range(0, len(inputs), _BATCH):
            if time.monotonic() > self._deadline:
                return
            for trial in self._harness.run(inputs[at : at + _BATCH]):
                if self._is_fit(trial):
                    self._corpus.add(trial)
                    if is_readable(trial.given, trial.result):
                        self._by_path.setdefault(trial.coverage, trial)

    def _is_fit(self, trial: Trial) -> bool:
        if trial.result.ending != "exited":
            self._corpus.ban(trial.given.arguments)
            return False
        if gain(trial, self._corpus.coverage[Side.NEW]):
            paths = naming_source(self._harness, trial.given)
            if paths and reads_source(self._harness, trial.given):
                self._corpus.ban(paths)
                return False
        return True
