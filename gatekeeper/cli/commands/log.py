from pathlib import Path

import click

from gatekeeper.cli.common import finish, json_option
from gatekeeper.workspace.git import Repo


@click.command("log")
@click.option("--limit", "-n", type=click.IntRange(1, 10**9), default=20, metavar="N", help="Default: 20.")
@json_option
def command(limit: int, as_json: bool) -> None:
    """List past runs, newest first."""
    from gatekeeper.report import listings
    from gatekeeper.workflows.receipts import list_receipts

    result = list_receipts(Repo.find(Path.cwd()), limit)
    finish(result, as_json, listings.of_log(result))
