"""Runs one program under Landlock and seccomp: `python -I -S landlock_launcher.py FD`.

FD holds the marshalled orders that `landlock.py` wrote. The launcher forks, and the child confines itself and
becomes the program. The launcher stays outside the confinement, where the program can't signal or trace it,
and has two jobs:

- Landlock does not guard a file's mode, owner or times. seccomp hands those calls to the launcher, which opens
  the file, checks where it really lies, and makes the change through that handle. So swapping a link between
  the check and the change gains nothing.
- When the program ends, or on SIGTERM, it kills every process that the program left.

It starts once for each run, so it imports as little as it can.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import ctypes
import errno
import marshal
import os
import select
import struct
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every architecture
_SCOPE_SOCKETS_AND_SIGNALS = 3
_RIGHTS_ON_A_FILE = 0b1100_0000_0000_0111  # execute, write, read, truncate and ioctl
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION = 0x20080522
_SET_FILTER = 1
_NEW_LISTENER = 8
_RECEIVE, _SEND = 0xC0502100, 0xC0182101  # the listener's ioctls
_NOTIFICATION = struct.Struct(
    "QIIiIQ6Q"
)  # id, pid, flags; the call's number, architecture, address, arguments
_AT_FDCWD = -100
_AT_SYMLINK_NOFOLLOW = 0x100
_PATH_MAX = 4096

_libc = ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: Any) -> int:
    """Call the C library, with each number as wide as a register."""
    widened = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(_libc, function)(*widened)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), function)
    return result


def _confine(orders: dict[str, Any]) -> int:
    """Confine this process for good, and return the listener for its supervised calls."""
    handled = struct.pack("3Q", orders["rights"], 0, _SCOPE_SOCKETS_AND_SIGNALS)
    ruleset = _call("syscall", _CREATE_RULESET, handled, len(handled), 0)
    for path, rights in orders["rules"]:
        try:
            handle = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        except OSError:  # not every machine has every folder
            continue
        if not os.path.isdir(handle):
            rights &= _RIGHTS_ON_A_FILE
        _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, handle), 0)
        os.close(handle)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    code = ctypes.create_string_buffer(orders["filter"])
    program = struct.pack("HP", len(orders["filter"]) // 8, ctypes.addressof(code))
    return _call("syscall", orders["seccomp_call"], _SET_FILTER, _NEW_LISTENER, program)


def _become_program(orders: dict[str, Any], launcher: _socket.socket) -> NoReturn:
    """The socket closes on exec. If it gets a second message first, the program did not start."""
    try:
        _call("prctl", _PR_SET_PDEATHSIG, _signal.SIGKILL, 0, 0, 0)
        os.setsid()
        for number in (_signal.SIGPIPE, _signal.SIGXFSZ):  # Python ignores them, and exec would keep that
            _signal.signal(number, _signal.SIG_DFL)
        os.chdir(orders["cwd"])
        listener = struct.pack("i", _confine(orders))
        launcher.sendmsg([b"+"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, listener)])
        _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
        _execute(orders["argv"], orders["env"])
    except OSError as error:
        os.write(2, os.fsencode(f"{error.filename or orders['argv'][0]}: {error.strerror}\n"))
    finally:
        launcher.send(b"-")
        os._exit(1)


def _execute(argv: tuple[str, ...], env: dict[str, str]) -> None:
    """The C library's search of PATH, as bubblewrap uses it: a script with no #! line runs under sh."""
    os.environb.clear()
    os.environ.update(env)
    words = (ctypes.c_char_p * (len(argv) + 1))(*map(os.fsencode, argv), None)
    _libc.execvp(words[0], words)
    raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _read_memory(pid: int, address: int, size: int) -> bytes:
    memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        return os.pread(memory, size, address)
    finally:
        os.close(memory)


def _open_target(pid: int, folder: int, path_address: int, flags: int) -> int:
    """A handle on the file that a call of the form `somethingat(folder, path, flags)` means."""
    path = b""
    if path_address:
        path = _read_memory(pid, path_address, _PATH_MAX).partition(b"\0")[0]
    folder = ctypes.c_int(folder).value
    start = b"/proc/%d/cwd" % pid if folder == _AT_FDCWD else b"/proc/%d/fd/%d" % (pid, folder)
    if not path:
        return os.open(start, os.O_PATH)
    if path.startswith(b"/proc/self/"):
        path = b"/proc/%d/" % pid + path.removeprefix(b"/proc/self/")
    no_follow = os.O_NOFOLLOW if flags & _AT_SYMLINK_NOFOLLOW else 0
    return os.open(os.path.join(start, path), os.O_PATH | no_follow)


def _in_general_form(name: str, a: tuple[int, ...]) -> tuple[str, int, int, int, tuple[int, ...]]:
    """What the call changes; its folder, path and flags; and the new values."""
    return {
        "chmod": ("mode", _AT_FDCWD, a[0], 0, a[1:2]),
        "fchmod": ("mode", a[0], 0, 0, a[1:2]),
        "fchmodat": ("mode", a[0], a[1], 0, a[2:3]),
        "chown": ("owner", _AT_FDCWD, a[0], 0, a[1:3]),
        "lchown": ("owner", _AT_FDCWD, a[0], _AT_SYMLINK_NOFOLLOW, a[1:3]),
        "fchown": ("owner", a[0], 0, 0, a[1:3]),
        "fchownat": ("owner", a[0], a[1], a[4], a[2:4]),
        "utimensat": ("times", a[0], a[1], a[3], a[2:3]),
    }[name]


