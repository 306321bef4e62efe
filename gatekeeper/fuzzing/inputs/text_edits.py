"""Edits of a text as a whole: its lines, its columns and its encoding."""

import re
from collections.abc import Callable, Iterator, Sequence
from random import Random

from gatekeeper.fuzzing.inputs.palette import SPACES
from gatekeeper.fuzzing.inputs.places import NUMBER, text_of

WORD = re.compile(r"\w+")
_FIELD = re.compile(r"[^,;|\t=:\n\"]+")
_CHUNK = re.compile(r"\S+")
_TOKEN = re.compile(r"\w+|[^\w\s]|\s+")
_SEPARATORS = (",", "\t", ";", "|", "=", ":", " ")
_CHARACTERS_SEARCHED = 3000

Word = Callable[[], str]


def random_span(text: str, random: Random) -> tuple[int, int]:
    """A number, a word, a field or a mark."""
    start = random.randrange(len(text) - _CHARACTERS_SEARCHED) if len(text) > _CHARACTERS_SEARCHED else 0
    pattern = random.choice((NUMBER, WORD, WORD, _FIELD, _FIELD, _CHUNK, _TOKEN))
    matches = list(pattern.finditer(text, start, start + _CHARACTERS_SEARCHED))
    return random.choice(matches).span() if matches else (0, len(text))


def field_spans(text: str) -> list[tuple[int, int]]:
    """The words and numbers of its first two lines and its last, which most likely stand for the rest."""
    lines = [match.span() for match in re.finditer(r".+", text)]
    spans = []
    for start, end in dict.fromkeys([*lines[1:2], *lines[:1], *lines[-1:]]):
        for pattern in (NUMBER, WORD):
            spans += [match.span() for match in pattern.finditer(text, start, end)][:12]
    return list(dict.fromkeys(spans))


def runs_of_marks(text: str) -> list[tuple[int, int]]:
    """For each of a few characters that are no letter or digit, a run of it; at a line's start, if there is one."""
    runs: dict[str, tuple[int, int]] = {}
    for pattern in (r"(?m)^([^\w\n])\1*", r"([^\w\n])\1*"):
        for match in re.finditer(pattern, text[:_CHARACTERS_SEARCHED]):
            runs.setdefault(match[1], match.span())
    return list(runs.values())[:4]


def separator_of(text: str) -> str:
    """The one that the most lines hold."""
    lines = text.split("\n")[:20]
    return max(_SEPARATORS, key=lambda separator: sum(separator in line for line in lines))


