"""Finding the edits in a reply, amid prose, fences and reasoning."""

import re
from collections.abc import Sequence

from gatekeeper.core.reasons import Reason
from gatekeeper.languages.python.syntax.parsing import parse
from gatekeeper.patch import markers, names
from gatekeeper.patch.edits import Block, Edits
from gatekeeper.patch.header_paths import header_path, split_git_paths
from gatekeeper.patch.hunks import Hunk, Replacement, places
from gatekeeper.patch.markers import DIVIDER, REPLACE, SEARCH
from gatekeeper.patch.reasoning import without_reasoning
from gatekeeper.patch.refusal import Unreadable, cut_off
from gatekeeper.patch.source import joined

_FENCE = re.compile(r"( *)(`{3,}|~{3,})([^`]*)")
_INDEX = re.compile(rf"Index: ({names.FILE})\s*")  # Subversion's and CVS's header
_TRANSCRIPTS = ("sh", "bash", "shell", "console", "text", "output")  # languages of a command or its output
_NOT_AN_EDIT = re.compile(
    r"((old|new|new file|deleted file) mode [0-7]{6}|(rename|copy) (from|to) \S+|GIT binary patch"
    r"|Binary files .* differ)\s*"
)
# Each costs a parse or a search of the target, so these keep a long reply from taking minutes.
_MOST_CLOSING_FENCES = 200
_MOST_DIVIDERS = 20


def scan(lines: Sequence[str], source: Sequence[str]) -> Edits:
    """`source` is the target: a fence, tag or marker that is a line of it is content and not structure."""
    scanner = _Scanner(without_reasoning(lines, frozenset(source)), source)
    scanner.read()
    return scanner.edits


