"""Judging a change that came from elsewhere: a patch, a model's reply, a receipt, or commits."""

import hashlib
import time
from collections.abc import Mapping
from pathlib import Path

from gatekeeper import gate
from gatekeeper.core import limits
from gatekeeper.core.change import Change, FileChange
from gatekeeper.core.encoding import decode_lossless
from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.receipt import Receipt
from gatekeeper.core.results import Judgement, StepResult
from gatekeeper.core.verdict import GapWaiver, GatekeeperError, Status, Verdict
from gatekeeper.core.wording import listed
from gatekeeper.history.receipts import keep
from gatekeeper.oracle.baseline import Baseline, open_baseline
from gatekeeper.oracle.project import Project
from gatekeeper.patch.reply import Refusal, named_paths, read_reply
from gatekeeper.workflows.commit_range import open_range
from gatekeeper.workflows.target import bad_target, check_target, source_of
from gatekeeper.workspace.confinement import Confinement


def target_of(project: Project, reply: bytes) -> str:
    """The one file that a reply names, counted from the project root or from git's."""
    names = named_paths(reply)
    if isinstance(names, Refusal):
        raise _refused(names)
    if not names:
        raise bad_target("the patch names no file. Name it with --target.")
    if len(names) > 1:
        message = f"the patch touches {listed(names)}, and may edit one file alone"
        advice = "To judge several, apply it and run `gatekeeper verify --base HEAD`."
        raise _refused(Refusal(Reason.OTHER_FILE, message), advice)
    for file in (project.root / names[0], project.repo.top / names[0]):
        if file.is_file() and file.resolve().is_relative_to(project.root):
            return project.relative(file)
    raise _refused(
        Refusal(Reason.OTHER_FILE, f"the patch names {names[0]}, which is not a file of the project")
    )


def verify_reply(
    project: Project,
    target: str,
    reply: bytes,
    progress: Progress,
    allow_unproven: bool = False,
    drafter: str | None = None,
    waivers: Mapping[str, GapWaiver] | None = None,
) -> tuple[StepResult, FileChange | None]:
    """The result, and the change if it is accepted. `drafter` says who wrote it, where that is known."""
    started = time.monotonic()
    check_target(project, target)
    prefix = project.from_top(target).removesuffix(target)
    with open_baseline(project, progress) as baseline:
        source = source_of(baseline, target)
        change = read_reply(reply, target, source, prefix)
        if isinstance(change, Refusal):
            verdict = _refused(change).verdict
        else:
            verdict = _judge((change,), baseline, allow_unproven, waivers or {})
    receipt = Receipt(
        Judgement(verdict, target=target, drafter=drafter),
        "verify",
        target,
        round(time.monotonic() - started, 3),
        drafter=drafter,
        reply=decode_lossless(reply[: limits.REPLY_BYTES]),
        target_digest=hashlib.sha256(source).hexdigest(),
    )
    kept = keep(project, receipt)
    result = StepResult(kept.verdict, target=target, drafter=drafter, receipt=kept.receipt)
    if verdict.ok and isinstance(change, FileChange):
        return result, change
    return result, None


def patch_in(project: Project, receipt: Receipt) -> tuple[str, bytes]:
    """A receipt's target and diff."""
    if receipt.target is None:
        problem = "is of commits. Run `gatekeeper verify --base` again"
    elif not receipt.verdict.diff:
        problem = (
            "holds no diff: its reply was unreadable or held a secret. Choose another from `gatekeeper log`"
        )
    elif receipt.project != project.from_top("."):
        problem = f"is of the project in {receipt.project}. Run this there"
    else:
        return receipt.target, receipt.verdict.diff
    raise GatekeeperError(Status.USAGE, Reason.BAD_RECEIPT, f"receipt {receipt.id} {problem}.")


def verify_range(
    start: Path,
    base: str,
    head: str | None,
    progress: Progress,
    allow_unproven: bool = False,
    confinement: Confinement | None = None,
    waivers: Mapping[str, GapWaiver] | None = None,
) -> Judgement:
    """Judge the commits from the merge base to `head`, or with no `head`, the working tree."""
    started = time.monotonic()
    with open_range(start, base, head, progress, confinement) as judged:
        verdict = _judge(judged.change, judged.baseline, allow_unproven, waivers or {})
    seconds = round(time.monotonic() - started, 3)
    receipt = Receipt(Judgement(verdict), "verify", None, seconds, baseline=judged.merge_base)
    return keep(judged.baseline.project, receipt)


def _judge(
    change: Change, baseline: Baseline, allow_unproven: bool, waivers: Mapping[str, GapWaiver]
) -> Verdict:
    verdict = gate.judge(change, baseline, allow_unproven, waivers)
    known = {gap.id for file in verdict.files for gap in file.gaps}
    if verdict.evidence and (unused := [each for each in waivers if each not in known]):
        return verdict.with_warnings(
            f"no gap has the id {listed(unused)}. It is closed, or its code has changed."
        )
    return verdict


def _refused(refusal: Refusal, advice: str = "Fix the patch, or ask for another.") -> GatekeeperError:
    return GatekeeperError(Status.REFUSED, refusal.reason, f"{refusal.message}.\n{advice}")
