"""A file as lines of text, and back to bytes with its encoding, BOM, line ends and final newline kept."""

from __future__ import annotations

import codecs
import io
import tokenize
from collections.abc import Sequence
from dataclasses import dataclass

from gatekeeper.patch.diff import changed_spans


@dataclass(frozen=True)
class Source:
    lines: tuple[str, ...]
    ends: tuple[str, ...]  # one for each line, the last included
    encoding: str
    bom: bytes
    final_newline: bool

    @classmethod
    def read(cls, data: bytes, *, keep_cr: bool = False) -> Source:
        """With `keep_cr`, a carriage return counts as part of its line and not of the line's end."""
        bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        encoding = _encoding(data[len(bom) :])
        *whole, rest = data[len(bom) :].decode(encoding, "surrogateescape").split("\n")
        ends = ["\r\n" if line.endswith("\r") and not keep_cr else "\n" for line in whole]
        lines = [line[:-1] if end == "\r\n" else line for line, end in zip(whole, ends, strict=True)]
        if rest:
            lines.append(rest)
            ends.append(ends[-1] if ends else "\n")
        return cls(tuple(lines), tuple(ends), encoding, bom, final_newline=not rest)

    @property
    def text(self) -> str:
        return joined(self.lines)

    def rewritten(self, lines: Sequence[str], final_newline: bool | None = None) -> bytes:
        """The file with these lines. An old line keeps its end, and a new one takes its neighbour's."""
        ends = list(self.ends)
        for a, b, c, d in reversed(changed_spans(self.lines, lines)):
            nearest_end = self.ends[min(a, len(self.ends) - 1)] if self.ends else "\n"
            ends[a:b] = [nearest_end] * (d - c)
        if ends and not (self.final_newline if final_newline is None else final_newline):
            ends[-1] = ""
        text = "".join(line + end for line, end in zip(lines, ends, strict=True))
        return self.bom + text.encode(self.encoding, "surrogateescape")


def joined(lines: Sequence[str]) -> str:
    return "".join(line + "\n" for line in lines)


def _encoding(data: bytes) -> str:
    """The declared encoding, if it gives the same bytes back. UTF-8 with escapes always does."""
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        return encoding if data.decode(encoding).encode(encoding) == data else "utf-8"
    except (SyntaxError, UnicodeError, LookupError):
        return "utf-8"
