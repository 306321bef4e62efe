"""Setting files up for a run, and telling every file that it changed, in its tree and in its home.

A file is named by its path from git's root, or by `~/` and its path from the home folder.
"""

import os
import stat
from collections.abc import Mapping
from typing import NamedTuple

from gatekeeper.workspace import files
from gatekeeper.workspace.files import Content
from gatekeeper.workspace.scratch import HOME as HOME
from gatekeeper.workspace.scratch import Scratch
from gatekeeper.workspace.stream import Stream

PLAIN_FILE = stat.S_IFREG | 0o644
FOLDER = stat.S_IFDIR | 0o755


class FileState(NamedTuple):
    mode: int  # with the bits for its type
    data: bytes = b""  # for a link, its target


class Written(NamedTuple):
    """A path that a run wrote to, as it is afterwards."""

    mode: int  # 0 if it is gone
    content: Stream
    is_changed: bool  # it may have been written with what it held before


def path_as_seen(scratch: Scratch, name: str) -> str:
    if name.startswith(HOME):
        return f"{scratch.seen_as('home')}/{name.removeprefix(HOME)}"
    return f"{scratch.seen_top}/{name}"


def name_of(scratch: Scratch, seen: str) -> str | None:
    """The name for a path that a program gave; None if that lies neither in the tree nor in the home."""
    home = scratch.seen_as("home")
    if f"{seen}/".startswith(f"{home}/"):
        return HOME + seen[len(home) + 1 :]
    if f"{seen}/".startswith(f"{scratch.seen_top}/"):
        return seen[len(scratch.seen_top) + 1 :] or "."
    return None


def set_up(scratch: Scratch, given: Mapping[str, FileState | None]) -> None:
    """Write or delete these files. The next `reset` takes that back."""
    for name, state in given.items():
        top, path = scratch.place_of(name)
        if state is None:
            files.put(top, path, None)
        elif stat.S_ISDIR(state.mode):
            files.put(top, path, Content(b""))  # makes the folders above it
            os.unlink(os.path.join(top, path))
            os.mkdir(os.path.join(top, path))
            os.chmod(os.path.join(top, path), stat.S_IMODE(state.mode))
        else:
            files.put(top, path, Content(state.data, state.mode))
        if not name.startswith(HOME):
            scratch.drop_bytecode(path)


def stamps(scratch: Scratch) -> dict[str, tuple[int, int, int]]:
    """Something that changes with each write, for every path that may differ from the snapshot."""
    found = {}
    for top in scratch.touched():
        found.update(_stamps_below(scratch.tree, top))
    for path, stamp in _stamps_below(os.path.join(scratch.run_folder, "home"), "").items():
        found[HOME + path] = stamp
    return found


def written_since(
    scratch: Scratch, before: Mapping[str, tuple[int, int, int]], given: Mapping[str, FileState | None]
) -> dict[str, Written]:
    """`before` are the `stamps` from just after `set_up`, which was given the files `given`."""
    snapshot = scratch.config.snapshot.path
    earlier = {}
    for top in scratch.touched():
        for path, stamp in _stamps_below(snapshot, top).items():
            if path not in given and given.keys().isdisjoint(files.parents(path)):
                earlier[path] = stamp
    earlier.update(before)
    now = stamps(scratch)
    written = {}
    for name in sorted({name for name, _ in earlier.items() ^ now.items()}):
        after = _read(scratch, *scratch.place_of(name))
        if name in given:
            state = given[name] or FileState(0)
            was = state.mode, Stream(state.data)
        elif name in earlier and not name.startswith(HOME):
            was = _read(scratch, snapshot, name)
        else:
            was = 0, Stream(b"")
        written[name] = Written(*after, is_changed=after != was)
    return written


def _stamps_below(top: str, path: str) -> dict[str, tuple[int, int, int]]:
    found = {}
    if files.is_inside(top, path):
        for below, status in files.walk(top, path):
            if stat.S_ISDIR(status.st_mode):
                found[below] = status.st_mode, 0, 0
            else:
                found[below] = status.st_mode, status.st_mtime_ns, status.st_size
    return found


def _read(scratch: Scratch, top: str, path: str) -> tuple[int, Stream]:
    """It never follows a link, which judged code could have aimed at the user's files."""
    full = os.path.join(top, path)
    found = files.lstat(full) if files.is_inside(top, path) else None
    if not found:
        return 0, Stream(b"")
    if stat.S_ISLNK(found.st_mode):
        return stat.S_IFLNK, scratch.as_stream(os.fsencode(os.readlink(full)))
    capture = scratch.capture(bytes)
    if stat.S_ISREG(found.st_mode) and found.st_size:
        if not found.st_mode & stat.S_IRUSR:
            os.chmod(full, 0o600)
        with open(full, "rb") as file:
            while chunk := file.read(1 << 20):
                capture.add(chunk)
    return found.st_mode, capture.finish()
