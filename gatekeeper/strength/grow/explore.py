"""Searching for inputs that take new paths through a whole program."""

import time
from collections.abc import Iterable, Iterator, Sequence

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.core.limits import GROW_SECONDS
from gatekeeper.discovery.inventory import all_files
from gatekeeper.fuzzing.corpus import Corpus, Trial, learn_flags
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.mutator import InputMutator
from gatekeeper.languages.python.whole_program import Statement
from gatekeeper.languages.words import fits_in_argument
from gatekeeper.oracle.hidden import files_not_hidden
from gatekeeper.strength.grow.texts import found_texts
from gatekeeper.strength.grow.trials import (
    MOST_INPUT,
    gain,
    greedy_cover,
    is_readable,
    minimize,
    splice,
    watching_files,
)
from gatekeeper.strength.project_harness import ProjectHarness
from gatekeeper.strength.self_reading import naming_source, reads_source

_ROUND, _MOST_ROUNDS, _IDLE_ROUNDS = 160, 10, 3
_MOST_FOUND, _MOST_FOR_A_WORD = 1200, 16
_LEADERS, _BATCH = 10, 32


def _is_short(word: str) -> bool:
    return 0 < len(word) <= 20 and fits_in_argument(word)


class Explorer:
    """Coverage-guided fuzzing of a whole program, for inputs that a person could read as scenarios.

    It works in rounds, each aimed at the branches that have gone only one way, until some rounds gain nothing.
    """

    def __init__(self, harness: ProjectHarness, start: Sequence[Trial]) -> None:
        # What grows is sent to models, so it may take nothing from a hidden scenario, unless it is hidden too.
        start = [trial for trial in start if not trial.given.scenario.hidden] or start
        self._deadline = time.monotonic() + GROW_SECONDS
        seeds, project = [trial.given for trial in start], harness.session.project
        self._harness, self._dictionary = harness, Dictionary()
        self._dictionary.add_families(harness.program.families())
        self._dictionary.add_tier(())
        self._dictionary.add_tier(harness.program.literals(harness.program.statements))
        learn_flags(self._dictionary, seeds, harness.first)
        self._mutator = InputMutator(self._dictionary, seeds)
        self._corpus = Corpus({Side.NEW: harness.first}, start, self._mutator, harness.session.confines)
        ranked = sorted(start, key=lambda trial: -len(trial.coverage))
        fed = [trial.given for trial in ranked if any(trial.given.texts.values())]
        self._bases = fed[:3]
        # The best that reads a file and the best that reads stdin: the two are not read alike.
        self._readers = list({bool(given.fixtures): given for given in reversed(fed)}.values())
        self._best = ranked[0].given
        files = files_not_hidden(project.root, project.scenarios, all_files(project.repo, project.root))
        self._texts = found_texts(project.root, files) if self._bases else []
        self._largest = 2 * max(MOST_INPUT, *(given.size for given in seeds))
        self._words = {word for given in seeds for word in given.arguments}
        self._by_path: dict[Coverage, Trial] = {}

    def explore(self) -> list[Trial]:
        """Readable inputs that each take a path of their own, smallest first."""
        harness, corpus, mutator, bases = self._harness, self._corpus, self._mutator, self._bases
        found = (bases[at % len(bases)].with_first_text(text) for at, (_, text) in enumerate(self._texts))
        self._try(found, _MOST_FOUND)
        gains: list[Coverage] = []
        while len(gains) < _MOST_ROUNDS and gains.count(reached := corpus.coverage[Side.NEW]) < _IDLE_ROUNDS:
            if time.monotonic() > self._deadline:
                break
            gains.append(reached)
            self._dictionary.replace_closest(harness.program.literals(frontier := self._frontier(reached)))
            known = len(corpus.novel)
            self._try(mutator.spelt_out([*bases, self._best][0]), 2 * _ROUND)
            self._try(mutator.guesses(self._best), _ROUND)
            self._run(corpus.next_inputs(_ROUND))
            self._try(
                (each for trial in corpus.novel[known:] for each in mutator.siblings(trial.given)),
                _ROUND // 2,
            )
            self._try(
                (each for trial in corpus.novel[known:] for each in self._fitting(trial, reached)), 4 * _ROUND
            )
            self._pepper(frontier)
            self._combine()
            if len(gains) % 5 == 1:
                ran = sum(
                    harness.program.ran(statement, corpus.coverage[Side.NEW])
                    for statement in harness.program.statements
                )
                harness.session.progress(
                    f"{len(corpus.trials)} inputs reach {ran} of {len(harness.program.statements)} statements"
                )
        return sorted(self._by_path.values(), key=lambda trial: trial.given.size)

    def _frontier(self, reached: Coverage) -> list[Statement]:
        """The statements that ran and never went some way. They hold the words that would take it."""
        harness = self._harness
        missed = (
            statement.parent
            for statement in harness.program.statements
            if not harness.program.ran(statement, reached)
        )
        partly = (statement for statement, ways in harness.program.branches.items() if ways & reached != ways)
        return [
            branching
            for branching in dict.fromkeys([*missed, *partly])
            if branching and harness.program.ran(branching, reached)
        ]

    def _combine(self) -> None:
        """Much code needs a flag and a kind of text at once, so mix the richest inputs with all that is new."""
        random, rich = self._mutator.random, self._rich()
        novel = [trial.given for trial in self._corpus.novel]
        pairs = [(one, other) for one in rich for other in novel]
        random.shuffle(pairs)
        flagged = [each for given in rich for each in self._mutator.flagged(given)]
        self._try(random.sample(flagged, len(flagged)), _ROUND)
        self._try(filter(None, (splice(one, other) for one, other in pairs)), _ROUND // 4)
        self._try((one.with_first_text(other.first_text) for one, other in pairs), _ROUND // 2)
        self._try((other.with_first_text(one.first_text) for one, other in pairs), _ROUND // 2)

    def _pepper(self, frontier: Sequence[Statement]) -> None:
        """Insert literals from half-covered branches, many at a time, into the inputs with the best coverage."""
        mutator = self._mutator
        groups = dict.fromkeys(
            tuple(
                word for word in dict.fromkeys(self._harness.program.literals([branching])) if _is_short(word)
            )
            for branching in frontier
        )
        words = list(filter(None, groups))
        carriers = [
            self._best,
            *self._rich(),
            *(each for one in self._readers for each in mutator.flagged(one)),
        ]
        offered = (
            mutator.with_tokens_inserted(given, words)
            for given in mutator.random.choices(carriers, k=2 * _ROUND)
        )
        for trial in self._trials(self._corpus.unmet(offered, 2 * _ROUND)):
            # Such a text is gibberish, so only the part of it that shows something new is kept.
            if (
                new := trial.coverage - self._corpus.coverage[Side.NEW]
            ) and time.monotonic() < self._deadline:
                self._run([minimize(self._harness, trial.given, new)])

    def _rich(self) -> list[Input]:
        return [trial.given for trial in greedy_cover(list(self._by_path.values()), _LEADERS)]

    def _fitting(self, trial: Trial, reached: Coverage) -> Iterator[Input]:
        """Text to go with a new argument: from files named after it, and from the code that it switched on."""
        given, new = trial.given, trial.coverage - reached
        if words := {word for word in given.arguments if word not in self._words and len(word) > 2}:
            self._words |= words
            names = [word.strip("-").replace("-", "_") for word in words]
            named = [text for path, text in self._texts if any(name in path for name in names)]
            switched_on = [
                statement
                for statement in self._harness.program.statements
                if self._harness.program.ran(statement, new)
            ]
            written = [
                f"{word}\n".encode() for word in self._harness.program.literals(switched_on) if word.isascii()
            ]
            yield from map(given.with_first_text, [*named[:_MOST_FOR_A_WORD], *written[:_MOST_FOR_A_WORD]])

    def _try(self, offered: Iterable[Input], most: int) -> None:
        self._run(self._corpus.unmet(offered, most))

    def _run(self, inputs: Sequence[Input]) -> None:
        for trial in self._trials(inputs):
            self._corpus.add(trial)
            if is_readable(trial.given, trial.result):
                self._by_path.setdefault(trial.coverage, trial)

    def _trials(self, inputs: Sequence[Input]) -> Iterator[Trial]:
        """The runs that are fit to build on, for as long as time is left."""
        harness, corpus = self._harness, self._corpus
        for at in range(0, len(inputs), _BATCH):
            if time.monotonic() > self._deadline:
                return
            for trial in harness.run(list(map(watching_files, inputs[at : at + _BATCH]))):
                paths = naming_source(harness, trial.given) if gain(trial, corpus.coverage[Side.NEW]) else []
                if trial.result.ending != "exited":
                    corpus.ban(trial.given.arguments)
                elif paths and reads_source(harness, trial.given):
                    corpus.ban(paths)
                elif trial.given.size <= self._largest:
                    yield trial
