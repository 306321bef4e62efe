"""Noting files before they change, so that a run's effects can be told and taken back."""

from __future__ import annotations

import os
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Optional

    FileState = Optional[
        tuple[int, bytes]
    ]  # its mode, and its bytes or a link's target; None if it is not there

LARGEST_FILE = 1 << 20


class TooLarge(BaseException):
    """A file is too large to keep in memory."""


def state_of(path: str) -> FileState:
    try:
        found = os.lstat(path)
    except (OSError, ValueError):
        return None
    if stat.S_ISLNK(found.st_mode):
        return stat.S_IFLNK, os.fsencode(os.readlink(path))
    if not stat.S_ISREG(found.st_mode):
        return found.st_mode, b""
    if found.st_size > LARGEST_FILE:
        raise TooLarge
    if not found.st_mode & stat.S_IRUSR:
        os.chmod(path, stat.S_IRUSR)
    with open(path, "rb") as file:
        data = file.read()
    if not found.st_mode & stat.S_IRUSR:
        os.chmod(path, stat.S_IMODE(found.st_mode))
    return found.st_mode, data


def is_real_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def paths_below(path: str) -> list[str]:
    found = [path]
    for each in found:  # the list grows as we go
        if is_real_folder(each):
            found += [os.path.join(each, name) for name in os.listdir(each)]
    return found


def put_state(path: str, state: FileState) -> None:
    if state and stat.S_ISDIR(state[0]) and is_real_folder(path):
        os.chmod(path, stat.S_IMODE(state[0]))
        return
    if os.path.lexists(path):
        for each in reversed(paths_below(path)):
            (os.rmdir if is_real_folder(each) else os.unlink)(each)
    if not state:
        return
    mode, data = state
    if stat.S_ISLNK(mode):
        os.symlink(data, path)
        return
    if stat.S_ISDIR(mode):
        os.mkdir(path)
    else:
        with open(path, "wb") as file:
            file.write(data)
    os.chmod(path, stat.S_IMODE(mode))


class Journal:
    def __init__(self) -> None:
        self.before: dict[str, FileState] = {}

    def note(self, path: str) -> None:
        """Call this before the path, or what lies below it, changes."""
        for each in paths_below(path):
            if each not in self.before:
                self.before[each] = state_of(each)

    def put(self, path: str, state: FileState) -> None:
        folder = os.path.dirname(path)
        if state and not os.path.isdir(folder):
            self.put(folder, (stat.S_IFDIR | 0o755, b""))
        self.note(path)
        put_state(path, state)

    def changes(self) -> list[tuple[str, FileState, bool]]:
        """Each noted path as it is now, and whether that is other than it was."""
        for path in list(self.before):
            for each in paths_below(path):  # a renamed folder brings files that no event named
                self.before.setdefault(each, None)
        now = [(path, state_of(path)) for path in self.before]
        return [
            (path, state, state != self.before[path]) for path, state in now if state or self.before[path]
        ]

    def undo(self) -> None:
        for path in sorted(self.before):  # a folder comes before what it holds
            put_state(path, self.before[path])
