"""Steps 4 to 6 of the gate: whether the oracle could have seen a mistake in a change whose bytes match."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from gatekeeper.core.change import Change, FileChange
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Drift, Evidence, FileEvidence, Gap
from gatekeeper.evidence.analyse import StaticAnalysis, read
from gatekeeper.evidence.assess import findings
from gatekeeper.evidence.differential import Budget, DifferentialFuzzer
from gatekeeper.evidence.mentions import PROSE, Mentions
from gatekeeper.evidence.pair import VersionPair
from gatekeeper.fuzzing.harness import open_harness
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.oracle.baseline import Baseline

_FOR_THE_SHOWN = Budget(96, 96)
_FOR_THE_DOUBTED = Budget(320, 320)  # only a counterexample can still change the verdict
_FOR_THE_REST = Budget(320, 1280)
_FOR_COLD_RUNS = Budget(96, 96)


def weigh(change: Change, baseline: Baseline) -> Evidence | Drift:
    mentions = Mentions(baseline, change)
    analysis = read(change, mentions)
    others = {file.path: _weigh_other(file, mentions) for file in change if file.path not in analysis.paths}
    with open_pair(change, baseline, analysis) as pair:
        search = DifferentialFuzzer(pair, seeds(baseline), analysis.dictionary)
        if baseline.session.workspace.may_run_generated_inputs:
            baseline.session.progress("comparing old and new on derived inputs")
            search.run(_budget(analysis))
    if search.drift:
        return search.drift
    found = others | {
        path: findings(path, analysis, search, baseline.session.workspace) for path in analysis.paths
    }
    files = tuple(found[file.path] for file in change)
    return Evidence(len(baseline.expected), len(baseline.project.checks), search.agreed, files)


def _budget(analysis: StaticAnalysis) -> Budget:
    if not analysis.paths:
        return _FOR_COLD_RUNS
    return _FOR_THE_DOUBTED if analysis.gaps else _FOR_THE_REST if analysis.unshown else _FOR_THE_SHOWN


def seeds(baseline: Baseline) -> list[Input]:
    def fixture(path: str) -> bytes | None:
        return baseline.read(path) if baseline.project.protects(path) else None

    return [Input.of(each.scenario, fixture) for each in baseline.expected]


@contextmanager
def open_pair(change: Change, baseline: Baseline, analysis: StaticAnalysis) -> Iterator[VersionPair]:
    workspace, project = baseline.session.workspace, baseline.project
    with (
        workspace.scratch() as one,
        workspace.scratch() as other,
        open_harness(project, one, {}, analysis.sources["old"], analysis.plans["old"]) as old,
        open_harness(
            project, other, baseline.overlay(change), analysis.sources["new"], analysis.plans["new"]
        ) as new,
        workspace.stopping_on_error(),
    ):
        pair = VersionPair(baseline, old, new)
        if workspace.may_run_generated_inputs:
            pair.both(lambda harness: harness.warm(baseline.known_results()))
        yield pair


def _weigh_other(file: FileChange, mentions: Mentions) -> FileEvidence:
    """A file that is not Python ran if breaking it makes a scenario fail."""
    baseline, is_prose = mentions.baseline, file.path.endswith(PROSE)
    shebang = re.match(rb"#!.*\n", file.new or b"")
    broken = replace(file, new=(shebang[0] if shebang else b"") + b") broken on purpose (\n")
    overlay = baseline.overlay(tuple(broken if each is file else each for each in mentions.change))
    # Without a sandbox, a script that goes on past a broken part could do harm.
    may_break = file.new is not None and (baseline.session.workspace.may_run_generated_inputs or is_prose)
    results = (
        baseline.session.run([each.scenario for each in baseline.expected], overlay) if may_break else []
    )
    ran = any(each.differences(result) for each, result in zip(baseline.expected, results, strict=False))
    if baseline.of_commits and is_prose and not ran:
        readers = (
            path for path in mentions.holders(os.path.basename(file.path)) if path.endswith((".py", ".sh"))
        )
        if all(path == "setup.py" for path in readers):
            return FileEvidence(file.path, proof="prose that no scenario reads and no script names")
    gap = partial(Gap, Reason.NOT_PYTHON if ran or not may_break else Reason.NOT_RUN)
    if may_break and not ran:
        return FileEvidence(file.path, gaps=(gap("no scenario notices when this file is broken"),))
    return FileEvidence(file.path, ran, gaps=(gap("it is not Python that this Gatekeeper can parse"),))
