"""Where the `@@ class` and `@@ def` lines above a hunk say that it belongs."""

import ast
import re
from collections.abc import Sequence

from gatekeeper.languages.python.functions import FunctionNode, first_line
from gatekeeper.languages.python.syntax.parsing import parse
from gatekeeper.patch.source import joined

_DEFINITION = re.compile(r"\s*(?:async\s+)?(def|class)\s+(\w+)")


def regions(lines: Sequence[str], anchors: Sequence[str]) -> list[range] | None:
    """The stretches of `lines` that fit the anchors, each anchor inside the one before it.

    None if an anchor is no line of the file: models also write remarks there.
    """
    bodies = _bodies(lines)
    found = [range(len(lines))]
    for anchor in anchors:
        starts = _lines_named(lines, anchor)
        if not starts:
            return None
        inner = []
        for start in starts:
            outer = next((region for region in found if start in region), None)
            if outer:
                inner.append(bodies.get(start, range(start, outer.stop)))
        found = inner
    return found


def _lines_named(lines: Sequence[str], anchor: str) -> list[int]:
    """A definition is known by its name, since models shorten its signature."""
    wanted = _identity(anchor)
    return [index for index, line in enumerate(lines) if _identity(line) == wanted]


def _identity(line: str) -> tuple[str, ...]:
    definition = _DEFINITION.match(line)
    return definition.groups() if definition else (line.strip(),)


def _bodies(lines: Sequence[str]) -> dict[int, range]:
    """By the index of each `def` and `class` line: all of it, with its decorators and the blank lines after."""
    tree = parse(joined(lines))
    if not tree:
        return {}
    bodies = {}
    for node in ast.walk(tree):
        if isinstance(node, FunctionNode | ast.ClassDef):
            stop = node.end_lineno or node.lineno
            while stop < len(lines) and not lines[stop].strip():
                stop += 1
            bodies[node.lineno - 1] = range(first_line(node) - 1, stop)
    return bodies
