"""The entry point, and the one place that turns an error into a message and a status."""

import atexit
import gc
import importlib
import io
import os
import sys
from pathlib import Path
from typing import NoReturn

import click

from gatekeeper.cli.common import finish
from gatekeeper.cli.progress import end_progress
from gatekeeper.core.command_result import CommandResult
from gatekeeper.core.reasons import Reason
from gatekeeper.core.settled import InterruptedResult, settled_before
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(path.stem for path in Path(__file__).with_name("commands").glob("[a-z]*.py"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"gatekeeper.cli.commands.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        finally:  # before click prints a line of its own for Ctrl-C
            end_progress()


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="patch-gatekeeper", prog_name="gatekeeper")
def _gatekeeper() -> None:
    """Accept a refactor only if the program behaves as before, and the check could have seen a mistake."""


def _run(args: list[str]) -> None:
    """Run the command. It prints its own result and exits, so only errors are printed here."""
    as_json = "--json" in (args[: args.index("--")] if "--" in args else args)
    listing = []
    try:
        _gatekeeper.main(args, prog_name="gatekeeper", standalone_mode=False)
        return
    except GatekeeperError as error:
        failure = error.verdict
    except click.exceptions.NoArgsIsHelpError as error:
        failure = Verdict(Status.USAGE, Reason.BAD_ARGUMENT, "name a command.")
        listing.append(error.format_message())
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        command = context.command_path if context else "gatekeeper"
        failure = Verdict(
            Status.USAGE, Reason.BAD_ARGUMENT, f"{error.format_message()} See `{command} --help`."
        )
    except click.Abort as error:  # click's word for Ctrl-C
        _finish_interrupted(settled_before(error.__cause__), as_json)
    except KeyboardInterrupt as stop:
        _finish_interrupted(settled_before(stop), as_json)
    except Exception as error:
        if os.environ.get("GATEKEEPER_DEBUG"):
            raise
        reason = Reason.SYSTEM_ERROR if isinstance(error, OSError) else Reason.BUG
        message = (
            f"{type(error).__name__}: {error}\nNothing is known. GATEKEEPER_DEBUG=1 shows the traceback."
        )
        failure = Verdict(Status.FAILED, reason, message)
    finish(CommandResult(failure), as_json, listing, err=failure.status in (Status.USAGE, Status.FAILED))


def _finish_interrupted(settled: tuple[str, ...], as_json: bool) -> NoReturn:
    verdict = Verdict(
        Status.INTERRUPTED, Reason.INTERRUPTED, "stopped before the end. Run it again to go on."
    )
    listing = ["settled so far:", *(f"  {sentence}" for sentence in settled)] if settled else []
    finish(InterruptedResult(verdict, settled), as_json, listing)


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":  # names and arguments in a scenario are UTF-8 in any locale
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # httpx would load rich for a command line of its own, and does without one that can't be imported.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    gc.set_threshold(20_000)  # imports and syntax trees make many objects, and next to no garbage
    atexit.register(gc.freeze)  # nor is there any need to look for it on the way out
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    _run(sys.argv[1:])
