"""Whether a change takes a name or a parameter out of a library's public API."""

import json

from gatekeeper.core.verdict import Difference, Drift
from gatekeeper.evidence.modules import Modules
from gatekeeper.fuzzing.calls.api import Api, Loss, losses
from gatekeeper.fuzzing.calls.as_test import as_function
from gatekeeper.languages.python.helpers import LIST_API
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.suite import read_packed, with_helpers

_TRY_CLAIMS = """
import json, sys
for test in json.load(sys.stdin):
    try:
        exec(test, {})
        print("claim holds")
    except Exception:
        print("claim fails")
"""
_MOST_REPORTED = 20


def list_apis(modules: Modules) -> tuple[Api | None, Api | None]:
    """Those of the old version and of the new."""
    old, new = _on_both(modules, modules.python(LIST_API, json.dumps(modules.is_public).encode()))
    return read_packed(old, Api), read_packed(new, Api)


def api_drift(modules: Modules, old: Api, new: Api) -> tuple[Drift, ...]:
    """A name may have left the listing and still work, as one that has moved does. So each loss is tried."""
    suspected = list(losses(old, new))
    if not suspected:
        return ()
    tests = [f"import inspect, {_module_of(loss, old)}\nassert {loss.claim}" for loss in suspected]
    results = _on_both(modules, modules.python(_TRY_CLAIMS, json.dumps(tests).encode()))
    before, after = (
        [line for line in each.stdout.data.splitlines() if line.startswith(b"claim ")] for each in results
    )
    drift = []
    for loss, was, now in zip(suspected, before, after, strict=False):
        if (was, now) == (b"claim holds", b"claim fails"):
            test = as_function(loss.name, [_module_of(loss, old)], [f"assert {loss.claim}"])
            difference = Difference("api", "how it can be called", (loss.what,))
            drift.append(Drift(loss.name, (difference,), "call", test=test))
    return tuple(drift[:_MOST_REPORTED])


def _module_of(loss: Loss, api: Api) -> str:
    return max((name for name in api.modules if loss.name.startswith(f"{name}.")), key=len, default="sys")


def _on_both(modules: Modules, scenario: Scenario) -> list[Result]:
    session = modules.baseline.session
    overlays = [modules.baseline.overlay(change) for change in ((), modules.change)]
    return session.run_each([(scenario, with_helpers(session, overlay)) for overlay in overlays])
