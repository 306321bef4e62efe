"""Making an input as small as it can be while it still shows what it showed."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from gatekeeper.fuzzing.inputs.input import Input

Piece = TypeVar("Piece")


def shrink(given: Input, holds: Callable[[Input], bool], tries: int) -> Input:
    def fewer(pieces: Sequence[Piece], build: Callable[[Sequence[Piece]], Input]) -> Input:
        nonlocal tries
        step = len(pieces)
        while step:
            at = 0
            while at < len(pieces) and tries > 0:
                tries -= 1
                if holds(build(rest := [*pieces[:at], *pieces[at + step :]])):
                    pieces = rest
                else:
                    at += step if step > 2 else 1  # a flag and its value may start anywhere
            step = step // 2 if step != 3 else 2
        return build(pieces)

    given = fewer(given.arguments, partial(_with_arguments, given))
    for unit in (rb"[^\n]*\n|[^\n]+", rb"[\w\x80-\xff]+|[^\w]"):
        for name, data in given.texts.items():
            given = fewer(re.findall(unit, data), partial(_with_pieces, given, name))
    return given


def _with_arguments(given: Input, arguments: Sequence[str]) -> Input:
    return given.with_arguments(*arguments)


def _with_pieces(given: Input, name: str, pieces: Sequence[bytes]) -> Input:
    return given.with_text(name, b"".join(pieces))
