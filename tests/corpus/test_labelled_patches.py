"""Model-labelled clean-ups, each with the verdict that the gate gives it. They guard any change to the gate."""

from pathlib import Path

import pytest

from benchmarks.cleanups.batch import read_batch

CASES = [
    pytest.param(program, patch, id=patch.id)
    for program in read_batch(Path(__file__).parent)
    for patch in program.patches
]


def verdict_on(project, program, patch):
    program.write(project.root)
    project.record(program.scenarios)
    for path, data in patch.changed_files(project.root).items():
        project.write(path, data)
    return project.run("verify", "--base", "HEAD", "--json").json


@pytest.mark.parametrize(("program", "patch"), CASES)
def test_the_verdict_is_the_known_one(sandboxed, program, patch):
    assert (patch.label, patch.verdict) not in (("wrong", "accepted"), ("right", "drift"))
    verdict = verdict_on(sandboxed, program, patch)
    assert verdict["verdict"] == patch.verdict, verdict


# Each needs a rule, or a kind of input, that no other test here does.
HARD = "recipe-w8 renamer-w3 renamer-w4 renamer-w5 subshift-w3 subshift-w5 subshift-w6 subshift-w9".split()
BATCH = read_batch(Path(__file__).parents[2] / "benchmarks/cleanups/batches/two")


@pytest.mark.parametrize("name", HARD)
def test_a_slip_that_needs_two_things_at_once_is_not_accepted(sandboxed, name):
    [(program, patch)] = [(each, patch) for each in BATCH for patch in each.patches if patch.id == name]
    assert verdict_on(sandboxed, program, patch)["verdict"] in ("drift", "unproven")
