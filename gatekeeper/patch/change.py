"""A change: the bytes of some files, before and after."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FileChange:
    """One file's edit. `path` is POSIX-style and relative to the project root; None means no such file."""

    path: str
    old: bytes | None
    new: bytes | None


Change = tuple[FileChange, ...]
