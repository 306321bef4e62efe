from pathlib import Path

import click

from gatekeeper.cli.common import progress, reported
from gatekeeper.oracle.checking import check
from gatekeeper.oracle.project import Project
from gatekeeper.verdict import Verdict


@click.command("check")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@reported
def command(names: tuple[str, ...]) -> Verdict:
    """Compare the working tree with gold.

    Runs the named scenarios, or else all scenarios and checks.
    """
    return check(Project.find(Path.cwd()), names, progress)
