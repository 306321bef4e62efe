from itertools import islice
from pathlib import Path

import click

from gatekeeper.cli.common import reported
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.core.wording import count
from gatekeeper.workspace.git import Repo


@click.command("log")
@click.option("--limit", "-n", type=click.IntRange(1, 10**9), default=20, metavar="N", help="Default: 20.")
@reported
def command(limit: int) -> Verdict:
    """List past runs, newest first."""
    from gatekeeper.history.receipts import newest_first

    rows = [
        {
            "id": receipt.id,
            "time": receipt.time,
            "command": receipt.command,
            "verdict": receipt.verdict.word,
            "reason": receipt.verdict.reason,
            "target": receipt.target,
            "drafter": receipt.drafter,
            "subject": receipt.verdict.details.get("subject"),
        }
        for receipt in islice(newest_first(Repo.find(Path.cwd())), limit)
    ]
    listing = tuple(
        f"{row['id']}  {row['time']}  {row['command']:<7}  {row['verdict']:<8}  "
        f"{row['target'] or '(commits)'}  {row['subject'] or row['reason']}"
        for row in rows
    )
    message = "no receipts yet. `gatekeeper propose`, `verify` and `loop` leave them."
    if rows:
        message = f"{count(len(rows), 'receipt')}. `gatekeeper show ID` prints one."
    return Verdict(Status.OK, Reason.LISTED, message, details={"receipts": rows}, listing=listing)
