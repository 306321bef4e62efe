"""Derived inputs a second in batches, against the same inputs in cold, uninstrumented processes.

python -m benchmarks.forking [--programs NAME...]
"""

from __future__ import annotations

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from pathlib import Path

from benchmarks.end_to_end import SCRIPTS
from benchmarks.programs import PROGRAMS, add_programs_option, environment, set_up
from gatekeeper.core.change import FileChange, Side
from gatekeeper.evidence.analyse import analyse
from gatekeeper.evidence.pair import open_pair
from gatekeeper.fuzzing.harness import Request
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.mutator import Parent
from gatekeeper.fuzzing.inputs.source import ScenarioInputs
from gatekeeper.oracle.baseline import open_baseline
from gatekeeper.oracle.project import Project

INPUTS, COLD_INPUTS, TARGET = 256, 30, 30


def rate(run: Callable[[Sequence[Input]], object], inputs: Sequence[Input]) -> float:
    run(inputs[:1])  # compiles the files
    started = time.perf_counter()
    run(inputs)
    return len(inputs) / (time.perf_counter() - started)


def measure(name: str, folder: Path) -> bool:
    root, script = set_up(PROGRAMS[name], folder), SCRIPTS[name]
    old = (root / script.target).read_text("utf-8")
    change = (FileChange(script.target, old.encode(), script.step(old).encode()),)
    with open_baseline(Project.find(root), lambda _: None) as baseline:
        analysis, source = analyse(change, baseline), ScenarioInputs(baseline)
        _, mutator = source.makers(Dictionary.of(analysis.words))
        inputs = [mutator.mutate(Parent(seed)) for seed in islice(cycle(source.seeds()), INPUTS)]
        with open_pair(change, baseline, analysis.plans, source) as pair:
            harness = pair.harnesses[Side.NEW]
            warm = rate(lambda some: harness.run_many(list(map(Request, some))), inputs)
            cold = rate(lambda some: list(map(harness.run_plain, some)), inputs[:COLD_INPUTS])
    met = warm >= TARGET * cold
    outcome = "met" if met else "MISSED"
    print(
        f"{name:9} {warm:4.0f} a second against {cold:3.0f}: {warm / cold:4.1f}x, at least {TARGET}x: {outcome}"
    )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_programs_option(parser)
    os.environ["PATH"] = environment()["PATH"]
    with tempfile.TemporaryDirectory() as folder:
        outcomes = [measure(name, Path(folder)) for name in parser.parse_args().programs]
    return int(not all(outcomes))


if __name__ == "__main__":
    raise SystemExit(main())
