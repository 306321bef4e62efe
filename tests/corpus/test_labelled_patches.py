"""Model-labelled clean-ups, each with the verdict that the gate gives it. They guard any change to the gate."""

from pathlib import Path

import pytest

from benchmarks.cleanups.batch import read_batch

CASES = [
    pytest.param(program, patch, id=patch.id)
    for program in read_batch(Path(__file__).parent)
    for patch in program.patches
]


@pytest.mark.parametrize(("program", "patch"), CASES)
def test_the_verdict_is_the_known_one(sandboxed, program, patch):
    assert (patch.label, patch.verdict) not in (("wrong", "accepted"), ("right", "drift"))
    program.write(sandboxed.root)
    sandboxed.record(program.scenarios)
    for path, data in patch.changed_files(sandboxed.root).items():
        sandboxed.write(path, data)
    verdict = sandboxed.run("verify", "--base", "HEAD", "--json").json
    assert verdict["verdict"] == patch.verdict, verdict
