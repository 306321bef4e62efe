# Run as `python -c SOURCE FD KIND TARGET SWEEP`: starts the program once for each request, by forking a
# process that has already imported its modules. KIND is "script", "-m" or "-c". SWEEP says how to end what
# a run has left: "namespace", "group" or "none". A request is a marshalled tuple on the socket FD.
# ruff: noqa: E402
from __future__ import annotations

import sys

HAS_FOLDER = sys.path[0] == ""  # not so under -I or -P
del sys.path[:HAS_FOLDER]  # the project may have a module named like one of those below

import _socket
import atexit
import gc
import marshal
import os
import signal

FD, KIND, TARGET, SWEEP = sys.argv[1:]
LIBRARY = os.path.dirname(os.__file__)
connection = _socket.socket(fileno=int(FD))
learnt: list[tuple[list[tuple[str, bool]], list[tuple[str, int]]]] = []
read_input: list[str] = []  # what an import did that ties its result to one run's input
loading = False


class Arguments(list[str]):
    """sys.argv, able to tell whether an import looks at it."""


def watched(method: str) -> object:
    def look(self: list[str], *args: object) -> object:
        if args != (0,):
            read_input.append("argv")
        return getattr(list, method)(self, *args)

    return look


def audit(event: str, args: tuple[object, ...]) -> None:
    if loading and event in ("open", "subprocess.Popen", "os.system"):
        path = os.path.abspath(args[0]) if event == "open" and isinstance(args[0], str) else ""
        if event != "open" or (
            path.startswith(os.getcwd()) and not path.endswith(".py") and ".pyc" not in path
        ):
            read_input.append(event)


def load(library_only: bool) -> bool:
    """Import what runs have imported, and compile their patterns. False if that can't be shared among runs."""
    global loading
    looks = ("__getitem__", "__iter__", "__len__", "__contains__", "index", "count")
    for method in looks:
        setattr(Arguments, method, watched(method))
    loading = True
    while learnt:
        modules, patterns = learnt.pop(0)
        for name in [name for name, in_library in modules if in_library or not library_only]:
            try:
                __import__(name)
            except ImportError:  # a module that some other one puts in sys.modules
                continue
        for pattern, flags in patterns:
            __import__("re").compile(pattern, flags)
    loading = False
    for method in looks:
        delattr(Arguments, method)
    sys.stdout.flush()
    gc.freeze()
    threads = sys.modules.get("threading")
    return not read_input and not (threads and threads.active_count() > 1)


def used() -> bytes:
    files = [
        (name, getattr(module, "__dict__", {}).get("__file__") or "")
        for name, module in list(sys.modules.items())
    ]
    modules = [(name, file.startswith(LIBRARY) and "-packages" not in file) for name, file in files if file]
    cache = getattr(sys.modules.get("re"), "_cache", {})
    patterns = [(key[1], int(key[2])) for key in cache if len(key) == 3 and type(key[1]) in (str, bytes)]
    return marshal.dumps(([entry for entry in modules if entry[0] != "__main__"], patterns))


def run_program() -> int:
    main = sys.modules["__main__"] = type(sys)("__main__")
    try:
        if KIND == "-m":
            __import__("runpy")._run_module_as_main(TARGET)
        else:
            vars(main).update({"__file__": os.path.abspath(TARGET)} if KIND == "script" else {})
            exec(CODE, vars(main))
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return (stop.code or 0) & 0xFF
        sys.stderr.write(f"{stop.code}\n")
        return 1
    except BaseException as error:  # noqa: BLE001 - what the interpreter itself does with it
        sys.excepthook(type(error), error, error.__traceback__)
        return 1
    return 0


def child(args: list[str], fds: list[int], report: int | None) -> None:
    status = 120
    try:
        connection.close()
        if SWEEP == "group":
            os.setpgid(0, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        for number, fd in enumerate(fds):
            os.dup2(fd, number)
            os.close(fd)
        sys.argv[1:] = args
        code = run_program()
        if "threading" in sys.modules:
            sys.modules["threading"]._shutdown()
        atexit._run_exitfuncs()
        if report is not None:
            with open(report, "wb") as file:
                file.write(used())
        vars(sys.modules["__main__"]).clear()  # closes the files that a script left open
        for stream in (sys.stdout, sys.stderr):
            if not stream.closed:
                stream.flush()
        status = code
    finally:
        os._exit(status)


def sweep(pid: int) -> None:
    try:
        # kill(-1) signals every process that we may signal. Beside the flag, it takes a second sign of a
        # PID namespace of our own: being its first process after init.
        if SWEEP == "namespace" and (os.getppid(), os.getpid()) == (1, 2):
            os.kill(-1, signal.SIGKILL)
        elif SWEEP == "group":
            os.killpg(pid, signal.SIGKILL)
    except ProcessLookupError:
        pass


def run(args: list[str], timeout: float, learn: bool, fds: list[int]) -> tuple[int, bool]:
    report = os.open(os.path.join(os.environ["TMPDIR"], ".used"), os.O_CREAT | os.O_RDWR) if learn else None
    if report is not None:
        os.unlink(os.path.join(os.environ["TMPDIR"], ".used"))
    pid = os.fork()
    if not pid:
        child(args, fds, report)
    for fd in fds:
        os.close(fd)
    late = []

    def give_up(*_: object) -> None:
        late.append(True)
        os.kill(pid, signal.SIGKILL)

    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, timeout)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    signal.setitimer(signal.ITIMER_REAL, 0)
    sweep(pid)
    if report is not None:
        data = os.pread(report, 1 << 24, 0)
        learnt.extend([marshal.loads(data)] if data else [])
        os.close(report)
    return 128 - status if status < 0 else status, bool(late)


def serve() -> None:
    while True:
        size, extras, _, _ = connection.recvmsg(4, _socket.CMSG_SPACE(12))
        if not size:
            return
        fds = [fd for _, _, data in extras for fd in memoryview(data).cast("i")]
        verb, *args = marshal.loads(connection.recv(int.from_bytes(size, "little"), _socket.MSG_WAITALL))
        answer = run(args[0], args[1], args[2], fds) if verb == "run" else (0, load(args[0]))
        connection.sendall(bytes(answer))


folders = {"script": os.path.dirname(os.path.realpath(TARGET)), "-m": os.getcwd(), "-c": ""}
sys.path[:0] = [folders[KIND]] * HAS_FOLDER
sys.argv = Arguments([TARGET if KIND == "script" else KIND])
sys.addaudithook(audit)
if KIND == "script":
    with open(TARGET, "rb") as script:
        CODE = compile(script.read(), os.path.abspath(TARGET), "exec", dont_inherit=True)
elif KIND == "-c":
    CODE = compile(TARGET, "<string>", "exec", dont_inherit=True)
ITSELF = sys.modules["__main__"]  # a child replaces it, and these globals must outlive that
serve()
