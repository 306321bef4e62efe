"""Putting an accepted change into the working tree, and perhaps into a commit."""

from dataclasses import replace
from typing import TypeVar

from gatekeeper.core.change import FileChange
from gatekeeper.core.reasons import Reason
from gatekeeper.core.results import Judgement, StepResult
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.history import commits
from gatekeeper.history.tree_state import TreeState
from gatekeeper.history.undo import Applied, record_step
from gatekeeper.oracle.project import Project
from gatekeeper.patch.step import subject
from gatekeeper.workspace.transaction import FileStep, IndexStep, RefStep, Step, open_transaction
from gatekeeper.workspace.writing import read_if_there

_Result = TypeVar("_Result", bound=StepResult)


def apply(
    project: Project, change: FileChange, step: _Result, judged_on: TreeState, *, commit: bool = False
) -> _Result:
    """The result, with what was done. If the step can't land, nothing has changed."""
    if not step.verdict.ok:
        return step
    try:
        made = _land(project, change, step, judged_on, commit)
    except GatekeeperError as error:
        return step.with_verdict(step.verdict.overruled_by(error.verdict))
    done = f'Committed as {made[:8]}, "{subject(change)}".' if made else f"Applied to {change.path}."
    verdict = step.verdict.with_text(f"\n{done} `gatekeeper undo` takes it back.")
    return replace(step, verdict=verdict, applied=True, commit=made)


def trailers(judgement: Judgement) -> dict[str, object]:
    gaps = [gap for file in judgement.verdict.files for gap in file.gaps]
    return {
        "Drafter": judgement.drafter,
        "Receipt": judgement.receipt,
        "Unproven": "allowed" if any(not gap.waiver for gap in gaps) else None,
        "Waived": " ".join(gap.id for gap in gaps if gap.waiver) or None,
    }


def _land(
    project: Project, change: FileChange, judgement: Judgement, judged_on: TreeState, commit: bool
) -> str | None:
    """Returns the commit, if one was made."""
    repo = project.repo
    file = project.root / change.path
    path = project.from_top(change.path)
    again = f"`gatekeeper verify --receipt {judgement.receipt or 'ID'} --apply`"

    def require_unchanged() -> None:
        if file.resolve() != file or read_if_there(file) != change.old:
            raise GatekeeperError(
                Status.REFUSED,
                Reason.TARGET_CHANGED,
                f"{change.path} changed while the step was judged, so it was left alone. "
                f"{again} judges the step on the file as it is now.",
            )
        judged_on.require_current(project, f"{again} judges it on the tree as it is now.")

    with open_transaction(repo) as transaction:
        require_unchanged()
        what = subject(change)
        parent = judged_on.head
        made = None
        git_steps: list[Step] = []
        if commit:
            commits.require_committable(project, [change.path])
            assert parent, "the target is committed"
            made, old, new = commits.write_commit(project, parent, change, trailers(judgement))
            git_steps.append(IndexStep(path, old.as_state(), new.as_state()))
            git_steps.append(
                RefStep(judged_on.branch or "HEAD", parent.encode(), made.encode(), f"gatekeeper: {what}")
            )
            require_unchanged()  # again, since signing a commit can take minutes
        applied = Applied(path, change.old, change.new, made or parent, what, file.stat().st_mode & 0o777)
        transaction.run([record_step(repo, applied), FileStep(str(file), change.old, change.new), *git_steps])
    return made
