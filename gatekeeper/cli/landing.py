"""How `propose` and `verify` end: the change is applied, or the user is told how to apply it."""

from dataclasses import replace

from gatekeeper.history.apply import apply
from gatekeeper.oracle.project import Project
from gatekeeper.patch.change import FileChange
from gatekeeper.verdict import Status, Verdict


def conclude(
    project: Project, verdict: Verdict, change: FileChange | None, write: bool, commit: bool
) -> Verdict:
    verdict = replace(verdict, details={"receipt": None, **verdict.details, "applied": False, "commit": None})
    if change and (write or commit):
        return apply(project, change, verdict, commit=commit)
    if not (receipt := verdict.details["receipt"]):
        return verdict
    again = f"gatekeeper verify --receipt {receipt} --apply"
    if verdict.reason == "allowed-unproven" or verdict.status is Status.UNPROVEN:
        again += " --allow-unproven"
    if change:
        next_step = f"Your files are as they were. Apply this very diff with: {again}"
    elif verdict.status is Status.UNPROVEN:
        next_step = f"Your files are as they were. To take this diff all the same: {again}"
    else:
        next_step = f"It was discarded. See it with: gatekeeper show {receipt}"
    return replace(verdict, message=f"{verdict.message}\n{next_step}")
