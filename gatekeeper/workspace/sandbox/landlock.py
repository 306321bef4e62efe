"""The sandbox on Landlock and seccomp. It needs no user namespaces, so it works in containers.

Nothing can be mounted here. A path that is not shown still exists, but can't be opened.
"""

import marshal
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from gatekeeper.core.encoding import for_display
from gatekeeper.workspace.sandbox import seccomp
from gatekeeper.workspace.sandbox.protocol import Abilities, Launch, Program, Unavailable, unnamed_file
from gatekeeper.workspace.sandbox.view import ETC, ETC_FOR_NETWORK, SYSTEM, View, is_within

_LAUNCHER = Path(__file__).with_name("landlock_launcher.py")
_SIGNALS_ABI = 6  # Linux 6.12: the first that keeps a program from signalling other processes
_UNIX_PATHS_ABI = 9  # the first that confines connecting to a Unix socket by its path

# Landlock's rights on files, as bits.
_EXECUTE = 1
_WRITE_FILE = 2
_READ_FILE = 4
_READ_DIR = 8
_MAKE_DEVICES = 1 << 6 | 1 << 11
_TRUNCATE = 1 << 14
_IOCTL_DEVICE = 1 << 15
_RIGHTS_OF_ABI_6 = (1 << 16) - 1
_RESOLVE_UNIX = 1 << 16
_READ = _EXECUTE | _READ_FILE | _READ_DIR

_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
# Libraries skip these when they are missing, but complain when they exist and can't be read.
_HARMLESS = (
    *("etc/python3*", "etc/java*", "etc/perl", "etc/terminfo", "etc/inputrc", "etc/locale.alias"),
    *("etc/ssl/openssl.cnf", "etc/pki/tls/openssl.cnf", "etc/crypto-policies", "etc/gitattributes"),
    *("etc/apache2/mime.types", "etc/httpd/conf/mime.types", "etc/debian_version", "etc/lsb-release"),
)

Rule = tuple[str, int]  # a path, and the rights on it and on all below it


class Landlock:
    name = "landlock"
    abilities = Abilities(confines=True, mounts_tree=False, has_pid_namespace=False)

    def __init__(self) -> None:
        import ctypes

        self._machine = os.uname().machine
        if not seccomp.supports(self._machine) or sys.maxsize < 2**32:
            raise Unavailable("the Landlock sandbox needs 64-bit x86 or Arm")
        # landlock_create_ruleset, asked for its version.
        abi = ctypes.CDLL(None).syscall(444, None, ctypes.c_size_t(0), 1)
        if abi < 0:
            raise Unavailable(
                "Landlock is switched off in this kernel or container. Add it to `lsm=` at boot"
            )
        if abi < _SIGNALS_ABI:
            raise Unavailable("this kernel's Landlock can't confine signals. It needs Linux 6.12 or later")
        self._unix_sockets = abi >= _UNIX_PATHS_ABI
        self._rights = _RIGHTS_OF_ABI_6
        if self._unix_sockets:
            self._rights |= _RESOLVE_UNIX
        self._harmless = [path for pattern in _HARMLESS for path in Path("/").glob(pattern)]
        self._require_working()

    def wrap(self, program: Program, view: View, open_files: ExitStack) -> Launch:
        env = dict(program.env)
        if os.path.exists("/etc/gitconfig"):  # it may hold a token, and git stops if it can't read it
            env.setdefault("GIT_CONFIG_NOSYSTEM", "1")
        numbers = seccomp.numbers_on(self._machine)
        orders = {
            "argv": program.argv,
            "cwd": program.cwd,
            "env": env,
            "parent": os.getpid(),
            "status_fd": program.status_fd,
            "writable": (program.tree, program.run_folder),
            "rights": self._rights,
            "rules": list(self._rules(program, view)),
            "filter": seccomp.build_filter(
                self._machine, network=program.network, unix_sockets=self._unix_sockets
            ),
            "seccomp_call": numbers["seccomp"],
            "supervised": {numbers[name]: name for name in seccomp.SUPERVISED if name in numbers},
        }
        file = unnamed_file(marshal.dumps(orders), open_files)
        own_env = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
        argv = (sys.executable, "-I", "-S", "-X", "utf8", str(_LAUNCHER), str(file))
        # The launcher has to outlive the program, to end what has left the program's process group.
        return Launch(argv, "/", own_env, (file,), stop_signal=signal.SIGTERM)

    def memory_folders(self, pid: int) -> list[str]:
        return []

    def _rules(self, program: Program, view: View) -> Iterator[Rule]:
        for folder in (program.tree, program.run_folder):
            yield folder, self._rights & ~_MAKE_DEVICES
        for device in _DEVICES:
            yield device, _READ_FILE | _WRITE_FILE | _TRUNCATE | _IOCTL_DEVICE
        # Landlock itself guards the memory, environment and open files of other processes in there.
        yield "/proc", _READ_FILE | _READ_DIR
        system = [*SYSTEM, *ETC, *self._harmless]
        if program.network:
            system += ETC_FOR_NETWORK
        private = [Path(os.path.realpath(path)) for path in view.private if not path.is_symlink()]
        # A container often keeps the repo, or the home, under /usr.
        for path in system:
            yield from _read_rules(path.resolve(), [*private, view.top, Path.home()])
        for path in (*view.shown, *program.also_shown):
            yield from _read_rules(path.resolve(), [*private, view.top])
        for path in (*view.lent, *view.objects):
            yield from _read_rules(path, private)

    def _require_working(self) -> None:
        """Have a program change a mode inside its tree, and fail to change one outside."""
        with tempfile.TemporaryDirectory(prefix="gatekeeper-") as outside, ExitStack() as open_files:
            tree = os.path.join(os.path.realpath(outside), "tree")
            os.mkdir(tree)
            argv = ("/bin/sh", "-c", "chmod 755 . && ! chmod 755 .. 2>/dev/null")
            trial = Program(argv, tree, {"PATH": os.defpath}, tree, tree)
            launch = self.wrap(trial, View(Path(tree), [], [], [], (), []), open_files)
            done = subprocess.run(
                launch.argv,
                env=launch.env,
                pass_fds=launch.fds,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=False,
            )
        if done.returncode:
            said = for_display(done.stderr).strip().rpartition("\n")[2]
            raise Unavailable(f"the Landlock sandbox can't start here ({said})")


def _read_rules(path: Path, private: Sequence[Path]) -> Iterator[Rule]:
    """Landlock can only grant. So a folder that holds something private is granted entry by entry."""
    within = [each for each in private if each.is_relative_to(path)]
    if not within:
        yield str(path), _READ
    elif not is_within(path, within) and os.access(path, os.R_OK):
        yield str(path), _READ_DIR
        for name in os.listdir(path):
            yield from _read_rules(path / name, within)
