"""Each command's own lines for a terminal. They go between the diff and the findings."""

from collections.abc import Iterator

from gatekeeper.core.receipt import Receipt
from gatekeeper.core.results import (
    DoctorResult,
    Judgement,
    LogResult,
    LoopResult,
    ProposeResult,
    ReviewResult,
    UndoResult,
)
from gatekeeper.report.text import as_lines

_REPLY_LINES = 60  # keeps a long reply from pushing the verdict off the screen


def of_judgement(result: Judgement) -> list[str]:
    return result.longest_function.as_lines() if result.longest_function else []


def of_propose(result: ProposeResult) -> list[str]:
    return [f"drafter: {result.drafter}", *of_judgement(result)]


def of_loop(result: LoopResult) -> Iterator[str]:
    for step in result.steps:
        yield f"{step.commit[:8]} {step.subject}"
    for target in dict.fromkeys(step.target for step in result.steps):
        for line in result.longest_function[target].as_lines():
            yield f"{target}: {line}"
    drafts = result.drafts
    yield (
        f"drafts by {result.drafter}: {drafts.accepted} accepted, {drafts.refused} refused, "
        f"{drafts.drift} drifted, {drafts.unproven} unproven; "
        f"{result.tokens.total:,} tokens, {result.seconds:.0f} s"
    )


def of_review(result: ReviewResult) -> Iterator[str]:
    if result.first_drift:
        yield f"first commit that drifts: {result.first_drift[:10]} {result.first_drift_subject}"


def of_doctor(result: DoctorResult) -> Iterator[str]:
    for check in result.checks:
        mark = "ok" if check.ok else "FAIL"
        start = f"{mark:<6}{check.name:<10}"
        yield start + check.message.replace("\n", "\n" + " " * len(start))


def of_undo(result: UndoResult) -> Iterator[str]:
    for commit in result.commits:
        yield f"commit since: {commit}"
    if result.edited:
        yield "edits since:"
        yield result.edits.rstrip("\n")


def of_log(result: LogResult) -> Iterator[str]:
    for entry in result.receipts:
        yield (
            f"{entry.id}  {entry.time}  {entry.command:<7}  {entry.verdict:<8}  "
            f"{entry.target or '(commits)'}  {entry.subject or entry.reason}"
        )


def of_receipt(receipt: Receipt) -> Iterator[str]:
    for name, value in receipt_heading(receipt).items():
        yield f"{name + ':':<10}{value}"
    if receipt.reply and not receipt.verdict.diff:
        yield ""
        yield "the reply:"
        for line in receipt.reply.split("\n")[:_REPLY_LINES]:
            yield f"  | {line}"
    yield ""
    yield from as_lines(receipt.verdict, of_judgement(receipt.judgement))
    yield ""


def receipt_heading(receipt: Receipt) -> dict[str, str]:
    """The facts that stand above a receipt, in a terminal or on a page."""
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
    return {name: value for name, value in facts.items() if value}
