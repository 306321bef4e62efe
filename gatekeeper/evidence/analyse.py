"""All that can be known of a change without running it. Each language analyses its own files."""

import difflib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from gatekeeper.core.change import Change, FileChange, Side
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Gap
from gatekeeper.evidence.mentions import Mentions
from gatekeeper.languages.plan import ProbePlan
from gatekeeper.languages.protocol import AnalysisContext, FileAnalysis, Language
from gatekeeper.languages.table import language_that_reads
from gatekeeper.languages.words import Words, words_in
from gatekeeper.oracle.baseline import Baseline

_BYTES_READ_FOR_WORDS = 200_000  # so that a large data file does not take long to compare


@dataclass(frozen=True)
class StaticAnalysis:
    files: Mapping[str, FileAnalysis]  # those in a language that we can read
    plans: Mapping[Side, ProbePlan]
    words: tuple[Words, ...]


def analyse(change: Change, baseline: Baseline, mentions: Mentions) -> StaticAnalysis:
    by_language: dict[Language, list[FileChange]] = defaultdict(list)
    unread = []
    for file in change:
        if language := language_that_reads(file):
            by_language[language].append(file)
        else:
            unread.append(file)

    files: dict[str, FileAnalysis] = {}
    plans = {side: ProbePlan() for side in Side}
    words = []
    for language, its_files in by_language.items():
        first_probe = {side: plan.size for side, plan in plans.items()}
        context = AnalysisContext(mentions.outside, first_probe, baseline.has_masked_output())
        found = language.analyse(tuple(its_files), context)
        plans = {side: plan.followed_by(found.plans[side]) for side, plan in plans.items()}
        words.append(found.words)
        for file in its_files:
            files[file.path] = _with_mode_gap(found.files[file.path], file)
    words.extend(map(_words_of_unread, unread))
    return StaticAnalysis(files, plans, tuple(words))


def _with_mode_gap(analysis: FileAnalysis, file: FileChange) -> FileAnalysis:
    if not file.old_mode or not file.new_mode or file.old_mode == file.new_mode:
        return analysis
    gap = Gap(Reason.UNSEEN_EDIT, "its mode changed, which no input can test")
    return replace(analysis, gaps=(gap, *analysis.gaps))


def _words_of_unread(file: FileChange) -> Words:
    old, new = (
        (data or b"")[:_BYTES_READ_FOR_WORDS].decode(errors="replace") for data in (file.old, file.new)
    )
    changed_lines = []
    for line in difflib.unified_diff(old.splitlines(), new.splitlines(), n=0):
        if not line.startswith(("@@", "+++", "---")):
            changed_lines.append(line[1:])
    return Words(changed=tuple(words_in("\n".join(changed_lines))), near=tuple(words_in(new)))
