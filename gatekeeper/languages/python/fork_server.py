"""Starting a Python program from a warm interpreter, where a cold start would cost many times the run itself."""

import marshal
import os
import select
import signal
import socket
import struct
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gatekeeper.core.limits import MIB
from gatekeeper.languages.protocol import Job, JobResult, WarmProcessFailed
from gatekeeper.languages.python.instrument import runtime_source
from gatekeeper.languages.python.launch import Launch
from gatekeeper.workspace import effects, process
from gatekeeper.workspace.effects import Written
from gatekeeper.workspace.process import Outcome
from gatekeeper.workspace.scratch import Command, Scratch
from gatekeeper.workspace.stream import Mask

_PATIENCE = 60  # seconds, for the server's own work
_BATCH_SECONDS = 20  # a run that waits for something uses no processor time, so only this ends it
_MOST_RESULT_BYTES = 100 * MIB  # of one batch; judged code writes them
# The project may have a module named like one that the server imports, so its folder leaves sys.path first.
_BEFORE = "import sys\nHAS_FOLDER = sys.path[0] == ''\ndel sys.path[:HAS_FOLDER]\n"
# A run replaces the module `__main__`, and the server's globals must outlive that.
_AFTER = "ITSELF = sys.modules['__main__']\nServer(HAS_FOLDER).serve()\n"


class ForkServer:
    """A `WarmProcess` for Python. runtime/forkserver.py is the process itself."""

    def __init__(self, launch: Launch, command: Command, scratch: Scratch, coverage_map: str) -> None:
        self._launch = launch
        self._scratch = scratch
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(_PATIENCE)
        source = runtime_source(
            "kinds", "observer", "probe", "journal", "program", "batch", "forkserver", first=_BEFORE
        )
        places = coverage_map, os.path.dirname(scratch.run_folder), scratch.seen_top
        orders = str(theirs.fileno()), launch.kind, launch.target, _sweep(scratch), *places
        command = replace(
            command,
            argv=(*launch.interpreter, "-c", source + _AFTER, *orders),
            env={**command.env, **launch.env},
        )
        # Like a run's own streams, these must be pipes for Python to treat them alike.
        stdin, feed = os.pipe()
        self._output, output = os.pipe()
        try:
            self._process = scratch.start(command, (stdin, output, output), [theirs.fileno()])
        except OSError as error:
            self._socket.close()
            os.close(self._output)
            raise WarmProcessFailed from error
        finally:
            theirs.close()
            for fd in (stdin, feed, output):
                os.close(fd)

    def preload(self, library_only: bool) -> bool:
        self._ask(("preload", library_only))
        has_own_modules, is_shareable = self._answer()
        if not is_shareable or select.select([self._output], [], [], 0)[0]:
            raise WarmProcessFailed  # an import read the arguments, a variable or a fixture, or printed
        return bool(has_own_modules)

    def run(self, command: Command, mask: Mask, learn: bool = False) -> Outcome:
        captures = self._scratch.capture(mask), self._scratch.capture(mask)
        with process.pipes() as pipes:
            self._ask(("run", *self._arguments(command), float(command.timeout), learn), pipes.theirs)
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
        code, is_late = self._answer()
        ending = watchdog.look_at_disk() or ending
        return Outcome("timeout" if is_late else ending, code, captures[0].finish(), captures[1].finish())

    def run_batch(self, jobs: Sequence[Job]) -> tuple[list[JobResult], bool]:
        orders = []
        for job in jobs:
            arguments, env = self._arguments(job.command)
            files = [
                (effects.path_as_seen(self._scratch, name), state and tuple(state))
                for name, state in job.files.items()
            ]
            orders.append(
                (arguments, job.command.stdin, env, files, job.mutant, job.cpu_seconds, job.observe)
            )
        with tempfile.TemporaryFile() as results:
            self._ask(("batch", orders, _BATCH_SECONDS), [results.fileno()])
            watchdog = self._scratch.watchdog(self._process.pid)
            for _ in range(10 * (_BATCH_SECONDS + _PATIENCE)):
                if self._answered(0.1):
                    break
                if watchdog.look():
                    raise WarmProcessFailed
            status, _ = self._answer()
            data = os.pread(results.fileno(), min(os.fstat(results.fileno()).st_size, _MOST_RESULT_BYTES), 0)
        try:
            done = [self._result(parts) for parts in _frames(data)]
        except ValueError as error:
            raise WarmProcessFailed from error
        return done[: len(jobs)], status == 128 + signal.SIGPROF

    def _arguments(self, command: Command) -> tuple[list[str], dict[str, str]]:
        argv, _, env = self._scratch.localise(command)
        own = {name: env[name] for name in command.env if name not in self._launch.env}
        return [*self._launch.added, *argv[self._launch.words :]], own

    def _result(self, parts: Sequence[bytes]) -> JobResult:
        ending, stdout, stderr, header, log, probes, *files = parts
        status, seconds = ending.split()
        written = {}
        for label, data in zip(files[::2], files[1::2], strict=True):
            mode, is_changed, path = label.split(b" ", 2)
            if name := effects.name_of(self._scratch, os.fsdecode(path)):
                written[name] = Written(int(mode), self._scratch.as_stream(data), is_changed == b"1")
        outcome = Outcome(
            "exited", int(status), self._scratch.as_stream(stdout), self._scratch.as_stream(stderr)
        )
        return JobResult(outcome, float(seconds), header, log, probes, written)

    def close(self) -> None:
        self._scratch.config.supervisor.end(self._process.pid)
        self._process.wait()
        self._socket.close()
        os.close(self._output)

    def _ask(self, request: tuple[object, ...], fds: Sequence[int] = ()) -> None:
        data = marshal.dumps(request, 4)  # type: ignore[arg-type]  # a version that every Python reads
        size = len(data).to_bytes(4, "little")
        try:
            if fds:
                socket.send_fds(self._socket, [size], fds)
            else:
                self._socket.sendall(size)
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


def _sweep(scratch: Scratch) -> str:
    """How the server ends what a run has left. Only a sandbox finds what has left the server's own group."""
    abilities = scratch.config.sandbox.abilities
    if abilities.has_pid_namespace:
        return "namespace"
    return "group" if abilities.confines else "none"


def _frames(data: bytes) -> Iterator[list[bytes]]:
    """The byte strings of each whole result, as runtime/batch.py writes them."""
    at = 0
    while at + 4 <= len(data):
        count = int.from_bytes(data[at : at + 4], "little")
        start = at + 4 + 4 * count
        if start > len(data):
            return
        sizes = struct.unpack_from(f"<{count}I", data, at + 4)
        at = start + sum(sizes)
        if at > len(data):
            return
        parts = []
        for size in sizes:
            parts.append(data[start : start + size])
            start += size
        yield parts
