"""The repo's own path in gold. It is stored as a placeholder, so that gold passes in a clone elsewhere."""

import os
import re
from dataclasses import replace
from pathlib import Path

from gatekeeper.oracle.masks import map_streams
from gatekeeper.oracle.result import Result
from gatekeeper.workspace.stream import Stream

PLACEHOLDER = b"<gatekeeper:repo>"


def with_placeholder(result: Result, top: Path) -> Result:
    whole_path = re.compile(rb"(?<![\w.-])%s(?![\w-])" % re.escape(os.fsencode(top)))

    def change(stream: Stream) -> Stream:
        if stream.digest or PLACEHOLDER in stream.data:  # the path could not be put back in these
            return stream
        return replace(stream, data=whole_path.sub(PLACEHOLDER, stream.data))

    return map_streams(result, change)


def with_path(gold: Result, top: Path) -> Result:
    """The gold as it would have been recorded in this checkout."""
    path = os.fsencode(top)
    return map_streams(gold, lambda stream: replace(stream, data=stream.data.replace(PLACEHOLDER, path)))


def other_checkout(gold: Result, result: Result, top: Path) -> str | None:
    """The path that gold holds wherever `result` has this checkout's, if nothing else differs."""
    here = os.fsencode(top)
    for key, stream in result.streams().items():
        recorded = gold.streams().get(key)
        if not stream or not recorded or here not in stream.data:
            continue
        pieces = stream.data.split(here)
        length = (len(recorded.data) - sum(map(len, pieces))) // (len(pieces) - 1)
        there = recorded.data[len(pieces[0]) :][:length]
        if there.startswith(b"/") and there != here and there.join(pieces) == recorded.data:
            return os.fsdecode(there)
    return None
