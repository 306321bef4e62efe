import sys
from pathlib import Path

import click

from gatekeeper.cli.common import finish, json_option
from gatekeeper.cli.progress import end_progress, progress


@click.command("init")
@click.argument("typed", nargs=-1, metavar="[-- COMMAND...]")
@click.option("--yes", is_flag=True, help="Try commands even where there is no sandbox.")
@click.option(
    "--ask", is_flag=True, help="Also ask the model for inputs. It is sent the help text and one source file."
)
@json_option
def command(typed: tuple[str, ...], yes: bool, ask: bool, as_json: bool) -> None:
    """Find the project's tests and entry points, and write a first oracle from them.

    With a COMMAND, add just that as a scenario. Nothing that exists is overwritten.
    """
    from gatekeeper.onboarding.init import init
    from gatekeeper.onboarding.result import listing

    def may_run() -> bool:
        question = (
            "There is no sandbox. Run your programs on made-up arguments anyway, in a copy of the repo?"
        )
        end_progress()
        return yes or (sys.stdin.isatty() and click.confirm(question, err=True))

    result = init(Path.cwd(), typed, may_run, progress, ask)
    finish(result, as_json, listing(result))
