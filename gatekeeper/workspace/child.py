"""One of our own modules in a process of its own, which sees only the environment that it is given."""

import json
import socket
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from gatekeeper.workspace.process import Supervisor


class Child:
    """Its stdin is a socket, which carries lines of JSON both ways. It dies with us, even on SIGKILL."""

    def __init__(self, module: str, env: Mapping[str, str]) -> None:
        self._socket, theirs = socket.socketpair()
        self._lines = self._socket.makefile("rb")
        self._supervisor = Supervisor()
        with theirs:
            argv = [sys.executable, "-P", "-m", module]
            self._process = self._supervisor.start(argv, "/", env, (theirs.fileno(), 2, 2), ())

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
        self._lines.close()
        self._socket.close()
