"""Judging and combining the inputs that might become scenarios."""

import os
from collections.abc import Sequence
from dataclasses import replace

from gatekeeper.core.coverage import Coverage
from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.shrinking import shrink
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.unfit import why_unfit
from gatekeeper.strength.project_harness import ProjectHarness

MOST_INPUT, _MOST_OUTPUT = 3000, 20_000  # bytes that someone can still be asked to read
_MOST_JOINED, _SHRINK_TRIES = 1200, 40


def is_readable(given: Input, result: Result) -> bool:
    printed = sum(len(stream.data) for stream in result.streams().values() if stream)
    plain = all(
        b"\0" not in text and text.decode(errors="replace").encode() == text for text in given.texts.values()
    )
    crashed = result.crashed or why_unfit(result, "none")
    return plain and not crashed and given.size <= MOST_INPUT and printed <= _MOST_OUTPUT


def watching_files(given: Input) -> Input:
    """With each file that an argument names as part of its result: `--output x` would else hide it all."""
    words = (os.path.normpath(word.rpartition("=")[2]) for word in given.arguments)
    named = [word for word in words if word != "." and not word.startswith(("/", "..")) and "*" not in word]
    files = tuple(dict.fromkeys([*given.scenario.files, *named]))
    return replace(given, scenario=replace(given.scenario, files=files))


def splice(given: Input, other: Input) -> Input | None:
    """With the other's text after its own, if that is new and not too long."""
    first, second = (each.first_text.rstrip(b"\n") for each in (given, other))
    if second in first or len(first + second) > _MOST_JOINED:
        return None
    return given.with_first_text(first + b"\n\n" * bool(first) + second + b"\n")


def minimize(harness: ProjectHarness, given: Input, coverage: Coverage) -> Input:
    """A smaller input that still reaches these probes."""

    def holds(smaller: Input) -> bool:
        run = harness.first.run(smaller)
        return coverage <= run.coverage and is_readable(smaller, run.result)

    return shrink(given, holds, _SHRINK_TRIES)


def gain(trial: Trial, coverage: Coverage) -> int:
    """How many probes it adds to these."""
    return len(trial.coverage - coverage)


def greedy_cover(trials: Sequence[Trial], most: int, beyond: Coverage | None = None) -> list[Trial]:
    """A few that reach as much as they can between them."""
    chosen: list[Trial] = []
    coverage = beyond or Coverage()
    while trials and len(chosen) < most:
        chosen.append(best := max(trials, key=lambda trial: gain(trial, coverage)))
        coverage |= best.coverage
        trials = [trial for trial in trials if gain(trial, coverage)]
    return chosen
