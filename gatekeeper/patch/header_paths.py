"""The paths in a diff's header, as git and diff write them."""

import os
import re

_ESCAPE = re.compile(rb"\\(?:([0-3][0-7]{2})|(.))")
_ESCAPES = {b"t": b"\t", b"n": b"\n", b"r": b"\r"}


def split_git_paths(pair: str) -> list[str]:
    """The two paths of a `diff --git` line. They may hold spaces, and are then split in the middle."""
    paths = re.findall(r'"(?:\\.|[^"\\])*"|\S+', pair)
    middle = len(pair) // 2
    return paths if len(paths) == 2 else [pair[:middle], pair[middle + 1 :]]


def header_path(name: str) -> str:
    """The path without a timestamp after it, and without git's quotes."""
    name = re.split(r"\t| \d{4}-\d\d-\d\d ", name)[0].strip()
    if len(name) < 2 or name[0] != '"' or name[-1] != '"':
        return name
    return os.fsdecode(_ESCAPE.sub(_escaped_byte, name[1:-1].encode("utf-8", "surrogateescape")))


def _escaped_byte(match: re.Match[bytes]) -> bytes:
    octal, letter = match.groups()
    if octal:
        return bytes([int(octal, 8)])
    return _ESCAPES.get(letter, letter)
