"""Judging a pull request: its commits against the merge base, by the base's oracle."""

from dataclasses import replace
from pathlib import Path

from gatekeeper import gate
from gatekeeper.core.change import Change, FileChange
from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.core.wording import listed
from gatekeeper.oracle.baseline import Baseline, open_range
from gatekeeper.workspace import commits
from gatekeeper.workspace.confinement import Confinement

COMMITS_TRIED = 50


def review(
    start: Path,
    base: str,
    head: str,
    progress: Progress,
    allow_unproven: bool = False,
    confinement: Confinement | None = None,
) -> Verdict:
    """`head` is a commit's whole id."""
    with open_range(start, base, head, progress, confinement) as (baseline, change):
        project = baseline.project
        fork = commits.merge_base(project.repo, base, head)
        verdict = gate.judge(change, baseline, allow_unproven)
        first = None
        if judges := [file.path for file in change if project.protects(file.path)]:
            verdict = _refused(verdict, judges, alone=len(judges) == len(change))
        elif verdict.status is Status.DRIFT:
            first = _first_to_drift(baseline, fork, head, verdict.reason == Reason.COUNTEREXAMPLE)
    listing: tuple[str, ...] = ()
    if first:
        subject = project.repo.run("log", "-1", "--format=%s", first).decode(errors="replace").strip()
        listing = (f"first commit that drifts: {first[:10]} {subject[:200]}",)
    details = {"base": fork, "head": head, "first_drift": first, "project": project.from_top(".")}
    return replace(verdict, details={**verdict.details, **details}, listing=verdict.listing + listing)


def _refused(verdict: Verdict, judges: list[str], alone: bool) -> Verdict:
    advice = (
        "That is no refactor: take the mark off its title and labels, and have a person review it."
        if alone
        else "Split it: change the oracle in one request, and refactor in another."
    )
    message = f"the request changes {listed(judges, 4)}, by which it would be judged. {advice}"
    return replace(verdict, status=Status.REFUSED, reason=Reason.PROTECTED, message=message)


def _first_to_drift(baseline: Baseline, fork: str, head: str, derived: bool) -> str | None:
    """Oldest first, and not by halving: a later commit may fix what an earlier one broke."""
    repo = baseline.project.repo
    earlier = repo.run("rev-list", "--reverse", "--first-parent", f"{fork}..{head}").decode().split()[:-1]
    for commit in earlier[:COMMITS_TRIED]:
        if not (change := _change_up_to(baseline, fork, commit)):
            continue
        baseline.session.progress(f"trying commit {commit[:10]}")
        if gate.judge(change, baseline).drift if derived else baseline.drift_of(change):
            return commit
    return head if len(earlier) <= COMMITS_TRIED else None


def _change_up_to(baseline: Baseline, fork: str, commit: str) -> Change:
    """A commit from before the base was merged in can be tried only if the base left its files alone."""
    repo = baseline.project.repo
    if not (own_fork := repo.attempt("merge-base", fork, commit).stdout.decode().strip()):
        return ()
    edits = commits.edits(repo, own_fork, commit)
    moved = repo.paths("diff-tree", "-r", "-z", "--name-only", own_fork, fork)
    if not edits.keys().isdisjoint(moved):
        return ()
    return tuple(
        FileChange(
            baseline.project.from_root(path),
            edit.old.data if edit.old else None,
            edit.new.data if edit.new else None,
            edit.old.mode if edit.old else None,
            edit.new.mode if edit.new else None,
        )
        for path, edit in edits.items()
    )
