"""Steps 4 to 6 of the gate: whether the oracle could have seen a mistake in a change whose bytes match."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from gatekeeper.core.change import Change, FileChange
from gatekeeper.core.verdict import Drift, Evidence, FileEvidence, Gap
from gatekeeper.evidence.analyse import Reading, read
from gatekeeper.evidence.assess import findings
from gatekeeper.evidence.differential import Budget, Search
from gatekeeper.evidence.mentions import PROSE, Mentions
from gatekeeper.evidence.pair import Pair
from gatekeeper.fuzzing.harness import open_rig
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.oracle.baseline import Baseline

_FOR_THE_SHOWN = Budget(96, 96)
_FOR_THE_DOUBTED = Budget(320, 320)  # only a counterexample can still change the verdict
_FOR_THE_REST = Budget(320, 1280)
_FOR_COLD_RUNS = Budget(96, 96)


def weigh(change: Change, baseline: Baseline) -> Evidence | Drift:
    mentions = Mentions(baseline, change)
    reading = read(change, mentions)
    others = {file.path: _weigh_other(file, mentions) for file in change if file.path not in reading.paths}
    with open_pair(change, baseline, reading) as pair:
        search = Search(pair, seeds(baseline), reading.vocabulary)
        if baseline.bench.workspace.may_experiment:
            baseline.bench.progress("comparing old and new on derived inputs")
            search.run(_budget(reading))
    if search.drift:
        return search.drift
    found = others | {
        path: findings(path, reading, search, baseline.bench.workspace) for path in reading.paths
    }
    files = tuple(found[file.path] for file in change)
    return Evidence(len(baseline.expected), len(baseline.project.checks), search.agreed, files)


def _budget(reading: Reading) -> Budget:
    if not reading.paths:
        return _FOR_COLD_RUNS
    return _FOR_THE_DOUBTED if reading.gaps else _FOR_THE_REST if reading.unshown else _FOR_THE_SHOWN


def seeds(baseline: Baseline) -> list[Input]:
    def fixture(path: str) -> bytes | None:
        return baseline.read(path) if baseline.project.protects(path) else None

    return [Input.of(each.scenario, fixture) for each in baseline.expected]


@contextmanager
def open_pair(change: Change, baseline: Baseline, reading: Reading) -> Iterator[Pair]:
    workspace, project = baseline.bench.workspace, baseline.project
    with (
        workspace.scratch() as one,
        workspace.scratch() as other,
        open_rig(project, one, {}, reading.sources["old"], reading.plans["old"]) as old,
        open_rig(
            project, other, baseline.overlay(change), reading.sources["new"], reading.plans["new"]
        ) as new,
        workspace.stopping_on_error(),
    ):
        pair = Pair(baseline, old, new)
        if workspace.may_experiment:
            pair.both(lambda rig: rig.warm(baseline.known_results()))
        yield pair


def _weigh_other(file: FileChange, mentions: Mentions) -> FileEvidence:
    """A file that is not Python ran if breaking it makes a scenario fail."""
    baseline, is_prose = mentions.baseline, file.path.endswith(PROSE)
    shebang = re.match(rb"#!.*\n", file.new or b"")
    broken = replace(file, new=(shebang[0] if shebang else b"") + b") broken on purpose (\n")
    overlay = baseline.overlay(tuple(broken if each is file else each for each in mentions.change))
    # Without a sandbox, a script that goes on past a broken part could do harm.
    may_break = file.new is not None and (baseline.bench.workspace.may_experiment or is_prose)
    results = baseline.bench.run([each.scenario for each in baseline.expected], overlay) if may_break else []
    ran = any(each.differences(result) for each, result in zip(baseline.expected, results, strict=False))
    if baseline.of_commits and is_prose and not ran:
        readers = (
            path for path in mentions.holders(os.path.basename(file.path)) if path.endswith((".py", ".sh"))
        )
        if all(path == "setup.py" for path in readers):
            return FileEvidence(file.path, proof="prose that no scenario reads and no script names")
    gap = partial(Gap, "not-python" if ran or not may_break else "not-run")
    if may_break and not ran:
        return FileEvidence(file.path, gaps=(gap("no scenario notices when this file is broken"),))
    return FileEvidence(file.path, ran, gaps=(gap("it is not Python that this Gatekeeper can parse"),))
