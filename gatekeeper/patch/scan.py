"""Finding the edits in a reply, amid prose, fences and reasoning."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from gatekeeper.patch.hunks import Hunk, Replacement, places
from gatekeeper.patch.refusal import Unreadable, cut_off
from gatekeeper.patch.source import joined, parse

_TAG = r"(?:think|thinking|thought|reasoning)>"
_FENCE = re.compile(r"( *)(`{3,}|~{3,})([^`]*)")
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@")
_SEARCH, _DIVIDER, _REPLACE = map(re.compile, (r"<{5,9} ?SEARCH\s*", r"={5,9}\s*", r">{5,9} ?REPLACE\s*"))
_LABEL = re.compile(r"[#*`\s]*(?:(?i:file(?:name)?|path):[*`\s]*)?([\w./-]*[\w-]\.[a-z]\w{0,4})[*`:\s]*")
_NOT_AN_EDIT = re.compile(
    r"((old|new|new file|deleted file) mode [0-7]{6}|(rename|copy) (from|to) \S+|GIT binary patch"
    r"|Binary files .* differ)\s*"
)
_ESCAPES = {b"t": b"\t", b"n": b"\n", b"r": b"\r"}


@dataclass(frozen=True)
class Block:
    """A fenced block that holds no diff."""

    lines: tuple[str, ...]
    language: str = ""
    label: str | None = None  # the file name written above it


@dataclass
class Edits:
    paths: list[str] = field(default_factory=list)  # from diff headers, as written
    labels: list[str] = field(default_factory=list)  # from above search/replace blocks
    hunks: list[Hunk] = field(default_factory=list)
    replacements: list[Replacement] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    file_operations: list[str] = field(default_factory=list)


def scan(lines: Sequence[str], source: Sequence[str]) -> Edits:
    """`source` is the target: a fence, tag or marker that is a line of it is content and not structure."""
    scanner = _Scanner(_without_reasoning(lines, frozenset(source)), source)
    scanner.read()
    return scanner.edits


def _without_reasoning(lines: Sequence[str], known: frozenset[str]) -> list[str]:
    opened = re.match(rf"\s*<{_TAG}", joined(lines))
    for index, line in enumerate(lines):
        tag = re.search(f"</{_TAG}", line)
        if not tag or line in known or (line[0] in " +-" and line[1:] in known):
            continue
        # Some servers drop the opening tag. A closing one then stands at either end of a line of prose.
        if opened or tag.start() == 0 or (line[0] not in " +" and not line[tag.end() :].strip()):
            return [line[tag.end() :].lstrip(), *lines[index + 1 :]]
    if opened:
        raise cut_off()
    return list(lines)


class _Scanner:
    def __init__(self, lines: list[str], source: Sequence[str]) -> None:
        self.lines, self.source, self.known = lines, source, frozenset(source)
        self.at = 0
        self.fence = ""  # the marks that opened the block of edits we are in
        self.edits = Edits()

    def read(self) -> None:
        while self.at < len(self.lines):
            line = self.lines[self.at].removesuffix("\r")
            self.at += 1
            if self.fence and _closes(line, self.fence):
                self.fence = ""
            elif not self.fence and (fence := _FENCE.fullmatch(line)):
                self._open(len(fence[1]), fence[2], fence[3].strip())
            else:
                self._read_line(line)
        if self.fence:
            raise cut_off()

    def _read_line(self, line: str) -> None:
        if _SEARCH.fullmatch(line):
            self._replacement()
        elif line.startswith("@@"):
            self._hunk(line)
        elif self._is_header(self.at - 1):
            self._name(line[4:], self.lines[self.at][4:])
            self.at += 1
            if not self._peek(self.at).startswith("@@"):
                self._hunk("")
        elif line.startswith("diff --git "):
            self._name(*_git_names(line.removeprefix("diff --git ")))
        elif line.startswith("+++ ") and line[4:].strip():
            self._name(line[4:])
        elif _NOT_AN_EDIT.fullmatch(line):
            self.edits.file_operations.append(line.strip())
        elif self.edits.hunks and self._is_stray_edit(line):
            raise Unreadable("broken-diff", f"the line {line[:100]!r} stands outside any hunk")

    def _peek(self, index: int) -> str:
        return self.lines[index] if 0 <= index < len(self.lines) else ""

    def _is_header(self, index: int) -> bool:
        line = self._peek(index)
        return (
            line.startswith("--- ")
            and self._peek(index + 1).startswith("+++ ")
            and line[1:] not in self.known
        )

    def _is_stray_edit(self, line: str) -> bool:
        if line.startswith("+"):
            return bool(self.fence) or not re.match(r"\+ \S", line)  # which is a bullet
        return line.startswith("-") and bool(line[1:].strip()) and line[1:] in self.known

    def _name(self, *names: str) -> None:
        for name in map(_unquoted, names):
            if name == "/dev/null":
                self.edits.file_operations.append(name)
            else:
                self.edits.paths.append(name)

    def _label(self, index: int) -> str | None:
        """The file name above line `index`, looking past a blank line."""
        match = _LABEL.fullmatch((self._peek(index - 1).strip() or self._peek(index - 2))[:300])
        return match[1] if match else None

    def _open(self, indent: int, marks: str, info: str) -> None:
        start = self.at
        end = self._closing_line(start, indent, marks)
        self.lines[start : end + 1] = [
            line.removeprefix(" " * indent) for line in self.lines[start : end + 1]
        ]
        body = self.lines[start:end]
        language, *more = re.split(r"[\s:]+", info)
        named = _LABEL.fullmatch((more[-1] if more else language).rpartition("=")[2].strip("\"'")[:300])
        label = named[1] if named else self._label(start - 1)
        fresh = [line for line in body if line not in self.known]
        if any(_SEARCH.fullmatch(line) for line in fresh):
            self.fence = marks
            self.edits.labels += [label] if label else []
        elif any(line.startswith(("@@", "+++ ", "diff --git ")) for line in fresh):
            self.fence = marks
        elif language in ("diff", "patch", "udiff"):
            self.fence = marks
            self.edits.labels += [label] if label else []
            self._hunk("")
        else:
            lines = tuple(line.removesuffix("\r") for line in body)
            self.edits.blocks.append(Block(lines, "" if named and not more else language.lower(), label))
            self.at = end + 1

    def _closing_line(self, start: int, indent: int, marks: str) -> int:
        ends = (
            i
            for i in range(start, len(self.lines))
            if _closes(self.lines[i].removeprefix(" " * indent), marks)
        )
        first = next(ends, None)
        if first is None:
            raise cut_off()
        if self.lines[first] in self.known and parse(joined(self.lines[start:first])) is None:
            # The file has such a line too, in a docstring perhaps. Then the block ends where it compiles.
            later = (end for end, _ in zip(ends, range(200), strict=False))
            return next((end for end in later if parse(joined(self.lines[start:end]))), first)
        return first

    def _hunk(self, header: str) -> None:
        numbers = _HUNK.match(header)
        start, old_count, new_count = (int(n or 1) for n in numbers.groups()) if numbers else (0, -1, -1)
        body: list[tuple[str, str]] = []
        final_newline, padding, old, new = None, 0, 0, 0
        while self.at < len(self.lines):
            if self._ends_hunk(counted=0 <= old - old_count == new - new_count <= padding):
                break
            line = self.lines[self.at]
            self.at += 1
            if line.startswith("\\ "):
                final_newline = bool(body) and body[-1][0] == "-"
                continue
            mark, text = (line[0], line[1:]) if line.startswith((" ", "-", "+")) else (" ", line)
            body.append((mark, text.removeprefix("\ufeff")))
            padding = 0 if line else padding + 1
            old, new = old + (mark != "+"), new + (mark != "-")
        del body[len(body) - padding :]
        if self.at == len(self.lines) and new < new_count and (not body or body[-1][0] != " "):
            raise cut_off()
        if any(mark != " " for mark, _ in body):
            hint = None if not numbers or (old_count and old == padding) else start - bool(old_count)
            self.edits.hunks.append(Hunk(tuple(body), hint, final_newline))

    def _ends_hunk(self, counted: bool) -> bool:
        """`counted` says the header's counts are met. They are often too small, so it only breaks a tie."""
        line = self.lines[self.at]
        if line.startswith(("@@", "diff --git ")) or self._is_header(self.at):
            return True
        if self.fence and _closes(line, self.fence):
            return True
        if counted and not self.fence and line[1:] not in self.known:
            after_blank = not self._peek(self.at - 1).strip()
            if line.rstrip() == "--" or (after_blank and re.match(r"- \S", line)):  # a signature, a bullet
                return True
        if line.startswith((" ", "-", "+", "\\ ")) or not line:
            return False
        return line not in self.known  # or else it is context that lost its space

    def _replacement(self) -> None:
        start = self.at
        if label := self._label(start - 1):
            self.edits.labels.append(label)
        end = next((i for i in range(start, len(self.lines)) if _REPLACE.fullmatch(self.lines[i])), None)
        if end is None:
            raise cut_off()
        body = tuple(line.removesuffix("\r") for line in self.lines[start:end])
        dividers = [i for i, line in enumerate(body) if _DIVIDER.fullmatch(line)]
        if not dividers or any(_SEARCH.fullmatch(line) and line not in self.known for line in body):
            raise Unreadable("broken-diff", "a SEARCH block lacks its ======= or >>>>>>> REPLACE line")
        # A heading's underline looks like the divider. The real one follows the longest match.
        split = next((i for i in reversed(dividers[:20]) if places(self.source, body[:i])), dividers[0])
        self.edits.replacements.append(Replacement(body[:split], body[split + 1 :]))
        self.at = end + 1


def _closes(line: str, marks: str) -> bool:
    return line.startswith(marks) and not line.rstrip().strip(marks[0])


def _git_names(pair: str) -> list[str]:
    """The two paths of a `diff --git` line. They may hold spaces, and are then split in the middle."""
    names = re.findall(r'"(?:\\.|[^"\\])*"|\S+', pair)
    middle = len(pair) // 2
    return names if len(names) == 2 else [pair[:middle], pair[middle + 1 :]]


def _unquoted(name: str) -> str:
    name = re.split(r"\t| \d{4}-\d\d-\d\d ", name)[0].strip()
    if len(name) < 2 or name[0] != '"' or name[-1] != '"':
        return name
    return os.fsdecode(
        re.sub(
            rb"\\(?:([0-3][0-7]{2})|(.))",
            lambda match: bytes([int(match[1], 8)]) if match[1] else _ESCAPES.get(match[2], match[2]),
            name[1:-1].encode("utf-8", "surrogateescape"),
        )
    )
