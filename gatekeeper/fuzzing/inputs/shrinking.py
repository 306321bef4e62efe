"""Making an input as small as it can be while it still shows what it showed."""

import re
import stat
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TypeVar

from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.oracle.scenario import Step

Piece = TypeVar("Piece")
_LINE = rb"[^\n]*\n|[^\n]+"
_TOKEN = rb"[\w\x80-\xff]+|[^\w]"


def shrink(given: Input, holds: Callable[[Input], bool], tries: int, fixed: Collection[str] = ()) -> Input:
    """Drop steps, arguments, lines and then words, for as long as `holds`. The texts in `fixed` stay whole."""

    def fewer(pieces: Sequence[Piece], build: Callable[[Sequence[Piece]], Input]) -> Input:
        nonlocal tries
        step = len(pieces)
        while step:
            at = 0
            while at < len(pieces) and tries > 0:
                tries -= 1
                rest = [*pieces[:at], *pieces[at + step :]]
                if holds(build(rest)):
                    pieces = rest
                elif step > 2:
                    at += step
                else:  # a flag and its value may start anywhere
                    at += 1
            step = 2 if step == 3 else step // 2
        return build(pieces)

    given = fewer(given.scenario.before, partial(_with_steps, given, "before"))
    given = fewer(given.scenario.after, partial(_with_steps, given, "after"))
    given = fewer(given.arguments, partial(_with_arguments, given))
    for unit in (_LINE, _TOKEN):
        for name, data in given.texts.items():
            if name not in fixed:
                given = fewer(re.findall(unit, data), partial(_with_pieces, given, name))
    return given


def without_needless_setup(given: Input, original: Input, holds: Callable[[Input], bool]) -> Input:
    """Put back each file and variable that `holds` does not need changed. `original` is the input's scenario."""
    for path, _ in (*given.special_files, *given.fixtures):
        simpler = given.without_file(path)
        if simpler != given and holds(simpler):
            given = simpler
    for path, state in given.special_files:
        if state and stat.S_ISREG(state.mode) and state.data:
            emptied = given.with_special(path, state._replace(data=b""))
            given = emptied if holds(emptied) else given
    for name, value in given.scenario.env.items():
        env = {other: its_value for other, its_value in given.scenario.env.items() if other != name}
        if value != original.scenario.env.get(name) and holds(given.with_env(env)):
            given = given.with_env(env)
    return given


def _with_steps(given: Input, key: str, steps: Sequence[Step]) -> Input:
    return given.with_fields(**{key: tuple(steps)})


def _with_arguments(given: Input, arguments: Sequence[str]) -> Input:
    return given.with_arguments(*arguments)


def _with_pieces(given: Input, name: str, pieces: Sequence[bytes]) -> Input:
    return given.with_text(name, b"".join(pieces))
