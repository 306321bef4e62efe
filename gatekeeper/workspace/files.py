"""Walking, copying and removing trees without ever following a link out of them."""

import errno
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

LINK_MODE = 0o120000
_NO_SUCH_FILE = (errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.ENAMETOOLONG, errno.ELOOP)
# `remove` moves a folder that lies deeper than this many characters, so that no path grows too long to name.
_DEEPEST_REMOVED_IN_PLACE = 400


@dataclass(frozen=True)
class Content:
    """What to put at a path. `mode` is git's; None keeps the mode of the file that is there."""

    data: bytes
    mode: int | None = None


def lstat(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError as error:
        if error.errno in _NO_SUCH_FILE:
            return None
        raise


def is_folder(path: str) -> bool:
    return bool((found := lstat(path)) and stat.S_ISDIR(found.st_mode))


def walk(top: str, path: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """`path` and all that is below it, named relative to `top`, each folder before what it holds."""
    waiting = [path]
    while waiting:
        path = waiting.pop()
        found = lstat(os.path.join(top, path))
        if found is None:
            continue
        if path:
            yield path, found
        if stat.S_ISDIR(found.st_mode):
            with suppress(PermissionError, FileNotFoundError, NotADirectoryError):
                names = os.listdir(os.path.join(top, path))
                waiting += [os.path.join(path, name) for name in reversed(names)]


def parents(path: str) -> Iterator[str]:
    """The folders above a relative path, outermost first."""
    parts = path.split("/")
    return ("/".join(parts[:end]) for end in range(1, len(parts)))


def is_inside(top: str, path: str) -> bool:
    """Whether `top` and the folders between it and `path` are real ones. Judged code can make each a link."""
    return is_folder(top) and all(is_folder(os.path.join(top, parent)) for parent in parents(path))


def read_inside(top: str, path: str, most: int) -> bytes:
    """The start of a file that judged code could have replaced. Anything but a regular file counts as empty."""
    full = os.path.join(top, path)
    found = lstat(full) if is_inside(top, path) else None
    if not found or not stat.S_ISREG(found.st_mode) or not found.st_mode & stat.S_IRUSR:
        return b""
    with open(full, "rb") as file:
        return file.read(min(most, found.st_size))


def outermost(paths: Iterable[str]) -> list[str]:
    given = set(paths)
    return sorted(path for path in given if given.isdisjoint(parents(path)))


def remove(path: str) -> None:
    """Remove a file or a tree, whatever its modes and however deep it is."""
    if not is_folder(path):
        if lstat(path):
            os.unlink(path)
        return
    os.chmod(path, 0o700)
    while not _empty(path, path):
        pass
    os.rmdir(path)


def _empty(folder: str, top: str) -> bool:
    """Remove what `folder` holds. False if some of it was moved up into `top`, and is left for another pass."""
    is_done = True
    for name in os.listdir(folder):
        path = os.path.join(folder, name)
        if not is_folder(path):
            os.unlink(path)
            continue
        os.chmod(path, 0o700)
        if len(path) - len(top) > _DEEPEST_REMOVED_IN_PLACE:
            os.rename(path, tempfile.mkdtemp(dir=top))
            is_done = False
        else:
            is_done &= _empty(path, top)
            os.rmdir(path)
    return is_done


def copy_one(source: str, destination: str, found: os.stat_result) -> None:
    """Copy a file, a link or an empty folder to a free path. Sockets, pipes and devices are left out."""
    if stat.S_ISDIR(found.st_mode):
        os.mkdir(destination)
        os.chmod(destination, stat.S_IMODE(found.st_mode) | 0o700)
    elif stat.S_ISLNK(found.st_mode):
        os.symlink(os.readlink(source), destination)
    elif stat.S_ISREG(found.st_mode):
        try:
            shutil.copyfile(source, destination)
        except PermissionError:  # a fixture that is unreadable on purpose stays so
            open(destination, "wb").close()
        os.chmod(destination, found.st_mode & 0o777)
        os.utime(destination, ns=(found.st_atime_ns, found.st_mtime_ns))


def put(top: str, path: str, content: Content | None) -> None:
    """Write or delete one file below `top`. Whatever stands where a folder is needed gives way."""
    for parent in parents(path):
        if not is_folder(folder := os.path.join(top, parent)):
            if content is None:
                return
            remove(folder)
            os.mkdir(folder)
    destination = os.path.join(top, path)
    before = lstat(destination)
    remove(destination)
    if content is None:
        return
    if content.mode == LINK_MODE:
        os.symlink(os.fsdecode(content.data), destination)
        return
    with open(destination, "xb") as file:
        file.write(content.data)
    kept = before.st_mode if before and stat.S_ISREG(before.st_mode) else 0o644
    os.chmod(destination, (content.mode or kept) & 0o777)


def first_missing(top: str, path: str) -> str:
    """The outermost parent of `path` that is no folder below `top`; `path` itself if all of them are."""
    return next((parent for parent in parents(path) if not is_folder(os.path.join(top, parent))), path)


def folders(top: str, path: str = "") -> Iterator[str]:
    """The folders below `top`, found without looking at any file."""
    with os.scandir(os.path.join(top, path)) as entries:
        names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
    for name in names:
        yield os.path.join(path, name)
        yield from folders(top, os.path.join(path, name))
