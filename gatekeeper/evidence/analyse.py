"""All that can be known of a change without running it. Each language analyses its own files."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import PurePath

from gatekeeper.core.change import Change, FileChange, Side
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Gap
from gatekeeper.discovery.inventory import is_set_aside
from gatekeeper.discovery.roles import role_of
from gatekeeper.evidence.mentions import Mentions
from gatekeeper.evidence.surroundings import surroundings_of
from gatekeeper.languages.plan import ProbePlan
from gatekeeper.languages.protocol import AdaptedTest, AnalysisContext, FileAnalysis, Language
from gatekeeper.languages.table import language_of, language_that_reads
from gatekeeper.languages.words import Words, words_in
from gatekeeper.oracle.baseline import Baseline

_BYTES_READ_FOR_WORDS = 200_000  # so that a large data file does not take long to compare
_MOST_CALLER_BYTES = 100_000  # instrumenting takes about a second for this much


@dataclass(frozen=True)
class StaticAnalysis:
    files: Mapping[str, FileAnalysis]  # those in a language that we can read
    plans: Mapping[Side, ProbePlan]
    words: tuple[Words, ...]
    test_adapters: tuple[Callable[[str, bytes], AdaptedTest | None], ...]

    def adapt_test(self, path: str, source: bytes) -> AdaptedTest | None:
        return next(filter(None, (adapt(path, source) for adapt in self.test_adapters)), None)

    def code(self, change: Change) -> set[str]:
        """The changed files, and those that have probes."""
        return {file.path for file in change}.union(*(plan.files for plan in self.plans.values()))


def analyse(whole_change: Change, baseline: Baseline, not_judged: Collection[str] = ()) -> StaticAnalysis:
    change = tuple(file for file in whole_change if file.path not in not_judged)
    mentions = Mentions(baseline, whole_change)
    by_language: dict[Language, list[FileChange]] = defaultdict(list)
    unread = []
    for file in change:
        if language := language_that_reads(file):
            by_language[language].append(file)
        else:
            unread.append(file)

    callers = cache(partial(_callers, change, baseline, mentions))
    entries = _code_among(_entries(change, mentions), change, baseline) if baseline.of_commits else {}
    adapters = []
    files: dict[str, FileAnalysis] = {}
    plans = {side: ProbePlan() for side in Side}
    words = []
    for language, its_files in by_language.items():
        first_probe = {side: plan.size for side, plan in plans.items()}
        context = AnalysisContext(
            surroundings_of(change, whole_change, baseline, mentions),
            mentions.outside,
            callers,
            entries,
            first_probe,
            baseline.has_masked_output(),
        )
        found = language.analyse(tuple(its_files), context)
        plans = {side: plan.followed_by(found.plans[side]) for side, plan in plans.items()}
        words.append(found.words)
        adapters.append(found.adapt_test)
        for file in its_files:
            files[file.path] = _with_mode_gap(found.files[file.path], file)
    words.extend(map(_words_of_unread, unread))
    return StaticAnalysis(files, plans, tuple(words), tuple(adapters))


def _entries(change: Change, mentions: Mentions) -> list[str]:
    """The scripts that scenarios start, and the packages that hold a changed file."""
    packages = [
        str(folder / "__init__.py") for file in change for folder in reversed(PurePath(file.path).parents)
    ]
    return [*mentions.started, *packages]


def _callers(change: Change, baseline: Baseline, mentions: Mentions) -> dict[str, bytes]:
    """Those, and then the files that name a changed one."""
    paths = _entries(change, mentions)
    for file in change:
        path = PurePath(file.path)
        paths += sorted(mentions.holders(path.parent.name if path.stem == "__init__" else path.stem))
    return _code_among(paths, change, baseline)


def _code_among(paths: Iterable[str], change: Change, baseline: Baseline) -> dict[str, bytes]:
    changed = {file.path for file in change}
    found: dict[str, bytes] = {}
    for name in dict.fromkeys(paths):
        if (
            name in changed
            or name.startswith(("/", ".."))
            or is_set_aside(name)
            or role_of(name)
            or baseline.project.protects(name)
        ):
            continue
        data = baseline.read(name)
        if (
            data
            and language_of(name, data)
            and len(data) + sum(map(len, found.values())) <= _MOST_CALLER_BYTES
        ):
            found[name] = data
    return found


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
