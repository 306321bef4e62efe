"""What every command shares: `--json`, and printing the verdict."""

import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import NoReturn

import click

from gatekeeper.cli.progress import discard, end_progress
from gatekeeper.core.command_result import CommandResult
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.report.data import as_data
from gatekeeper.report.text import as_lines

_LINE_COLOURS = {"+": "green", "-": "red", "@": "cyan"}

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object on stdout.")


def finish(result: CommandResult, as_json: bool, listing: Iterable[str] = (), err: bool = False) -> NoReturn:
    """Show the result, and exit with its status."""
    show(result, as_json, listing, err)
    sys.exit(result.verdict.status)


def show(result: CommandResult, as_json: bool, listing: Iterable[str] = (), err: bool = False) -> None:
    """`listing` is the command's own lines for a terminal.

    With `err`, text goes to stderr. JSON always goes to stdout.
    """
    if as_json:
        _print(json.dumps(as_data(result), indent=2), result.verdict, to_stderr=False)
    else:
        lines = [_coloured(line, result.verdict) for line in as_lines(result.verdict, listing)]
        _print("\n".join(lines), result.verdict, to_stderr=err)


def _print(text: str, verdict: Verdict, to_stderr: bool) -> None:
    end_progress()
    try:
        click.echo(text, err=to_stderr, color=False if os.environ.get("NO_COLOR") else None)
    except BrokenPipeError:  # the reader left, as `head` does
        discard(sys.stderr if to_stderr else sys.stdout)
    except OSError as error:
        _give_up(verdict, error)
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:  # what is left of an earlier write, whose failure is the verdict
        discard(sys.stdout)


def write_exactly(data: bytes, verdict: Verdict) -> None:
    """Write to stdout what another program will read, ahead of `verdict`."""
    end_progress()
    try:
        with suppress(BrokenPipeError), open(os.dup(sys.stdout.fileno()), "wb") as out:
            out.write(data)
    except OSError as error:
        _give_up(verdict, error)


def _give_up(verdict: Verdict, error: OSError) -> NoReturn:
    """Nobody has seen the verdict, so its status must not stand."""
    discard(sys.stdout)
    message = (
        f"{Status.FAILED.word}: the output could not be written ({error.strerror}). Send it somewhere else. "
        f"The verdict was {verdict.word} ({verdict.reason})."
    )
    try:
        click.echo(message, err=True)
    except OSError:
        discard(sys.stderr)
    sys.exit(Status.FAILED)


def _coloured(line: str, verdict: Verdict) -> str:
    if line.startswith(f"{verdict.word}: "):
        return click.style(line, fg="green" if verdict.ok else "red")
    colour = _LINE_COLOURS.get(line.removeprefix("    ")[:1])
    return click.style(line, fg=colour) if colour else line
