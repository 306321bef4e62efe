"""A changed file in no language that we can read. It ran if breaking it makes a scenario fail."""

import re
from collections.abc import Sequence
from dataclasses import replace

from gatekeeper.core.change import Change, FileChange
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import FileEvidence, Gap
from gatekeeper.evidence.mentions import PROSE
from gatekeeper.oracle.baseline import Baseline

_READ_IT = (
    "No scenario can settle a change to such a file. Check it by reading and waive this, or leave it out."
)


def weigh_other_file(file: FileChange, change: Change, baseline: Baseline) -> FileEvidence:
    ran = is_missed_when_broken([file], change, baseline)
    if _may_be_broken(file, baseline) and not ran:
        gap = Gap(Reason.NOT_RUN, "no scenario fails when this file is broken", advice=_READ_IT)
    else:
        gap = Gap(Reason.NOT_PYTHON, "it is neither Python nor shell that this Gatekeeper can parse")
    return FileEvidence(file.path, ran, gaps=(gap,))


def is_missed_when_broken(files: Sequence[FileChange], change: Change, baseline: Baseline) -> bool:
    broken = {file.path: _broken(file) for file in files if _may_be_broken(file, baseline)}
    if not broken:
        return False
    overlay = baseline.overlay(tuple(broken.get(each.path, each) for each in change))
    results = baseline.session.run([each.scenario for each in baseline.expected], overlay)
    return any(each.differences(result) for each, result in zip(baseline.expected, results, strict=True))


def _may_be_broken(file: FileChange, baseline: Baseline) -> bool:
    """Without a sandbox, a script that goes on past a broken part could do harm."""
    is_harmless = baseline.session.may_run_generated_inputs or file.path.endswith((*PROSE, ".py"))
    return file.new is not None and is_harmless


def _broken(file: FileChange) -> FileChange:
    shebang = re.match(rb"(#!.*\n)?", file.new or b"")
    assert shebang, "the pattern can match nothing"
    return replace(file, new=shebang[0] + b") broken on purpose (\n")
