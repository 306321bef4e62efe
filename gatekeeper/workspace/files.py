"""Walking, copying and removing trees without ever following a link out of them."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

LINK_MODE = 0o120000


@dataclass(frozen=True)
class Content:
    """What to put at a path. `mode` is git's; None keeps the mode of the file that is there."""

    data: bytes
    mode: int | None = None


def lstat(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None


def is_folder(path: str) -> bool:
    return bool((found := lstat(path)) and stat.S_ISDIR(found.st_mode))


def walk(top: str, path: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """`path` and all that is below it, named relative to `top`, each folder before what it holds."""
    found = lstat(os.path.join(top, path))
    if found is None:
        return
    if path:
        yield path, found
    if stat.S_ISDIR(found.st_mode):
        with suppress(PermissionError, FileNotFoundError):
            for name in os.listdir(os.path.join(top, path)):
                yield from walk(top, os.path.join(path, name))


def parents(path: str) -> Iterator[str]:
    """The folders above a relative path, outermost first."""
    parts = path.split("/")
    return ("/".join(parts[:end]) for end in range(1, len(parts)))


def outermost(paths: Iterable[str]) -> list[str]:
    given = set(paths)
    return sorted(path for path in given if given.isdisjoint(parents(path)))


def remove(path: str) -> None:
    if is_folder(path):
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            remove(os.path.join(path, name))
        os.rmdir(path)
    elif lstat(path):
        os.unlink(path)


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
