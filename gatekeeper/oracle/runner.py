"""The scenario runner.

Each scenario is a process, started with no shell in a fresh copy of the repo. Its exit code, stdout, stderr
and declared files are its result, and a patch must keep every byte of that.
"""

import os
from collections.abc import Callable, Mapping

from gatekeeper.discovery.globs import matches
from gatekeeper.oracle.config import Check
from gatekeeper.oracle.masks import without
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.workspace.process import Outcome
from gatekeeper.workspace.scratch import Command, Scratch
from gatekeeper.workspace.stream import Mask, Stream


def as_scenario(check: Check) -> Scenario:
    return Scenario(check.name, check.argv, env=check.env, timeout_sec=check.timeout_sec)


def command_for(project: Project, scenario: Scenario) -> Command:
    cwd, network = project.from_top(scenario.cwd), project.config.network
    return Command(
        scenario.argv, cwd, scenario.env, scenario.stdin, scenario.timeout_sec, network, scenario.umask
    )


def run_scenario(
    project: Project,
    scenario: Scenario,
    scratch: Scratch,
    run: Callable[[Command, Mask], Outcome] | None = None,
) -> Result:
    """Run it, take its raw result, and put the tree back as it was."""
    outcome = (run or scratch.run)(command_for(project, scenario), project.masks.apply)
    files = _declared_files(project, scenario, scratch) if scenario.files else {}
    # A warning that comes only when a module is compiled must come every time.
    scratch.reset(keep_bytecode=b"Warning" not in outcome.stderr.data)
    result = Result(outcome.exit_code, outcome.stdout, outcome.stderr, files, outcome.ending)
    return without(scenario.ignore, result)


def is_declared(project: Project, scenario: Scenario, path: str) -> bool:
    """Whether the scenario's `files` name this path from git's root."""
    if "__pycache__" in path.split("/"):
        return False
    for base in {scenario.cwd, "."}:
        for glob in scenario.files:
            if matches(path, project.from_top(os.path.join(base, glob))):
                return True
    return False


def _declared_files(project: Project, scenario: Scenario, scratch: Scratch) -> Mapping[str, Stream | None]:
    declared = [path for path in scratch.written() if is_declared(project, scenario, path)]
    return {project.from_root(path): scratch.read(path, project.masks.apply) for path in declared}
