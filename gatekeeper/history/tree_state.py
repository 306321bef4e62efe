"""What a step was judged on, so that it is never put onto anything else."""

import hashlib
import os
import re
import stat
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.core.wording import listed
from gatekeeper.oracle.project import Project
from gatekeeper.workspace import files
from gatekeeper.workspace.git import Repo
from gatekeeper.workspace.snapshot import is_left_out

# Untracked files that come and go while one waits: a log or a diff of this very run, or an editor's swap file.
_NOTES = re.compile(r"\.(log|out|err|txt|md|diff|patch|sw[a-p]|tmp)$|~$|(^|/)\.?#[^/]*$|(^|/)\.DS_Store$")


@dataclass(frozen=True)
class TreeState:
    """The branch, its commit, and a digest of each file that differs from that commit."""

    branch: str | None
    head: str | None
    oracle: str
    edited: Mapping[str, str]

    @classmethod
    def of(cls, project: Project) -> "TreeState":
        repo = project.repo
        return cls(repo.branch(), repo.commit("HEAD"), project.digest(), _digests_of_edits(repo))

    def require_same_commit(self, project: Project) -> None:
        if (project.repo.branch(), project.repo.commit("HEAD")) != (self.branch, self.head):
            self.require_current(project, "Run this again.")

    def require_current(self, project: Project, advice: str) -> None:
        now = TreeState.of(project)
        paths = sorted({path for path, _ in self.edited.items() ^ now.edited.items()})
        if now.branch != self.branch:
            what = "another branch was checked out"
        elif now.head != self.head:
            what = "the branch got another commit"
        elif paths:
            what = f"{listed([project.from_root(path) for path in paths], 3)} changed"
        elif now.oracle != self.oracle:
            what = "the oracle changed"
        else:
            return
        message = f"{what} while the step was judged, so nothing was written. {advice}"
        raise GatekeeperError(Status.REFUSED, Reason.TREE_CHANGED, message)


def _digests_of_edits(repo: Repo) -> dict[str, str]:
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
    paths = list(repo.overlooked_paths())
    for entry in repo.paths("status", *options):
        path = entry[3:].removesuffix("/")
        is_untracked = entry.startswith("??")
        if not (is_untracked and (_NOTES.search(path) or is_left_out(repo, path))):
            paths.append(path)
    digests = {}
    for path in paths:
        if digest := _digest(str(repo.top / path)):
            digests[path] = digest
    return digests


def _digest(path: str) -> str | None:
    found = files.lstat(path)
    if not found:
        return "deleted"
    if _is_our_output(found):
        return None
    if stat.S_ISLNK(found.st_mode):
        return f"link to {os.readlink(path)}"
    if os.path.lexists(os.path.join(path, ".git")):  # a submodule
        inner = Repo.find(Path(path))
        return repr((inner.commit("HEAD"), _digests_of_edits(inner)))
    if stat.S_ISREG(found.st_mode) and os.access(path, os.R_OK):
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return "unreadable"


def _is_our_output(found: os.stat_result) -> bool:
    with suppress(OSError):  # a stream may be closed
        return any(os.path.samestat(found, os.fstat(fd)) for fd in (1, 2))
    return False