def whole_text_edits(text: str) -> Iterator[str]:
    """The ways in which real files differ from a clean one."""
    lines = text.splitlines(keepends=True) or ["\n"]
    body = text.removesuffix("\n")
    yield from ("", "\n", " \n", "x\n", lines[0], "".join(lines[:2]), "".join(lines[1:]), text * 2)
    yield from (body, f"{body}\n\n", f"\n{text}", f"{body}\n  \n", f"{body}\n{lines[-1]}", f" {text}")
    yield from (text.replace("\n", end) for end in ("\r\n", "\r", "\n\n", " \n"))
    yield from (f"\ufeff{text}", text[: len(text) // 2], text.upper(), text.lower(), text.replace(" ", "\t"))
    yield from (
        lines[0] + "".join(lines[:0:-1]),
        "".join(lines[::-1]),
        f"{body}\udce9\n",
        f"\udcff{text}",
        f"{body}\0\n",
    )
    yield re.sub(r"(?<=[a-z]) (?=[a-z])", "-", text)
    yield text_of(text.encode("utf-16", "replace"))
    yield from (text.replace("\n", space, 1) for space in SPACES)
    separator = separator_of(text)
    rows = [line.split(separator) for line in body.split("\n")]
    for column in range(min(len(rows[0]), 8)):
        yield _joined([row[:column] + row[column + 1 :] for row in rows], separator)
        # The same column twice, with other values the second time.
        others = [rows[0], *rows[:0:-1]]
        yield _joined(
            [row + other[column : column + 1] for row, other in zip(rows, others, strict=True)], separator
        )
        for value in ("".join(rows[-1][column : column + 1]), "", "0", "-1"):
            yield _joined(
                [rows[0], *([*row[:column], value, *row[column + 1 :]] for row in rows[1:])], separator
            )
        for inside in (separator, "\n", "\r\n", '""'):
            last = [*rows[-1][:column], f'"a{inside}b"', *rows[-1][column + 1 :]]
            yield _joined([*rows[:-1], last], separator)
    yield _joined([row[::-1] for row in rows], separator)
    yield _joined(rows, f"{separator} ")


def _joined(rows: list[list[str]], separator: str) -> str:
    return "".join(separator.join(row) + "\n" for row in rows)


def with_rows(text: str, count: int, random: Random, are_distinct: bool) -> str:
    """With `count` lines. New ones are copies, with other words and numbers if they are to be distinct."""
    lines = text.removesuffix("\n").split("\n")
    models = lines[1:] or lines
    renamed = random.randrange(4)  # which word of a line gets a new ending
    while len(lines) < count:
        line = random.choice(models)
        words = list(WORD.finditer(line))
        if are_distinct and words:
            word = words[renamed % len(words)]
            ending = chr(ord("a") + len(lines) % 26) * (1 + len(lines) // 26 % 9)
            new = str(len(lines)) if word[0].isdigit() else word[0] + ending
            line = line[: word.start()] + new + line[word.end() :]
        lines.append(line)
    return "".join(f"{line}\n" for line in lines[:count])


def edit_lines(text: str, random: Random, word: Word, other_text: str) -> str:
    """One random edit of whole lines. `other_text` is one to borrow lines from."""
    lines = text.removesuffix("\n").split("\n")
    at, other = random.randrange(len(lines)), random.randrange(len(lines))
    line = lines[at]
    separator = separator_of(text)
    fields = line.split(separator)
    column = random.randrange(len(fields))
    match random.randrange(14):
        case 0:
            del lines[at]
        case 1:
            lines.insert(other, line)
        case 2:
            lines[at], lines[other] = lines[other], line
        case 3:
            lines.insert(at, random.choice(("", " ", word(), word() + line, f"{word()} {word()}")))
        case 4:
            lines[at] = random.choice((" ", "\t", "    ", word(), word() + " ")) + line
        case 5:
            lines[at] = line + random.choice((separator, " ", "")) + random.choice((word(), "", "x"))
        case 6:
            lines.insert(at + random.randint(0, 1), random.choice(other_text.split("\n")))
        case 7:
            lines = lines[: at + 1] if random.random() < 0.5 else [*lines[: min(at, 1)], line]
        case 8:
            lines[at] = separator.join(fields[:column] + fields[column + 1 :])
        case 9:
            lines[at] = line[: random.randint(0, len(line))]
        case 10 | 11:  # a tie: one field is the same as in another line
            theirs = lines[other].split(separator)
            lines[at] = separator.join(
                [*fields[:column], *theirs[column : column + 1], *fields[column + 1 :]]
            )
        case _:  # nearly the same line twice
            start, end = random_span(line, random)
            old = line[start:end]
            new = random.choice(
                (old.swapcase(), old.title(), old + "a", "A" + old, "0", "1", old + "0", word())
            )
            lines.insert(random.choice((at, at + 1, len(lines))), line[:start] + new + line[end:])
    return "\n".join(lines) + "\n" * text.endswith("\n")


def with_column(text: str, start: int, end: int, values: Sequence[str], random: Random) -> str:
    """The field at that span, and those in its place in the lines after it, each with one of `values`."""
    line_start = text.rfind("\n", 0, start) + 1
    pattern = NUMBER if NUMBER.fullmatch(text[start:end]) else WORD
    column = len(pattern.findall(text, line_start, start))
    lines = text[line_start:].split("\n")
    for at, line in enumerate(lines[:50]):
        for field in list(pattern.finditer(line))[column : column + 1]:
            lines[at] = line[: field.start()] + random.choice(values) + line[field.end() :]
    return text[:line_start] + "\n".join(lines)
