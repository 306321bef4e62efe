"""The sandbox on bubblewrap: namespaces of its own, with the scratch tree mounted at the repo's path."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from gatekeeper.core.encoding import for_display
from gatekeeper.core.reading import head
from gatekeeper.workspace.sandbox.protocol import RUN, Abilities, Launch, Program, Unavailable, unnamed_file
from gatekeeper.workspace.sandbox.view import ETC, ETC_FOR_NETWORK, SYSTEM, View, is_within

_ISOLATION = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL")
_BASICS = ("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp")
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_ADVICE = (
    "AppArmor denies it user namespaces, as on Ubuntu 24.04. Allow them with "
    "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`, or with the profile in docs/sandbox.md"
)


class Bubblewrap:
    name = "bubblewrap"
    abilities = Abilities(confines=True, mounts_tree=True, has_pid_namespace=True)

    def __init__(self) -> None:
        program = shutil.which("bwrap")
        if not program:
            raise Unavailable("bubblewrap (`bwrap`) is not on PATH. Install it")
        trial = [program, *_ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", "/bin/sh", "-c", ":"]
        done = subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if done.returncode:
            said = for_display(done.stderr).strip()
            advice = "It needs user namespaces, which most containers deny"
            if head(_APPARMOR_SWITCH).strip() == "1":
                advice = _APPARMOR_ADVICE
            raise Unavailable(f"bubblewrap can't start here ({said}). {advice}")
        self.program = program

    def wrap(self, program: Program, view: View, open_files: ExitStack) -> Launch:
        options = [*_ISOLATION, *_mounts(program, view), "--chdir", program.cwd]
        if program.network:
            options.append("--share-net")
        for name, value in program.env.items():
            options += ["--setenv", name, value]
        if program.status_fd is not None:
            options += ["--json-status-fd", str(program.status_fd)]
        arguments = unnamed_file(b"".join(os.fsencode(option) + b"\0" for option in options), open_files)
        return Launch((self.program, "--args", str(arguments), "--", *program.argv), "/", {}, (arguments,))

    def memory_folders(self, pid: int) -> list[str]:
        root = f"/proc/{pid}/root"
        if os.path.samefile(root, "/"):  # bubblewrap's own process, outside
            return []
        return [f"{root}/tmp", f"{root}/dev"]


def mounted_objects(number: int) -> str:
    """Where one of git's object folders appears. Its own path may lie under the scratch tree."""
    return f"/run/gatekeeper-objects/{number}"


def _mounts(program: Program, view: View) -> Iterator[str]:
    for path in SYSTEM:
        if path.is_symlink():
            yield from ("--symlink", os.readlink(path), str(path))
        else:
            yield from _read_only([path])
    yield from _read_only(ETC)
    if program.network:
        yield from _read_only(ETC_FOR_NETWORK)
    yield from _BASICS
    yield from _show([*view.shown, *program.also_shown], view)
    yield from ("--bind", program.tree, str(view.top), "--bind", program.run_folder, RUN)
    yield from _show(view.lent, view)
    for number, folder in enumerate(view.objects):
        yield from ("--ro-bind", str(folder), mounted_objects(number))
        if (folder / "info/alternates").exists():  # its paths lead nowhere in here
            yield from ("--ro-bind", _empty_file(program), f"{mounted_objects(number)}/info/alternates")
    for source, copy in view.twins:
        ours = os.path.join(program.tree, source.relative_to(view.top))
        if os.path.realpath(ours) == ours:  # bubblewrap would follow a patch's link to any folder outside
            yield from ("--bind-try", ours, os.path.realpath(copy))
    yield from ("--remount-ro", "/")


def _empty_file(program: Program) -> str:
    """It lies beside the run folder, where the program can't replace it."""
    path = Path(program.run_folder).with_name("empty")
    path.touch()
    return str(path)


def _show(folders: list[Path], view: View) -> Iterator[str]:
    """Mount them read-only, and cover what is private within them."""
    yield from _read_only(folders)
    for path in view.private:
        if is_within(path, folders) and not path.is_symlink():
            if path.is_dir():
                yield from ("--tmpfs", str(path))
            elif path.exists():
                yield from ("--ro-bind", os.devnull, str(path))


def _read_only(paths: Iterable[Path]) -> Iterator[str]:
    for path in paths:
        yield from ("--ro-bind-try", str(path), str(path))
