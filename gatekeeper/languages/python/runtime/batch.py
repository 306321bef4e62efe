"""Running many inputs, one after another, in one forked process.

That is some ten times as fast as a fork for each. After every run, the files and the interpreter are put back as
they were. Whatever can't be put back, such as a child process or a thread, ends the batch at once: the caller
then sees which input has no result, and gives it a process of its own.

Each result is written as a count of byte strings, their lengths, and the strings themselves.
"""

from __future__ import annotations

import gc
import os
import signal
import sys

from gatekeeper.languages.python.runtime.journal import Journal
from gatekeeper.languages.python.runtime.observer import is_from_library
from gatekeeper.languages.python.runtime.probe import CPU_MS, HEADER_BYTES, LOG_USED, MUTANT, OBSERVE, Probe
from gatekeeper.languages.python.runtime.program import Program, flush_streams

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

LARGEST_OUTPUT = 1 << 18
PIPE_BYTES = 1 << 16  # more of stdin than this would block as we write it
# For each audit event that changes files: where its paths are, each with the place of its folder descriptor.
CHANGING_EVENTS: dict[str, tuple[tuple[int, int | None], ...]] = {
    "os.mkdir": ((0, 2),),
    "os.remove": ((0, 1),),
    "os.rmdir": ((0, 1),),
    "os.rename": ((0, 2), (1, 3)),
    "os.symlink": ((1, 2),),
    "os.chmod": ((0, 2),),
    "os.utime": ((0, 3),),
    "os.truncate": ((0, None),),
}
UNTRACEABLE_EVENTS = frozenset(
    "subprocess.Popen os.system os.exec os.fork os.forkpty os.posix_spawn os.link sqlite3.connect ctypes.dlopen "
    "_thread.start_new_thread _thread.start_joinable_thread resource.setrlimit".split()
)


def give_up() -> NoReturn:
    os._exit(120)


def is_of_project(name: str, module: Any, probe: Probe) -> bool:
    file = getattr(module, "__dict__", {}).get("__file__")
    if not isinstance(file, str) or is_from_library(file):
        return False
    return file.endswith(".py") and ("-packages" not in file or name.partition(".")[0] in probe.packages)


class Interpreter:
    """The state of the interpreter that programs commonly change."""

    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        self._modules = set(sys.modules)
        self._path = list(sys.path)
        self._hook, self._limit = sys.excepthook, sys.getrecursionlimit()
        self._environ = dict(os.environ)
        self._raw_environ = dict(os.environ._data)  # type: ignore[attr-defined]
        self._folder = os.getcwd()
        self._umask = os.umask(0)
        os.umask(self._umask)
        self._filters = list(getattr(sys.modules.get("warnings"), "filters", ()))

    def restore(self) -> None:
        if len(sys.modules) != len(self._modules):
            self._forget_new_modules()
        sys.path[:] = self._path
        sys.excepthook = self._hook
        sys.setrecursionlimit(self._limit)
        if os.environ._data != self._raw_environ:  # type: ignore[attr-defined]
            os.environ.clear()
            os.environ.update(self._environ)
            sys.modules["time"].tzset()
        os.chdir(self._folder)
        os.umask(self._umask)
        signal.setitimer(signal.ITIMER_REAL, 0)
        if self._filters:
            sys.modules["warnings"].filters[:] = self._filters
        if logging := sys.modules.get("logging"):
            for logger in (logging.root, *logging.root.manager.loggerDict.values()):
                if hasattr(logger, "handlers"):
                    logger.handlers[:] = [
                        each for each in logger.handlers if type(each) is logging.NullHandler
                    ]
            logging.root.setLevel(logging.WARNING)
        if decimal := sys.modules.get("decimal"):
            decimal.setcontext(decimal.DefaultContext.copy())

    def _forget_new_modules(self) -> None:
        """The next run then imports the project's own modules afresh."""
        for name in sys.modules.keys() - self._modules:
            if is_of_project(name, sys.modules[name], self._probe):
                vars(sys.modules.pop(name)).clear()
            else:
                self._modules.add(name)


