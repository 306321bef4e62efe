from pathlib import Path

import click

from gatekeeper.cli.common import reported
from gatekeeper.core.verdict import Verdict
from gatekeeper.workspace.git import Repo


@click.command("undo")
@click.option("--dry-run", is_flag=True, help="Look for edits and commits since; write nothing.")
@click.option("--force", is_flag=True, help="Restore in spite of them. What is discarded is saved first.")
@reported
def command(dry_run: bool, force: bool) -> Verdict:
    """Take back the last applied step.

    It restores the file and never rewrites a commit. A second undo brings the step back.
    """
    from gatekeeper.history.undo import undo

    return undo(Repo.find(Path.cwd()), dry_run=dry_run, force=force)
