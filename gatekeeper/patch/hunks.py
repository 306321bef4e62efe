"""Hunks and search/replace blocks, applied by exact match: all or nothing, and never by a guess."""

from collections.abc import Sequence
from dataclasses import dataclass

from gatekeeper.core.reasons import Reason
from gatekeeper.patch.anchors import regions
from gatekeeper.patch.refusal import Unreadable


@dataclass(frozen=True)
class Hunk:
    """`body` holds (mark, text), the mark being " ", "-" or "+". A header's counts are never trusted."""

    body: tuple[tuple[str, str], ...]
    start: int | None = None  # where the header puts the old lines, counted from 0
    final_newline: bool | None = None  # set by "\ No newline at end of file"
    anchors: tuple[str, ...] = ()  # what its "@@" lines say after any numbers, the outermost first


@dataclass(frozen=True)
class Replacement:
    search: tuple[str, ...]
    replace: tuple[str, ...]


def places(lines: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """Every index at which `wanted` starts."""
    whole = tuple(lines)
    part = tuple(wanted)
    return [
        i for i, line in enumerate(whole) if part and line == part[0] and whole[i : i + len(part)] == part
    ]


def apply_hunks(lines: Sequence[str], hunks: Sequence[Hunk]) -> list[str]:
    """Each hunk is placed in the original. Their context may overlap; their edits may not."""
    removed: set[int] = set()
    added: dict[int, list[str]] = {}
    for number, hunk in enumerate(dict.fromkeys(hunks), 1):
        at = _place(lines, hunk, f"hunk {number}")
        taken = set(added)
        for mark, text in hunk.body:
            if (mark == "-" and at in removed) or (mark == "+" and at in taken):
                raise Unreadable(
                    Reason.OVERLAPPING_EDITS, f"hunk {number} edits lines that another hunk edits too"
                )
            if mark == "+":
                added.setdefault(at, []).append(text)
                continue
            if mark == "-":
                removed.add(at)
            at += 1
    result = []
    for index, line in enumerate(lines):
        result += added.get(index, []) + ([] if index in removed else [line])
    return result + [text for at in sorted(added) if at >= len(lines) for text in added[at]]


def apply_replacements(lines: Sequence[str], replacements: Sequence[Replacement]) -> list[str]:
    """Each block applies to the result of the one before."""
    result = list(lines)
    for number, block in enumerate(replacements, 1):
        at = _only_place(result, block.search, places(result, block.search), f"SEARCH block {number}")
        result[at : at + len(block.search)] = block.replace
    return result


def _place(lines: Sequence[str], hunk: Hunk, what: str) -> int:
    old = [text for mark, text in hunk.body if mark != "+"]
    if not old and hunk.start is not None and hunk.start <= len(lines):
        return hunk.start
    # Models pad a hunk with blank context that runs past the end of the file.
    if not places(lines, old):
        for mark, text in reversed(hunk.body):
            if mark != " " or text.strip() or len(old) == 1:
                break
            old.pop()
    found = places(lines, old)
    if hunk.start in found:
        return found[found.index(hunk.start)]
    if hunk.anchors and found:
        found = _places_within_anchors(lines, hunk, found, len(old), what)
    return _only_place(lines, old, found, what)


def _places_within_anchors(
    lines: Sequence[str], hunk: Hunk, found: list[int], length: int, what: str
) -> list[int]:
    """Those of the places `found` that the hunk's anchors allow."""
    named = regions(lines, hunk.anchors)
    if named is None:
        return found
    inside = []
    for at in found:
        if any(at < region.stop and at + length > region.start for region in named):
            inside.append(at)
    if inside:
        return inside
    # After its numbers, git names the last definition above the hunk, which may have ended by then.
    if hunk.start is not None or any(region.stop in found for region in named):
        return found
    anchor = hunk.anchors[-1][:100]
    raise Unreadable(
        Reason.DOES_NOT_APPLY, f"{what} does not fit the file: its old lines are not under {anchor!r}"
    )


def _only_place(lines: Sequence[str], old: Sequence[str], found: list[int], what: str) -> int:
    if not old:
        raise Unreadable(Reason.AMBIGUOUS_EDIT, f"{what} quotes no line of the file, so it has no place")
    if len(found) == 1:
        return found[0]
    if found:
        where = " and ".join(str(at + 1) for at in found[:2])
        raise Unreadable(Reason.AMBIGUOUS_EDIT, f"{what} fits at lines {where}; it needs more context")
    present = set(lines)
    stranger = next((text for text in old if text not in present), None)
    why = "its old lines are not together" if stranger is None else f"no line reads {stranger[:100]!r}"
    raise Unreadable(Reason.DOES_NOT_APPLY, f"{what} does not fit the file: {why}")
