"""Noticing that a result depends on the date or on chance, and finding the keys that pin it."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from gatekeeper.oracle.conditions import GET_FAKETIME, libfaketime
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.session import Session

CLOCK = "2024-11-13T14:35:27"  # no two fields are equal, so none can be printed for another unseen
SEED = 1


def fully_pinned(scenario: Scenario) -> Scenario:
    clock = scenario.clock or (CLOCK if libfaketime() else None)
    return replace(scenario, clock=clock, seed=SEED if scenario.seed is None else scenario.seed)


def with_fewest_pins(
    session: Session, scenarios: Sequence[Scenario], known: Sequence[Result]
) -> list[tuple[Scenario, Result]]:
    """Each with the fewest further keys under which it gives its known result, or else with all. And that result.

    `known` are their masked results when they are fully pinned.
    """
    found: dict[int, tuple[Scenario, Result]] = {}
    for adds_clock, adds_seed in ((False, False), (True, False), (False, True), (True, True)):
        tries = {}
        for at, each in enumerate(scenarios):
            if at not in found or found[at][1] != known[at]:
                full = fully_pinned(each)
                clock, seed = (full if adds_clock else each).clock, (full if adds_seed else each).seed
                tries[at] = replace(each, clock=clock, seed=seed)
        results = session.run_later(list(tries.values())) if tries else []
        for (at, scenario), result in zip(tries.items(), results, strict=True):
            found[at] = scenario, session.project.masks.masked(result)
    return [found[at] for at in range(len(scenarios))]


def keys_that_steady(session: Session, scenario: Scenario) -> str | None:
    """Advice for a scenario of which two runs differ, if a seed or a clock would make them the same."""
    seeded = replace(scenario, seed=SEED) if scenario.seed is None else scenario
    tries = [seeded]
    if libfaketime() and not scenario.clock:
        tries += [replace(scenario, clock=CLOCK), replace(seeded, clock=CLOCK)]
    tries = [each for each in tries if each != scenario]
    if not tries:
        return None
    for pinned, first, second in zip(tries, session.run(tries), session.run_later(tries), strict=True):
        if session.same(first, second):
            return _advice(scenario, pinned)
    return None


def depend_on_the_date(session: Session, known: Sequence[tuple[Scenario, Result]]) -> list[str]:
    """A warning for each of these scenarios whose masked result would be another on another day."""
    unpinned = [(scenario, result) for scenario, result in known if not scenario.clock]
    now = datetime.now(UTC)
    if libfaketime():
        # A real server's certificate is valid only around today.
        then = now - timedelta(days=1 if session.project.config.network else 400, hours=1, minutes=1)
        results = session.run([replace(scenario, clock=then.isoformat()) for scenario, _ in unpinned])
        differs = [
            other.ending == "exited"
            and not session.same(replace(result, effects={}), replace(other, effects={}))
            for (_, result), other in zip(unpinned, results, strict=True)
        ]
    else:
        today = now.date().isoformat().encode()
        differs = [
            any(each and today in each.data for each in result.streams().values()) for _, result in unpinned
        ]
    warnings = []
    for (scenario, _), is_dated in zip(unpinned, differs, strict=True):
        if is_dated:
            advice = _advice(scenario, replace(scenario, clock=CLOCK))
            warnings.append(
                f'"{scenario.name}" gives another result on another day, so its gold will go stale. {advice}, and '
                f"run `gatekeeper record {shlex.quote(scenario.name)} --update --reason 'pin the clock'`."
                f"{'' if libfaketime() else f' {GET_FAKETIME}.'}"
            )
    return warnings


def _advice(scenario: Scenario, pinned: Scenario) -> str:
    written = scenario.as_json()
    keys = [f'"{key}": {json.dumps(value)}' for key, value in pinned.as_json().items() if key not in written]
    return f"Give the scenario {' and '.join(keys)}"
