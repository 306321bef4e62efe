"""How `propose` and `verify` end: the change is applied, or the user is told how to apply it."""

from dataclasses import dataclass, replace

from gatekeeper.core.change import FileChange
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.history.apply import apply
from gatekeeper.history.tree_state import TreeState
from gatekeeper.oracle.project import Project


@dataclass(frozen=True)
class Landing:
    """The user's wish to have an accepted step applied."""

    judged_on: TreeState
    commit: bool


def conclude(
    project: Project, verdict: Verdict, change: FileChange | None, landing: Landing | None
) -> Verdict:
    verdict = replace(verdict, details={"receipt": None, **verdict.details, "applied": False, "commit": None})
    if landing and verdict.status is not Status.OK:
        # The evidence looks at git's index, so on a moved branch any verdict could be about the wrong tree.
        landing.judged_on.require_same_commit(project)
    if change and landing:
        return apply(project, change, verdict, landing.judged_on, commit=landing.commit)
    if not (receipt := verdict.details["receipt"]):
        return verdict
    again = f"gatekeeper verify --receipt {receipt} --apply"
    if verdict.reason == Reason.ALLOWED_UNPROVEN or verdict.status is Status.UNPROVEN:
        again += " --allow-unproven"
    if change:
        next_step = f"Your files are as they were. Apply this very diff with: {again}"
    elif verdict.status is Status.UNPROVEN:
        next_step = f"Your files are as they were. To take this diff all the same: {again}"
    else:
        next_step = f"It was discarded. See it with: gatekeeper show {receipt}"
    return replace(verdict, message=f"{verdict.message}\n{next_step}")
