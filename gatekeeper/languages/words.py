"""The words in a program's source that inputs can be made from."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

_LONGEST_WORD = 400  # a longer literal is a template or a help text, and no value that a user would give


@dataclass(frozen=True)
class Words:
    changed: tuple[str, ...] = ()  # from the changed statements
    near: tuple[str, ...] = ()  # from the functions that hold those
    others: tuple[str, ...] = ()  # from the rest of the files
    families: tuple[tuple[str, ...], ...] = ()  # words that the code lists together
    modules: tuple[str, ...] = ()  # the changed files' names, since a plugin is often chosen by that
    variables: tuple[str, ...] = ()  # of the environment, read near the change
    is_shell: bool = False


def fits_in_argument(word: str) -> bool:
    return len(word) <= _LONGEST_WORD and not re.search("[\0\ud800-\udfff]", word)


def boundaries(number: float) -> list[str]:
    """The number, and one on each side of it."""
    if isinstance(number, float):
        if not math.isfinite(number):
            return []
        return [repr(number), repr(number + 0.5), repr(number - 0.5)]
    if abs(number) >= 1 << 80:
        return []
    return [str(number), str(number + 1), str(number - 1)]


def words_in(text: str) -> Iterator[str]:
    """The literals of a language that we don't parse, roughly."""
    for quoted, number, word in re.findall(r"""["']([^"'\n]*)["']|\b(\d{1,18})\b|(-*[\w.]+)""", text):
        if number:
            yield from boundaries(int(number))
        else:
            yield quoted or word
