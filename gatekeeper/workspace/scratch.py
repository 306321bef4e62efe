"""A scratch tree: a copy of the snapshot that programs run in, put back as it was after each one."""

import os
import re
import stat
import subprocess
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from gatekeeper.workspace import files, process
from gatekeeper.workspace.caps import Caps, Watchdog
from gatekeeper.workspace.files import Content
from gatekeeper.workspace.process import Outcome, Supervisor
from gatekeeper.workspace.sandbox.protocol import RUN, Program, Sandbox
from gatekeeper.workspace.sandbox.view import View
from gatekeeper.workspace.snapshot import Snapshot
from gatekeeper.workspace.stream import Capture, Mask, Stream
from gatekeeper.workspace.watch import Watch

Overlay = Mapping[str, Content | None]
"""Files to write over the snapshot's, or to delete, by their path from git's root."""

HOME = "~/"  # starts the name of a file in a run's home folder
UMASK = 0o022  # fixed, like the environment, so that gold does not depend on who runs it


@dataclass(frozen=True)
class Command:
    argv: tuple[str, ...]
    cwd: str  # from git's root
    env: Mapping[str, str] = field(default_factory=dict)
    stdin: bytes = b""
    timeout: float = 15
    network: bool = False
    umask: int = UMASK
    also_shown: tuple[Path, ...] = ()  # beyond what the sandbox's view holds


@dataclass(frozen=True)
class ScratchConfig:
    """What all the scratch trees of one run share."""

    top: Path
    snapshot: Snapshot
    sandbox: Sandbox
    view: View
    caps: Caps
    supervisor: Supervisor
    env: dict[str, str]
    import_roots: tuple[Path, ...]


