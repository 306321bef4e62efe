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
class InitResult(CommandResult):
    """It has only a verdict if there is no entry point."""

    entry_points: tuple[ListedEntryPoint, ...] | None = json_if("entry_points")
    added: tuple[str, ...] | None = json_if("added")  # the names of `scenarios`
    scenarios: tuple[Scenario, ...] = not_in_json(())


def listing(result: InitResult) -> Iterator[str]:
    for scenario in result.scenarios:
        stdin = " (with stdin)" if scenario.stdin else ""
        yield f"{scenario.name}: {shlex.join(scenario.argv)}{stdin}"
