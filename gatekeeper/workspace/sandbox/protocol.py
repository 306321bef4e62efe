"""What a sandbox is: its stated abilities, and how it wraps a command."""

import os
import signal
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from gatekeeper.workspace.sandbox.view import View

RUN = "/run/gatekeeper"  # where a program is shown its own empty home and temporary folders


@dataclass(frozen=True)
class Abilities:
    """Callers ask for the ability that they need, and never for a sandbox's name."""

    # The program can't write outside its tree, read the user's home, reach the network or signal other
    # processes. Nothing that it starts outlives it.
    confines: bool
    # The scratch tree appears at the repo's own path. Without this, paths are rewritten.
    mounts_tree: bool
    # The program sees no process but its own. Only then is `kill(-1)` safe.
    has_pid_namespace: bool


@dataclass(frozen=True)
class Program:
    """A command, with the paths that it will see."""

    argv: tuple[str, ...]
    cwd: str
    env: Mapping[str, str]
    tree: str
    run_folder: str
    network: bool = False
    also_shown: tuple[Path, ...] = ()
    # A wrapper writes `"exit-code"` to this file if the program started.
    status_fd: int | None = None


@dataclass(frozen=True)
class Launch:
    """The process to start. `stop_signal`, sent to its group, ends it and all that it started."""

    argv: tuple[str, ...]
    cwd: str
    env: Mapping[str, str]
    fds: tuple[int, ...] = ()
    stop_signal: int = signal.SIGKILL


class Sandbox(Protocol):
    name: str  # as the verdict gives it
    abilities: Abilities

    def wrap(self, program: Program, view: View, open_files: ExitStack) -> Launch:
        """`open_files` is closed once the process has started."""

    def memory_folders(self, pid: int) -> list[str]:
        """The file systems in memory that only this process of the program and its kin can write to."""


class Unavailable(Exception):
    """This sandbox does not work on this machine. The message says why, and what would fix it."""


def unnamed_file(data: bytes, open_files: ExitStack) -> int:
    """A file descriptor from which a wrapper reads `data`. A command line would show it in `ps`."""
    file = open_files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 - the stack closes it
    os.pwrite(file.fileno(), data, 0)
    return file.fileno()
