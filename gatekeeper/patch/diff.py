"""A change as a unified diff that `git apply` takes, run from the project root."""

import base64
import hashlib
import os
import re
import string
import zlib
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from gatekeeper.core.change import Change, FileChange

CONTEXT = 3
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_NEEDS_QUOTES = re.compile(rb'[\x00-\x1f\x7f"\\]')

Span = tuple[int, int, int, int]  # old[a:b] became new[c:d]


def split_lines(data: bytes) -> list[bytes]:
    """Split on LF alone, as git does, and keep the ends."""
    return _LINE.findall(data)


def changed_spans(old: Sequence[object], new: Sequence[object]) -> list[Span]:
    """Where two lists of lines differ."""
    # The matcher is quadratic at worst, and most edits are a few lines in a long file.
    shortest = min(len(old), len(new))
    head = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    tail = next((i for i in range(shortest - head) if old[-1 - i] != new[-1 - i]), shortest - head)
    left = old[head : len(old) - tail]
    right = new[head : len(new) - tail]
    matcher = SequenceMatcher(None, left, right, autojunk=len(right) > 2000)
    return [
        (a + head, b + head, c + head, d + head)
        for tag, a, b, c, d in matcher.get_opcodes()
        if tag != "equal"
    ]


def unified_diff(change: Change) -> bytes:
    """The diff of every file that differs, in the order given."""
    files = [file for file in change if file.old != file.new or _mode_differs(file)]
    # In a folder below git's root, `git apply` silently skips a diff that has git's own headers, and takes
    # a plain one. So they are written only where a plain diff can't say what happened.
    extended = any(None in (file.old, file.new) or _is_binary(file) or _mode_differs(file) for file in files)
    return b"".join(line for file in files for line in _file_diff(file, extended))


def _is_binary(file: FileChange) -> bool:
    return b"\0" in (file.old or b"") or b"\0" in (file.new or b"")


def _mode_differs(file: FileChange) -> bool:
    return bool(file.old_mode and file.new_mode and file.old_mode != file.new_mode)


def _file_diff(file: FileChange, extended: bool) -> Iterator[bytes]:
    before = _quote_path("a/" + file.path)
    after = _quote_path("b/" + file.path)
    if extended:
        yield b"diff --git %s %s\n" % (before, after)
    if file.old is None:
        yield b"new file mode %o\n" % (file.new_mode or 0o100644)
    if file.new is None:
        yield b"deleted file mode %o\n" % (file.old_mode or 0o100644)
    if _mode_differs(file):
        yield b"old mode %o\nnew mode %o\n" % (file.old_mode or 0, file.new_mode or 0)
    if file.old == file.new:
        return
    if _is_binary(file):
        yield b"index %s..%s\nGIT binary patch\n" % (_blob_id(file.old), _blob_id(file.new))
        yield from _literal(file.new or b"")
    elif file.old or file.new:
        end = b"\t\n" if " " in file.path else b"\n"
        yield b"--- /dev/null\n" if file.old is None else b"--- " + before + end
        yield b"+++ /dev/null\n" if file.new is None else b"+++ " + after + end
        yield from _hunks(split_lines(file.old or b""), split_lines(file.new or b""))


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    groups: list[list[Span]] = []
    for span in changed_spans(old, new):
        if groups and span[0] - groups[-1][-1][1] <= 2 * CONTEXT:
            groups[-1].append(span)
        else:
            groups.append([span])
    for group in groups:
        first = group[0]
        last = group[-1]
        lead = min(CONTEXT, first[0])
        trail = min(CONTEXT, len(old) - last[1])
        at = first[0] - lead
        yield b"@@ -%s +%s @@\n" % (_range(at, last[1] + trail), _range(first[2] - lead, last[3] + trail))
        for a, b, c, d in group:
            yield from _lines_with_mark(b" ", old[at:a])
            yield from _lines_with_mark(b"-", old[a:b])
            yield from _lines_with_mark(b"+", new[c:d])
            at = b
        yield from _lines_with_mark(b" ", old[at : at + trail])


def _range(start: int, stop: int) -> bytes:
    length = stop - start
    return b"%d" % stop if length == 1 else b"%d,%d" % (start + 1 if length else start, length)


def _lines_with_mark(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield mark + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")


def _quote_path(path: str) -> bytes:
    name = os.fsencode(path)
    escaped = _NEEDS_QUOTES.sub(lambda match: b"\\%03o" % match[0][0], name)
    return name if escaped == name else b'"%s"' % escaped


def _blob_id(data: bytes | None) -> bytes:
    if data is None:
        return b"0" * 40
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest().encode()


def _literal(data: bytes) -> Iterator[bytes]:
    """Git's binary hunk: deflated, in base 85, each line led by a letter that gives its length."""
    lengths = (string.ascii_uppercase + string.ascii_lowercase).encode()
    packed = zlib.compress(data)
    yield b"literal %d\n" % len(data)
    for start in range(0, len(packed), len(lengths)):
        piece = packed[start : start + len(lengths)]
        yield b"%c%s\n" % (lengths[len(piece) - 1], base64.b85encode(piece, pad=True))
    yield b"\n"
