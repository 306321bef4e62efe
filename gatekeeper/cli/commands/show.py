from pathlib import Path

import click

from gatekeeper.cli.common import finish, json_option
from gatekeeper.workspace.git import Repo


@click.command("show")
@click.argument("wanted", required=False, metavar="[ID]")
@click.option("--html", is_flag=True, help="Write it as one self-contained page, and print its path.")
@json_option
def command(wanted: str | None, html: bool, as_json: bool) -> None:
    """Print the receipt of one run; with no ID, the last.

    --json adds the exact prompt and reply.
    """
    from gatekeeper.history import receipts
    from gatekeeper.report import listings
    from gatekeeper.workflows.receipts import show_receipt, write_page

    repo = Repo.find(Path.cwd())
    receipt = receipts.find(repo, wanted)
    if html:
        finish(write_page(repo, receipt), as_json)
    finish(show_receipt(receipt), as_json, listings.of_receipt(receipt))
