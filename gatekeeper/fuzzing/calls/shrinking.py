"""Making a script smaller while it still shows a difference."""

from collections.abc import Callable, Iterator

from gatekeeper.fuzzing.calls.edits import Edits, spots_in, with_node
from gatekeeper.fuzzing.calls.script import Node, Script, as_orders, literal, without_unbound

_MOST_TRIES = 250  # each is a millisecond's run, and a fork


def shrink(script: Script, edits: Edits, holds: Callable[[Script], bool]) -> Script:
    tried = {as_orders(script)}
    while True:
        for smaller in _smaller(script, edits):
            orders = as_orders(smaller)
            if len(tried) > _MOST_TRIES:
                return script
            if orders not in tried and any(step.key for step in smaller):
                tried.add(orders)
                if holds(smaller):
                    script = smaller
                    break
        else:
            return script


def _smaller(script: Script, edits: Edits) -> Iterator[Script]:
    for length in range(1, len(script)):
        yield without_unbound(script[:length])
    for at in range(len(script)):
        yield without_unbound(script[:at] + script[at + 1 :])
    for at in range(len(script)):
        yield from edits.without_an_argument(script, at)
    for at, path, node in spots_in(script):
        for simpler in _simpler(node):
            yield without_unbound(with_node(script, at, path, simpler))


def _simpler(node: Node) -> Iterator[Node]:
    items, value = () if node.kind == "call" else node.children, node.value
    if len(items) > 2:
        yield from (
            node.with_children(*half) for half in (items[: len(items) // 2], items[len(items) // 2 :])
        )
    for at in range(len(items) if node.kind != "tuple" or len(items) > 3 else 0):  # a short tuple is a record
        yield node.with_children(*items[:at], *items[at + 1 :])
    if isinstance(value, str | bytes) and len(value) > 3:
        half = len(value) // 2
        yield from map(literal, (value[:half], value[half:], value[:-1], value[1:]))