def _change_file(pid: int, name: str, arguments: tuple[int, ...], writable: tuple[str, ...]) -> None:
    what, folder, path_address, flags, values = _in_general_form(name, arguments)
    handle = _open_target(pid, folder, path_address, flags)
    try:
        target = b"/proc/self/fd/%d" % handle
        place = os.fsdecode(os.readlink(target)) + "/"
        if not any(place.startswith(allowed + "/") for allowed in writable):
            raise OSError(errno.EACCES, "outside the scratch tree")
        if what == "mode":
            _call("chmod", target, values[0] & 0o7777)
        elif what == "owner":
            _call("chown", target, *values)
        else:
            times = _read_memory(pid, values[0], 32).ljust(32, b"\0") if values[0] else None
            _call("utimensat", _AT_FDCWD, target, times, 0)
    finally:
        os.close(handle)


def _answer(listener: int, orders: dict[str, Any]) -> None:
    request = ctypes.create_string_buffer(_NOTIFICATION.size)
    try:
        _call("ioctl", listener, _RECEIVE, request)
    except OSError:  # the caller was killed or interrupted meanwhile
        return
    call_id, pid, _, number, _, _, *arguments = _NOTIFICATION.unpack(request.raw)
    error = 0
    try:
        _change_file(pid, orders["supervised"][number], tuple(arguments), orders["writable"])
    except OSError as failure:
        error = failure.errno or errno.EACCES
    except OverflowError:
        error = errno.EFAULT
    _libc.ioctl(listener, ctypes.c_ulong(_SEND), struct.pack("QqiI", call_id, 0, -error, 0))


def _supervise(program: int, listener: int, orders: dict[str, Any]) -> int:
    """Answer the program's calls until it ends or we are told to stop. Returns its exit code."""
    signals, wake_up = os.pipe2(os.O_NONBLOCK)
    _signal.set_wakeup_fd(wake_up, warn_on_full_buffer=False)
    stop = []
    _signal.signal(_signal.SIGCHLD, lambda *_: None)
    _signal.signal(_signal.SIGTERM, lambda *_: stop.append(True))
    _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
    poll = select.poll()
    poll.register(signals, select.POLLIN)
    poll.register(listener, select.POLLIN)
    while not stop:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == program:
            code = os.waitstatus_to_exitcode(status)
            return 128 - code if code < 0 else code
        if pid:
            continue
        for fd, events in poll.poll():
            if fd == signals:
                os.read(signals, 4096)
            elif events & select.POLLIN:
                _answer(listener, orders)
            else:
                poll.unregister(listener)
    return 128 + int(_signal.SIGKILL)


def _own_children() -> list[tuple[int, int]]:
    """Each child's id, and its process group."""
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                _, parent, group = file.read().rpartition(b")")[2].split()[:3]
        except (OSError, ValueError):
            continue
        if int(parent) == os.getpid():
            found.append((int(name), int(group)))
    return found


def _kill_descendants() -> None:
    """Orphans become our children, so killing children until there are none ends every descendant."""
    try:
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            children = _own_children()
            for pid, group in children:
                os.kill(pid, _signal.SIGKILL)
                # The program has a session of its own, so no process but its own can be in that group.
                if group != os.getpgrp():
                    _libc.killpg(group, _signal.SIGKILL)
            for pid, _ in children:
                os.waitpid(pid, 0)
    except ChildProcessError:
        return


def _main() -> int:
    with open(int(sys.argv[1]), "rb") as file:
        orders = marshal.loads(file.read())
    status_fd = orders["status_fd"]
    if status_fd is not None:
        os.set_inheritable(status_fd, False)
    _signal.pthread_sigmask(_signal.SIG_BLOCK, (_signal.SIGTERM, _signal.SIGCHLD))
    _call("prctl", _PR_SET_PDEATHSIG, _signal.SIGTERM, 0, 0, 0)
    if os.getppid() != orders["parent"]:
        return 1
    _call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # Without capabilities, and with no way to regain them, even root is an ordinary owner of files.
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call("capset", struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24))

    ours, theirs = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    program = os.fork()
    if not program:
        _become_program(orders, theirs)
    theirs.close()
    try:
        _, attached, _, _ = ours.recvmsg(1, _socket.CMSG_SPACE(4))
        if not attached or ours.recv(1):
            os.waitpid(program, 0)
            return 1
        listener = struct.unpack("i", attached[0][2])[0]
        # Our copies of the program's pipes and sockets would hide that it has closed them.
        for fd in map(int, os.listdir("/proc/self/fd")):
            if fd not in (listener, status_fd, ours.fileno()):
                _libc.close(fd)
        code = _supervise(program, listener, orders)
    finally:
        _kill_descendants()
    if status_fd is not None:
        os.write(status_fd, b'{"exit-code": %d}' % code)
    return code


if __name__ == "__main__":
    os._exit(_main())
