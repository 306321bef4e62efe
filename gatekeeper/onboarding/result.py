"""What `init` returns, and its lines for a terminal."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from gatekeeper.core.command_result import CommandResult, json_if, not_in_json
from gatekeeper.oracle.scenario import Scenario


@dataclass(frozen=True)
class ListedEntryPoint:
    name: str
    kind: str
    path: str
    argv: tuple[str, ...]


@dataclass(frozen=True)
class Reach:
    statements: int
    statements_run: int


@dataclass(frozen=True)
class InitResult(CommandResult):
    """It has only a verdict if there is no entry point."""

    entry_points: tuple[ListedEntryPoint, ...] | None = json_if("entry_points")
    added: tuple[str, ...] | None = json_if("added")  # the names of `scenarios`
    coverage: Reach | None = json_if("coverage")
    scenarios: tuple[Scenario, ...] = not_in_json(())


def listing(result: InitResult) -> Iterator[str]:
    for scenario in result.scenarios:
        commands = [shlex.join(step.argv) + " (with stdin)" * bool(step.stdin) for step in scenario.steps]
        keys = [key for key in ("clock", "seed", "http") if key in scenario.as_json()]
        pins = f" [{', '.join(keys)}]" if keys else ""
        yield f"{scenario.name}{pins}: " + "\n    then ".join(commands)
