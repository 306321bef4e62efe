import sys
from pathlib import Path

import click

from gatekeeper.cli.common import progress, reported
from gatekeeper.core.verdict import Verdict


@click.command("init")
@click.argument("typed", nargs=-1, metavar="[-- COMMAND...]")
@click.option("--yes", is_flag=True, help="Try commands even where there is no sandbox.")
@reported
def command(typed: tuple[str, ...], yes: bool) -> Verdict:
    """List the project's entry points, and write first scenarios for them.

    With a COMMAND, add just that as a scenario. Nothing that exists is overwritten.
    """
    from gatekeeper.onboarding.init import init

    def may_run() -> bool:
        question = (
            "There is no sandbox. Run your programs on made-up arguments all the same, in a copy of the repo?"
        )
        return yes or (sys.stdin.isatty() and click.confirm(question, err=True))

    return init(Path.cwd(), typed, may_run, progress)
