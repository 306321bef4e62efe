"""What is left out of a comparison: volatile text, and the parts that a scenario ignores."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

from gatekeeper.oracle.result import Result
from gatekeeper.workspace.stream import Stream

STABLE = "<stable>"
# The classic oracle's two, in its order. They always apply, so that its gold and ours are the same bytes.
_CLASSIC = (re.compile(r"\d{4}-\d{2}-\d{2}T\d{2}:\d{2}:\d{2}"), re.compile(r"pid=\d+"))
_FRAME = re.compile(
    rb'^((?: +\|)? +)File ".*", line \d+, in .*\n(?:\1  .*\n)*(?:\1\[Previous line repeated .*\n)?', re.M
)


def map_streams(result: Result, change: Callable[[Stream], Stream]) -> Result:
    files = {path: stream and change(stream) for path, stream in result.files.items()}
    effects = {key: change(stream) for key, stream in result.effects.items()}
    earlier = tuple(map_streams(step, change) for step in result.earlier)
    stdout, stderr = change(result.stdout), change(result.stderr)
    return replace(result, stdout=stdout, stderr=stderr, files=files, effects=effects, earlier=earlier)


def without(ignore: Collection[str], result: Result) -> Result:
    if ignore and result.earlier:
        return result.with_each_step(lambda step: without(ignore, step))
    if "stderr" in ignore:
        return replace(result, stderr=Stream(b""))
    if "frames" in ignore and not result.stderr.digest:
        return replace(result, stderr=Stream(_FRAME.sub(b"", result.stderr.data)))
    return result


class Masks:
    def __init__(self, volatile: tuple[re.Pattern[str], ...]) -> None:
        self._patterns = (*_CLASSIC, *volatile)

    def apply(self, data: bytes) -> bytes:
        return self.split(data, STABLE)[0]

    def split(self, data: bytes, mark: str = "\udcff<stable>") -> tuple[bytes, list[str]]:
        """The text with `mark` for each match, and the matches. By default no printed text can pass as one."""
        hidden: list[str] = []

        def hide(match: re.Match[str]) -> str:
            hidden.append(match[0])
            return mark

        text = data.decode(errors="surrogateescape")
        for pattern in self._patterns:
            text = pattern.sub(hide, text)
        return text.encode(errors="surrogateescape"), hidden

    def masked(self, result: Result) -> Result:
        """The result as gold holds it."""
        return map_streams(result, lambda stream: Stream(self.apply(stream.data), stream.masked_digest))
