"""Commands worth trying on an entry point."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.onboarding.samples import Example, Sample
from gatekeeper.onboarding.usage import SAMPLE, TEXTS, operands_for
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.strength.grow.save import SAMPLES

_OPERANDS = (
    ("2",),
    ("apple",),
    ("2", "3"),
    ("apple", "3"),
    ("apple", "pear"),
    ("3", "apple"),
    ("2", "3", "4"),
)
_FOR_A_COMMAND = ((), ("1",), (TEXTS[0],), ("1", TEXTS[1]), (SAMPLE,))
# Each multiplies the runs, so these keep a large --help from using up the time.
_MOST_FLAGS = 30
_MOST_EXAMPLES = 16


@dataclass(frozen=True)
class Candidate:
    """`role` ends its name. Its input's fixtures are the samples that must be written for it."""

    role: str
    given: Input
    is_example: bool = False

    @property
    def scenario(self) -> Scenario:
        return self.given.scenario

    def after(self, setup: "Candidate") -> "Candidate":
        """With the steps of `setup` first."""
        scenario = self.scenario.with_steps([*setup.scenario.steps, *self.scenario.steps])
        fixtures = dict(setup.given.fixtures) | dict(self.given.fixtures)
        role = f"{setup.role}_then_{self.role}"
        return replace(self, role=role, given=Input(scenario, tuple(fixtures.items())))


@dataclass(frozen=True)
class Candidates:
    """`base` starts the program with no arguments, under the conditions that every candidate gets."""

    base: Scenario
    samples: Sequence[Sample] = ()

    def of(self, role: str, *words: str, stdin: bytes = b"") -> Candidate:
        return Candidate(
            role, Input(replace(self.base, name=role, argv=(*self.base.argv, *words), stdin=stdin))
        )

    def arguments_of(self, candidate: Candidate) -> tuple[str, ...]:
        return candidate.scenario.argv[len(self.base.argv) :]

    def basics(self, examples: Sequence[Example]) -> Iterator[Candidate]:
        """Help, an error, and what the README shows."""
        yield self.of("help", "--help")
        yield self.of("bad_option", "--no-such-option")
        yield from map(self.example, examples[:_MOST_EXAMPLES])
        yield self.of("no_arguments")

    def example(self, example: Example) -> Candidate:
        """A data file that the README names and the repo lacks is one of ours."""
        words = []
        fixtures: dict[str, bytes] = {}
        for word in example.words:
            if word in example.missing:
                word, fixture = self._path(example.missing[word])
                fixtures |= fixture
            words.append(word)
        plain = [word.strip("-") for word in example.words if re.fullmatch(r"-*[A-Za-z][\w-]*", word)]
        candidate = self.of("_".join(plain[:2]) or "example", *words, stdin=example.stdin)
        return Candidate(candidate.role, Input(candidate.scenario, tuple(fixtures.items())), is_example=True)

    def _path(self, sample: Sample) -> tuple[str, dict[str, bytes]]:
        if sample.path:
            return sample.path, {}
        # It keeps the name under which it was tried, since a program may make something of that.
        digest = hashlib.sha256(sample.data).hexdigest()[:6]
        path = f"{SAMPLES}/sample_{digest}{os.path.splitext(sample.name)[1]}"
        return path, {path: sample.data}

    def with_sample(self, role: str, words: Sequence[str], sample: Sample) -> Candidate:
        path, fixtures = self._path(sample)
        candidate = self.of(role, *(path if word == SAMPLE else word for word in words))
        return Candidate(role, Input(candidate.scenario, tuple(fixtures.items())))

    def with_inputs(
        self, dictionary: Dictionary, usage: str | None, samples: Sequence[Sample]
    ) -> Iterator[Candidate]:
        """Each way to hand it each sample: as an operand, on stdin, and after a flag that asks for a file."""
        takers = [(flag.name,) for flag in dictionary.flags if re.search(r"^--(file|input|in)$", flag.name)]
        guessed = [words for words in operands_for(usage or "") if SAMPLE not in words]
        yield from (self.of("run", *words) for words in dict.fromkeys([(), *guessed, ("-",), *_OPERANDS]))
        yield self.of("missing_file", "no-such-file")
        for sample in samples:
            yield from (self.with_sample("file", (*flag, SAMPLE), sample) for flag in [(), *takers])
            yield from (self.of("stdin", *dash, stdin=sample.data) for dash in ((), ("-",)))

    def for_commands(self, usages: Mapping[str, str | None]) -> list[Candidate]:
        """The subcommands take turns, so that each has had its likeliest operands if the time runs out."""
        series = [list(self._for_command(command, usage)) for command, usage in usages.items()]
        return list(filter(None, chain.from_iterable(zip_longest(*series))))

    def _for_command(self, command: str, usage: str | None) -> Iterator[Candidate]:
        chosen = [*self.samples[-3:][::-1], *self.samples[:3]]  # the made-up ones are last
        known = list(dict.fromkeys(operands_for(usage))) if usage else []
        others = _FOR_A_COMMAND if not any(known) or not all(known) else ()
        for words in dict.fromkeys([*known, *others]):
            if SAMPLE in words:
                yield from (self.with_sample(command, (command, *words), sample) for sample in chosen)
            else:
                yield self.of(command, command, *words)
        for sample in chosen[::2] if others else ():
            yield self.of(f"{command}_stdin", command, stdin=sample.data)

    def second(self, writer: Candidate) -> Candidate:
        """The same command with another text, so that there are two records to tell apart."""
        arguments = [TEXTS[1] if word == TEXTS[0] else word for word in writer.given.arguments]
        again = replace(writer, given=writer.given.with_arguments(*arguments))
        return replace(again.after(writer), role=writer.role) if again != writer else writer

    def with_flags(self, dictionary: Dictionary, best: Candidate, has_command: bool) -> Iterator[Candidate]:
        """A command that works, with each flag from `--help` added."""
        words = self.arguments_of(best)
        long_flags = [flag for flag in dictionary.flags if flag.name.startswith("--")] or dictionary.flags
        for flag in long_flags[:_MOST_FLAGS]:
            if flag.name in words:
                continue
            values = [(value,) for value in (*flag.values[:8], "2")] if flag.arity else [()]
            for value in values:
                at = int(has_command)
                argv = (*self.base.argv, *words[:at], flag.name, *value, *words[at:])
                role = re.sub(r"\W+", "_", os.path.basename(flag.name).strip("-"))
                given = best.given.with_fields(argv=argv)
                yield Candidate(
                    role if best.role in ("run", "file", "stdin") else f"{best.role}_{role}", given
                )
