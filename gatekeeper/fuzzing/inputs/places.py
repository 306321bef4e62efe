"""The pieces of text that an input is made of, and finding a value in them."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from gatekeeper.fuzzing.inputs.input import Input

_LONGEST_TEXT = 1 << 16
_LONGEST_WORD = 5000
_LONGEST_NAME = 60
_MOST_FINDS = 6  # of one value in one text
ENVIRONMENT = ""  # stands beside the paths of folders
NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?|\d+")


class Place(NamedTuple):
    kind: str  # "text" (stdin or a file), "argument", "variable", "variable name" or "name" (of a file)
    key: str


class Span(NamedTuple):
    place: Place
    start: int
    end: int


def text_of(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def bytes_of(text: str) -> bytes:
    return re.sub("[\ud800-\udc7f\udd00-\udfff]", "?", text).encode(errors="surrogateescape")


def places_of(given: Input, listed: frozenset[str] = frozenset()) -> dict[Place, str]:
    """`listed` are the folders that the program lists, and ENVIRONMENT if it goes through that."""
    found = {Place("text", name): text_of(data) for name, data in given.texts.items()}
    for at, word in enumerate(given.arguments):
        found[Place("argument", str(at))] = word
    for name, value in given.scenario.env.items():
        if not is_fixed_variable(name):
            found[Place("variable", name)] = value
            if ENVIRONMENT in listed:
                found[Place("variable name", name)] = name
    for path, _ in given.fixtures:
        if (os.path.dirname(path) or ".") in listed:
            found[Place("name", path)] = os.path.basename(path)
    return found


def with_place(given: Input, place: Place, text: str) -> Input:
    """The input unchanged, if that text can't stand there."""
    if place.kind == "text":
        return given.with_text(place.key, bytes_of(text[:_LONGEST_TEXT]))
    word = text_of(bytes_of(text[:_LONGEST_WORD].replace("\0", "")))
    if not word.isprintable() and re.search("[\udc80-\udcff]", word):  # a scenario file could not hold it
        return given
    if place.kind == "argument":
        return given.with_argument(int(place.key), word)
    if place.kind == "variable":
        return given.with_env({**given.scenario.env, place.key: word})
    if place.kind == "variable name":
        if not word or "=" in word or is_fixed_variable(word):
            return given
        return given.with_env(
            {word if name == place.key else name: value for name, value in given.scenario.env.items()}
        )
    data = dict(given.fixtures).get(place.key)
    if data is None or not is_file_name(word):
        return given
    return given.with_special(place.key, None).with_text(os.path.join(os.path.dirname(place.key), word), data)


def is_fixed_variable(name: str) -> bool:
    """Whether the sandbox or the interpreter needs it as it is."""
    return bool(re.fullmatch(r"HOME|PATH|PWD|TMPDIR|LANG|LC_\w+|LD_\w+|PYTHON\w*|VIRTUAL_ENV", name))


def is_file_name(word: str) -> bool:
    return word not in ("", ".", "..", "~") and len(word) <= _LONGEST_NAME and not re.search("[/\0]", word)


def with_span(given: Input, span: Span, text: str, new: str) -> Input:
    """`text` is what the span's place holds."""
    return with_place(given, span.place, text[: span.start] + new + text[span.end :])


def find_value(places: dict[Place, str], value: str) -> list[Span]:
    """Where the program may have got `value` from: as it is, in another letter case, or as an equal number."""
    if not value:
        return []
    spans = [Span(place, *found) for place, text in places.items() for found in _occurrences(text, value)]
    if spans:
        return spans
    is_number = NUMBER.fullmatch(value) and len(value) < 20
    for place, text in places.items():
        if is_number:
            for match in NUMBER.finditer(text[:4000]):
                if len(match[0]) < 20 and float(match[0]) == float(value):
                    spans.append(Span(place, *match.span()))
        elif len(text.lower()) == len(text):
            spans += [Span(place, *found) for found in _occurrences(text.lower(), value.lower())]
    return spans[: 2 * _MOST_FINDS]


def _occurrences(text: str, value: str) -> Iterator[tuple[int, int]]:
    """Those that are not part of a longer word."""
    start = text.find(value)
    found = 0
    while start >= 0 and found < _MOST_FINDS:
        end = start + len(value)
        is_cut = (value[0].isalnum() and text[start - 1 : start].isalnum()) or (
            value[-1].isalnum() and text[end : end + 1].isalnum()
        )
        if not is_cut:
            found += 1
            yield start, end
        start = text.find(value, start + 1)
