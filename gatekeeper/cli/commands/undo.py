from pathlib import Path

import click

from gatekeeper.cli.common import finish, json_option
from gatekeeper.workspace.git import Repo


@click.command("undo")
@click.option("--dry-run", is_flag=True, help="Look for edits and commits since; write nothing.")
@click.option("--force", is_flag=True, help="Restore in spite of them. What is discarded is saved first.")
@json_option
def command(dry_run: bool, force: bool, as_json: bool) -> None:
    """Take back the last applied step.

    It restores the file and never rewrites a commit. A second undo brings the step back.
    """
    from gatekeeper.history.undo import undo
    from gatekeeper.report import listings

    result = undo(Repo.find(Path.cwd()), dry_run=dry_run, force=force)
    finish(result, as_json, listings.of_undo(result))
