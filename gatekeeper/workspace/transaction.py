"""Changing the user's files, index and branch all together or not at all, under any signal.

A transaction is a list of steps, each with the state before and after it. The list is first written to a
journal. Then a worker process, in a session of its own, takes the steps in order, so that killing Gatekeeper
or its process group does not stop it halfway. If the worker fails or is killed, Gatekeeper takes back what it
did. If both are killed, the next command finds the journal and does that.

The last step is the point of no return: if it is done, all are. No step, forward or back, overwrites a state
that it does not expect, so an edit that the user made meanwhile is never lost.
"""

import marshal
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.workspace import signals
from gatekeeper.workspace.git import Repo
from gatekeeper.workspace.locks import hold_lock
from gatekeeper.workspace.writing import read_if_there, replace_file

State = bytes | None
# The worker's exit statuses.
_UNEXPECTED_STATE = 4
_GIT_FAILED = 5  # the worker's exit status; 1 means that a file could not be written


@dataclass(frozen=True)
class FileStep:
    """The states are the file's bytes. `mode` is for a new file; None leaves it to the umask."""

    path: str
    before: State
    after: State
    mode: int | None = None

    @classmethod
    def to(cls, path: Path, after: State, mode: int | None = None) -> "FileStep":
        return cls(str(path), read_if_there(path), after, mode)

    @property
    def temporary(self) -> Path:
        """It has a known name, so that what a killed worker left can be removed."""
        return Path(self.path).with_name(".gatekeeper-writing.tmp")

    def read(self, repo: Repo) -> State:
        return read_if_there(Path(self.path))

    def write(self, repo: Repo, old: State, new: State) -> None:
        replace_file(Path(self.path), new, self.mode, self.temporary)


@dataclass(frozen=True)
class IndexStep:
    """The states are "MODE BLOB" for one path of git's index."""

    path: str
    before: State
    after: State

    def read(self, repo: Repo) -> State:
        return b" ".join(repo.run("ls-files", "-z", "--stage", "--", self.path).split(b" ")[:2])

    def write(self, repo: Repo, old: State, new: State) -> None:
        mode, blob = (new or b"").decode().split()
        repo.run("update-index", "--cacheinfo", f"{mode},{blob},{self.path}")


@dataclass(frozen=True)
class RefStep:
    """The states are commit ids."""

    path: str  # the ref's full name
    before: State
    after: State
    message: str

    def read(self, repo: Repo) -> State:
        return (repo.commit(self.path) or "").encode()

    def write(self, repo: Repo, old: State, new: State) -> None:
        repo.run("update-ref", "-m", self.message, self.path, (new or b"").decode(), (old or b"").decode())


Step = FileStep | IndexStep | RefStep
_KINDS: dict[str, type[Step]] = {kind.__name__: kind for kind in (FileStep, IndexStep, RefStep)}


class Transaction:
    """Holds the repo's lock: one run at a time may look at the user's files and then write them."""

    def __init__(self, repo: Repo, lock: int) -> None:
        self._repo = repo
        self._lock = lock

    def run(self, steps: Sequence[Step]) -> None:
        """Take all the steps, or raise and leave all as it was. It is too late now for Ctrl-C to stop it."""
        steps = [step for step in steps if step.before != step.after]
        if not steps:
            return
        with signals.held_back():
            rows = [(type(step).__name__, astuple(step)) for step in steps]
            replace_file(_journal(self._repo), marshal.dumps(rows, 4))
            worker = subprocess.run(
                [sys.executable, "-P", "-X", "utf8", "-m", __spec__.name, self._repo.top],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                pass_fds=[self._lock],  # if we are killed, the next run still waits for the worker
                start_new_session=True,
                check=False,
            )
            if not worker.returncode or _settle(self._repo, steps):
                return
        said = os.fsdecode(worker.stdout).strip()
        if worker.returncode == _UNEXPECTED_STATE:
            message = f"{said} changed meanwhile, so nothing was written. Run this again."
            raise GatekeeperError(Status.REFUSED, Reason.TARGET_CHANGED, message)
        if worker.returncode == _GIT_FAILED:
            raise _cannot_write(said, Reason.GIT_FAILED)
        if worker.returncode == 1 and said:
            raise _cannot_write(said)
        raise GatekeeperError(
            Status.INTERRUPTED, Reason.INTERRUPTED, "stopped before the end. Nothing was changed."
        )


@contextmanager
def open_transaction(repo: Repo) -> Iterator[Transaction]:
    try:
        repo.state_folder.mkdir(exist_ok=True)
        with hold_lock(repo.state_folder / "lock", wait=True) as lock:
            if _journal(repo).exists():
                _settle(repo, _read_journal(repo))
            yield Transaction(repo, lock)
    except OSError as error:
        raise _cannot_write(_describe(error, error.filename)) from None


def recover(repo: Repo) -> None:
    """Wait for a transaction that is under way, and take back one that was cut short."""
    if _journal(repo).exists():
        with open_transaction(repo):
            pass


def file_steps(root: Path, contents: Mapping[str, bytes]) -> list[Step]:
    return [FileStep.to(root / name, data) for name, data in contents.items()]


def _journal(repo: Repo) -> Path:
    return repo.state_folder / "journal"


def _read_journal(repo: Repo) -> list[Step]:
    return [_KINDS[kind](*fields) for kind, fields in marshal.loads(_journal(repo).read_bytes())]


def _settle(repo: Repo, steps: Sequence[Step]) -> bool:
    """Keep a transaction that got to its end, and take back any other. Says whether it was kept."""
    is_done = steps[-1].read(repo) == steps[-1].after
    for step in reversed(steps):
        if isinstance(step, FileStep):
            with suppress(OSError):  # whatever kept the step from writing it must not stop the rest
                step.temporary.unlink()
        if not is_done and step.read(repo) == step.after:
            step.write(repo, step.after, step.before)
    _journal(repo).unlink(missing_ok=True)
    return is_done


def _describe(error: OSError, path: object) -> str:
    return f"can't write {path} ({error.strerror})"


def _cannot_write(why: str, reason: Reason = Reason.CANNOT_WRITE) -> GatekeeperError:
    message = f"{why}. Nothing was changed. Fix that, and run this again."
    return GatekeeperError(Status.FAILED, reason, message)


def _work(repo: Repo) -> tuple[int, str]:
    """The worker's exit status, and what it has to say."""
    steps = _read_journal(repo)
    for step in steps:
        try:
            if step.read(repo) != step.before:
                failure = _UNEXPECTED_STATE, step.path
                break
            step.write(repo, step.before, step.after)
        except OSError as error:
            failure = 1, _describe(error, step.path)
            break
        except GatekeeperError as error:
            failure = _GIT_FAILED, error.verdict.message
            break
    else:
        _journal(repo).unlink()
        return 0, ""
    _settle(repo, steps)
    return failure


if __name__ == "__main__":
    status, words = _work(Repo.find(Path(sys.argv[1])))
    sys.stdout.buffer.write(os.fsencode(words))
    sys.exit(status)
