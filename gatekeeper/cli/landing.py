"""How `propose` and `verify` end: the change is applied, or the user is told how to apply it."""

from dataclasses import dataclass
from typing import TypeVar

from gatekeeper.core.change import FileChange
from gatekeeper.core.reasons import Reason
from gatekeeper.core.results import StepResult
from gatekeeper.core.verdict import Status
from gatekeeper.history.apply import apply
from gatekeeper.history.tree_state import TreeState
from gatekeeper.oracle.project import Project

_Result = TypeVar("_Result", bound=StepResult)


@dataclass(frozen=True)
class Landing:
    """The user's wish to have an accepted step applied."""

    judged_on: TreeState
    commit: bool


def conclude(project: Project, step: _Result, change: FileChange | None, landing: Landing | None) -> _Result:
    """`change` is set only if it was accepted."""
    verdict = step.verdict
    if landing and not verdict.ok:
        # The evidence looks at git's index, so on a moved branch any verdict could be about the wrong tree.
        landing.judged_on.require_same_commit(project)
    if change and landing:
        return apply(project, change, step, landing.judged_on, commit=landing.commit)
    if not step.receipt:
        return step
    again = f"gatekeeper verify --receipt {step.receipt} --apply"
    if verdict.reason == Reason.ALLOWED_UNPROVEN or verdict.status is Status.UNPROVEN:
        again += " --allow-unproven"
    if change:
        next_step = f"Your files are unchanged. Apply this diff with: {again}"
    elif verdict.status is Status.UNPROVEN:
        next_step = f"Your files are unchanged. To apply this diff anyway: {again}"
    else:
        next_step = f"It was discarded. See it with: gatekeeper show {step.receipt}"
    return step.with_verdict(verdict.with_text(f"\n{next_step}"))
