from pathlib import Path

import click

from gatekeeper.cli.common import finish, json_option
from gatekeeper.cli.progress import progress
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.recording import record
from gatekeeper.report.text import recorded_lines


@click.command("record")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--update", is_flag=True, help="Overwrite gold that exists. Needs --reason.")
@click.option("--reason", metavar="TEXT", default="", help="Why behaviour may change; kept in gold.lock.")
@json_option
def command(names: tuple[str, ...], update: bool, reason: str, as_json: bool) -> None:
    """Run the scenarios and store what they do as gold.

    Only missing gold is written, unless you say --update.
    """
    if update != bool(reason.strip()):
        raise click.UsageError("--update and --reason go together: gold is overwritten only with a reason.")
    result = record(Project.find(Path.cwd()), names, reason.strip() or None, progress)
    finish(result, as_json, recorded_lines(result.exit_codes))
