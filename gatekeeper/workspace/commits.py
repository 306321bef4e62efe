"""How commits, and the working tree, differ from one another."""

import os
import stat
from dataclasses import dataclass

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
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
        raise GatekeeperError(Status.USAGE, Reason.BAD_REF, message)
    return commit


def merge_base(repo: Repo, base: str, head: str) -> str:
    done = repo.attempt("merge-base", resolve(repo, base), resolve(repo, head))
    if done.returncode:
        shallow = (repo.common_dir / "shallow").exists()
        advice = "This clone is shallow: run `git fetch --unshallow`." if shallow else "Name another base."
        raise GatekeeperError(
            Status.USAGE, Reason.NO_MERGE_BASE, f"{base} and {head} share no commit. {advice}"
        )
    return done.stdout.decode().strip()


def edits(repo: Repo, old: str, new: str | None) -> dict[str, Edit]:
    """What differs from commit `old` to commit `new`, or else to the working tree with its untracked files."""
    command = ("diff-tree", "-r", old, new) if new else ("diff-index", old)
    # A submodule's `ignore` setting must not hide that it has moved.
    options = ("-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=dirty")
    fields = repo.paths(command[0], *options, *command[1:])
    overlooked = set() if new else repo.overlooked_paths()
    found: dict[str, Edit] = {}
    for header, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = header.lstrip(":").split()
        before = _stored_content(repo, path, int(old_mode, 8), old_id)
        is_outside_checkout = path in overlooked and not os.path.lexists(repo.top / path)
        if new or int(new_mode, 8) == SUBMODULE_MODE or is_outside_checkout:
            found[path] = Edit(before, _stored_content(repo, path, int(new_mode, 8), new_id))
        else:
            found[path] = Edit(before, _on_disk(repo, path, int(new_mode, 8)))
    if not new:
        _add_unlisted(repo, old, overlooked, found)
        _add_edited_submodules(repo, found)
    changed = {path: edit for path, edit in sorted(found.items()) if edit.old != edit.new}
    if not _trusts_modes(repo):
        return {path: _without_unchanged_mode(edit) for path, edit in changed.items()}
    return changed


def _trusts_modes(repo: Repo) -> bool:
    return repo.attempt("config", "--type=bool", "core.fileMode").stdout.strip() != b"false"


def _without_unchanged_mode(edit: Edit) -> Edit:
    """The file then keeps the mode that it has on the disk, which is the one that the gold was recorded with."""
    if edit.old and edit.new and edit.old.mode == edit.new.mode and stat.S_ISREG(edit.old.mode or 0):
        return Edit(Content(edit.old.data), Content(edit.new.data))
    return edit


def _add_unlisted(repo: Repo, old: str, overlooked: set[str], found: dict[str, Edit]) -> None:
    """Add untracked files, and those whose edits git has been told to overlook."""
    for path in repo.paths("ls-files", "-z", "--others", "--exclude-standard"):
        if is_left_out(repo, path):
            continue
        before = found[path].old if path in found else None  # `git rm --cached` leaves the file there
        found[path] = Edit(before, _on_disk(repo, path))
    if not overlooked:
        return
    trusts_modes = _trusts_modes(repo)
    for entry in repo.paths("ls-tree", "-z", "-r", old):
        header, _, path = entry.partition("\t")
        mode, _, name = header.split()
        if path in overlooked and (content := _on_disk(repo, path, 0 if trusts_modes else int(mode, 8))):
            found[path] = Edit(_stored_content(repo, path, int(mode, 8), name), content)


def _add_edited_submodules(repo: Repo, found: dict[str, Edit]) -> None:
    """Add those whose own files differ from their commit. Caches and ignored files don't count, as here."""
    for entry in repo.paths("ls-files", "-z", "--stage"):
        if not entry.startswith(f"{SUBMODULE_MODE:o} "):
            continue
        header, _, path = entry.partition("\t")
        if os.path.lexists(repo.top / path / ".git") and edits(Repo.find(repo.top / path), "HEAD", None):
            commit = header.split()[1].encode()
            found[path] = Edit(Content(commit, SUBMODULE_MODE), Content(commit + b"-dirty", SUBMODULE_MODE))


def _stored_content(repo: Repo, path: str, mode: int, name: str) -> Content | None:
    if not mode:
        return None
    if mode == SUBMODULE_MODE:
        return Content(name.encode(), mode)
    # With the filters, the bytes are those that a checkout would write: line ends, LFS and all.
    how = ("blob",) if mode == LINK_MODE else ("--filters", f"--path={path}")
    return Content(repo.run("cat-file", *how, name), mode)


def _on_disk(repo: Repo, path: str, mode: int = 0) -> Content | None:
    """`mode` is the one that git takes the file to have, which with core.fileMode=false is not the disk's."""
    found = files.lstat(full := str(repo.top / path))
    if found and stat.S_ISLNK(found.st_mode):
        return Content(os.fsencode(os.readlink(full)), LINK_MODE)
    if found and stat.S_ISREG(found.st_mode):
        own_mode = 0o100755 if found.st_mode & 0o100 else 0o100644
        return Content((repo.top / path).read_bytes(), mode or own_mode)
    return None
