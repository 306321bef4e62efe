"""How commits, and the working tree, differ from one another."""

import os
import stat
from dataclasses import dataclass

from gatekeeper.verdict import GatekeeperError, Status
from gatekeeper.workspace import files
from gatekeeper.workspace.files import LINK_MODE, Content
from gatekeeper.workspace.git import Repo
from gatekeeper.workspace.snapshot import is_left_out

SUBMODULE_MODE = 0o160000


@dataclass(frozen=True)
class Edit:
    old: Content | None
    new: Content | None


def resolve(repo: Repo, ref: str) -> str:
    if not (commit := repo.commit(ref)):
        message = f"{ref!r} names no commit here. Check its spelling, or fetch it."
        raise GatekeeperError(Status.USAGE, "bad-ref", message)
    return commit


def merge_base(repo: Repo, base: str, head: str) -> str:
    done = repo.attempt("merge-base", resolve(repo, base), resolve(repo, head))
    if done.returncode:
        shallow = (repo.common_dir / "shallow").exists()
        advice = "This clone is shallow: run `git fetch --unshallow`." if shallow else "Name another base."
        raise GatekeeperError(Status.USAGE, "no-merge-base", f"{base} and {head} share no commit. {advice}")
    return done.stdout.decode().strip()


def edits(repo: Repo, old: str, new: str | None) -> dict[str, Edit]:
    """What differs from commit `old` to commit `new`, or else to the working tree with its untracked files."""
    command = ("diff-tree", "-r", old, new) if new else ("diff-index", old)
    fields = repo.paths(command[0], "-z", "--raw", "--no-renames", "--no-abbrev", *command[1:])
    found: dict[str, Edit] = {}
    for header, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = header.lstrip(":").split()
        before = _stored(repo, path, int(old_mode, 8), old_id)
        if new or int(new_mode, 8) == SUBMODULE_MODE:
            found[path] = Edit(before, _stored(repo, path, int(new_mode, 8), new_id))
        else:
            found[path] = Edit(before, _on_disk(repo, path))
    if not new:
        _add_unlisted(repo, old, found)
    return {path: edit for path, edit in sorted(found.items()) if edit.old != edit.new}


def _add_unlisted(repo: Repo, old: str, found: dict[str, Edit]) -> None:
    """Add untracked files, and those whose edits git has been told to overlook."""
    for path in repo.paths("ls-files", "-z", "--others", "--exclude-standard"):
        if path not in found and not is_left_out(repo, path):
            found[path] = Edit(None, _on_disk(repo, path))
    overlooked = {
        entry[2:] for entry in repo.paths("ls-files", "-z", "-v") if entry[0].islower() or entry[0] == "S"
    }
    for entry in repo.paths("ls-tree", "-z", "-r", old) if overlooked else ():
        header, _, path = entry.partition("\t")
        if path in overlooked and (content := _on_disk(repo, path)):
            mode, _, name = header.split()
            found[path] = Edit(_stored(repo, path, int(mode, 8), name), content)


def _stored(repo: Repo, path: str, mode: int, name: str) -> Content | None:
    if not mode:
        return None
    if mode == SUBMODULE_MODE:
        return Content(name.encode(), mode)
    # With the filters, the bytes are those that a checkout would write: line ends, LFS and all.
    how = ("blob",) if mode == LINK_MODE else ("--filters", f"--path={path}")
    return Content(repo.run("cat-file", *how, name), mode)


def _on_disk(repo: Repo, path: str) -> Content | None:
    found = files.lstat(full := str(repo.top / path))
    if found and stat.S_ISLNK(found.st_mode):
        return Content(os.fsencode(os.readlink(full)), LINK_MODE)
    if found and stat.S_ISREG(found.st_mode):
        return Content((repo.top / path).read_bytes(), 0o100755 if found.st_mode & 0o100 else 0o100644)
    return None
