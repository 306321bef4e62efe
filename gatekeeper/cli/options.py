"""Options that several commands share."""

import os
from collections.abc import Callable
from typing import Any

import click

from gatekeeper.settings.session import BUDGET

Command = Callable[..., Any]

allow_unproven = click.option(
    "--allow-unproven", is_flag=True, help="Accept on identical bytes alone, where the evidence falls short."
)
goal = click.option(
    "--goal", metavar="TEXT", help="What the model should do. Default: one extract or rename."
)
function = click.option("--function", metavar="NAME", help="Work on this function, or Class.method.")


def _override_budget(context: click.Context, option: click.Parameter, seconds: float | None) -> None:
    """The environment is the first source of settings, so every session of this process gets the value."""
    if seconds is not None:
        os.environ[BUDGET] = str(seconds)


budget = click.option(
    "--budget",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    callback=_override_budget,
    expose_value=False,
    help="Bound the search for a counterexample. Overrides GATEKEEPER_BUDGET_SEC.",
)


def endpoint(command: Command) -> Command:
    """The key has no flag: any user of the machine can read a command line."""
    command = click.option("--model", metavar="NAME", help="Overrides GATEKEEPER_MODEL.")(command)
    return click.option("--base-url", metavar="URL", help="Overrides GATEKEEPER_BASE_URL.")(command)


def landing(command: Command) -> Command:
    command = click.option("--commit", is_flag=True, help="If accepted, apply it and commit the target.")(
        command
    )
    return click.option("--apply", is_flag=True, help="If accepted, write it to the target.")(command)
