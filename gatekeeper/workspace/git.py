"""Calling git, with nothing inherited that could aim it at another repo or make it run the repo's code."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gatekeeper.core.encoding import for_display
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status

# A hook inherits these, and they would point our calls at the index of the commit being made.
_LOCATING = frozenset(
    "GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_COMMON_DIR GIT_CONFIG GIT_DIR GIT_GRAFT_FILE "
    "GIT_IMPLICIT_WORK_TREE GIT_INDEX_FILE GIT_NAMESPACE GIT_OBJECT_DIRECTORY GIT_PREFIX GIT_SHALLOW_FILE "
    "GIT_WORK_TREE GIT_GLOB_PATHSPECS GIT_NOGLOB_PATHSPECS GIT_ICASE_PATHSPECS".split()
)
_OPTIONS = (
    "--literal-pathspecs",  # a file may be called "*.py"
    "--no-optional-locks",  # reading must not refresh the user's index
    *("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"),  # both name programs to run
)


def _call(
    folder: Path, args: tuple[str, ...], stdin: bytes | None = None, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    inherited = {name: value for name, value in os.environ.items() if name not in _LOCATING}
    try:
        return subprocess.run(
            ["git", "-C", str(folder), *_OPTIONS, *args],
            input=stdin or b"",
            env={**inherited, "LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", **(env or {})},
            capture_output=True,
            check=False,
        )
    except FileNotFoundError:
        raise GatekeeperError(Status.USAGE, Reason.NO_GIT, "git is not on PATH. Install it.") from None


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return for_display(done.stderr).strip()


@dataclass(frozen=True)
class Repo:
    top: Path
    git_dir: Path
    common_dir: Path  # differs from `git_dir` in a linked worktree
    object_format: str

    @classmethod
    def find(cls, start: Path) -> Repo:
        asked = ("--show-toplevel", "--absolute-git-dir", "--git-common-dir", "--show-object-format")
        done = _call(start, ("rev-parse", *asked))
        if done.returncode:
            raise GatekeeperError(
                Status.USAGE,
                Reason.NO_REPO,
                f"git can't use {start} as a working tree:\n{_complaint(done)}\n"
                "Run this inside a git repo; `git init` makes one.",
            )
        top, git_dir, common_dir, object_format = os.fsdecode(done.stdout).split("\n")[:4]
        return cls(Path(top), Path(git_dir), (start / common_dir).resolve(), object_format)

    @property
    def state_folder(self) -> Path:
        """Where Gatekeeper keeps receipts and the record for `undo`. Each worktree has its own."""
        return self.git_dir / "gatekeeper"

    def attempt(
        self, *args: str, stdin: bytes | None = None, env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Run git, and leave its exit status to the caller."""
        return _call(self.top, args, stdin, env)

    def run(self, *args: str, stdin: bytes | None = None, env: Mapping[str, str] | None = None) -> bytes:
        done = self.attempt(*args, stdin=stdin, env=env)
        if done.returncode:
            raise GatekeeperError(
                Status.FAILED, Reason.GIT_FAILED, f"`git {args[0]}` failed: {_complaint(done)}"
            )
        return done.stdout

    def commit(self, ref: str) -> str | None:
        """The id of the commit that `ref` names, if it names one."""
        done = self.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        return None if done.returncode else done.stdout.decode().strip()

    def branch(self) -> str | None:
        """The full name of the branch that is checked out."""
        return os.fsdecode(self.attempt("symbolic-ref", "--quiet", "HEAD").stdout).removesuffix("\n") or None

    def overlooked_paths(self) -> set[str]:
        """Tracked files at which git does not look: assumed unchanged, or outside a sparse checkout."""
        return {
            entry[2:] for entry in self.paths("ls-files", "-z", "-v") if entry[0].islower() or entry[0] == "S"
        }

    def object_folders(self) -> list[Path]:
        """Its own, then those that it borrows from, as a clone made with --shared or --reference does."""
        folders = [self.common_dir / "objects"]
        for folder in folders:  # the list grows as we go
            alternates = folder / "info/alternates"
            if not alternates.is_file():
                continue
            for line in os.fsdecode(alternates.read_bytes()).splitlines():
                other = (folder / line).resolve()
                if (other / "pack").is_dir() and other not in folders:
                    folders.append(other)
        return folders

    def paths(self, *args: str) -> list[str]:
        """The NUL-separated names that a `-z` command prints."""
        return [os.fsdecode(name) for name in self.run(*args).split(b"\0") if name]


def is_tracked(path: Path) -> bool:
    return _call(path.parent, ("ls-files", "--error-unmatch", "--", path.name)).returncode == 0


_WHOLE_WORD = ("--no-color", "-l", "-z", "-w", "-F", "-e")


def grep(folder: Path, word: str) -> list[str]:
    """The text files below `folder` that hold `word` as a whole word, whether git tracks them or not."""
    options = ("--no-index", "--no-exclude-standard", "-I")
    return _found(_call(folder, ("grep", *options, *_WHOLE_WORD, word), env={"GIT_DIR": os.devnull}))


def grep_index(repo: Repo, word: str) -> list[str]:
    """The tracked files that hold it, whether they are on the disk or not."""
    return _found(repo.attempt("grep", "--cached", "--no-recurse-submodules", *_WHOLE_WORD, word))


def _found(done: subprocess.CompletedProcess[bytes]) -> list[str]:
    # A file that git can't read, as in a partial clone with no network, leaves the status as it is.
    if done.returncode > 1 or b"error:" in done.stderr:
        raise GatekeeperError(Status.FAILED, Reason.GIT_FAILED, f"`git grep` failed: {_complaint(done)}")
    return [os.fsdecode(name) for name in done.stdout.split(b"\0") if name]
