"""Storing grown inputs as scenarios, with their fixtures and gold."""

import os
from collections.abc import Sequence
from dataclasses import replace

from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.oracle.adding import free_name, with_scenarios
from gatekeeper.oracle.gold import GOLD
from gatekeeper.oracle.recording import store, try_twice
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.scenario import SCENARIOS, Scenario
from gatekeeper.oracle.session import Session
from gatekeeper.oracle.unfit import tells_place
from gatekeeper.strength.grow.trials import watching_files
from gatekeeper.workspace.files import Content

SAMPLES = "oracles/samples"


def keep(session: Session, grown: Sequence[tuple[Input, str]]) -> list[Scenario]:
    """Write those that are steady, and return them."""
    project = session.project
    parents = {scenario.name: scenario for scenario in project.scenarios}
    taken = {
        *parents,
        *(os.path.basename(p).split(".")[0] for folder in (GOLD, SAMPLES) for p in project.below(folder)),
    }
    fixtures: dict[str, dict[str, bytes]] = {}
    scenarios = []
    for given, function in grown:
        taken.add(name := free_name(f"grown_{function}"[:80], taken))
        scenario, fixtures[name] = _with_own_fixtures(session, given, name)
        parent = parents[given.scenario.name]
        scenarios.append(
            replace(scenario, timeout_sec=parent.timeout_sec, files=parent.files, umask=parent.umask)
        )
    everything = {path: data for files in fixtures.values() for path, data in files.items()}
    session.workspace.rebase({project.from_top(path): Content(data) for path, data in everything.items()})
    session.progress("running the new scenarios, twice")
    steady: list[tuple[Scenario, Result]] = [
        (scenario, result)
        for scenario, result, problem, _ in try_twice(session, _with_outputs(session, scenarios))
        if not problem and not tells_place(result, project.repo.top)
    ]
    kept = [scenario for scenario, _ in steady]
    if kept:
        files = {path: data for scenario in kept for path, data in fixtures[scenario.name].items()}
        files[SCENARIOS] = with_scenarios(project.root, kept)
        store(session, steady, "added by `strength --grow`", files)
    return kept


def _with_outputs(session: Session, scenarios: Sequence[Scenario]) -> list[Scenario]:
    """A file that an argument names and the program writes becomes part of the contract."""
    results = session.run([watching_files(Input(scenario)).scenario for scenario in scenarios])
    return [
        replace(scenario, files=tuple(dict.fromkeys([*scenario.files, *list(result.files)[:10]])))
        for scenario, result in zip(scenarios, results, strict=True)
    ]


def _with_own_fixtures(session: Session, given: Input, name: str) -> tuple[Scenario, dict[str, bytes]]:
    files: dict[str, bytes] = {}
    for path, data in given.fixtures:
        one = replace(given, fixtures=((path, data),))
        if data != session.project.read(path) and any(map(one.names_fixture, given.arguments)):
            files[copy := f"{SAMPLES}/{name}{f'.{len(files)}' * bool(files)}{os.path.splitext(path)[1]}"] = (
                data
            )
            given = given.with_arguments(*one.arguments_with(os.path.relpath(copy, given.scenario.cwd)))
    return replace(given.scenario, name=name).with_inline_replies(), files
