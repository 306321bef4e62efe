"""A changed file in no language that we can read. It ran if breaking it makes a scenario fail."""

import os
import re
from dataclasses import replace

from gatekeeper.core.change import Change, FileChange
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import FileEvidence, Gap
from gatekeeper.evidence.mentions import PROSE, Mentions
from gatekeeper.oracle.baseline import Baseline


def weigh_other_file(
    file: FileChange, change: Change, baseline: Baseline, mentions: Mentions
) -> FileEvidence:
    is_prose = file.path.endswith(PROSE)
    # Without a sandbox, a script that goes on past a broken part could do harm.
    may_break = file.new is not None and (baseline.session.may_run_generated_inputs or is_prose)
    ran = may_break and _is_missed_when_broken(file, change, baseline)
    if baseline.of_commits and is_prose and not ran and not _is_named_by_a_script(file, mentions):
        return FileEvidence(file.path, proof="prose that no scenario reads and no script names")
    if may_break and not ran:
        gap = Gap(Reason.NOT_RUN, "no scenario fails when this file is broken")
    else:
        gap = Gap(Reason.NOT_PYTHON, "it is not Python that this Gatekeeper can parse")
    return FileEvidence(file.path, ran, gaps=(gap,))


def _is_missed_when_broken(file: FileChange, change: Change, baseline: Baseline) -> bool:
    shebang = re.match(rb"(#!.*\n)?", file.new or b"")
    assert shebang, "the pattern can match nothing"
    broken = replace(file, new=shebang[0] + b") broken on purpose (\n")
    overlay = baseline.overlay(tuple(broken if each is file else each for each in change))
    results = baseline.session.run([each.scenario for each in baseline.expected], overlay)
    return any(each.differences(result) for each, result in zip(baseline.expected, results, strict=True))


def _is_named_by_a_script(file: FileChange, mentions: Mentions) -> bool:
    holders = mentions.holders(os.path.basename(file.path))
    return any(path.endswith((".py", ".sh")) and path != "setup.py" for path in holders)
