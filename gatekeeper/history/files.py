"""Where history is kept, and writing a file so that a crash leaves the old bytes or the new."""

import fcntl
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gatekeeper.workspace.git import Repo


def state_folder(repo: Repo) -> Path:
    """Each worktree has its own."""
    return repo.git_dir / "gatekeeper"


@contextmanager
def exclusive(repo: Repo) -> Iterator[None]:
    """One run at a time may look at the user's files and then write them."""
    state_folder(repo).mkdir(exist_ok=True)
    with (state_folder(repo) / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def read_if_there(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def replace_file(path: Path, data: bytes | None, mode: int = 0o600) -> None:
    """None deletes. A file that is there keeps its mode and owner; `mode` is for a new one."""
    if data is None:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    fresh = path.with_name(f".gatekeeper-{secrets.token_hex(4)}.tmp")
    try:
        with open(os.open(fresh, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            with suppress(FileNotFoundError, PermissionError):
                old = path.stat()
                mode = stat.S_IMODE(old.st_mode)
                os.fchown(file.fileno(), old.st_uid, old.st_gid)
            os.fchmod(file.fileno(), mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        fresh.replace(path)
    finally:
        fresh.unlink(missing_ok=True)
