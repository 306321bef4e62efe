"""A process that has imported the program's modules, and forks to run it.

It is started as `python -c SOURCE FD KIND TARGET SWEEP MAP SCRATCH TOP`. A request is a marshalled tuple on the
socket FD. SWEEP says how to end what a run has left: "namespace", "group" or "none".
"""

from __future__ import annotations

import _socket
import gc
import marshal
import os
import signal
import sys

from gatekeeper.languages.python.runtime.batch import Batch, is_of_project, run_batch, unnamed_file
from gatekeeper.languages.python.runtime.probe import install_probe
from gatekeeper.languages.python.runtime.program import Program, flush_streams

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Arguments(list[str]):
    """sys.argv, able to tell whether an import looks at it."""


class Server:
    def __init__(self, has_folder: bool) -> None:
        """`has_folder` says whether Python puts the program's folder on sys.path, as it does but for -I or -P."""
        fd, kind, target, self._sweep, coverage_map, scratch, self._top = sys.argv[1:]
        self._connection = _socket.socket(fileno=int(fd))
        self._probe = install_probe(coverage_map, scratch)
        self._program = Program(kind, target)
        self._modules: dict[str, bool] = {}  # that runs have imported, and whether each is the project's own
        self._patterns: set[tuple[Any, int]] = set()
        self._is_loading = False
        self._import_read_input = False  # which ties its result to one run
        if has_folder:
            sys.path.insert(
                0, {"script": os.path.dirname(os.path.realpath(target)), "-m": os.getcwd(), "-c": ""}[kind]
            )
        sys.argv = Arguments([target if kind == "script" else kind])
        sys.addaudithook(self._audit)

    def serve(self) -> None:
        while True:
            size, extras, _, _ = self._connection.recvmsg(4, _socket.CMSG_SPACE(12))
            if not size:
                return
            fds = [fd for _, _, data in extras for fd in memoryview(data).cast("i")]
            request = self._connection.recv(int.from_bytes(size, "little"), _socket.MSG_WAITALL)
            verb, *args = marshal.loads(request)
            self._connection.sendall(bytes(getattr(self, verb)(fds, *args)))

    def preload(self, _: list[int], library_only: bool) -> tuple[int, bool]:
        """Import what runs have imported, and compile their patterns. Says whether runs can share that."""
        self._import([name for name, is_own in self._modules.items() if not is_own])
        own = [name for name, is_own in self._modules.items() if is_own]
        if own and not library_only:
            self._import_own(own)
        for pattern, flags in self._patterns:
            __import__("re").compile(pattern, flags)
        sys.stdout.flush()
        gc.freeze()
        threads = sys.modules.get("threading")
        return bool(own), not self._import_read_input and not (threads and threads.active_count() > 1)

    def _import(self, names: list[str]) -> None:
        for name in names:
            try:
                __import__(name)
            except ImportError:  # a module that some other one puts in sys.modules
                continue

    def _import_own(self, names: list[str]) -> None:
        def watched(method: str) -> object:
            def look(argv: list[str], *args: object) -> object:
                self._import_read_input |= args != (0,)
                return getattr(list, method)(argv, *args)

            return look

        def log(kind: str, *_: str) -> None:
            self._import_read_input |= kind == "variable"

        looks = ("__getitem__", "__iter__", "__len__", "__contains__", "index", "count")
        for method in looks:
            setattr(Arguments, method, watched(method))
        observer = self._probe.observer
        observer.log = log
        observer.begin_run(True)
        self._is_loading = True
        self._import(names)
        self._is_loading = False
        observer.begin_run(False)
        observer.log = self._probe.log
        for method in looks:
            delattr(Arguments, method)

    def _audit(self, event: str, args: tuple[object, ...]) -> None:
        if not self._is_loading:
            return
        if event in ("subprocess.Popen", "os.system"):
            self._import_read_input = True
        elif event == "open" and isinstance(args[0], str):
            path = os.path.abspath(args[0])
            is_code = path.endswith(".py") or ".pyc" in path
            if path.startswith((self._top, os.environ["HOME"])) and not is_code:
                self._import_read_input = True

    def run(
        self, fds: list[int], args: list[str], env: dict[str, str], timeout: float, learn: bool
    ) -> tuple[int, bool]:
        """One run in a process of its own, with `fds` as its standard streams."""
        report = unnamed_file() if learn else None

        def work() -> int:
            for number, fd in enumerate(fds):
                os.dup2(fd, number)
                os.close(fd)
            self._probe.begin_run()
            status = self._program.run(args, env)
            if report is not None:
                os.write(report, self._used())
            flush_streams(sys.stdout, sys.stderr)
            return status

        answer = self._fork(work, fds, timeout)
        if report is not None:
            if data := os.pread(report, 1 << 24, 0):
                modules, patterns = marshal.loads(data)
                self._modules.update(modules)
                self._patterns.update(patterns)
            os.close(report)
        return answer

    def batch(self, fds: list[int], jobs: list[tuple[Any, ...]], timeout: float) -> tuple[int, bool]:
        """Many runs in one process. Their results go to the file `fds[0]`."""

        def work() -> int:
            writable = self._top, os.environ["HOME"], os.environ["TMPDIR"]
            run_batch(Batch(self._program, self._probe, writable), jobs, fds[0])
            return 0

        return self._fork(work, fds, timeout)

    def _used(self) -> bytes:
        modules = {}
        for name, module in list(sys.modules.items()):
            if name != "__main__" and getattr(module, "__dict__", {}).get("__spec__"):
                modules[name] = (
                    is_of_project(name, module, self._probe) or not module.__dict__["__spec__"].origin
                )
        cache = getattr(sys.modules.get("re"), "_cache", {})
        patterns = [(key[1], int(key[2])) for key in cache if len(key) == 3 and type(key[1]) in (str, bytes)]
        return marshal.dumps((modules, patterns))

    def _fork(self, work: Callable[[], int], fds: list[int], timeout: float) -> tuple[int, bool]:
        """The child's exit status, and whether it was killed for taking too long."""
        pid = os.fork()
        if not pid:
            status = 120
            try:
                self._connection.close()
                if self._sweep == "group":
                    os.setpgid(0, 0)
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                self._probe.observer.has_children = False
                status = work()
            finally:
                os._exit(status)
        for fd in fds:
            os.close(fd)
        is_late = False

        def kill(*_: object) -> None:
            nonlocal is_late
            is_late = True
            os.kill(pid, signal.SIGKILL)

        signal.signal(signal.SIGALRM, kill)
        signal.setitimer(signal.ITIMER_REAL, timeout)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        signal.setitimer(signal.ITIMER_REAL, 0)
        self._end_leftovers(pid)
        return 128 - status if status < 0 else status, is_late

    def _end_leftovers(self, pid: int) -> None:
        try:
            # kill(-1) signals every process that we may signal. Beside the flag, it takes a second sign of a
            # PID namespace of our own: being its first process after init.
            if self._sweep == "namespace" and (os.getppid(), os.getpid()) == (1, 2):
                os.kill(-1, signal.SIGKILL)
            elif self._sweep == "group":
                os.killpg(pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
