"""Caps on the memory, processes and disk of judged code.

They are watched from outside, and not set as resource limits. A limit holds for one process and not for a
tree of them, root ignores some, and a program that meets one just sees an error: nobody could say which cap
was hit.
"""

import functools
import os
import stat
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from gatekeeper.core.limits import MIB
from gatekeeper.workspace import files

Cap = Literal["memory", "processes", "disk", "depth"]

SETTINGS: dict[Cap, str] = {
    "memory": "GATEKEEPER_MAX_MEMORY_MIB",
    "processes": "GATEKEEPER_MAX_PROCESSES",
    "disk": "GATEKEEPER_MAX_DISK_MIB",
}
# Most runs end before the first look, and so pay nothing. A runaway gains little between two looks.
_SECONDS_BETWEEN_LOOKS = 0.1
# Each file counts as at least this, so that a flood of empty files can't use up the inodes.
_LEAST_FILE_BYTES = 8192
# Below the tree's own path, a longer one could pass the system's limit, and then we could not read the file.
_LONGEST_PATH = 3000


@dataclass(frozen=True)
class Caps:
    """For one run, over all its processes. Threads count as processes."""

    memory: int = 4096  # MiB
    processes: int = 1024
    disk: int = 4096  # MiB


@dataclass(frozen=True)
class _Process:
    pid: int
    parent: int
    session: int
    threads: int
    resident_bytes: int


class Watchdog:
    """Watches one run. `written` gives each folder that it writes in, with the paths touched there."""

    def __init__(
        self,
        caps: Caps,
        leader: int,
        written: Callable[[], Iterable[tuple[str, str]]],
        memory_folders: Callable[[int], list[str]],
    ) -> None:
        self._caps = caps
        self._leader = leader
        self._written = written
        self._memory_folders = memory_folders
        self._next_look = self._next_disk_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS

    def look(self) -> Cap | None:
        """The cap that the run has passed. Call it as often as you like while the run goes on."""
        now = time.monotonic()
        if now < self._next_look:
            return None
        self._next_look = now + _SECONDS_BETWEEN_LOOKS
        family = _family(self._leader, _all_processes(int(now / _SECONDS_BETWEEN_LOOKS)))
        if sum(process.threads for process in family) > self._caps.processes:
            return "processes"
        # Forks share pages, which the quick figure counts once for each of them.
        most = self._caps.memory * MIB
        if sum(process.resident_bytes for process in family) > most and _own_bytes(family) > most:
            return "memory"
        if now < self._next_disk_look:
            return None
        cap = self.look_at_disk(self._unlisted_bytes(family))
        self._next_disk_look = now + 5 * (time.monotonic() - now)  # a large install takes long to walk
        return cap

    def look_at_disk(self, used: int = 0) -> Cap | None:
        for folder, touched in self._written():
            for path, found in files.walk(folder, touched):
                if len(os.fsencode(path)) > _LONGEST_PATH:
                    return "depth"
                used += max(found.st_blocks * 512, _LEAST_FILE_BYTES)
        return "disk" if used > self._caps.disk * MIB else None

    def _unlisted_bytes(self, family: list[_Process]) -> int:
        """What is in the sandbox's own /tmp, and in files that are open but have no name."""
        sizes: dict[tuple[int, int], int] = {}
        for process in family:
            with suppress(OSError):  # it has ended
                for folder in self._memory_folders(process.pid):
                    usage = os.statvfs(folder)
                    sizes[os.stat(folder).st_dev, 0] = (usage.f_blocks - usage.f_bfree) * usage.f_frsize
                for fd in os.listdir(f"/proc/{process.pid}/fd"):
                    found = os.stat(f"/proc/{process.pid}/fd/{fd}")
                    if stat.S_ISREG(found.st_mode) and not found.st_nlink:
                        sizes[found.st_dev, found.st_ino] = found.st_blocks * 512
        return sum(sizes.values())


@functools.lru_cache(maxsize=1)
def _all_processes(moment: int) -> list[_Process]:
    """Runs side by side share the list of one `moment`. It is empty where there is no /proc."""
    page = os.sysconf("SC_PAGESIZE")
    found = []
    with suppress(FileNotFoundError):
        for name in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
                fields = file.read().rpartition(b")")[2].split()
                parent, session, threads, pages = (int(fields[at]) for at in (1, 3, 17, 21))
                found.append(_Process(int(name), parent, session, threads, pages * page))
    return found


def _family(leader: int, processes: list[_Process]) -> list[_Process]:
    """The leader's session, and all that descends from it."""
    children = defaultdict(list)
    family = []
    for process in processes:
        if process.session == leader:
            family.append(process)
        else:
            children[process.parent].append(process)
    for process in family:  # the list grows as we go
        family.extend(children.pop(process.pid, ()))
    return family


def _own_bytes(family: list[_Process]) -> int:
    """Their proportional set size, less the files that they have only mapped."""
    total = 0
    for process in family:
        try:
            with open(f"/proc/{process.pid}/smaps_rollup", "rb") as file:
                lines = [line for line in file if line.startswith((b"Pss_Anon:", b"Pss_Shmem:"))]
            total += sum(int(line.split()[1]) * 1024 for line in lines)
        except PermissionError:
            total += process.resident_bytes
        except OSError:  # it has ended
            continue
    return total
