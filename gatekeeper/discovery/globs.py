"""Globs over POSIX paths: `*` stays within a name, `**` spans folders, and a folder matches all it holds."""

import os
from fnmatch import fnmatchcase


def matches(path: str, glob: str) -> bool:
    return _match(path.split("/"), [part for part in os.path.normpath(glob).split("/") if part != "."])


def _match(names: list[str], parts: list[str]) -> bool:
    if not parts:
        return True
    if parts[0] == "**":
        return any(_match(names[skip:], parts[1:]) for skip in range(len(names)))
    fits = bool(names) and (names[0] == parts[0] or fnmatchcase(names[0], parts[0]))
    return fits and _match(names[1:], parts[1:])
