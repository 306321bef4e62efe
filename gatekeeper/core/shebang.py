"""Reading a script's `#!` line."""

import os
import re
from dataclasses import dataclass

from gatekeeper.core.encoding import decode_lossless

LONGEST_LINE = 512  # bytes; keeps a file with no line ends from being searched whole
_STARTS_PYTHON = re.compile(r".*python.*|pypy.*|uv")


@dataclass(frozen=True)
class Shebang:
    words: tuple[str, ...]

    @property
    def command(self) -> tuple[str, ...]:
        """The interpreter and its options, without an `env` or `env -S` in front."""
        first, *rest = self.words
        if os.path.basename(first) != "env":
            return self.words
        if rest and rest[0].startswith("-S"):
            rest[0] = rest[0].removeprefix("-S")
        return tuple(filter(None, rest)) or self.words

    @property
    def names(self) -> list[str]:
        """Each word without its folder. A launcher may come first, so any of them may be the interpreter."""
        return [os.path.basename(word) for word in self.command]

    @property
    def starts_python(self) -> bool:
        return any(map(_STARTS_PYTHON.fullmatch, self.names))


def read_shebang(start: str | bytes) -> Shebang | None:
    """`start` is a file's content, or its beginning."""
    start = start[:LONGEST_LINE]
    if isinstance(start, bytes):
        start = decode_lossless(start)
    line = start.removeprefix("\ufeff").partition("\n")[0]
    words = tuple(line[2:].split())
    if not line.startswith("#!") or not words or words[0].startswith("["):  # Rust's attributes start with #![
        return None
    return Shebang(words)
