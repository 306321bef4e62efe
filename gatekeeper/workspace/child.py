"""One of our own modules in a process of its own, which sees only the environment that it is given."""

import gc
import json
import os
import queue
import socket
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from gatekeeper.workspace.process import Supervisor, has_exited


class Child:
    """Its stdin is a socket, which carries lines of JSON both ways. It dies with us, even on SIGKILL."""

    def __init__(self, module: str, env: Mapping[str, str]) -> None:
        self.is_idle = False  # for its user to set, on hearing a task's last word
        self._socket, theirs = socket.socketpair()
        self._lines = self._socket.makefile("rb")
        self._supervisor = Supervisor()
        with theirs:
            argv = [sys.executable, "-P", "-m", module]
            self._process = self._supervisor.start(argv, "/", env, (theirs.fileno(), 2, 2), ())

    @property
    def is_alive(self) -> bool:
        return not has_exited(self._process, 0)

    def send(self, message: object) -> None:
        with suppress(ConnectionError):  # `receive` tells of its death
            self._socket.sendall(json.dumps(message).encode() + b"\n")

    def receive(self, deadline: float) -> Any:
        """None if it has died. Raises TimeoutError at `deadline`, by `time.monotonic`."""
        self._socket.settimeout(max(deadline - time.monotonic(), 0.001))
        try:
            line = self._lines.readline()
        except ConnectionError:
            return None
        return json.loads(line) if line.endswith(b"\n") else None

    def close(self) -> None:
        self._supervisor.stop()
        self._process.wait()
        with suppress(OSError):  # the socket ends when its fork is gone too, and so writes no more files
            self._socket.settimeout(5)
            while self._socket.recv(1 << 16):
                pass
        self._lines.close()
        self._socket.close()


class Children:
    """Keeps children between tasks, so that a task does not wait for imports. The module calls `serve`."""

    def __init__(self, module: str, env: Mapping[str, str]) -> None:
        self._module = module
        self.env = env
        self._idle: queue.SimpleQueue[Child] = queue.SimpleQueue()

    @contextmanager
    def one(self) -> Iterator[Child]:
        """A child that is left in the middle of a task is killed."""
        child = self._take()
        child.is_idle = False
        try:
            yield child
        finally:
            if child.is_idle:
                self._idle.put(child)
            else:
                child.close()

    def _take(self) -> Child:
        with suppress(queue.Empty):
            while not (child := self._idle.get_nowait()).is_alive:
                child.close()
            return child
        return Child(self._module, self.env)


def serve(task: Callable[[], None]) -> None:
    """Do each task in a fork of its own. This process reads nothing, so no task can leave a trace in the next."""
    gc.freeze()
    while pid := os.fork():
        if os.waitpid(pid, 0)[1]:
            return
    task()
    os._exit(0)
