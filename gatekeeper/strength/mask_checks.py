"""Masks that match nothing, or hide more than what varies."""

import re
from collections.abc import Iterator, Sequence

from gatekeeper.fuzzing.warm_up import KnownResults
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.session import Session

_CONSTANT_WORD = re.compile(r"[^\W\d]{3,}")


def mask_warnings(session: Session, known: KnownResults) -> Iterator[str]:
    if not (patterns := session.project.config.volatile):
        return
    runs = [result for _, result in known], session.run_later([scenario for scenario, _ in known])
    for pattern in patterns:
        first, second = (
            [match[0] for text in _texts(results) for match in pattern.finditer(text)] for results in runs
        )
        name = f"the mask {pattern.pattern!r}"
        if not any(map(pattern.search, _texts(runs[0]))):
            yield f"{name} matches nothing that the scenarios print. Remove it."
        elif steady := [one for one, other in zip(first, second, strict=False) if one == other]:
            yield f"{name} hides text that was the same in two runs, such as {steady[0][:60]!r}. Narrow it."
        elif len(words := _steady_words(first[0], second[0] if second else "")) > 2:
            yield f"{name} hides words that don't vary, such as {' '.join(words[:6])!r}. Narrow it."


def _texts(results: Sequence[Result]) -> list[str]:
    return [s.data.decode(errors="replace") for result in results for s in result.streams().values() if s]


def _steady_words(one: str, other: str) -> list[str]:
    return [word for word in _CONSTANT_WORD.findall(one) if word in _CONSTANT_WORD.findall(other)]