class _Scanner:
    """Reads a reply once, line by line, and sorts each line into an edit, a block or prose.

    Models miscount hunks and mistype markers, so neither can say where an edit ends. Where a line could be
    structure or content, the target decides: a line that it holds is content.
    """

    def __init__(self, lines: list[str], source: Sequence[str]) -> None:
        self.lines = lines
        self.source = source
        self.known = frozenset(source)
        self.at = 0
        self.end = len(lines)  # where the blank tail starts
        while self.end and not lines[self.end - 1].strip():
            self.end -= 1
        self.fence = ""  # the marks that opened the block of edits we are in
        self.in_envelope = False  # between "*** Begin Patch" and "*** End Patch"
        self.above = ""  # the last line of prose, unless an edit or a fence has come since
        self.edits = Edits()

    def read(self) -> None:
        while self.at < len(self.lines):
            line = self.lines[self.at].removesuffix("\r")
            self.at += 1
            if self.fence and _closes(line, self.fence):
                self.fence = ""
            elif not self.fence and (fence := _FENCE.fullmatch(line)):
                self._open(len(fence[1]), fence[2], fence[3].strip())
            elif not self._read_structure(line):
                self._read_prose(line)
                continue
            self.above = ""
        if self.fence or self.in_envelope:
            raise cut_off()

    def _read_structure(self, line: str) -> bool:
        """Read the header or the edit that starts at `line`. False if none does."""
        if self._is_marker(line, SEARCH):
            self._note_file(self.above)
            self._replacement()
        elif self._starts_hunk(line):
            self._note_file(self.above)
            self._hunk(line)
        elif header := self._header(self.at - 1):
            self._name(*header)
            self.at += 1
            self._first_hunk()
        elif line.startswith("diff --git "):
            self._name(*split_git_paths(line.removeprefix("diff --git ")))
        elif line.startswith("diff -") and self._header(self.at):
            pass  # the header below it names the file
        elif line.startswith("+++ ") and line[4:].strip():
            self._name(line[4:])
        elif index := _INDEX.fullmatch(line[: names.LONGEST_LINE]):
            self._name(index[1])
        elif envelope := markers.ENVELOPE.fullmatch(line):
            self.in_envelope = envelope[1].lower() == "begin"
        elif action := markers.FILE_ACTION.fullmatch(line):
            self._name(action[2].rstrip(" *"))
            if action[1].lower() != "update file":
                self.edits.file_operations.append(line.strip())
            self._first_hunk()
        elif _NOT_AN_EDIT.fullmatch(line):
            self.edits.file_operations.append(line.strip())
        else:
            return False
        return True

    def _read_prose(self, line: str) -> None:
        if self.edits.hunks and self._is_stray_edit(line):
            raise Unreadable(Reason.BROKEN_DIFF, f"the line {line[:100]!r} stands outside any hunk")
        if line.startswith(("    ", "\t")) and not self._peek(self.at - 2).strip():  # Markdown's other block
            self.edits.introductions.append(names.introduced_files(self.above))
        self.edits.prose.append(line)
        if line.strip():
            self.above = line

    def _peek(self, index: int) -> str:
        return self.lines[index] if 0 <= index < len(self.lines) else ""

    def _is_content(self, line: str) -> bool:
        """Whether the line is the target's own, with or without a diff's mark."""
        return line in self.known or (line.startswith((" ", "-", "+")) and line[1:] in self.known)

    def _is_marker(self, line: str, marker: str) -> bool:
        if line.rstrip() == marker:
            return True
        return markers.resembles(line, marker) and not self._is_content(line)

    def _starts_hunk(self, line: str) -> bool:
        return line.startswith("@@") or (bool(markers.RANGES.match(line)) and not self._is_content(line))

    def _header(self, index: int) -> tuple[str, str] | None:
        """The two names, if a diff's header starts at this line."""
        first = self._peek(index)
        second = self._peek(index + 1)
        if first[1:] in self.known:
            return None
        if first.startswith("--- ") and second.startswith("+++ "):
            return first[4:], second[4:]
        old = markers.OLD_NAME.fullmatch(first)
        new = markers.NEW_NAME.fullmatch(second)
        if old and new and self._starts_hunk(self._peek(index + 2)):
            return old[1], new[1]
        return None

    def _is_stray_edit(self, line: str) -> bool:
        if line.startswith("+"):
            return bool(self.fence) or not re.match(r"\+ \S", line)  # which is a bullet
        return line.startswith("-") and bool(line[1:].strip()) and line[1:] in self.known

    def _name(self, *written: str) -> None:
        for name in map(header_path, written):
            if name == "/dev/null":
                self.edits.file_operations.append(name)
            else:
                self.edits.paths.append(name)

    def _note_file(self, above: str) -> None:
        """Keep what the line above an edit says of its file."""
        if label := names.label(above):
            self.edits.labels.append(label)
        else:
            self.edits.introductions.append(names.introduced_files(above))

    def _open(self, indent: int, marks: str, info: str) -> None:
        start = self.at
        end = self._closing_line(start, indent, marks)
        self.lines[start : end + 1] = [
            line.removeprefix(" " * indent) for line in self.lines[start : end + 1]
        ]
        body = self.lines[start:end]
        language, *more = re.split(r"[\s:]+", info)
        named = names.label((more[-1] if more else language).rpartition("=")[2].strip("\"'"))
        above = named or self.above
        fresh = [line for line in body if line not in self.known]
        if any(_is_file_header(line) for line in fresh):
            self.fence = marks
        elif any(self._is_marker(line, SEARCH) or self._starts_hunk(line) for line in fresh):
            self.fence = marks
            self._note_file(above)
        elif language in ("diff", "patch", "udiff"):
            self.fence = marks
            self._note_file(above)
            self._hunk("")
        else:
            language = "" if named and not more else language.lower()
            lines = tuple(line.removesuffix("\r") for line in body)
            self.edits.blocks.append(Block(lines, language, names.label(above)))
            introduced = names.introduced_files(above)
            if language not in _TRANSCRIPTS or any(name.endswith((".sh", ".txt")) for name in introduced):
                self.edits.introductions.append(introduced)
            self.at = end + 1

    def _closing_line(self, start: int, indent: int, marks: str) -> int:
        ends = (
            i
            for i in range(start, len(self.lines))
            if _closes(self.lines[i].removeprefix(" " * indent), marks)
        )
        first = next(ends, None)
        if first is None:
            return self._short_fence(start, marks)
        if self.lines[first] in self.known and parse(joined(self.lines[start:first])) is None:
            # The file has such a line too, in a docstring perhaps. Then the block ends where it compiles.
            later = (end for end, _ in zip(ends, range(_MOST_CLOSING_FENCES), strict=False))
            return next((end for end in later if parse(joined(self.lines[start:end]))), first)
        return first

    def _short_fence(self, start: int, marks: str) -> int:
        """The one line that closes a block but for a missing mark. It is made whole."""
        short = [i for i in range(start, len(self.lines)) if self.lines[i].strip() == marks[1:]]
        if len(short) != 1 or self.lines[short[0]] in self.known:
            raise cut_off()
        self.lines[short[0]] = marks
        return short[0]

    def _first_hunk(self) -> None:
        """After a file's name, a hunk may start with no "@@" line."""
        if not self._starts_hunk(self._peek(self.at)):
            self._hunk("")

    def _hunk(self, header: str) -> None:
        anchors = [_anchor(header)]
        while not markers.RANGES.match(header) and self._peek(self.at).startswith("@@"):
            header = self.lines[self.at]
            anchors.append(_anchor(header))
            self.at += 1
        numbers = markers.RANGES.match(header)
        start = 0
        old_count = new_count = -1  # unknown
        if numbers:
            start, old_count, new_count = (int(n or 1) for n in numbers.groups())
        body: list[tuple[str, str]] = []
        final_newline = None
        padding = 0  # blank lines at the end, which may belong to the prose below
        old = new = 0  # the lines read for each side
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
            padding = padding + 1 if self._is_padding(line) else 0
            if mark != "+":
                old += 1
            if mark != "-":
                new += 1
        del body[len(body) - padding :]
        # Blank context may have lost its spaces, but then it makes up both counts alike.
        is_short = new - padding < new_count and not 0 <= old - old_count == new - new_count
        if self.at >= self.end and is_short and (not body or body[-1][0] != " "):
            raise cut_off()
        if any(mark != " " for mark, _ in body):
            hint = None
            if numbers and not old_count:
                hint = start  # an insertion names the line before it
            elif numbers and old != padding:
                hint = start - 1
            self.edits.hunks.append(Hunk(tuple(body), hint, final_newline, tuple(filter(None, anchors))))

    def _is_padding(self, line: str) -> bool:
        """A blank line that is not the file's own blank line with a diff's space before it."""
        return not line.strip() and line != " " and (not line or line[1:] not in self.known)

    def _ends_hunk(self, counted: bool) -> bool:
        """`counted` says the header's counts are met. They are often too small, so it only breaks a tie."""
        line = self.lines[self.at]
        if self._starts_hunk(line) or line.startswith("diff --git ") or self._header(self.at):
            return True
        if self.fence and _closes(line, self.fence):
            return True
        if counted and self.at >= self.end:
            return True
        if line.startswith("+++ b/") and self._starts_hunk(self._peek(self.at + 1)):  # half a header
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
        end = next(
            (i for i in range(start, len(self.lines)) if self._is_marker(self.lines[i], REPLACE)), None
        )
        if end is None:
            raise cut_off()
        body = tuple(line.removesuffix("\r") for line in self.lines[start:end])
        split = self._divider(body)
        if split is None or any(self._is_marker(line, SEARCH) and line not in self.known for line in body):
            raise Unreadable(Reason.BROKEN_DIFF, "a SEARCH block lacks its ======= or >>>>>>> REPLACE line")
        self.edits.replacements.append(Replacement(body[:split], body[split + 1 :]))
        self.at = end + 1

    def _divider(self, body: Sequence[str]) -> int | None:
        usual = [i for i, line in enumerate(body) if markers.is_usual(line, DIVIDER)]
        if usual:
            # A heading's underline looks like the divider. The real one follows the longest match.
            return next(
                (i for i in reversed(usual[:_MOST_DIVIDERS]) if places(self.source, body[:i])), usual[0]
            )
        slipped = [i for i, line in enumerate(body) if self._is_marker(line, DIVIDER)]
        return slipped[0] if len(slipped) == 1 else None


def _is_file_header(line: str) -> bool:
    return line.startswith(("+++ ", "diff --git ")) or bool(markers.FILE_ACTION.fullmatch(line))


def _anchor(header: str) -> str:
    """What a hunk's "@@" line says after its numbers, or in their place."""
    numbers = markers.RANGES.match(header)
    if numbers:
        return header[numbers.end() :].strip()
    before, _, after = header.removeprefix("@@").partition("@@")
    return after.strip() or before.strip()


def _closes(line: str, marks: str) -> bool:
    return line.startswith(marks) and not line.rstrip().strip(marks[0])
