"""Telling the user, on stderr, what long work is doing."""

import os
import sys
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, TextIO

import click

from gatekeeper.report.visible import visible
from gatekeeper.secrets.redaction import Redactor

if TYPE_CHECKING:
    from gatekeeper.cli.live import LiveProgress


def progress(message: str) -> None:
    """Live on a terminal, and a plain line elsewhere."""
    if not (sys.stderr and sys.stderr.isatty()) or os.environ.get("TERM", "dumb") in ("dumb", "unknown"):
        note(message)
        return
    try:
        _live().tell(_fit_to_show(message))
    except OSError:
        discard(sys.stderr)


def note(message: str) -> None:
    """A plain line anywhere: for a server, whose work has no end, and for a log."""
    try:
        click.secho(f"... {_fit_to_show(message)}", err=True, dim=True)
    except OSError:  # a closed stderr must not cost the verdict
        discard(sys.stderr)


def end_progress() -> None:
    """Call this before anything else is printed or asked. Later progress starts a new display."""
    if _live.cache_info().currsize:
        with suppress(OSError):  # the terminal has hung up
            _live().close()
        _live.cache_clear()


def discard(stream: TextIO) -> None:
    """Python's last flush would fail again, print that, and change the status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@cache
def _live() -> "LiveProgress":
    from gatekeeper.cli.live import LiveProgress  # rich is slow to import

    return LiveProgress()


def _fit_to_show(message: str) -> str:
    return visible(Redactor.here().text(message))
