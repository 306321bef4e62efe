"""Weighing a change whose bytes match: analyse it, fuzz it, and assess what was seen."""

from gatekeeper.core.change import Change
from gatekeeper.core.verdict import Drift, Evidence
from gatekeeper.evidence.analyse import analyse
from gatekeeper.evidence.assess import assess
from gatekeeper.evidence.differential import fuzz
from gatekeeper.evidence.mentions import Mentions
from gatekeeper.evidence.other_files import weigh_other_file
from gatekeeper.fuzzing.inputs.source import ScenarioInputs
from gatekeeper.oracle.baseline import Baseline


def weigh(change: Change, baseline: Baseline) -> Evidence | Drift:
    mentions = Mentions(baseline, change)
    analysis = analyse(change, baseline, mentions)
    result = fuzz(change, baseline, analysis, ScenarioInputs(baseline, analysis.code(change)))
    if result.counterexample:
        return result.counterexample
    files = []
    for file in change:
        if file.path in analysis.files:
            files.append(assess(file.path, analysis, result))
        else:
            files.append(weigh_other_file(file, change, baseline, mentions))
    return Evidence(len(baseline.expected), len(baseline.project.checks), result.agreed, tuple(files))
