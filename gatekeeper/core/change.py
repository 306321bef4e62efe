"""A change: the bytes of some files, before and after."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FileChange:
    """One file's edit. `path` is POSIX-style and relative to the project root; None means no such file."""

    path: str
    old: bytes | None
    new: bytes | None
    old_mode: int | None = None  # git's modes, known only where the change comes from commits
    new_mode: int | None = None


Change = tuple[FileChange, ...]