class Scratch:
    def __init__(self, folder: str, config: ScratchConfig, stale: Collection[str] | None) -> None:
        """`stale` are the paths in which a tree left by an earlier run differs; None if there is no tree."""
        self.config = config
        self._is_mounted = config.sandbox.abilities.mounts_tree
        self.tree = os.path.join(folder, "tree", config.top.name)
        self.run_folder = os.path.join(folder, "run")
        self.seen_top = str(config.top) if self._is_mounted else self.tree  # the tree, as a program sees it
        self._renames: dict[bytes, bytes] = {}
        if not self._is_mounted:
            self._renames[os.fsencode(self.tree)] = os.fsencode(config.top)
            self._renames[os.fsencode(self.run_folder)] = os.fsencode(RUN)
        self.overlay: Overlay = {}
        self._overlay_bytecode: set[str] = set()
        if stale is None or not files.is_folder(self.tree):
            files.remove(folder)
            os.makedirs(self.tree)
            stale = os.listdir(config.snapshot.path)
        files.remove(self.run_folder)
        self._clear_home()
        self._restore(stale)
        self._watch = Watch(self.tree, len(config.snapshot.manifest))

    def seen_as(self, name: str) -> str:
        """The path by which a program reaches a file in the run folder."""
        return os.path.join(RUN if self._is_mounted else self.run_folder, name)

    def lay(self, overlay: Overlay) -> None:
        """Make the tree the snapshot with `overlay` on top."""
        before, self.overlay = self.overlay, overlay
        paths = {path for path in {*before, *overlay} if before.get(path, ...) != overlay.get(path, ...)}
        if paths:
            self.refresh(paths | self._overlay_bytecode)
            self._overlay_bytecode.clear()

    def refresh(self, paths: Collection[str]) -> None:
        if paths:
            self._watch.settle(self._restore(paths))

    def touched(self) -> list[str]:
        return files.outermost(self._watch.touched())

    def written(self) -> Iterator[str]:
        """The files that the last program wrote or deleted."""
        for top in self.touched():
            before, after = (
                {
                    p: (s.st_mtime_ns, s.st_size)
                    for p, s in files.walk(tree, top)
                    if not stat.S_ISDIR(s.st_mode)
                }
                for tree in (self.config.snapshot.path, self.tree)
            )
            yield from sorted({path for path, _ in before.items() ^ after.items()})
        at_home = files.walk(self.place_of(HOME)[0])
        yield from sorted(HOME + path for path, found in at_home if not stat.S_ISDIR(found.st_mode))

    def place_of(self, name: str) -> tuple[str, str]:
        """The tree or the home folder, and the path below that."""
        if name.startswith(HOME):
            return os.path.join(self.run_folder, "home"), name.removeprefix(HOME)
        return self.tree, name

    def read(self, name: str, mask: Mask) -> Stream | None:
        """A file that `written` named; None if it is gone."""
        top, path = self.place_of(name)
        full, capture = os.path.join(top, path), self.capture(mask)
        if not files.is_inside(top, path):
            return None
        if not (found := files.lstat(full)) or stat.S_ISDIR(found.st_mode):
            return None
        if stat.S_ISLNK(found.st_mode):
            capture.add(b"link to " + os.fsencode(os.readlink(full)))
        elif stat.S_ISREG(found.st_mode):
            os.chmod(full, 0o600)
            with open(full, "rb") as file:
                while chunk := file.read(1 << 20):
                    capture.add(chunk)
        return capture.finish()

    def reset(self, *, keep_bytecode: bool = False) -> None:
        """Undo what the last program did. Bytecode is worth keeping, but never past the overlay that made it."""
        os.chmod(self.tree, 0o755)
        self._clear_home()
        if touched := self.touched():
            kept = [path for path in touched if keep_bytecode and "__pycache__" in path.split("/")[-2:]]
            self._overlay_bytecode.update(kept if self.overlay else ())
            self._watch.settle([*kept, *self._restore({*touched} - {*kept})])

    def close(self) -> None:
        self.reset()
        self.lay({})
        self._watch.close()

    def capture(self, mask: Mask) -> Capture:
        return Capture(mask, self._renames)

    def as_stream(self, data: bytes) -> Stream:
        """A short output, with the paths that the user knows."""
        for own, known in self._renames.items():
            data = data.replace(own, known)
        return Stream(data)

    def localise(self, command: Command) -> tuple[list[str], str, dict[str, str]]:
        """The argv, folder and environment as the program will see them."""
        config = self.config
        cwd = os.path.normpath(os.path.join(self.seen_top, command.cwd))
        own = {"HOME": self.seen_as("home"), "TMPDIR": self.seen_as("tmp"), "PWD": cwd}
        env = {**own, **config.env, **command.env}
        if self._is_mounted:
            return list(command.argv), cwd, env
        # Nothing can be mounted, so whatever names the repo must name the scratch tree instead.
        if config.import_roots:
            roots = [*filter(None, [env.get("PYTHONPATH")]), *map(str, config.import_roots)]
            env["PYTHONPATH"] = ":".join(roots)
        repo = re.compile(rf"(?<![\w./-]){re.escape(str(config.top))}(?![^/:\s'\"])")
        moved = partial(repo.sub, lambda _: self.tree)
        return list(map(moved, command.argv)), cwd, {name: moved(value) for name, value in env.items()}

    def start(
        self, command: Command, stdio: Sequence[int], keep: Sequence[int] = (), status_fd: int | None = None
    ) -> subprocess.Popen[bytes]:
        argv, cwd, env = self.localise(command)
        program = Program(
            tuple(argv), cwd, env, self.tree, self.run_folder, command.network, command.also_shown, status_fd
        )
        if status_fd is not None:
            keep = [*keep, status_fd]
        with ExitStack() as open_files:
            launch = self.config.sandbox.wrap(program, self.config.view, open_files)
            return self.config.supervisor.start(
                launch.argv,
                launch.cwd,
                launch.env,
                stdio,
                [*keep, *launch.fds],
                umask=command.umask,
                stop_signal=launch.stop_signal,
            )

    def watchdog(self, leader: int) -> Watchdog:
        """For one run of the process `leader`, which `start` gave."""

        def written() -> list[tuple[str, str]]:
            return [(self.run_folder, ""), *((self.tree, path) for path in self.touched())]

        return Watchdog(self.config.caps, leader, written, self.config.sandbox.memory_folders)

    def run(self, command: Command, mask: Mask = bytes) -> Outcome:
        captures = self.capture(mask), self.capture(mask)
        with process.pipes() as pipes, ExitStack() as stack:
            status = None
            if self.config.sandbox.abilities.confines:
                status = stack.enter_context(tempfile.TemporaryFile()).fileno()
            try:
                child = self.start(command, pipes.theirs, status_fd=status)
            except OSError as error:
                why = f"{error.filename or command.argv[0]}: {error.strerror}"
                return Outcome("missing", 127, Stream(b""), Stream(os.fsencode(why)))
            watchdog = self.watchdog(child.pid)
            ending = pipes.pump(
                command.stdin,
                captures,
                command.timeout,
                lambda patience: process.has_exited(child, patience),
                lambda: self.config.supervisor.end(child.pid),
                watchdog.look,
            )
            code = child.wait()
            # A wrapper exits with 1 if it can't start the program, and then reports no exit code.
            if status is not None and code == 1 and b'"exit-code"' not in os.pread(status, 4096, 0):
                ending, code = "missing", 127
        if ending == "exited":
            ending = watchdog.look_at_disk() or ending
        return Outcome(ending, 128 - code if code < 0 else code, captures[0].finish(), captures[1].finish())

    def _clear_home(self) -> None:
        os.makedirs(self.run_folder, exist_ok=True)
        os.chmod(self.run_folder, 0o700)
        for name in ("home", "tmp"):
            files.remove(folder := os.path.join(self.run_folder, name))
            os.mkdir(folder)
            os.chmod(folder, 0o777 & ~UMASK)

    def _restore(self, paths: Collection[str]) -> list[str]:
        source = self.config.snapshot.path
        # An overlay may need folders that the snapshot lacks; they come and go with it.
        tops = files.outermost(files.first_missing(source, path) for path in paths)
        for top in tops:
            files.remove(os.path.join(self.tree, top))
            self.drop_bytecode(top)
            for path, found in files.walk(source, top):
                files.copy_one(os.path.join(source, path), os.path.join(self.tree, path), found)
                if stat.S_ISLNK(found.st_mode) and not self._is_mounted:
                    self._aim_link(path)
        for path, content in self.overlay.items():
            if path in tops or not {*tops}.isdisjoint(files.parents(path)):
                files.put(self.tree, path, content)
                if content and content.mode != files.LINK_MODE:
                    # Bytecode is trusted by size and second, and a wheel's cache lies outside this tree.
                    os.utime(os.path.join(self.tree, path), (time.time() + 2,) * 2)
        return tops

    def drop_bytecode(self, path: str) -> None:
        folder, name = os.path.split(os.path.join(self.tree, path))
        if name.endswith(".py") and files.is_folder(cache := os.path.join(folder, "__pycache__")):
            for cached in os.listdir(cache):
                if cached.startswith(name[:-2]):
                    files.remove(os.path.join(cache, cached))

    def _aim_link(self, path: str) -> None:
        """Away from the repo's own path, a link must still lead to this tree's file, or to the same outside."""
        link, top = os.path.join(self.tree, path), self.config.top
        aim = os.readlink(link)
        named = Path(os.path.normpath(top / os.path.dirname(path) / aim))
        inside = named.is_relative_to(top) and named != top / path  # a lent folder links to its own name
        if inside == os.path.isabs(aim):
            os.unlink(link)
            with suppress(ValueError):
                named = Path(self.tree, named.relative_to(top))
            os.symlink(named, link)
