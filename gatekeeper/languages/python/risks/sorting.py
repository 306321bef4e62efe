"""A sort, and a write to what it sorts by, that have changed places. That shows only where the write makes a tie."""

import ast
from collections.abc import Iterator

from gatekeeper.core.change import Side
from gatekeeper.languages.python.astdiff.matching import Delta
from gatekeeper.languages.python.astdiff.statements import Statement, called_name
from gatekeeper.languages.python.risks.bindings import Found


def resorted(delta: Delta) -> Found:
    old, new = (dict(_sorts(delta, side)) for side in (Side.OLD, Side.NEW))
    for (scope, field, is_written_later), statement in new.items():
        if (scope, field, is_written_later) not in old and (scope, field, not is_written_later) in old:
            when = "before" if is_written_later else "after"
            yield (
                statement,
                f"{statement.place} sorts by `{field}` {when} that is last set, and the old code does not",
            )


def _sorts(delta: Delta, side: Side) -> Iterator[tuple[tuple[tuple[str, ...], str, bool], Statement]]:
    """For each field that a sort's key reads: whether its function writes that field afterwards."""
    statements = [statement for statement in delta.side(side) if statement.scope in delta.scopes]
    for statement in statements:
        for call in statement.nodes:
            if isinstance(call, ast.Call) and called_name(call) in ("sort", "sorted"):
                later = [
                    each
                    for each in statements
                    if each.function is statement.function and each.order > statement.order
                ]
                stores = [
                    node
                    for each in later
                    for node in each.nodes
                    if isinstance(getattr(node, "ctx", None), ast.Store)
                ]
                written = {_field(node.slice if isinstance(node, ast.Subscript) else node) for node in stores}
                for keyword in call.keywords:
                    for field in filter(None, map(_field, ast.walk(keyword.value))):
                        yield (statement.scope, field, field in written), statement


def _field(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return node.attr
    return str(node.value) if isinstance(node, ast.Constant) and not isinstance(node.value, bool) else ""
