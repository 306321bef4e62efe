"""Which definition a line belongs to."""

import ast
from collections.abc import Iterator
from functools import cached_property

from gatekeeper.core.change import FileChange, Side
from gatekeeper.languages.protocol import Home
from gatekeeper.languages.python.proof import TOP_LEVEL, defined_name
from gatekeeper.languages.python.syntax.parsing import tree_of


class Homes:
    def __init__(self, file: FileChange) -> None:
        self._file = file

    def of(self, side: Side, line: int) -> Home:
        inside = [name for name, node in self._named[side] if node.lineno <= line <= (node.end_lineno or 0)]
        name = inside[-1] if inside else TOP_LEVEL
        code = [[ast.dump(node) for each, node in self._named[version] if each == name] for version in Side]
        return Home(name, ascii(code))

    @cached_property
    def _named(self) -> dict[Side, list[tuple[str, ast.stmt]]]:
        return {side: list(_named(tree_of(self._file.on(side) or b"").body, "")) for side in Side}


def _named(body: list[ast.stmt], owner: str) -> Iterator[tuple[str, ast.stmt]]:
    for node in body:
        own = defined_name(node)
        if own or not owner:
            name = ".".join(filter(None, (owner, own))) or TOP_LEVEL
            yield name, node
            if isinstance(node, ast.ClassDef):
                yield from _named(node.body, name)
