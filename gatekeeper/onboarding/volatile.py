"""The narrowest masks that make two runs of a scenario the same."""

import re
from collections.abc import Iterator

from gatekeeper.core.encoding import for_display
from gatekeeper.oracle.mask_breadth import is_mostly_masked
from gatekeeper.oracle.masks import Masks
from gatekeeper.oracle.result import Result

_TOKEN = re.compile(r"\w+(?:[.:-]\w+)*|\s+|.")
_MOST_PATTERNS = 5  # a result that needs more varies in too many ways to be trusted
_SHAPES = (r"\d+", r"[0-9a-f]+", r"0x[0-9a-f]+", r"[A-Za-z0-9]+", r"\w+")


def suggest_masks(first: Result, second: Result) -> list[str]:
    """Patterns for these masked results; none if more than words within lines differ, or most of them do."""
    ones = _lines(first)
    others = _lines(second)
    if len(ones) != len(others):
        return []
    found: list[str] = []
    for one, other in zip(ones, others, strict=True):
        found += _patterns(one, other)
    patterns = list(dict.fromkeys(found))
    masks = Masks(tuple(re.compile(pattern, re.MULTILINE) for pattern in patterns))
    masked = masks.masked(first)
    if len(patterns) > _MOST_PATTERNS or masked != masks.masked(second) or is_mostly_masked(masked):
        return []
    return patterns


def _lines(result: Result) -> list[str]:
    lines = []
    for stream in result.streams().values():
        lines += for_display(stream.data if stream else b"").split("\n")
    return lines


def _patterns(one: str, other: str) -> Iterator[str]:
    ones = _TOKEN.findall(one)
    others = _TOKEN.findall(other)
    for at, (word, twin) in enumerate(zip(ones, others, strict=False)):
        if word != twin:
            # The words in front pin the mask to this place, and stay visible in gold.
            steady = next((n for n in range(at, 0, -1) if ones[n - 1] != others[n - 1]), 0)
            before = "".join(ones[max(steady, at - 3) : at])
            yield (f"(?<={re.escape(before)})".replace("\\ ", " ") if before else "^") + _shape(word, twin)


def _shape(word: str, twin: str) -> str:
    pieces, others = (re.split(r"([.:-])", each) for each in (word, twin))
    if pieces[1::2] != others[1::2]:
        return r"[\w.:-]+"
    # Two runs can't show which digits will vary later, so every number in the word is masked.
    pairs = list(zip(pieces, others, strict=True))
    varying = [(a, b) for a, b in pairs if a != b or a.isdigit()]
    shapes: tuple[str, ...] = _SHAPES
    if any(re.search("[a-f]", a + b) for a, b in varying):
        shapes = _SHAPES[1:]  # one piece is hex, so the others are not decimal either
    pattern = ""
    for a, b in pairs:
        if (a, b) in varying:
            fitting = (shape for shape in shapes if re.fullmatch(shape, a) and re.fullmatch(shape, b))
            pattern += next(fitting, r"\S+")
        else:
            pattern += re.escape(a)
    return pattern
