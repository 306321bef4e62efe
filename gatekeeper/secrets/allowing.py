"""Clearing false alarms by the fingerprints in `[[allow_secret]]`.

A stored fingerprint is of the text that a rule matched when it was made, and rules differ in where they cut: one
takes the password of a URL, another `://user:password@`. So the cuts round a find are tried too.
"""

import re
from collections.abc import Collection, Iterable, Iterator

from gatekeeper.secrets.secret import Secret, fingerprint

_EDGE = re.compile(r"(?<![^\W_])|(?![^\W_])")  # any place but the middle of a run of letters and digits
_MOST_EDGES = 30  # on each side of a find, and at each end within it
_MOST_PLACES = 5  # keeps the message short for a file that is full of keys
_SHORTEST_PART = 16  # a shorter allowed value, such as "example1", could be most of a real password


def not_allowed(secrets: Iterable[Secret], text: str, allowed: Collection[str]) -> list[Secret]:
    """`secrets` were found in `text`."""
    return [secret for secret in secrets if not _is_allowed(secret, text, allowed)]


def _is_allowed(secret: Secret, text: str, allowed: Collection[str]) -> bool:
    if not allowed:
        return False
    if secret.fingerprint in allowed:
        return True
    places = re.finditer(re.escape(secret.value), text)
    for _, place in zip(range(_MOST_PLACES), places, strict=False):
        covered: set[int] = set()
        for start, end in _cuts_over(text, *place.span()):
            is_whole = start <= place.start() and place.end() <= end
            if (is_whole or end - start >= _SHORTEST_PART) and fingerprint(text[start:end]) in allowed:
                covered.update(range(max(start, place.start()), min(end, place.end())))
        if len(covered) > len(secret.value) / 2:
            return True
    return False


def _cuts_over(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The stretches of the line that overlap the one from `start` to `end`."""
    line_start = text.rfind("\n", 0, start) + 1
    line_end = text.find("\n", end)
    if line_end < 0:
        line_end = len(text)
    edges = [edge.start() for edge in _EDGE.finditer(text, line_start, line_end)]
    before = [edge for edge in edges if edge < start][-_MOST_EDGES:]
    within = [edge for edge in edges if start <= edge <= end]
    after = [edge for edge in edges if edge > end][:_MOST_EDGES]
    within = sorted({*within[:_MOST_EDGES], *within[-_MOST_EDGES:]})
    for first in before + within:
        for last in within + after:
            if first < last:
                yield first, last


def how_to_allow(harmless: str) -> str:
    """The lines of config that clear the fingerprint `harmless`."""
    return f'  [[allow_secret]]\n  fingerprint = "{harmless}"\n  reason = "why it is harmless"'
