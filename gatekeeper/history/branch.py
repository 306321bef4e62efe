"""The loop's own branch. It is never checked out, so the user can go on working."""

from gatekeeper.core.change import Change, FileChange
from gatekeeper.core.encoding import for_display
from gatekeeper.core.reasons import Reason
from gatekeeper.core.results import Judgement
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.history import commits
from gatekeeper.history.apply import trailers
from gatekeeper.oracle.project import Project


class Branch:
    """gatekeeper/NAME, where NAME is the user's branch. It comes to exist with its first step."""

    def __init__(self, project: Project) -> None:
        self._project = project
        repo = project.repo
        theirs = repo.branch() or "detached"
        # git can't have a branch and a folder of branches under one name.
        folder = "gatekeeper-loop" if repo.commit("refs/heads/gatekeeper") else "gatekeeper"
        self.name = f"{folder}/{theirs.removeprefix('refs/heads/')}"
        self._ref = f"refs/heads/{self.name}"
        self._head = commits.head(repo) or "HEAD"
        self._stored = repo.commit(self._ref)
        self.tip = self._head
        if self._stored and repo.run("rev-list", "-n1", f"{self._head}..{self._stored}"):
            self.tip = self._stored  # it has steps that are not merged yet
        self._require_not_checked_out()

    def unmerged(self) -> Change:
        """What an earlier run left on the branch, as a change to the working tree."""
        project = self._project
        repo = project.repo
        base = repo.attempt("merge-base", self._head, self.tip).stdout.decode().strip()
        if not base:
            raise self.diverged("shares no history with yours")
        change = []
        for path in repo.paths("diff-tree", "-r", "-z", "--name-only", base, self.tip):
            target = project.from_root(path)
            old = project.read(target)
            before = commits.entry_in(repo, base, path)
            after = commits.entry_in(repo, self.tip, path)
            filters = commits.filters_for(repo, before, old)
            if not filters or not after or target.startswith("../"):
                raise self.diverged(f"holds steps on {target}, which is not as it was when they were made")
            how = ["blob"] if filters == "--no-filters" else ["--filters", filters]
            change.append(FileChange(target, old, repo.run("cat-file", *how, after.blob)))
        return tuple(change)

    def write_commit(self, change: FileChange, judgement: Judgement) -> str:
        """A commit on top of the branch, to which the branch has not moved yet."""
        return commits.write_commit(self._project, self.tip, change, trailers(judgement))[0]

    def move_to(self, commit: str) -> None:
        self._require_not_checked_out()
        repo = self._project.repo
        moved = repo.attempt("update-ref", "-m", "gatekeeper loop", self._ref, commit, self._stored or "")
        if moved.returncode and repo.commit(self._ref) != commit:  # Ctrl-C may reach git just after the move
            why = for_display(moved.stderr).strip()
            raise self._unusable(f"could not be moved ({why})", "Let any other loop end, and run this again.")
        self.tip = self._stored = commit

    def diverged(self, why: str) -> GatekeeperError:
        return self._unusable(why, f"Merge it, or drop it with `git branch -D {self.name}`.")

    def _require_not_checked_out(self) -> None:
        """Moving it then would make its working tree look edited."""
        if self._project.repo.run("for-each-ref", "--format=%(worktreepath)", self._ref).strip():
            raise self._unusable("is checked out", "Switch that working tree to another branch.")

    def _unusable(self, why: str, advice: str) -> GatekeeperError:
        return GatekeeperError(
            Status.USAGE, Reason.BAD_BRANCH, f"the loop's branch, {self.name}, {why}. {advice}"
        )
