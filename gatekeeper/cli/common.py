"""What every command shares: `--json`, progress, and printing the verdict."""

import functools
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn, TextIO

import click

from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.report.data import as_data
from gatekeeper.report.text import as_lines
from gatekeeper.report.visible import visible
from gatekeeper.secrets.redaction import Redactor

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
    line = f"... {visible(Redactor.here().text(message))}"
    try:
        click.secho(line, err=True, dim=True)
    except OSError:  # a closed stderr must not cost the verdict
        _discard(sys.stderr)


def show(verdict: Verdict, as_json: bool, err: bool = False) -> None:
    text = json.dumps(as_data(verdict), indent=2) if as_json else "\n".join(_coloured(verdict))
    to_stderr = err and not as_json
    try:
        click.echo(text, err=to_stderr, color=False if os.environ.get("NO_COLOR") else None)
    except BrokenPipeError:  # the reader left, as `head` does
        _discard(sys.stderr if to_stderr else sys.stdout)
    except OSError as error:
        _give_up(verdict, error)
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:  # what is left of an earlier write, whose failure is the verdict
        _discard(sys.stdout)


def write_exactly(data: bytes, verdict: Verdict) -> None:
    """Write to stdout what another program will read, ahead of `verdict`."""
    try:
        with suppress(BrokenPipeError), open(os.dup(sys.stdout.fileno()), "wb") as out:
            out.write(data)
    except OSError as error:
        _give_up(verdict, error)


def _give_up(verdict: Verdict, error: OSError) -> NoReturn:
    """Nobody has seen the verdict, so its status must not stand."""
    _discard(sys.stdout)
    message = (
        f"{Status.FAILED.word}: the output could not be written ({error.strerror}). Send it somewhere else. "
        f"The verdict was {verdict.word} ({verdict.reason})."
    )
    try:
        click.echo(message, err=True)
    except OSError:
        _discard(sys.stderr)
    sys.exit(Status.FAILED)


def _discard(stream: TextIO) -> None:
    """Python's last flush would fail again, print that, and change the status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _coloured(verdict: Verdict) -> list[str]:
    def colour(line: str) -> str | None:
        if line.startswith(f"{verdict.word}: "):
            return "green" if verdict.ok else "red"
        return _LINE_COLOURS.get(line.removeprefix("    ")[:1])

    return [click.style(line, fg=fg) if (fg := colour(line)) else line for line in as_lines(verdict)]
