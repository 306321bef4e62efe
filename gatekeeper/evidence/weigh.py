"""Weighing a change whose bytes match: analyse it, run the checks, fuzz it, and assess what was seen."""

from collections.abc import Mapping

from gatekeeper.core.change import Change
from gatekeeper.core.verdict import Drift, Evidence, FileEvidence, Part, PartState
from gatekeeper.discovery.roles import Role
from gatekeeper.evidence.analyse import analyse
from gatekeeper.evidence.assess import assess
from gatekeeper.evidence.checks import run_checks
from gatekeeper.evidence.differential import fuzz
from gatekeeper.evidence.gaps import settleable
from gatekeeper.evidence.other_files import weigh_other_file
from gatekeeper.fuzzing.inputs.source import ScenarioInputs
from gatekeeper.oracle.baseline import Baseline


def weigh(change: Change, not_judged: Mapping[str, Role], baseline: Baseline) -> Evidence | tuple[Drift, ...]:
    analysis = analyse(change, baseline, not_judged)
    checks = run_checks(change, not_judged, baseline, analysis)
    if checks.drift:
        return checks.drift
    result = fuzz(change, baseline, analysis, ScenarioInputs(baseline, analysis.code(change)))
    if result.counterexample:
        return (result.counterexample,)
    files = []
    for file in change:
        if role := not_judged.get(file.path):
            why = f"{role} that no scenario needs and no code of the program names"
            files.append(
                FileEvidence(
                    file.path, proof=why, parts=(Part("the whole file", PartState.NOT_JUDGED, role),)
                )
            )
        elif known := analysis.files.get(file.path):
            found = assess(file.path, analysis, result, may_be_unloaded=baseline.of_commits)
            files.append(settleable(found, file, known.home_of))
        else:
            files.append(settleable(weigh_other_file(file, change, baseline), file, None))
    counts = len(baseline.expected), len(baseline.project.checks), result.agreed
    return Evidence(*counts, tuple(files), checks.set_aside)
