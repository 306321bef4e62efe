"""Running the project's checks on a change that may also edit its tests."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from gatekeeper.core.change import Change, FileChange
from gatekeeper.core.verdict import Drift
from gatekeeper.evidence.analyse import StaticAnalysis
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.oracle.checking import failed_checks
from gatekeeper.oracle.suite import judge_suite

_BASES_TESTS = "these are the base's tests, which judge a change that edits tests"
_OWN_TESTS = "the base's tests pass, and the change's own do not"


@dataclass(frozen=True)
class CheckResults:
    drift: tuple[Drift, ...] = ()
    set_aside: tuple[str, ...] = ()  # the base's tests that name something which is shown to be gone
    tests: int = 0  # that pass before the change and after it
    failing: tuple[str, ...] = ()  # the tests that fail before it, or are flaky


def run_checks(
    change: Change, not_judged: Collection[str], baseline: Baseline, analysis: StaticAnalysis
) -> CheckResults:
    """The base's tests judge the patched code. The change's own must pass too, but are no evidence."""
    code = tuple(file for file in change if file.path not in not_judged)
    flaky: set[str] = set()

    def failures(files: Change) -> tuple[Drift, ...]:
        overlay = baseline.overlay(files)
        found = failed_checks(baseline.session, baseline.plain_checks, overlay)
        for suite in baseline.suites:
            drift, unsteady = judge_suite(baseline.session, suite, overlay, may_lack_tests=files != code)
            found += (drift,) if drift else ()
            flaky.update(unsteady)
        return found

    drift = failures(code)
    set_aside: list[str] = []
    if drift and code != change:
        adapted = []
        for file in change:
            if file.path in not_judged and file.old and (found := analysis.adapt_test(file.path, file.old)):
                adapted.append(FileChange(file.path, file.old, found.source))
                set_aside += [f"{file.path}::{name}" for name in found.dropped]
        if adapted:
            drift = failures((*code, *adapted))
        drift = tuple(replace(each, cause=_BASES_TESTS) for each in drift)
    if not drift and code != change:
        drift = tuple(replace(each, cause=_OWN_TESTS) for each in failures(change))
    passed = {name for suite in baseline.suites for name in suite.report.having("passed")}
    failed = {name for suite in baseline.suites for name in suite.report.having("failed")}
    return CheckResults(drift, tuple(set_aside), len(passed - flaky), tuple(sorted(failed | flaky)))
