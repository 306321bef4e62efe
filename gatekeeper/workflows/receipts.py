"""Looking back at past runs: `log` and `show`."""

from itertools import islice

from gatekeeper.core.reasons import Reason
from gatekeeper.core.receipt import Receipt
from gatekeeper.core.results import LogEntry, LogResult, ShowResult
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.core.wording import count
from gatekeeper.history import receipts
from gatekeeper.report.data import as_data
from gatekeeper.workspace.git import Repo


def list_receipts(repo: Repo, limit: int) -> LogResult:
    entries = tuple(map(_log_entry, islice(receipts.newest_first(repo), limit)))
    if entries:
        message = f"{count(len(entries), 'receipt')}. `gatekeeper show ID` prints one."
    else:
        message = "no receipts yet. `gatekeeper propose`, `verify` and `loop` leave them."
    return LogResult(Verdict(Status.OK, Reason.LISTED, message), entries)


def show_receipt(receipt: Receipt) -> ShowResult:
    message = f"that is receipt {receipt.id}. --html writes it as a page, and --json has all of it."
    return ShowResult(Verdict(Status.OK, Reason.SHOWN, message), _receipt_data(receipt))


def write_page(repo: Repo, receipt: Receipt) -> ShowResult:
    from gatekeeper.report.html import receipt_page

    path = receipts.keep_page(repo, receipt, receipt_page(receipt))
    return ShowResult(
        Verdict(Status.OK, Reason.PAGE_WRITTEN, f"wrote {path}"), _receipt_data(receipt), html=str(path)
    )


def _receipt_data(receipt: Receipt) -> dict[str, object]:
    return {**receipt.facts(), "result": as_data(receipt.judgement)}


def _log_entry(receipt: Receipt) -> LogEntry:
    return LogEntry(
        id=receipt.id,
        time=receipt.time,
        command=receipt.command,
        verdict=receipt.verdict.word,
        reason=receipt.verdict.reason,
        target=receipt.target,
        drafter=receipt.drafter,
        subject=receipt.judgement.subject,
    )
