"""Where history is kept, and who may write the user's files."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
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
