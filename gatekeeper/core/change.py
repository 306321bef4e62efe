"""A change: the bytes of some files, before and after."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum


class Side(StrEnum):
    """One of the two versions of a program."""

    OLD = "old"
    NEW = "new"

    @property
    def other(self) -> Side:
        return Side.NEW if self is Side.OLD else Side.OLD


@dataclass(frozen=True)
class FileChange:
    """One file's edit. `path` is POSIX-style and relative to the project root; None means no such file."""

    path: str
    old: bytes | None
    new: bytes | None
    old_mode: int | None = None  # git's modes, known only where the change comes from commits
    new_mode: int | None = None

    def on(self, side: Side) -> bytes | None:
        return self.old if side is Side.OLD else self.new


Change = tuple[FileChange, ...]
