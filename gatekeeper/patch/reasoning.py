"""Dropping the reasoning that a model writes before its answer. It may hold edits that were given up."""

import re
from collections.abc import Sequence

from gatekeeper.patch.refusal import cut_off
from gatekeeper.patch.source import joined

_TAG = r"(?:think|thinking|thought|reasoning)>"


def without_reasoning(lines: Sequence[str], known: frozenset[str]) -> list[str]:
    opened = re.match(rf"\s*<{_TAG}", joined(lines))
    for index, line in enumerate(lines):
        tag = re.search(f"</{_TAG}", line)
        if not tag or line in known or (line[0] in " +-" and line[1:] in known):
            continue
        # Some servers drop the opening tag. A closing one then stands at either end of a line of prose.
        if opened or tag.start() == 0 or (line[0] not in " +" and not line[tag.end() :].strip()):
            return [line[tag.end() :].lstrip(), *lines[index + 1 :]]
    if opened:
        raise cut_off()
    return list(lines)
