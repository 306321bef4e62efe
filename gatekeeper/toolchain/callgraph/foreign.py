"""The calls of a script in a language that is not parsed, as far as single lines give them away."""

import os
import re
from collections.abc import Iterator

from gatekeeper.core.encoding import for_display
from gatekeeper.toolchain.callgraph.facts import Call
from gatekeeper.toolchain.callgraph.resolve import Resolver

_COMMENT = re.compile(r"\s*(#|//|/?\*|--)")
_LAUNCH = re.compile(r"""(?i)(?:exec|system|cmd|spawn|popen|passthru)\w*\s*\(?\s*(["'`])(.+?)\1""")


def foreign_calls(path: str, source: bytes, names: Resolver) -> Iterator[Call]:
    for number, row in enumerate(for_display(source).split("\n"), 1):
        if _COMMENT.match(row):
            continue
        for _, command in _LAUNCH.findall(row[:1000]):
            start = names.line(command, os.path.dirname(path))
            if start.targets and not start.computed:
                yield Call(start.targets, number, way="relayed")
