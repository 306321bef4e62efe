"""A function that calls itself, and now does so through one more. The same input then needs a deeper stack."""

import ast
from collections import defaultdict
from collections.abc import Mapping, Sequence

from gatekeeper.languages.python.astdiff.matching import Delta
from gatekeeper.languages.python.astdiff.statements import FunctionNode, Statement
from gatekeeper.languages.python.risks.bindings import Found


def longer_recursions(delta: Delta) -> Found:
    if not delta.helpers:
        return
    before, after = _calls(delta.old), _calls(delta.new)
    for statement in delta.new:
        node = statement.node
        if isinstance(node, FunctionNode) and node.name in before and node.name not in delta.helpers:
            was, now = _shortest_cycle(before, node.name), _shortest_cycle(after, node.name)
            if 0 < was < now:
                yield (
                    statement,
                    (
                        f"each level of the recursion in `{node.name}` now takes {now} frames where it took {was}, "
                        "so deeply nested input ends in a RecursionError sooner"
                    ),
                )


def _calls(statements: Sequence[Statement]) -> dict[str, set[str]]:
    """For each function, the names that it calls plainly or on `self`."""
    found: dict[str, set[str]] = defaultdict(set)
    for statement in statements:
        for node in statement.nodes if statement.function else ():
            match node:
                case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("self" | "cls"), name)) if (
                    statement.function
                ):
                    found[statement.function.name].add(name)
    return found


def _shortest_cycle(calls: Mapping[str, set[str]], start: str) -> int:
    """0 if it never comes back to itself."""
    seen: set[str] = set()
    level = {start}
    length = 0
    while level:
        length += 1
        level = {callee for name in level for callee in calls.get(name, ())} - seen
        if start in level:
            return length
        seen |= level
    return 0
