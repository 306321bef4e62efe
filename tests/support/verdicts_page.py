"""Generates the tables of statuses and reasons in docs/verdicts.md. Run it as a module to update the page."""

import re
from pathlib import Path

from gatekeeper.core.reasons import Reason
from gatekeeper.core.status import Status

PAGE = Path(__file__).parents[2] / "docs/verdicts.md"


def with_current_tables(page: str) -> str:
    statuses = ["| status | `verdict` | meaning |", "| --- | --- | --- |"]
    for status in Status:
        statuses.append(f"| {status.value} | `{status.word}` | {status.meaning} |")
    reasons = ["| status | reason | meaning |", "| --- | --- | --- |"]
    for reason in Reason:
        codes = ", ".join(str(status.value) for status in reason.statuses)
        reasons.append(f"| {codes} | `{reason}` | {reason.meaning} |")
    return _with_table(_with_table(page, statuses), reasons)


def _with_table(page: str, rows: list[str]) -> str:
    """Replace the table that has the same header as `rows`."""
    old = re.search(rf"^{re.escape(rows[0])}\n(\|.*\n)*", page, re.MULTILINE)
    assert old, f"{PAGE} has no table with the header {rows[0]}"
    return page.replace(old[0], "\n".join(rows) + "\n")


if __name__ == "__main__":
    PAGE.write_text(with_current_tables(PAGE.read_text()))
