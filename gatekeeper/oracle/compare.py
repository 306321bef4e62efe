"""How one result differs from another."""

from collections.abc import Iterator, Sequence

from gatekeeper.core.encoding import spell_out
from gatekeeper.core.limits import MIB, OUTPUT_BYTES
from gatekeeper.core.verdict import Difference
from gatekeeper.oracle.masks import Masks
from gatekeeper.oracle.result import Result
from gatekeeper.workspace.caps import SETTINGS
from gatekeeper.workspace.stream import Stream

_LINES_SHOWN, _LINES_COMPARED, _WIDTH = 12, 200, 160
_ENDINGS = {
    "timeout": "timed out",
    "flood": f"printed over {OUTPUT_BYTES // MIB} MiB",
    "missing": "can't start",
    "memory": f"passed the cap on memory, {SETTINGS['memory']}",
    "processes": f"passed the cap on processes, {SETTINGS['processes']}",
    "disk": f"passed the cap on disk space, {SETTINGS['disk']}",
    "depth": "nested folders too deeply",
}


def how_it_ended(result: Result) -> str:
    return _ENDINGS.get(result.ending, str(result.exit_code))


def differences(old: Result, new: Result) -> tuple[Difference, ...]:
    found = []
    if how_it_ended(old) != how_it_ended(new):
        found.append(Difference("exit_code", f"its exit code ({how_it_ended(old)} -> {how_it_ended(new)})"))
    before, after = old.streams(), new.streams()
    others = old.other_streams() | new.other_streams()
    for key in before | after:
        if key in others:
            was, now = before.get(key) or Stream(b""), after.get(key) or Stream(b"")
            if was != now:
                found.append(Difference(*key, tuple(_lines(was, now))))
        elif (key in before) != (key in after):
            found.append(Difference(*key, ("no longer written" if key in before else "newly written",)))
        elif not _same(before[key], after[key]):
            found.append(Difference(*key, tuple(_lines(before[key], after[key]))))
    return tuple(found)


def masked_differences(masks: Masks, olds: Sequence[Result], new: Result) -> tuple[Difference, ...]:
    """What the masks hide although it is the same in all of `olds`. Masked, the results must be equal."""
    found = []
    for key, stream in new.streams().items():
        earlier = [seen for old in olds if (seen := old.streams().get(key))]
        if stream and earlier and not _varies_alike(masks, earlier, stream):
            found.append(Difference(*key, tuple(_lines(earlier[0], stream))))
    return tuple(found)


def _varies_alike(masks: Masks, olds: Sequence[Stream], new: Stream) -> bool:
    if new in olds:
        return True
    if new.digest:
        return len({old.digest for old in olds}) > 1
    frame, values = masks.split(new.data)
    splits = [masks.split(old.data) for old in olds]
    if any(old_frame != frame or len(seen) != len(values) for old_frame, seen in splits):
        return False
    columns = zip(values, *(seen for _, seen in splits), strict=True)
    return all(value in seen or len(set(seen)) > 1 for value, *seen in columns)


def _same(old: Stream | None, new: Stream | None) -> bool:
    return old.digest == new.digest if old and new and (old.digest or new.digest) else old == new


def _lines(old: Stream | None, new: Stream | None) -> Iterator[str]:
    import difflib

    if not old or not new:
        yield "now deleted" if old else "no longer deleted"
        return
    if old.digest or new.digest:
        yield f"too long to show; SHA-256 {(old.digest or 'none')[:12]} -> {(new.digest or 'none')[:12]}"
        return
    before, after = (_split(stream.data) for stream in (old, new))
    start = _common(before, after)
    before, after = before[start : start + _LINES_COMPARED], after[start : start + _LINES_COMPARED]
    shown = []
    for tag, a, b, c, d in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if tag != "equal":
            skip = max(0, _common(before[a], after[c]) - _WIDTH // 2) if tag == "replace" else 0
            shown += [f"- {_spelt(line, skip)}" for line in before[a:b][: _LINES_SHOWN // 2]]
            shown += [f"+ {_spelt(line, skip)}" for line in after[c:d][: _LINES_SHOWN // 2]]
    if start:
        yield f"@ line {start + 1}"
    yield from shown[:_LINES_SHOWN]
    if len(shown) >= _LINES_SHOWN:
        yield "..."


def _split(data: bytes) -> list[str]:
    *whole, last = data.decode(errors="surrogateescape").split("\n")
    return [f"{line}\n" for line in whole] + [last] * bool(last)


def _common(old: Sequence[str], new: Sequence[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(old), len(new)))


def _spelt(line: str, skip: int) -> str:
    """The line with its invisible characters spelt out, cut to the part where it starts to differ."""
    body = line.removesuffix("\n")
    part = "..." * bool(skip) + body[skip : skip + _WIDTH] + "..." * (len(body) > skip + _WIDTH)
    trimmed = part.rstrip(" ")
    spelt = spell_out(trimmed)
    return spelt + "\\x20" * (len(part) - len(trimmed)) + ("" if body != line else " (no newline at the end)")
