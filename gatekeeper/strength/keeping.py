"""Storing grown inputs as scenarios, with their fixtures and gold."""

import os
from collections.abc import Sequence
from dataclasses import replace

from gatekeeper.evidence.inputs.model import Input
from gatekeeper.oracle.adding import free_name, with_scenarios
from gatekeeper.oracle.bench import Bench
from gatekeeper.oracle.gold import GOLD
from gatekeeper.oracle.recording import store, try_twice, write_files
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.scenario import SCENARIOS, Scenario
from gatekeeper.workspace.files import Content

SAMPLES = "oracles/samples"


def keep(bench: Bench, grown: Sequence[tuple[Input, str]]) -> list[Scenario]:
    """Write those that are steady, and return them."""
    project = bench.project
    timeouts = {scenario.name: scenario.timeout_sec for scenario in project.scenarios}
    taken = {
        *timeouts,
        *(os.path.basename(p).split(".")[0] for folder in (GOLD, SAMPLES) for p in project.below(folder)),
    }
    fixtures: dict[str, dict[str, bytes]] = {}
    scenarios = []
    for given, function in grown:
        taken.add(name := free_name(f"grown_{function}"[:80], taken))
        scenario, fixtures[name] = _with_own_fixtures(
            bench, given.with_timeout(timeouts[given.scenario.name]), name
        )
        scenarios.append(scenario)
    everything = {path: data for files in fixtures.values() for path, data in files.items()}
    bench.workspace.rebase({project.from_top(path): Content(data) for path, data in everything.items()})
    bench.progress("running the new scenarios, twice")
    top = os.fsencode(project.repo.top)
    steady: list[tuple[Scenario, Result]] = [
        (scenario, result)
        for scenario, result, problem, _ in try_twice(bench, scenarios)
        if not problem and top not in result.stdout.data + result.stderr.data
    ]
    kept = [scenario for scenario, _ in steady]
    if kept:
        files = {path: data for scenario in kept for path, data in fixtures[scenario.name].items()}
        write_files(project.root, files | {SCENARIOS: with_scenarios(project.root, kept)})
        store(bench, steady, "added by `strength --grow`")
    return kept


def _with_own_fixtures(bench: Bench, given: Input, name: str) -> tuple[Scenario, dict[str, bytes]]:
    files: dict[str, bytes] = {}
    for path, data in given.fixtures:
        one = replace(given, fixtures=((path, data),))
        if data != bench.project.read(path) and any(map(one.names_fixture, given.arguments)):
            files[copy := f"{SAMPLES}/{name}{f'.{len(files)}' * bool(files)}{os.path.splitext(path)[1]}"] = (
                data
            )
            given = given.with_arguments(*one.arguments_with(os.path.relpath(copy, given.scenario.cwd)))
    return replace(given.scenario, name=name), files
