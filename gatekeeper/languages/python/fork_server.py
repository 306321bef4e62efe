"""Starting a Python program from a warm interpreter, where a cold start would cost many times the run itself."""

from __future__ import annotations

import marshal
import os
import re
import select
import shutil
import socket
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gatekeeper.core.reading import head
from gatekeeper.languages.protocol import WarmProcessFailed
from gatekeeper.languages.python.instrument import runtime_source
from gatekeeper.workspace import process
from gatekeeper.workspace.process import Outcome
from gatekeeper.workspace.scratch import Command, Scratch
from gatekeeper.workspace.stream import Mask

_PYTHON = re.compile(r"python[\d.]*")
_PLAIN_FLAGS = re.compile(r"-[BbEIOPSsu]+|-[WX].+")
_PATIENCE = 60  # seconds, for the server's own work


@dataclass(frozen=True)
class Launch:
    """How a command starts Python. `words` is how many words of its argv say so; the rest are arguments."""

    interpreter: tuple[str, ...]
    kind: str
    target: str
    words: int


def launch_of(command: Command, scratch: Scratch) -> Launch | None:
    argv, _, env = scratch.localise(command)
    folder = os.path.join(scratch.tree, command.cwd)
    if not _PYTHON.fullmatch(os.path.basename(argv[0])):
        return _by_shebang(argv[0], folder, env.get("PATH", ""))
    at = next((at for at, word in enumerate(argv) if at and not _PLAIN_FLAGS.fullmatch(word)), len(argv))
    match argv[at : at + 2]:
        case ["-m" | "-c" as kind, target]:
            return Launch(tuple(argv[:at]), kind, target, at + 2)
        case [script, *_] if os.path.isfile(os.path.join(folder, script)):
            return Launch(tuple(argv[:at]), "script", script, at + 1)
    return None


def _by_shebang(program: str, folder: str, search: str) -> Launch | None:
    script = program if "/" in program else shutil.which(program, path=search)
    line = head(Path(folder, script), 512).partition("\n")[0] if script else ""
    words = line[2:].split() if line.startswith("#!") else []
    words = words[1:] if words[:1] == ["/usr/bin/env"] else words
    if script and words and _PYTHON.fullmatch(os.path.basename(words[0])):
        return Launch(tuple(words), "script", script, 1)
    return None


def _sweep(scratch: Scratch) -> str:
    """How the server ends what a run has left. Only a sandbox finds what has left the server's own group."""
    abilities = scratch.config.sandbox.abilities
    if abilities.has_pid_namespace:
        return "namespace"
    return "group" if abilities.confines else "none"


class ForkServer:
    """A `WarmProcess` that forks for each run. runtime/forkserver.py is the process itself."""

    def __init__(self, launch: Launch, command: Command, scratch: Scratch) -> None:
        self._launch, self._scratch = launch, scratch
        self._learning = True  # whether runs report what they import
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(_PATIENCE)
        source = runtime_source("forkserver")
        argv = (
            *launch.interpreter,
            "-c",
            source,
            str(theirs.fileno()),
            launch.kind,
            launch.target,
            _sweep(scratch),
        )
        stdin, feed = (
            os.pipe()
        )  # like a run's own streams, these must be pipes for Python to treat them alike
        self._output, output = os.pipe()
        try:
            self._process = scratch.start(
                replace(command, argv=argv), (stdin, output, output), [theirs.fileno()]
            )
        except OSError as error:
            self._socket.close()
            os.close(self._output)
            raise WarmProcessFailed from error
        finally:
            theirs.close()
            for fd in (stdin, feed, output):
                os.close(fd)

    def preload(self, library_only: bool) -> None:
        """Import in the server what the runs so far have imported."""
        self._ask(("load", library_only))
        if not self._answer()[1] or select.select([self._output], [], [], 0)[0]:
            raise WarmProcessFailed  # an import read the arguments or a fixture, or printed

    def run(self, command: Command, mask: Mask) -> Outcome:
        args = self._scratch.localise(command)[0][self._launch.words :]
        captures = self._scratch.capture(mask), self._scratch.capture(mask)
        with process.pipes() as pipes:
            self._ask(("run", args, float(command.timeout), self._learning), pipes.theirs)
            watchdog = self._scratch.watchdog(self._process.pid)
            ending = pipes.pump(
                command.stdin,
                captures,
                command.timeout + _PATIENCE,
                self._answered,
                lambda: None,
                watchdog.look,
            )
        if ending != "exited":
            raise WarmProcessFailed  # the run is still going, and ends with the server
        code, late = self._answer()
        ending = watchdog.look_at_disk() or ending
        return Outcome("timeout" if late else ending, code, captures[0].finish(), captures[1].finish())

    def stop_learning(self) -> None:
        self._learning = False

    def close(self) -> None:
        self._scratch.config.supervisor.end(self._process.pid)
        self._process.wait()
        self._socket.close()
        os.close(self._output)

    def _ask(self, request: tuple[str | float | list[str], ...], fds: Sequence[int] = ()) -> None:
        data = marshal.dumps(request, 4)  # a version that every Python reads
        size = len(data).to_bytes(4, "little")
        try:
            socket.send_fds(self._socket, [size], fds) if fds else self._socket.sendall(size)
            self._socket.sendall(data)
        except OSError as error:
            raise WarmProcessFailed from error

    def _answered(self, patience: float) -> bool:
        return bool(select.select([self._socket], [], [], patience)[0])

    def _answer(self) -> bytes:
        try:
            answer = self._socket.recv(2)
        except OSError as error:
            raise WarmProcessFailed from error
        if len(answer) != 2:
            raise WarmProcessFailed
        return answer
