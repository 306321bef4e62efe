"""Weighing a change whose bytes match: analyse it, run the checks, fuzz it, and assess what was seen."""

from collections.abc import Mapping
from functools import partial

from gatekeeper.core.change import Change
from gatekeeper.core.verdict import Drift, Evidence, FileEvidence, Part, PartState
from gatekeeper.core.wording import count, listed
from gatekeeper.discovery.roles import Role
from gatekeeper.evidence.analyse import StaticAnalysis, analyse
from gatekeeper.evidence.assess import assess, has_open_goals
from gatekeeper.evidence.by_scenarios import fuzz
from gatekeeper.evidence.by_tests import weigh_by_tests
from gatekeeper.evidence.checks import run_checks
from gatekeeper.evidence.fuzz_result import FuzzResult
from gatekeeper.evidence.gaps import settleable
from gatekeeper.evidence.other_files import weigh_other_file
from gatekeeper.oracle.baseline import Baseline


def weigh(change: Change, not_judged: Mapping[str, Role], baseline: Baseline) -> Evidence | tuple[Drift, ...]:
    analysis = analyse(change, baseline, not_judged)
    if shown := [path for path, file in analysis.files.items() if file.is_shown]:
        baseline.session.settled.add(f"shown statically: {listed(shown)}")
    checks = run_checks(change, not_judged, baseline, analysis)
    if checks.drift:
        return checks.drift
    if baseline.project.checks:
        baseline.session.settled.add(
            f"{count(len(baseline.project.checks), 'check')} passed on the patched tree"
        )
    result = _search(change, not_judged, baseline, analysis)
    if not isinstance(result, FuzzResult):
        return result
    example = "scenario" if baseline.expected else "test"
    files = []
    for file in change:
        if role := not_judged.get(file.path):
            why = f"{role} that no scenario needs and no code of the program names"
            part = Part("the whole file", PartState.NOT_JUDGED, role)
            files.append(FileEvidence(file.path, proof=why, parts=(part,)))
        elif known := analysis.files.get(file.path):
            found = assess(file.path, analysis, result, may_be_unloaded=baseline.of_commits)
            files.append(settleable(found, file, known.home_of, example))
        else:
            files.append(settleable(weigh_other_file(file, change, baseline), file, None, example))
    counts = len(baseline.expected), len(baseline.project.checks), result.agreed
    return Evidence(
        *counts, tuple(files), checks.set_aside, checks.tests, checks.failing, result.closing_inputs
    )


def _search(
    change: Change, not_judged: Mapping[str, Role], baseline: Baseline, analysis: StaticAnalysis
) -> FuzzResult | tuple[Drift, ...]:
    """From the scenarios, and then from the tests."""
    result = fuzz(change, baseline, analysis) if baseline.expected else FuzzResult()
    code = tuple(file for file in change if file.path not in not_judged)
    for suite in baseline.suites if analysis.files else ():
        if result.counterexample:
            break
        found = weigh_by_tests(code, baseline, suite, analysis, result, partial(has_open_goals, analysis))
        if not isinstance(found, FuzzResult):
            return found
        result = found
    return (result.counterexample,) if result.counterexample else result
