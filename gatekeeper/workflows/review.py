"""Judging a pull request: its commits against the merge base, by the base's oracle."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from gatekeeper import gate
from gatekeeper.core.change import Change
from gatekeeper.core.encoding import for_display
from gatekeeper.core.progress import Progress
from gatekeeper.core.results import ReviewResult
from gatekeeper.core.verdict import GapWaiver, Status, Verdict
from gatekeeper.evidence.not_judged import may_go_unjudged
from gatekeeper.oracle.checking import quoted_names
from gatekeeper.oracle.project import Project
from gatekeeper.workflows.commit_range import CommitRange, as_change, open_range
from gatekeeper.workspace import commits
from gatekeeper.workspace.confinement import Confinement

COMMITS_TRIED = 50  # each costs a run of the oracle, so a long branch must not try them all


def review(
    start: Path,
    base: str,
    head: str,
    progress: Progress,
    allow_unproven: bool = False,
    confinement: Confinement | None = None,
    waivers: Mapping[str, GapWaiver] | None = None,
) -> ReviewResult:
    """`head` is a commit's whole id."""
    with open_range(start, base, head, progress, confinement) as judged:
        project = judged.baseline.project
        # The gate's hint names a flag, which the author of a pull request can't pass.
        verdict = replace(gate.judge(judged.change, judged.baseline, allow_unproven, waivers), hint="")
        first = None
        if refusal := _refuse_protected(project, judged.change):
            verdict = verdict.overruled_by(refusal)
        elif verdict.status is Status.DRIFT:
            judged.baseline.session.settled.add(f"the head drifts: {quoted_names(verdict.drift)}")
            first = _first_to_drift(judged, head, needs_gate=verdict.drift[0].kind != "scenario")
    subject = ""
    if first:
        subject = for_display(project.repo.run("log", "-1", "--format=%s", first)).strip()
    return ReviewResult(
        verdict,
        base=judged.merge_base,
        head=head,
        first_drift=first,
        first_drift_subject=subject[:200],
        project=project.from_top("."),
    )


def _refuse_protected(project: Project, change: Change) -> Verdict | None:
    paths = [file.path for file in change if not may_go_unjudged(project, file.path)]
    if all(map(project.protects, paths)):
        advice = (
            "This is not a refactor: take the mark off its title and labels, and have a person review it."
        )
    else:
        advice = "Split it: change the oracle in one pull request, and refactor in another."
    return project.refuse_protected(paths, advice)


def _first_to_drift(judged: CommitRange, head: str, needs_gate: bool) -> str | None:
    """Oldest first, and not by bisecting: a later commit may fix what an earlier one broke.

    With `needs_gate`, no scenario shows the drift, so each commit needs the whole gate.
    """
    baseline = judged.baseline
    span = f"{judged.merge_base}..{head}"
    earlier = baseline.project.repo.run("rev-list", "--reverse", "--first-parent", span).decode().split()[:-1]
    for commit in earlier[:COMMITS_TRIED]:
        change = _change_up_to(baseline.project, judged.merge_base, commit)
        if not change:
            continue
        baseline.session.progress(f"trying commit {commit[:10]}")
        with baseline.session.settled.until_done():
            drift = gate.judge(change, baseline).drift if needs_gate else baseline.drift_of(change)
        if drift:
            return commit
    return head if len(earlier) <= COMMITS_TRIED else None


def _change_up_to(project: Project, merge_base: str, commit: str) -> Change:
    """A commit from before the base was merged in can be tried only if the base left its files alone."""
    repo = project.repo
    own_base = repo.attempt("merge-base", merge_base, commit).stdout.decode().strip()
    if not own_base:
        return ()
    edits = commits.edits(repo, own_base, commit)
    changed_by_base = repo.paths("diff-tree", "-r", "-z", "--name-only", own_base, merge_base)
    if not edits.keys().isdisjoint(changed_by_base):
        return ()
    return as_change(project, edits)
