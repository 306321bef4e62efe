"""What a caller can see of a script's run, as languages/python/runtime/replay.py lists it, and how two runs differ."""

import json
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec

from gatekeeper.oracle.result import Result
from gatekeeper.workspace.stream import Stream

_MARK = b"\nfacts: "
ILL_TYPED = "is ill-typed"  # the interpreter raised a TypeError or the like
FAILURES = ("raises", "fails", ILL_TYPED)  # the library words what it "raises", and the interpreter the rest
_ONLY_IF_SO = ("warns", "is shared")  # that such a fact is absent says something too


class Fact(NamedTuple):
    code: str
    kind: str
    text: str

    @property
    def error_class(self) -> str:
        return self.text.partition(":")[0]


@dataclass(frozen=True)
class Mismatch:
    before: Sequence[Fact]  # those of the old version, up to here
    old: Fact | None
    new: Fact | None


def split(result: Result) -> tuple[list[Fact], Result]:
    """The facts, and the result without them: what the calls printed and wrote."""
    printed, mark, listed = result.stdout.data.rpartition(_MARK)
    if not mark:
        return [], result
    try:
        facts = msgspec.convert(json.loads(listed), list[Fact])
    except (ValueError, RecursionError, msgspec.ValidationError):
        return [], result
    return facts, replace(result, stdout=Stream(printed))


def first_mismatch(old: Sequence[Fact], new: Sequence[Fact]) -> Mismatch | None:
    """A fact that only the new version has, such as a new attribute, takes nothing from a caller."""
    theirs: dict[tuple[str, bool], deque[Fact]] = defaultdict(deque)
    for fact in new:
        theirs[fact.code, fact.kind == "warns"].append(fact)
    for at, was in enumerate(old):
        waiting = theirs[was.code, was.kind == "warns"]
        now = waiting.popleft() if waiting else None
        if was.kind == ILL_TYPED and now and now.kind in FAILURES:
            return None
        if not now or not _agree(was, now):
            return Mismatch(old[:at], was, now)
    for waiting in theirs.values():
        for now in waiting:
            if now.kind in _ONLY_IF_SO:
                return Mismatch(old, None, now)
    return None


def _agree(old: Fact, new: Fact) -> bool:
    if old.kind not in FAILURES or new.kind not in FAILURES:
        return old == new
    return old.text == new.text if "raises" in (old.kind, new.kind) else old.error_class == new.error_class
