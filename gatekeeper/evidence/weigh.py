"""Whether it was the patched copy that ran."""

from gatekeeper.baseline import Baseline
from gatekeeper.patch.change import Change, FileChange
from gatekeeper.verdict import Drift, Evidence, FileEvidence, Gap


def weigh(change: Change, baseline: Baseline) -> Evidence | Drift:
    files = []
    for file in change:
        ran = bool(baseline.drift_of((FileChange(file.path, file.old, b") broken (\n"),)))
        gaps = () if ran else (Gap("not-run", "no scenario notices when this file is broken"),)
        files.append(FileEvidence(file.path, ran, gaps=gaps))
    return Evidence(len(baseline.expected), len(baseline.project.checks), 0, tuple(files))
