"""Commits as a change: what `verify --base` and a pull request are judged on."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from gatekeeper.core.change import Change, FileChange
from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.oracle.baseline import Baseline, open_baseline
from gatekeeper.oracle.project import Project
from gatekeeper.workspace import commits
from gatekeeper.workspace.confinement import Confinement
from gatekeeper.workspace.git import Repo


@dataclass(frozen=True)
class CommitRange:
    merge_base: str
    baseline: Baseline  # the project as it is at the merge base
    change: Change


@contextmanager
def open_range(
    start: Path, base: str, head: str | None, progress: Progress, confinement: Confinement | None = None
) -> Iterator[CommitRange]:
    """From the merge base to `head`, or with no `head`, to the working tree."""
    repo = Repo.find(start)
    merge_base = commits.merge_base(repo, base, head or "HEAD")
    to_working_tree = commits.edits(repo, merge_base, None)
    head = head and commits.resolve(repo, head)
    edits = commits.edits(repo, merge_base, head) if head else to_working_tree
    _refuse_submodules(to_working_tree | edits)
    project = Project.find(start, {path: edit.old for path, edit in to_working_tree.items()}, confinement)
    with open_baseline(project, progress) as baseline:
        yield CommitRange(
            merge_base, replace(baseline, commits=(merge_base, head)), as_change(project, edits)
        )


def as_change(project: Project, edits: Mapping[str, commits.Edit]) -> Change:
    """The paths of `edits` count from git's root."""
    return tuple(
        FileChange(
            project.from_root(path),
            edit.old.data if edit.old else None,
            edit.new.data if edit.new else None,
            edit.old.mode if edit.old else None,
            edit.new.mode if edit.new else None,
        )
        for path, edit in edits.items()
    )


def _refuse_submodules(edits: Mapping[str, commits.Edit]) -> None:
    for path, edit in edits.items():
        if any(side and side.mode == commits.SUBMODULE_MODE for side in (edit.old, edit.new)):
            message = f"the submodule {path} differs from the base, and can't be judged. Move it in a step of its own."
            raise GatekeeperError(Status.REFUSED, Reason.SUBMODULE, message)
