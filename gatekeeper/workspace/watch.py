"""Which paths of a scratch tree a program has touched."""

import os
import stat
import sys
from collections.abc import Collection
from contextlib import suppress

from gatekeeper.workspace import files

_SCAN_UP_TO = 600  # entries, over all scans; so many cost about as much as setting up and closing inotify


class Watch:
    """Scans a small tree, and turns to inotify once the scans add up."""

    def __init__(self, top: str, entries: int) -> None:
        self._top = top
        self._entries = entries
        self._spent = 0
        self._eye: _Scanned | _Notified = self._notified() or _Scanned(top)

    def touched(self) -> set[str]:
        """The paths touched since `settle`. A folder stands for all that it holds."""
        return self._eye.touched()

    def settle(self, rewritten: Collection[str]) -> None:
        """Take the tree, in which we have rewritten these paths, as untouched."""
        if isinstance(self._eye, _Scanned) and (notified := self._notified()):
            self._eye = notified
        else:
            self._eye.settle(rewritten)

    def close(self) -> None:
        if isinstance(self._eye, _Notified):
            self._eye.close()

    def _notified(self) -> "_Notified | None":
        self._spent += 2 * self._entries  # one scan to settle, and one to compare
        if self._spent > _SCAN_UP_TO and sys.platform == "linux":
            self._spent = 0
            with suppress(OSError):  # the user's quota of watches is spent
                return _Notified(self._top)
        return None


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


class _Notified:
    def __init__(self, top: str) -> None:
        from inotify_simple import INotify, flags

        self._top = top
        self._overflow = flags.Q_OVERFLOW
        self._events = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE
        self._events |= flags.MOVED_FROM | flags.MOVED_TO | flags.DONT_FOLLOW
        self._inotify = INotify()
        self._folders: dict[int, str] = {}
        self._touched: set[str] = set()
        self._at_top = os.listdir(top)  # when events are lost, all of these count as touched
        try:
            for folder in ("", *files.folders(top)):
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
