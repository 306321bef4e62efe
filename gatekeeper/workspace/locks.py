"""What one run at a time may use. A lock is an open file, so it ends with its process."""

import fcntl
import hashlib
import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def hold_lock(path: Path, *, wait: bool) -> Iterator[int]:
    """Hold the lock at `path`, and give its descriptor. If it is taken, wait or raise BlockingIOError."""
    with path.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield file.fileno()


def claim(folder: Path) -> int | None:
    """The lock to close when done; None if another run has the folder."""
    path = folder.with_suffix(".lock")
    with suppress(BlockingIOError), hold_lock(path, wait=False) as lock, suppress(FileNotFoundError):
        if os.path.samestat(os.fstat(lock), path.stat()):  # else a sweep removed it as we opened it
            return os.dup(lock)  # the lock lasts until its last descriptor is closed
    return None


def claim_free(parent: Path, purpose: str) -> tuple[Path, int]:
    """The first free one of the folders in `parent` that serve this purpose, and its lock."""
    name = hashlib.sha256(os.fsencode(purpose)).hexdigest()[:16]
    folders = (parent / f"{name}-{number}" for number in itertools.count())
    return next((folder, lock) for folder in folders if (lock := claim(folder)) is not None)
