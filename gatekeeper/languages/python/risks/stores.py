"""An object's state is now set on the other side of a call. That shows only if the call raises, or reads it."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from gatekeeper.core.change import Side
from gatekeeper.languages.python.astdiff.matching import Delta
from gatekeeper.languages.python.astdiff.statements import Key, Statement, called_name
from gatekeeper.languages.python.operations import is_known
from gatekeeper.languages.python.risks.bindings import Found

_LEAVES = ast.Return | ast.Raise | ast.Break | ast.Continue
_Pair = tuple[tuple[str, ...], Key, str]  # a function, an attribute that it sets, and a name that it calls


def stores_across_calls(delta: Delta) -> Found:
    old, new = (_orders(delta, side) for side in Side)
    for pair, orders in new.items():
        before = old.get(pair, {})
        if len(orders) == len(before) == 1 and orders.keys() != before.keys():
            [(way, store)] = orders.items()
            yield store, f"{store.place} now runs {way} the call of `{pair[2]}`, which matters if that raises"


def _orders(delta: Delta, side: Side) -> dict[_Pair, dict[str, Statement]]:
    """Whether each store may run "before" or "after" each call, with the store."""
    by_scope: dict[tuple[str, ...], list[Statement]] = defaultdict(list)
    for statement in delta.side(side):
        # An object whose `__init__` raises is seen by nobody.
        if statement.scope in delta.scopes and statement.function and statement.scope[-1:] != ("__init__",):
            by_scope[statement.scope].append(statement)
    orders: dict[_Pair, dict[str, Statement]] = defaultdict(dict)
    for scope, statements in by_scope.items():
        for (store, target), (caller, name) in product(_stores(statements), _calls(statements, delta)):
            if _may_run_before(store, caller):
                orders[scope, target, name]["before"] = store
            elif store is caller or _may_run_before(caller, store):
                orders[scope, target, name]["after"] = store
    return orders


def _stores(statements: Sequence[Statement]) -> Iterator[tuple[Statement, Key]]:
    for statement in statements:
        for node in statement.nodes:
            match node:
                case ast.Attribute(ast.Name("self"), ctx=ast.Store()):
                    yield statement, statement.key_of(node)


def _calls(statements: Sequence[Statement], delta: Delta) -> Iterator[tuple[Statement, str]]:
    """Less the built-in operations, on whose rare values the search works in other ways."""
    for statement in statements:
        for name in filter(None, map(called_name, statement.nodes)):
            if not is_known(name) and name not in delta.helpers:
                yield statement, name


def _may_run_before(first: Statement, second: Statement) -> bool:
    """In one pass through their function."""
    if first.order >= second.order or isinstance(first.node, _LEAVES):
        return False
    blocks = dict(second.homes())
    for home, block in first.homes():
        if home in blocks:
            return blocks[home] == block or not isinstance(home.node, ast.If)
        body = getattr(home.node, block, None)
        if isinstance(home.node, ast.If) and body and isinstance(body[-1], _LEAVES):
            return False
    return True
