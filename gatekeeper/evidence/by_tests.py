"""The evidence that a project's tests give: its API, their calls as seeds of a search, and their own coverage."""

import time
from collections.abc import Callable
from dataclasses import replace

from gatekeeper.core.change import Change, Side
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Drift, Gap
from gatekeeper.evidence.analyse import StaticAnalysis
from gatekeeper.evidence.call_search import CallSearch
from gatekeeper.evidence.fuzz_result import FuzzResult
from gatekeeper.evidence.modules import Modules
from gatekeeper.evidence.pair import open_harnesses
from gatekeeper.evidence.public_api import api_drift, list_apis
from gatekeeper.evidence.suite_evidence import SuiteEvidence
from gatekeeper.fuzzing.harness import Harness, Isolation
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.oracle.suite import Captured, Report, Suite, read_packed, suite_scenario, with_helpers

# The tests are given up on if, with their calls captured, they take much longer than they did.
_LEAST_SECONDS, _SLOWDOWN = 60, 10


def weigh_by_tests(
    change: Change,
    baseline: Baseline,
    suite: Suite,
    analysis: StaticAnalysis,
    known: FuzzResult,
    has_gaps: Callable[[FuzzResult], bool],
) -> FuzzResult | tuple[Drift, ...]:
    """`known` with what this suite adds. A public API is always searched, and the rest is for the gaps alone."""
    session = baseline.session
    modules = Modules(baseline, suite, change)
    is_library = any(modules.is_public.values())
    if not is_library and not has_gaps(known):
        return known
    if is_library:  # a value that the command line keeps out may still come through the API
        known = replace(known, settled_sites=FuzzResult().settled_sites)
    old_api, new_api = list_apis(modules) if session.may_run_generated_inputs else (None, None)
    if old_api and new_api and (drift := api_drift(modules, old_api, new_api)):
        return drift
    deadline = time.monotonic() + session.budget_seconds
    overlays = {
        Side.OLD: with_helpers(session, {}),
        Side.NEW: with_helpers(session, baseline.overlay(change)),
    }
    with open_harnesses(session, overlays, analysis.plans) as harnesses:
        tests = SuiteEvidence(modules, analysis, harnesses, deadline)
        if not session.may_run_generated_inputs:
            return known | tests.coverage_alone()
        captured = _capture(modules, harnesses[Side.OLD])
        if not (captured and old_api and new_api):
            what = (
                "the tests' calls could not be captured"
                if old_api and new_api
                else "the API could not be listed"
            )
            gap = Gap(Reason.NOT_CAPTURED, f"{what}, so no other calls were tried")
            return known | FuzzResult(coverage=tests.coverage_alone().coverage, gaps=(("", gap),))
        search = CallSearch(modules, analysis, harnesses, old_api, captured, deadline)
        on_import = search.warm_up()
        known |= FuzzResult(coverage=on_import)
        if is_library:
            known |= search.of_public_api() or FuzzResult()
        if not known.counterexample and has_gaps(known):
            known |= search.of_private_functions() or FuzzResult()
        if not known.counterexample and has_gaps(known):
            known |= tests.beyond(known, captured.reaching, on_import)
    return known


def _capture(modules: Modules, harness: Harness) -> Captured | None:
    session, suite = modules.baseline.session, modules.suite
    session.progress("capturing the calls that the tests make")
    focus = [probe for probe in range(harness.plan.size) if probe in harness.plan.focus]
    orders = {"modules": modules.is_public, "changed": modules.changed, "focus": focus}
    scenario = suite_scenario(session, suite.check, suite.report.import_folders, capture=orders)
    given = Input(scenario).with_timeout(_LEAST_SECONDS + _SLOWDOWN * suite.seconds)
    report = read_packed(harness.run(given, Isolation.COLD).result, Report)
    return report.capture if report else None
