"""Commands worth trying on an entry point."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from gatekeeper.discovery.entrypoints import EntryPoint
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.onboarding.samples import Sample
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.strength.grow.save import SAMPLES

_TIMEOUT = 5  # seconds; keeps a server or a prompt from holding `init` up
_OPERANDS = (
    ("2",),
    ("apple",),
    ("2", "3"),
    ("apple", "3"),
    ("apple", "pear"),
    ("3", "apple"),
    ("2", "3", "4"),
)
# Each multiplies the runs, so these keep a large --help from using up the time.
_MOST_COMMANDS = 8
_MOST_FLAGS = 30


@dataclass(frozen=True)
class Candidate:
    """`role` ends its name. Its input's fixtures are the samples that must be written for it."""

    role: str
    given: Input

    @classmethod
    def of(cls, entry: EntryPoint, role: str, *words: str, stdin: bytes = b"") -> "Candidate":
        argv = (*entry.argv, *words)
        return cls(role, Input(Scenario(role, argv, stdin, entry.env, timeout_sec=_TIMEOUT, files=("**",))))


def basics(entry: EntryPoint, examples: Sequence[tuple[tuple[str, ...], bytes]]) -> Iterator[Candidate]:
    """Help, an error, and what the README shows."""
    yield Candidate.of(entry, "help", "--help")
    yield Candidate.of(entry, "bad_option", "--no-such-option")
    yield from (Candidate.of(entry, "example", *words, stdin=stdin) for words, stdin in examples[:12])
    yield Candidate.of(entry, "no_arguments")


def with_inputs(entry: EntryPoint, dictionary: Dictionary, samples: Sequence[Sample]) -> Iterator[Candidate]:
    """Each way to hand it each sample: as an operand, on stdin, and after a flag that asks for a file."""
    commands = [(command,) for command in dictionary.commands[:_MOST_COMMANDS]]
    takers = [(flag.name,) for flag in dictionary.flags if re.search(r"^--(file|input|in)$", flag.name)]
    yield Candidate.of(entry, "missing_file", "no-such-file")
    for before in [(), *commands]:
        role = "_".join(before)
        yield from (Candidate.of(entry, role or "run", *before, *words) for words in ((), ("-",), *_OPERANDS))
        # A subcommand gets only the best of the repo's samples, and the made-up ones at the end.
        chosen = [*samples[:6], *samples[-4:]] if before else samples
        for number, sample in enumerate(chosen):
            path = sample.path or f"{SAMPLES}/{number}-{sample.name}"
            for flag in [(), *takers]:
                named = Candidate.of(entry, role or "file", *before, *flag, path)
                if not sample.path:
                    named = replace(named, given=replace(named.given, fixtures=((path, sample.data),)))
                yield named
            for dash in ((), ("-",)):
                yield Candidate.of(entry, f"{role}_stdin".lstrip("_"), *before, *dash, stdin=sample.data)


def with_flags(entry: EntryPoint, dictionary: Dictionary, best: Candidate) -> Iterator[Candidate]:
    """A command that works, with each flag from `--help` added."""
    words = best.given.scenario.argv[len(entry.argv) :]
    at = dictionary.after_command(words)
    long_flags = [flag for flag in dictionary.flags if flag.name.startswith("--")] or dictionary.flags
    for flag in long_flags[:_MOST_FLAGS]:
        if flag.name in words:
            continue
        values: list[tuple[str, ...]] = [()]
        if flag.arity:
            values = [(value,) for value in (*flag.values[:8], "2")]
        for value in values:
            argv = (*entry.argv, *words[:at], flag.name, *value, *words[at:])
            role = re.sub(r"\W+", "_", os.path.basename(flag.name).strip("-"))
            yield Candidate(role, replace(best.given, scenario=replace(best.given.scenario, argv=argv)))
