"""Searching for inputs that take new paths through a whole program."""

from collections.abc import Iterable, Iterator, Sequence

from gatekeeper.evidence.inputs.corpus import Corpus, Trial, learn_flags
from gatekeeper.evidence.inputs.deriving import Deriver
from gatekeeper.evidence.inputs.model import Input
from gatekeeper.evidence.inputs.vocabulary import Vocabulary, literals
from gatekeeper.inventory import all_files
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.unfit import why_unfit
from gatekeeper.strength.gauge import Gauge
from gatekeeper.strength.texts import found_texts

_ROUND, _MOST_ROUNDS, _IDLE_ROUNDS = 160, 10, 3
_MOST_FOUND, _MOST_FOR_A_WORD = 1200, 16
_MOST_INPUT, _MOST_OUTPUT = 3000, 20_000  # bytes that someone can still be asked to read


def is_readable(given: Input, result: Result) -> bool:
    printed = result.stdout.data + result.stderr.data
    plain = all(
        b"\0" not in text and text.decode(errors="replace").encode() == text for text in given.texts.values()
    )
    crashed = result.crashed or why_unfit(result, "none")
    return plain and not crashed and given.size <= _MOST_INPUT and len(printed) <= _MOST_OUTPUT


class Explorer:
    def __init__(self, gauge: Gauge, start: Sequence[Trial]) -> None:
        seeds, project = [trial.given for trial in start], gauge.bench.project
        self._gauge, self._vocabulary = gauge, Vocabulary()
        self._vocabulary.add_families(gauge.statements)
        self._vocabulary.add_tier(())
        self._vocabulary.add_tier(literals(gauge.statements))
        learn_flags(self._vocabulary, seeds, gauge.rigs[0])
        self._deriver = Deriver(self._vocabulary, seeds)
        self._corpus = Corpus(gauge.rigs[:1], start, self._deriver, gauge.bench.workspace.sandbox != "none")
        ranked = sorted(start, key=lambda trial: -trial.runs[0].marks.bit_count())
        self._bases = [trial.given for trial in ranked if any(trial.given.texts.values())][:3]
        self._best = ranked[0].given
        self._texts = found_texts(project.root, all_files(project.repo, project.root)) if self._bases else []
        self._largest = 2 * max(_MOST_INPUT, *(given.size for given in seeds))
        self._words = {word for given in seeds for word in given.arguments}
        self._by_path: dict[int, Trial] = {}

    def explore(self) -> list[Trial]:
        """Readable inputs that each take a path of their own, smallest first."""
        gauge, corpus, deriver, bases = self._gauge, self._corpus, self._deriver, self._bases
        found = (bases[at % len(bases)].with_first_text(text) for at, (_, text) in enumerate(self._texts))
        self._try(found, _MOST_FOUND)
        gains: list[int] = []
        while len(gains) < _MOST_ROUNDS and gains.count(reached := corpus.marks[0]) < _IDLE_ROUNDS:
            gains.append(reached)
            # The conditions that ran and never let us in hold the words that would.
            missed = (statement for statement in gauge.statements if not gauge.ran(statement, reached))
            doors = dict.fromkeys(s.parent for s in missed if s.parent and gauge.ran(s.parent, reached))
            self._vocabulary.replace_closest(literals(list(doors), gauge.statements))
            known = len(corpus.novel)
            self._try(deriver.guesses(self._best), _ROUND)
            self._run(corpus.next_inputs(_ROUND))
            self._try(
                (each for trial in corpus.novel[known:] for each in deriver.siblings(trial.given)),
                _ROUND // 2,
            )
            self._try(
                (each for trial in corpus.novel[known:] for each in self._fitting(trial, reached)), 4 * _ROUND
            )
            if len(gains) % 5 == 1:
                ran = sum(gauge.ran(statement, corpus.marks[0]) for statement in gauge.statements)
                gauge.bench.progress(
                    f"{len(corpus.trials)} inputs reach {ran} of {len(gauge.statements)} statements"
                )
        return sorted(self._by_path.values(), key=lambda trial: trial.given.size)

    def _fitting(self, trial: Trial, reached: int) -> Iterator[Input]:
        """Text to go with a new argument: from files named after it, and from the code that it switched on."""
        given, gain = trial.given, trial.runs[0].marks & ~reached
        if words := {word for word in given.arguments if word not in self._words and len(word) > 2}:
            self._words |= words
            names = [word.strip("-").replace("-", "_") for word in words]
            named = [text for path, text in self._texts if any(name in path for name in names)]
            switched_on = [
                statement for statement in self._gauge.statements if self._gauge.ran(statement, gain)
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
        for trial in self._gauge.run(inputs):
            [run] = trial.runs
            if run.result.ending != "exited":
                self._corpus.hung(trial.given)
            elif trial.given.size <= self._largest:
                self._corpus.add(trial)
                if is_readable(trial.given, run.result):
                    self._by_path.setdefault(run.marks, trial)
