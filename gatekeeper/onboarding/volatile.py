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
    texts = [
        [for_display(s.data) if s else "" for s in result.streams().values()] for result in (first, second)
    ]
    lines = [[line for text in each for line in text.split("\n")] for each in texts]
    if len(lines[0]) != len(lines[1]):
        return []
    patterns = list(
        dict.fromkeys(pattern for one, other in zip(*lines, strict=True) for pattern in _patterns(one, other))
    )
    masks = Masks(tuple(re.compile(pattern, re.MULTILINE) for pattern in patterns))
    masked = masks.masked(first)
    if len(patterns) > _MOST_PATTERNS or masked != masks.masked(second) or is_mostly_masked(masked):
        return []
    return patterns


def _patterns(one: str, other: str) -> Iterator[str]:
    ones, others = _TOKEN.findall(one), _TOKEN.findall(other)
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
    mutate = [(a, b) if a != b or a.isdigit() else None for a, b in zip(pieces, others, strict=True)]
    is_hex = any(pair and re.search("[a-f]", "".join(pair)) for pair in mutate)
    return "".join(
        next((shape for shape in _SHAPES[is_hex:] if all(re.fullmatch(shape, each) for each in pair)), r"\S+")
        if pair
        else re.escape(piece)
        for piece, pair in zip(pieces, mutate, strict=True)
    )
