from pathlib import Path

import click

from gatekeeper.cli.common import reported
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.report.data import as_data
from gatekeeper.report.text import as_lines
from gatekeeper.workspace.git import Repo


@click.command("show")
@click.argument("wanted", required=False, metavar="[ID]")
@click.option("--html", is_flag=True, help="Write it as one self-contained page, and print its path.")
@reported
def command(wanted: str | None, html: bool) -> Verdict:
    """Print the receipt of one run; with no ID, the last.

    --json adds the exact prompt and reply.
    """
    from gatekeeper.history import receipts
    from gatekeeper.report.html import as_page

    repo = Repo.find(Path.cwd())
    receipt = receipts.find(repo, wanted)
    details = {"receipt": {**receipt.facts(), "result": as_data(receipt.verdict)}}
    facts = {
        "receipt": receipt.id,
        "run": f"{receipt.command}, {receipt.time}, {receipt.seconds:.1f} s",
        "target": receipt.target,
        "goal": receipt.goal,
        "drafter": receipt.drafter,
        "tokens": receipt.prompt and f"{receipt.prompt_tokens:,} in, {receipt.reply_tokens:,} out",
        "baseline": receipt.baseline,
        "oracle": receipt.oracle_digest[:16],
    }
    shown = {name: value for name, value in facts.items() if value}
    if html:
        page = as_page(receipt.verdict, shown, {"Prompt": receipt.prompt, "Reply": receipt.reply})
        path = receipts.keep_page(repo, receipt, page)
        return Verdict(
            Status.OK, Reason.PAGE_WRITTEN, f"wrote {path}", details={**details, "html": str(path)}
        )
    listing = [f"{name + ':':<10}{value}" for name, value in shown.items()]
    if receipt.reply and not receipt.verdict.diff:
        listing += ["", "the reply:", *(f"  | {line}" for line in receipt.reply.split("\n")[:60])]
    listing += ["", *as_lines(receipt.verdict), ""]
    message = f"that is receipt {receipt.id}. --html writes it as a page, and --json has all of it."
    return Verdict(Status.OK, Reason.SHOWN, message, details=details, listing=tuple(listing))
