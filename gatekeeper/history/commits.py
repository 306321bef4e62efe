"""Making a commit of one file, with plumbing: the user's index and hooks have no part in it."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gatekeeper.core.change import FileChange
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.core.wording import listed
from gatekeeper.oracle.project import Project
from gatekeeper.patch.step import subject
from gatekeeper.workspace.git import Repo

_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")


@dataclass(frozen=True)
class Entry:
    """A file in a commit. `path` counts from git's root."""

    mode: str
    blob: str
    path: str

    @property
    def cacheinfo(self) -> tuple[str, ...]:
        return "update-index", "--cacheinfo", f"{self.mode},{self.blob},{self.path}"

    def as_state(self) -> bytes:
        return f"{self.mode} {self.blob}".encode()


def head(repo: Repo) -> str | None:
    return repo.commit("HEAD")


def entry_in(repo: Repo, commit: str, path: str) -> Entry | None:
    words = repo.run("ls-tree", "-z", commit, "--", path).partition(b"\t")[0].decode().split()
    return Entry(words[0], words[2], path) if words and words[1] == "blob" else None


def blob_id(repo: Repo, data: bytes, *options: str) -> str:
    return repo.run("hash-object", "--stdin", *options, stdin=data).decode().strip()


def filters_for(repo: Repo, entry: Entry | None, data: bytes | None) -> str | None:
    """The option with which `data` is stored as `entry`; None if it is another file.

    With core.autocrlf or a clean filter, what git stores is not the working tree's bytes.
    """
    if entry is None or data is None:
        return None
    for option in ("--no-filters", f"--path={entry.path}"):
        if blob_id(repo, data, option) == entry.blob:
            return option
    return None


def require_committable(project: Project, targets: Sequence[str]) -> tuple[str, ...]:
    """Stop unless a step on these targets can be committed with none of the user's edits. Gives warnings."""
    repo = project.repo
    status = repo.paths("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
    edited = {line[3:] for line in status}
    _require_committed_oracle(project, edited)
    for target in targets:
        path = project.from_top(target)
        if path in edited or not filters_for(repo, entry_in(repo, "HEAD", path), project.read(target)):
            message = f"{target} has uncommitted edits, which would end up in the commit. Commit them first."
            raise GatekeeperError(Status.USAGE, Reason.TARGET_UNCOMMITTED, message)
    if any((repo.git_dir / name).exists() for name in _UNDER_WAY):
        message = "git is in the middle of a merge, cherry-pick or revert. Finish or abort it first."
        raise GatekeeperError(Status.USAGE, Reason.GIT_BUSY, message)
    if any(repo.attempt("var", name).returncode for name in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT")):
        message = "git does not know who you are. Set user.name and user.email with `git config`."
        raise GatekeeperError(Status.USAGE, Reason.NO_IDENTITY, message)
    if not edited:
        return ()
    others = listed(sorted(map(project.from_root, edited)), 3)
    return (f"steps are judged with your uncommitted edits to {others}, and committed without them.",)


def _require_committed_oracle(project: Project, edited: set[str]) -> None:
    repo = project.repo
    tracked = set(repo.paths("ls-tree", "-r", "-z", "--name-only", "HEAD")) if head(repo) else set()
    untracked = set(repo.paths("ls-files", "-z", "--others", "--exclude-standard"))
    oracle = {project.from_top(path) for path in project.oracle_paths()}
    folder = project.from_top("oracles") + "/"
    uncommitted = {path for path in edited | untracked if path in oracle or path.startswith(folder)}
    # A file that git ignores is in neither list.
    uncommitted |= {path for path in oracle - tracked if path.endswith((".json", ".toml"))}
    if uncommitted:
        paths = listed(sorted(map(project.from_root, uncommitted)), 3)
        message = (
            f"the oracle is not committed ({paths}), so nobody could check the commit again. Commit it first."
        )
        raise GatekeeperError(Status.NO_ORACLE, Reason.ORACLE_UNCOMMITTED, message)


def write_commit(
    project: Project, parent: str, change: FileChange, trailers: Mapping[str, object]
) -> tuple[str, Entry, Entry]:
    """A commit that no branch points at yet, and the file's entry in its parent and in it."""
    repo = project.repo
    old = entry_in(repo, parent, project.from_top(change.path))
    filters = filters_for(repo, old, change.old)
    if not old or not filters:
        message = f"{change.path} in commit {parent[:8]} is not the file that was judged. Run this again."
        raise GatekeeperError(Status.REFUSED, Reason.TARGET_CHANGED, message)
    new = Entry(old.mode, blob_id(repo, change.new or b"", "-w", filters), old.path)
    with tempfile.TemporaryDirectory(prefix="gatekeeper-") as folder:
        index = {"GIT_INDEX_FILE": os.fspath(Path(folder, "index"))}
        repo.run("read-tree", parent, env=index)
        repo.run(*new.cacheinfo, env=index)
        tree = repo.run("write-tree", env=index).decode().strip()
    lines = [subject(change), ""]
    for name, value in trailers.items():
        if value:
            on_one_line = " ".join(str(value).split())
            lines.append(f"Gatekeeper-{name}: {on_one_line}")
    text = ("\n".join(lines) + "\n").encode(errors="replace")
    options = ["-p", parent]
    if repo.attempt("config", "--type=bool", "commit.gpgSign").stdout.strip() == b"true":
        options.append("-S")  # commit-tree does not read that setting itself
    commit = repo.run("commit-tree", *options, tree, stdin=text)
    return commit.decode().strip(), old, new
