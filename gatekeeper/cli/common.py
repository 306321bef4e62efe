"""What every command shares: `--json`, progress, and printing the verdict."""

import functools
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from gatekeeper.report.data import as_data
from gatekeeper.report.text import as_lines
from gatekeeper.report.visible import visible
from gatekeeper.verdict import Verdict

_LINE_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def reported(function: Callable[..., Verdict]) -> Callable[..., None]:
    """Give a command `--json`, print the verdict that it returns, and exit with its status."""

    @click.option("--json", "as_json", is_flag=True, help="Print one JSON object on stdout.")
    @functools.wraps(function)
    def command(*args: Any, as_json: bool, **kwargs: Any) -> None:
        verdict = function(*args, **kwargs)
        show(verdict, as_json)
        sys.exit(verdict.status)

    return command


def progress(message: str) -> None:
    with suppress(OSError):  # a closed stderr must not cost the verdict
        click.secho(f"... {visible(message)}", err=True, dim=True)


def show(verdict: Verdict, as_json: bool, err: bool = False) -> None:
    text = json.dumps(as_data(verdict), indent=2) if as_json else "\n".join(_coloured(verdict))
    try:
        click.echo(text, err=err and not as_json, color=False if os.environ.get("NO_COLOR") else None)
    except BrokenPipeError:
        # The reader left, as `head` does. Python's last flush must not turn that into another status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _coloured(verdict: Verdict) -> list[str]:
    def colour(line: str) -> str | None:
        if line.startswith(f"{verdict.word}: "):
            return "green" if verdict.ok else "red"
        return _LINE_COLOURS.get(line.removeprefix("    ")[:1])

    return [click.style(line, fg=fg) if (fg := colour(line)) else line for line in as_lines(verdict)]
