"""Which paths of a scratch tree a program has touched."""

import os
import stat
import sys
from collections.abc import Collection, Iterable
from typing import Protocol

from gatekeeper.workspace import files

_SCAN_UP_TO = 300  # entries; below this a scan is quicker than setting up and closing inotify


class Watch(Protocol):
    def touched(self) -> set[str]:
        """The paths touched since `settle`. A folder stands for all that it holds."""

    def settle(self, rewritten: Collection[str]) -> None:
        """Take the tree, in which we have rewritten these paths, as untouched."""

    def close(self) -> None: ...


def watch(top: str, entries: int, folders: Iterable[str]) -> Watch:
    if entries > _SCAN_UP_TO and sys.platform == "linux":
        try:
            return _Notified(top, folders)
        except OSError:  # the user's quota of watches is spent
            pass
    return _Scanned(top)


class _Scanned:
    def __init__(self, top: str) -> None:
        self._top = top
        self._settled = self._scan()

    def _scan(self) -> dict[str, tuple[int, ...]]:
        return {
            path: (found.st_mode,)
            if stat.S_ISDIR(found.st_mode)
            else (found.st_mode, found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino)
            for path, found in files.walk(self._top)
        }

    def touched(self) -> set[str]:
        return {path for path, _ in self._settled.items() ^ self._scan().items()}

    def settle(self, rewritten: Collection[str]) -> None:
        self._settled = self._scan()

    def close(self) -> None:
        self._settled = {}


class _Notified:
    def __init__(self, top: str, folders: Iterable[str]) -> None:
        from inotify_simple import INotify, flags

        self._top, self._overflow = top, flags.Q_OVERFLOW
        self._events = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE
        self._events |= flags.MOVED_FROM | flags.MOVED_TO | flags.DONT_FOLLOW
        self._inotify = INotify()
        self._folders: dict[int, str] = {}
        self._touched: set[str] = set()
        self._at_top = os.listdir(top)  # when events are lost, all of these count as touched
        try:
            for folder in ("", *folders):
                self._add(folder)
        except OSError:
            self.close()
            raise

    def _add(self, folder: str) -> None:
        self._folders[self._inotify.add_watch(os.path.join(self._top, folder), self._events)] = folder

    def touched(self) -> set[str]:
        while events := self._inotify.read(timeout=0):
            for event in events:
                if event.mask & self._overflow:
                    self._touched.update(self._at_top, os.listdir(self._top))
                elif event.name:
                    self._touched.add(os.path.join(self._folders[event.wd], event.name))
        return set(self._touched)

    def settle(self, rewritten: Collection[str]) -> None:
        for top in rewritten:
            for path, found in files.walk(self._top, top):
                if stat.S_ISDIR(found.st_mode):
                    self._add(path)
        while self._inotify.read(timeout=0):
            pass
        self._touched.clear()
        self._at_top = os.listdir(self._top)

    def close(self) -> None:
        self._inotify.close()
