"""Searching for inputs that take new paths through a whole program."""

import time
from collections.abc import Iterable, Iterator, Sequence

from gatekeeper.core.limits import GROW_SECONDS
from gatekeeper.discovery.inventory import all_files
from gatekeeper.fuzzing.corpus import Corpus, Trial, learn_flags
from gatekeeper.fuzzing.inputs.dictionary import Vocabulary, is_fit, literals
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.mutator import Deriver
from gatekeeper.languages.python.astdiff.statements import Statement
from gatekeeper.oracle.hidden import open_files
from gatekeeper.strength.grow.texts import found_texts
from gatekeeper.strength.grow.trials import (
    MOST_INPUT,
    cut_down,
    gain,
    is_readable,
    joined,
    leaders,
    watching_files,
)
from gatekeeper.strength.project_harness import Gauge
from gatekeeper.strength.self_reading import naming_source, reads_source

_ROUND, _MOST_ROUNDS, _IDLE_ROUNDS = 160, 10, 3
_MOST_FOUND, _MOST_FOR_A_WORD = 1200, 16
_LEADERS, _BATCH = 10, 32


def _is_short(word: str) -> bool:
    return 0 < len(word) <= 20 and is_fit(word)


class Explorer:
    def __init__(self, gauge: Gauge, start: Sequence[Trial]) -> None:
        # What grows is sent to models, so it may take nothing from a hidden scenario, unless it is hidden too.
        start = [trial for trial in start if not trial.given.scenario.hidden] or start
        self._deadline = time.monotonic() + GROW_SECONDS
        seeds, project = [trial.given for trial in start], gauge.bench.project
        self._gauge, self._vocabulary = gauge, Vocabulary()
        self._vocabulary.add_families(gauge.statements)
        self._vocabulary.add_tier(())
        self._vocabulary.add_tier(literals(gauge.statements))
        learn_flags(self._vocabulary, seeds, gauge.rigs[0])
        self._deriver = Deriver(self._vocabulary, seeds)
        self._corpus = Corpus(gauge.rigs[:1], start, self._deriver, gauge.bench.workspace.confines)
        ranked = sorted(start, key=lambda trial: -trial.runs[0].marks.bit_count())
        fed = [trial.given for trial in ranked if any(trial.given.texts.values())]
        self._bases = fed[:3]
        # The best that reads a file and the best that reads stdin: the two are not read alike.
        self._readers = list({bool(given.fixtures): given for given in reversed(fed)}.values())
        self._best = ranked[0].given
        files = open_files(project.root, project.scenarios, all_files(project.repo, project.root))
        self._texts = found_texts(project.root, files) if self._bases else []
        self._largest = 2 * max(MOST_INPUT, *(given.size for given in seeds))
        self._words = {word for given in seeds for word in given.arguments}
        self._by_path: dict[int, Trial] = {}

    def explore(self) -> list[Trial]:
        """Readable inputs that each take a path of their own, smallest first."""
        gauge, corpus, deriver, bases = self._gauge, self._corpus, self._deriver, self._bases
        found = (bases[at % len(bases)].with_first_text(text) for at, (_, text) in enumerate(self._texts))
        self._try(found, _MOST_FOUND)
        gains: list[int] = []
        while len(gains) < _MOST_ROUNDS and gains.count(reached := corpus.marks[0]) < _IDLE_ROUNDS:
            if time.monotonic() > self._deadline:
                break
            gains.append(reached)
            self._vocabulary.replace_closest(literals(doors := self._doors(reached), gauge.statements))
            known = len(corpus.novel)
            self._try(deriver.spelt_out([*bases, self._best][0]), 2 * _ROUND)
            self._try(deriver.guesses(self._best), _ROUND)
            self._run(corpus.next_inputs(_ROUND))
            self._try(
                (each for trial in corpus.novel[known:] for each in deriver.siblings(trial.given)),
                _ROUND // 2,
            )
            self._try(
                (each for trial in corpus.novel[known:] for each in self._fitting(trial, reached)), 4 * _ROUND
            )
            self._pepper(doors)
            self._combine()
            if len(gains) % 5 == 1:
                ran = sum(gauge.ran(statement, corpus.marks[0]) for statement in gauge.statements)
                gauge.bench.progress(
                    f"{len(corpus.trials)} inputs reach {ran} of {len(gauge.statements)} statements"
                )
        return sorted(self._by_path.values(), key=lambda trial: trial.given.size)

    def _doors(self, reached: int) -> list[Statement]:
        """The statements that ran and never went some way. They hold the words that would take it."""
        gauge = self._gauge
        missed = (statement.parent for statement in gauge.statements if not gauge.ran(statement, reached))
        partly = (statement for statement, ways in gauge.ways.items() if ways & reached != ways)
        return [door for door in dict.fromkeys([*missed, *partly]) if door and gauge.ran(door, reached)]

    def _combine(self) -> None:
        """Much code needs a flag and a kind of text at once, so mix the richest inputs with all that is new."""
        random, rich = self._deriver.random, self._rich()
        novel = [trial.given for trial in self._corpus.novel]
        pairs = [(one, other) for one in rich for other in novel]
        random.shuffle(pairs)
        flagged = [each for given in rich for each in self._deriver.flagged(given)]
        self._try(random.sample(flagged, len(flagged)), _ROUND)
        self._try(filter(None, (joined(one, other) for one, other in pairs)), _ROUND // 4)
        self._try((one.with_first_text(other.first_text) for one, other in pairs), _ROUND // 2)
        self._try((other.with_first_text(one.first_text) for one, other in pairs), _ROUND // 2)

    def _pepper(self, doors: Sequence[Statement]) -> None:
        """Try the doors' short words many at a time, in the richest inputs and beside each flag."""
        deriver = self._deriver
        groups = dict.fromkeys(
            tuple(word for word in dict.fromkeys(literals([door], self._gauge.statements)) if _is_short(word))
            for door in doors
        )
        words = list(filter(None, groups))
        carriers = [
            self._best,
            *self._rich(),
            *(each for one in self._readers for each in deriver.flagged(one)),
        ]
        offered = (deriver.peppered(given, words) for given in deriver.random.choices(carriers, k=2 * _ROUND))
        for trial in self._trials(self._corpus.unmet(offered, 2 * _ROUND)):
            # Such a text is gibberish, so only the part of it that shows something new is kept.
            if (new := trial.runs[0].marks & ~self._corpus.marks[0]) and time.monotonic() < self._deadline:
                self._run([cut_down(self._gauge, trial.given, new)])

    def _rich(self) -> list[Input]:
        return [trial.given for trial in leaders(list(self._by_path.values()), _LEADERS)]

    def _fitting(self, trial: Trial, reached: int) -> Iterator[Input]:
        """Text to go with a new argument: from files named after it, and from the code that it switched on."""
        given, new = trial.given, trial.runs[0].marks & ~reached
        if words := {word for word in given.arguments if word not in self._words and len(word) > 2}:
            self._words |= words
            names = [word.strip("-").replace("-", "_") for word in words]
            named = [text for path, text in self._texts if any(name in path for name in names)]
            switched_on = [
                statement for statement in self._gauge.statements if self._gauge.ran(statement, new)
            ]
            written = [
                f"{word}\n".encode()
                for word in literals(switched_on, self._gauge.statements)
                if word.isascii()
            ]
            yield from map(given.with_first_text, [*named[:_MOST_FOR_A_WORD], *written[:_MOST_FOR_A_WORD]])

    def _try(self, offered: Iterable[Input], most: int) -> None:
        self._run(self._corpus.unmet(offered, most))

    def _run(self, inputs: Sequence[Input]) -> None:
        for trial in self._trials(inputs):
            self._corpus.add(trial)
            if is_readable(trial.given, trial.runs[0].result):
                self._by_path.setdefault(trial.runs[0].marks, trial)

    def _trials(self, inputs: Sequence[Input]) -> Iterator[Trial]:
        """The runs that are fit to build on, for as long as time is left."""
        gauge, corpus = self._gauge, self._corpus
        for at in range(0, len(inputs), _BATCH):
            if time.monotonic() > self._deadline:
                return
            for trial in gauge.run(list(map(watching_files, inputs[at : at + _BATCH]))):
                paths = naming_source(gauge, trial.given) if gain(trial, corpus.marks[0]) else []
                if trial.runs[0].result.ending != "exited":
                    corpus.ban(trial.given.arguments)
                elif paths and reads_source(gauge, trial.given):
                    corpus.ban(paths)
                elif trial.given.size <= self._largest:
                    yield trial
