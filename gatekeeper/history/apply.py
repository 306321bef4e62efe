"""Putting an accepted change into the working tree, and perhaps into a commit."""

from contextlib import ExitStack
from dataclasses import replace

from gatekeeper.history import commits
from gatekeeper.history.files import exclusive, read_if_there
from gatekeeper.history.undo import Applied, remember
from gatekeeper.oracle.project import Project
from gatekeeper.patch.change import FileChange
from gatekeeper.patch.step import subject
from gatekeeper.verdict import GatekeeperError, Status, Verdict
from gatekeeper.workspace.writing import replace_file


def apply(project: Project, change: FileChange, verdict: Verdict, *, commit: bool = False) -> Verdict:
    """The verdict, with what was done. If the step can't land, nothing has changed."""
    if not verdict.ok:
        return verdict
    try:
        with exclusive(project.repo):
            made = _land(project, change, verdict, commit)
    except GatekeeperError as error:
        stop = error.verdict
        return replace(verdict, status=stop.status, reason=stop.reason, message=stop.message)
    done = f'Committed as {made[:8]}, "{subject(change)}".' if made else f"Applied to {change.path}."
    return replace(
        verdict,
        message=f"{verdict.message}\n{done} `gatekeeper undo` takes it back.",
        details={**verdict.details, "applied": True, "commit": made},
    )


def trailers(verdict: Verdict) -> dict[str, object]:
    gaps = verdict.evidence and any(file.gaps for file in verdict.evidence.files)
    return {
        "Drafter": verdict.details.get("drafter"),
        "Receipt": verdict.details.get("receipt"),
        "Unproven": "allowed" if gaps else None,
    }


def _land(project: Project, change: FileChange, verdict: Verdict, commit: bool) -> str | None:
    repo, file, path = project.repo, project.root / change.path, project.from_top(change.path)

    def require_unchanged() -> None:
        if file.resolve() != file or read_if_there(file) != change.old:
            again = f"verify --receipt {verdict.details.get('receipt', 'ID')} --apply"
            raise GatekeeperError(
                Status.REFUSED,
                "target-changed",
                f"{change.path} changed while the step was judged, so it was left alone. "
                f"`gatekeeper {again}` judges the step on the file as it is now.",
            )

    require_unchanged()
    parent, made = commits.head(repo), None
    if commit:
        commits.require_committable(project, [change.path])
        made, entry = commits.write_commit(project, parent or "HEAD", change, trailers(verdict))
    step = Applied(path, change.old, change.new, made or parent, subject(change), file.stat().st_mode & 0o777)
    with ExitStack() as unless_done:
        unless_done.callback(remember(repo, step))
        require_unchanged()  # again, since signing a commit can take minutes
        replace_file(file, change.new)
        if made and parent:
            unless_done.callback(replace_file, file, change.old)
            repo.run(*entry.cacheinfo)
            if before := commits.entry_in(repo, parent, path):
                unless_done.callback(repo.attempt, *before.cacheinfo)
            repo.run("update-ref", "-m", f"gatekeeper: {step.what}", "HEAD", made, parent)
        unless_done.pop_all()
    return made
