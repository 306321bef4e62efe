"""The scenario runner.

Each step of a scenario is a process, started with no shell in a fresh copy of the repo. Their exit codes, stdout
and stderr, and the declared files, are the result. A patch must keep every byte of that.
"""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace

from gatekeeper.discovery.globs import matches
from gatekeeper.oracle import conditions
from gatekeeper.oracle.config import Check
from gatekeeper.oracle.databases import JOURNAL, is_database, with_rows
from gatekeeper.oracle.masks import without
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.workspace.process import Outcome
from gatekeeper.workspace.scratch import HOME, Command, Scratch
from gatekeeper.workspace.stream import Mask, Stream


def as_scenario(check: Check) -> Scenario:
    return Scenario(check.name, check.argv, env=check.env, timeout_sec=check.timeout_sec)


def command_for(project: Project, step: Scenario, scratch: Scratch) -> Command:
    cwd, network = project.from_top(step.cwd), project.config.network
    command = Command(step.argv, cwd, step.env, step.stdin, step.timeout_sec, network, step.umask)
    return conditions.under_conditions(command, step, scratch)


def run_steps(scenario: Scenario, scratch: Scratch, run: Callable[[Scenario], Outcome]) -> list[Outcome]:
    """A step that fails does not stop the next one. A step that can't start or does not end does."""
    conditions.prepare(scratch, scenario)
    outcomes = []
    for step in scenario.each_step():
        outcomes.append(run(step))
        if outcomes[-1].ending != "exited":
            break
    return outcomes


def run_scenario(
    project: Project,
    scenario: Scenario,
    scratch: Scratch,
    run: Callable[[Command, Mask], Outcome] | None = None,
) -> Result:
    """Run it, take its raw result, and put the tree back as it was."""

    def run_step(step: Scenario) -> Outcome:
        return (run or scratch.run)(command_for(project, step, scratch), project.masks.apply)

    outcomes = run_steps(scenario, scratch, run_step)
    files = _declared_files(project, scenario, scratch) if scenario.files else {}
    # A warning that comes only when a module is compiled must come every time.
    scratch.reset(keep_bytecode=not any(b"Warning" in outcome.stderr.data for outcome in outcomes))
    result = replace(Result.of(outcomes), files=files, effects=conditions.effects_of(scratch, scenario))
    return without(scenario.ignore, result)


def is_declared(project: Project, scenario: Scenario, path: str) -> bool:
    """Whether the scenario's `files` name this path, which is from git's root or from `~/`."""
    if "__pycache__" in path.split("/"):
        return False
    if path.startswith(HOME):
        return any(matches(path, glob) for glob in scenario.files if glob.startswith(HOME))
    for base in {scenario.cwd, "."}:
        for glob in scenario.files:
            if matches(path, project.from_top(os.path.join(base, glob))):
                return True
    return False


def _declared_files(project: Project, scenario: Scenario, scratch: Scratch) -> Mapping[str, Stream | None]:
    written, mask = list(scratch.written()), project.masks.apply
    files = {path: scratch.read(path, mask) for path in written if is_declared(project, scenario, path)}
    if not scenario.databases_as_bytes:
        journals = [
            path + JOURNAL for path in files if is_database(files[path]) and path + JOURNAL in written
        ]
        files = with_rows(files | {path: scratch.read(path, mask) for path in journals})
    return {path if path.startswith(HOME) else project.from_root(path): files[path] for path in files}
