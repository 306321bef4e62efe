"""Running one process to its end, and leaving nothing of it behind."""

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Literal

from gatekeeper.core.limits import OUTPUT_BYTES
from gatekeeper.workspace.caps import Cap
from gatekeeper.workspace.stream import Capture, Stream

Ending = Literal["exited", "timeout", "flood", "missing"] | Cap

# Outlives us, even after SIGKILL: when its stdin closes, it kills the groups named on the last line it read.
# Each is written SIGNAL:GROUP.
_REAPER = 'while read -r line; do groups=$line; done; for g in $groups; do kill "-${g%:*}" "-${g#*:}"; done'
_LAST_WORDS = 0.2  # seconds that a killed group gets to let go of its pipes


@dataclass(frozen=True)
class Outcome:
    """How a run ended. Death by signal n is the exit code 128 + n, as a shell and bubblewrap have it."""

    ending: Ending
    exit_code: int
    stdout: Stream
    stderr: Stream


class Stopped(Exception):
    """The run is being shut down, so no process may start."""


class Supervisor:
    """Starts processes, each as the leader of a group, and sees to it that every group ends."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._groups: dict[int, int] = {}  # the signal that ends each
        self._stopped = False
        self._reaper = subprocess.Popen(
            ["/bin/sh", "-c", _REAPER],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={},
            bufsize=0,
            start_new_session=True,
        )

    def start(
        self,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str],
        stdio: Sequence[int],
        keep: Sequence[int],
        *,
        umask: int = -1,
        stop_signal: int = signal.SIGKILL,
    ) -> subprocess.Popen[bytes]:
        stdin, stdout, stderr = stdio
        process = subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            pass_fds=keep,
            umask=umask,
            start_new_session=True,
        )
        try:
            self._adopt(process.pid, stop_signal)
        except Stopped:
            process.wait()
            raise
        return process

    def _adopt(self, group: int, stop_signal: int) -> None:
        with self._lock:
            if self._stopped:
                _kill(group, stop_signal)
                raise Stopped
            self._groups[group] = stop_signal
            self._tell_reaper()

    def end(self, group: int) -> None:
        with self._lock:
            if group in self._groups:
                _kill(group, self._groups.pop(group))
                self._tell_reaper()

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
        for group in list(self._groups):
            self.end(group)
        if self._reaper.returncode is None:
            self._reaper.communicate()

    def _tell_reaper(self) -> None:
        if self._reaper.stdin:
            words = [f"{int(stop_signal)}:{group}" for group, stop_signal in self._groups.items()]
            self._reaper.stdin.write(" ".join(words).encode() + b"\n")


def _kill(group: int, stop_signal: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, stop_signal)


class Pipes:
    """A child's stdin, stdout and stderr. `theirs` are the ends to hand over."""

    def __init__(self) -> None:
        (their_in, self._in), (self._out, their_out), (self._err, their_err) = (os.pipe() for _ in range(3))
        self.theirs = (their_in, their_out, their_err)
        self._open = {self._in, self._out, self._err, *self.theirs}

    def close(self, *fds: int) -> None:
        for fd in self._open.intersection(fds or self._open):
            self._open.remove(fd)
            os.close(fd)

    def pump(
        self,
        stdin: bytes,
        captures: tuple[Capture, Capture],
        timeout: float,
        exited: Callable[[float], bool],
        kill: Callable[[], None],
        passed_cap: Callable[[], Cap | None],
    ) -> Ending:
        """Feed and drain the child until it ends. `exited(t)` waits up to t seconds for that."""
        self.close(*self.theirs)
        deadline = time.monotonic() + timeout
        unsent = memoryview(stdin)
        ending: Ending | None = None
        with selectors.PollSelector() as selector:
            os.set_blocking(self._in, False)
            selector.register(self._in, selectors.EVENT_WRITE)
            selector.register(self._out, selectors.EVENT_READ, captures[0])
            selector.register(self._err, selectors.EVENT_READ, captures[1])
            while selector.get_map() and not (ending and time.monotonic() > deadline):
                for key, _ in selector.select(0.05):
                    if key.data is None:
                        unsent = self._feed(unsent)
                    elif chunk := os.read(key.fd, 1 << 16):
                        key.data.add(chunk)
                        continue
                    if key.data is not None or not unsent:
                        selector.unregister(key.fd)
                        self.close(key.fd)
                # A grandchild may hold the pipes open long after the child is gone.
                if not ending and (ending := _ending(captures, deadline, exited) or passed_cap()):
                    kill()
                    deadline = time.monotonic() + _LAST_WORDS
        if not ending:  # it has closed its pipes, and may still be running
            while not ending:
                ending = "exited" if exited(0.05) else _ending(captures, deadline, exited) or passed_cap()
            kill()
        return ending

    def _feed(self, unsent: memoryview) -> memoryview:
        try:
            return unsent[os.write(self._in, unsent[: 1 << 16]) :]
        except BrokenPipeError:
            return unsent[:0]


def _ending(captures: tuple[Capture, ...], deadline: float, exited: Callable[[float], bool]) -> Ending | None:
    if any(capture.size > OUTPUT_BYTES for capture in captures):
        return "flood"
    if exited(0):
        return "exited"
    return "timeout" if time.monotonic() > deadline else None


@contextmanager
def pipes() -> Iterator[Pipes]:
    made = Pipes()
    try:
        yield made
    finally:
        made.close()


def has_exited(process: subprocess.Popen[bytes], patience: float) -> bool:
    if not patience:
        return process.poll() is not None
    with suppress(subprocess.TimeoutExpired):
        process.wait(patience)
    return process.returncode is not None
