"""Folders that one run at a time may use. A claim is an open lock file, so it ends with its process."""

import fcntl
import hashlib
import itertools
import os
from contextlib import suppress
from pathlib import Path


def claim(folder: Path) -> int | None:
    """The lock to close when done; None if another run has the folder."""
    path = folder.with_suffix(".lock")
    lock = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
    with suppress(BlockingIOError, FileNotFoundError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.path.samestat(os.fstat(lock), path.stat()):  # else a sweep removed it as we opened it
            return lock
    os.close(lock)
    return None


def claim_free(parent: Path, purpose: str) -> tuple[Path, int]:
    """The first free one of the folders in `parent` that serve this purpose, and its lock."""
    name = hashlib.sha256(os.fsencode(purpose)).hexdigest()[:16]
    folders = (parent / f"{name}-{number}" for number in itertools.count())
    return next((folder, lock) for folder in folders if (lock := claim(folder)) is not None)
