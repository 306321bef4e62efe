"""Running the project's checks on a change that may also edit its tests."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from gatekeeper.core.change import Change, FileChange
from gatekeeper.core.verdict import Drift
from gatekeeper.evidence.analyse import StaticAnalysis
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.oracle.checking import failed_checks

_BASES_TESTS = "these are the base's tests, which judge a change that edits tests"
_OWN_TESTS = "the base's tests pass, and the change's own do not"


@dataclass(frozen=True)
class CheckResults:
    drift: tuple[Drift, ...] = ()
    set_aside: tuple[str, ...] = ()  # the base's tests that name something which is shown to be gone


def run_checks(
    change: Change, not_judged: Collection[str], baseline: Baseline, analysis: StaticAnalysis
) -> CheckResults:
    """The base's tests judge the patched code. The change's own must pass too, but are no evidence."""

    def failures(files: Change) -> tuple[Drift, ...]:
        return failed_checks(baseline.session, baseline.project.checks, baseline.overlay(files))

    code = tuple(file for file in change if file.path not in not_judged)
    drift = failures(code)
    if code == change:
        return CheckResults(drift)
    set_aside: list[str] = []
    if drift:
        adapted = []
        for file in change:
            if file.path in not_judged and file.old and (found := analysis.adapt_test(file.path, file.old)):
                adapted.append(FileChange(file.path, file.old, found.source))
                set_aside += [f"{file.path}::{name}" for name in found.dropped]
        if adapted:
            drift = failures((*code, *adapted))
    if drift:
        return CheckResults(tuple(replace(each, cause=_BASES_TESTS) for each in drift))
    return CheckResults(tuple(replace(each, cause=_OWN_TESTS) for each in failures(change)), tuple(set_aside))