class Batch:
    def __init__(self, program: Program, probe: Probe, writable: tuple[str, ...]) -> None:
        """`writable` are the folders in which we can take back what a run did."""
        self._program, self._probe = program, probe
        self._writable = tuple(f"{folder}/" for folder in writable)
        self._journal: Journal | None = None
        self._first_streams = sys.stdin, sys.stdout, sys.stderr
        self._encodings: list[tuple[Any, Any]] = [
            (each.encoding, each.errors) for each in self._first_streams
        ]
        self._outputs = [unnamed_file(), unnamed_file()]
        self._interpreter = Interpreter(probe)
        self._cleared = bytes(len(probe.reached))
        sys.addaudithook(self._audit)

    def run(self, job: tuple[Any, ...]) -> list[bytes]:
        args, stdin, env, files, mutant, cpu_seconds, observe = job
        probe, set_up, journal = self._probe, Journal(), Journal()
        for path, state in files:
            set_up.put(path, state)
        self._open_streams(stdin)
        probe.whole_map[:HEADER_BYTES] = bytes(HEADER_BYTES)
        probe.reached[:] = self._cleared
        probe.numbers[MUTANT], probe.numbers[OBSERVE] = mutant, observe
        probe.numbers[CPU_MS] = int(cpu_seconds * 1000)
        probe.begin_run()
        started = sys.modules["time"].process_time()
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        self._journal = journal
        status = self._program.run(args, env, is_in_batch=True)
        self._interpreter.restore()
        if journal.before:
            gc.collect()  # closes the files that only a cycle of objects holds
        flush_streams(sys.stdout, sys.stderr, *self._first_streams[1:])
        self._journal = None
        signal.setitimer(signal.ITIMER_PROF, 0)
        probe.observer.begin_run(False)
        seconds = sys.modules["time"].process_time() - started

        numbers, log = bytes(probe.whole_map[:HEADER_BYTES]), bytes(probe.log_area[: probe.numbers[LOG_USED]])
        result = [
            b"%d %f" % (status, seconds),
            *map(take_output, self._outputs),
            numbers,
            log,
            bytes(probe.reached),
        ]
        for path, state, is_changed in journal.changes():
            mode, data = state or (0, b"")
            result += [b"%d %d %s" % (mode, is_changed, os.fsencode(path)), data]
        journal.undo()
        set_up.undo()
        return result

    def _open_streams(self, stdin: bytes) -> None:
        if len(stdin) > PIPE_BYTES:
            give_up()
        for number, output in enumerate(self._outputs, 1):
            os.dup2(output, number)
        reading, writing = os.pipe()
        os.write(writing, stdin)
        os.close(writing)
        if reading:
            os.dup2(reading, 0)
            os.close(reading)
        for number, name in enumerate(("stdin", "stdout", "stderr")):
            encoding, errors = self._encodings[number]
            mode, buffering = ("r", "w", "w")[number], (-1, -1, 1)[number]
            stream = open(number, mode, buffering, encoding, errors, "\n", closefd=False)  # noqa: SIM115
            stream.buffer.raw.name = f"<{name}>"  # type: ignore[attr-defined]
            setattr(sys, name, stream)
            setattr(sys, f"__{name}__", stream)

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if not self._journal:
            return
        if event == "open":
            if args[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT):
                self._note(args[0], None, follow=True)
        elif event in CHANGING_EVENTS:
            for at, folder_at in CHANGING_EVENTS[event]:
                follow = event in ("os.chmod", "os.utime", "os.truncate")
                self._note(args[at], None if folder_at is None else args[folder_at], follow)
        elif event in UNTRACEABLE_EVENTS:
            give_up()

    def _note(self, path: Any, folder_fd: int | None, follow: bool) -> None:
        journal, self._journal = self._journal, None  # what we do here raises events too
        try:
            if journal and not isinstance(path, int):
                self._note_name(journal, os.fsdecode(path), folder_fd, follow)
        except ValueError:  # no such path can exist, and the program is about to hear that
            pass
        except BaseException:  # noqa: BLE001 - the program must never see an error of ours
            give_up()
        finally:
            self._journal = journal

    def _note_name(self, journal: Journal, name: str, folder_fd: int | None, follow: bool) -> None:
        if folder_fd is not None and folder_fd >= 0:
            name = os.path.join(os.readlink(f"/proc/self/fd/{folder_fd}"), name)
        folder, last = os.path.split(name.rstrip("/"))
        if follow or last in ("", ".", ".."):
            path = os.path.realpath(name)
        else:
            path = os.path.join(os.path.realpath(folder), last)
        if "__pycache__" in path or path == os.devnull:
            return
        if path.startswith(self._writable):
            journal.note(path)
        elif f"{path}/" not in self._writable and not path.startswith(self._probe.coverage_map):
            give_up()


def unnamed_file() -> int:
    path = os.path.join(os.environ["TMPDIR"], ".output")
    file = os.open(path, os.O_CREAT | os.O_RDWR | os.O_APPEND)
    os.unlink(path)
    return file


def take_output(file: int) -> bytes:
    size = os.fstat(file).st_size
    if size > LARGEST_OUTPUT:
        give_up()
    if not size:
        return b""
    data = os.pread(file, size, 0)
    os.ftruncate(file, 0)
    return data


def run_batch(batch: Batch, jobs: list[tuple[Any, ...]], results: int) -> None:
    for job in jobs:
        parts = batch.run(job)
        sizes = [len(parts), *map(len, parts)]
        os.write(results, b"".join([size.to_bytes(4, "little") for size in sizes] + parts))
