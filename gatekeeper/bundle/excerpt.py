"""A target that is over the budget, cut to whole functions and an outline of the rest."""

from collections.abc import Sequence

from gatekeeper.languages.python.functions import Function
from gatekeeper.patch.source import joined

_LONGEST_GAP = 30  # lines between functions; more is a table or a long docstring


def excerpt(
    lines: Sequence[str], functions: Sequence[Function], wanted: Sequence[Function], room: int
) -> str | None:
    """As many of `wanted` as fit in `room` bytes, the earlier first. None if none does."""
    chosen: list[Function] = []
    left = room - _size(_render(lines, functions, []))
    for function in wanted:
        cost = _size(joined(lines[function.first - 1 : function.last])) - _size(
            joined(_outline(lines, function))
        )
        if cost <= left:
            chosen.append(function)
            left -= cost
    return _render(lines, functions, chosen) if chosen else None


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _render(lines: Sequence[str], functions: Sequence[Function], whole: Sequence[Function]) -> str:
    shown: list[str] = []
    at = 0
    for function in functions:
        shown += _between(lines, at, function.first - 1)
        shown += lines[function.first - 1 : function.last] if function in whole else _outline(lines, function)
        at = function.last
    return joined(shown + _between(lines, at, len(lines)))


def _outline(lines: Sequence[str], function: Function) -> list[str]:
    header = lines[function.node.lineno - 1]
    return [f"{header}  # [lines {function.first}-{function.last} not shown]"]


def _between(lines: Sequence[str], start: int, stop: int) -> list[str]:
    if stop - start <= _LONGEST_GAP:
        return list(lines[start:stop])
    landmarks = [line for line in lines[start:stop] if line.startswith(("import ", "from ", "class "))]
    return [f"# [most of lines {start + 1}-{stop} not shown]", *landmarks]
