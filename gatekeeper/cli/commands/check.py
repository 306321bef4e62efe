from pathlib import Path

import click

from gatekeeper.cli.common import finish, json_option
from gatekeeper.cli.progress import progress
from gatekeeper.oracle.checking import check
from gatekeeper.oracle.project import Project


@click.command("check")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option(
    "--changed", is_flag=True, help="Run what reaches the files changed since HEAD, and due triggers."
)
@json_option
def command(names: tuple[str, ...], changed: bool, as_json: bool) -> None:
    """Compare the working tree with gold.

    Runs the named scenarios, or else all scenarios and checks.
    """
    if not changed:
        finish(check(Project.find(Path.cwd()), names, progress), as_json)
    if names:
        raise click.UsageError("--changed chooses the scenarios itself. Drop it, or the names.")
    from gatekeeper.toolchain.changed import check_changed, listing

    result = check_changed(Project.find(Path.cwd()), progress)
    finish(result, as_json, listing(result))
