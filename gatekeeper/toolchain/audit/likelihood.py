"""Which of several scripts that fit a call is the one to name in a finding."""

import os
import re
from collections.abc import Iterable

from gatekeeper.toolchain.callgraph.facts import Script

_NAME = re.compile(r"[^\W_]+")


def likeliest_first(paths: Iterable[str], caller: Script, line: int) -> list[str]:
    """Those whose name the caller's line spells, as it does a subcommand's; then those that lie nearest to it."""
    written = os.fsdecode(b"".join(caller.source.split(b"\n")[line - 1 : line]))
    words = set(_NAME.findall(written))

    def rank(path: str) -> tuple[bool, int]:
        name = os.path.splitext(os.path.basename(path))[0]
        return not words.issuperset(_NAME.findall(name)), -len(os.path.commonpath([caller.path, path]))

    return sorted(paths, key=rank)
