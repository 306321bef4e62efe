"""Which parts of a changed statement the other side has too, and so were moved and not written."""

import ast
from collections.abc import Iterable

from gatekeeper.core.change import Side
from gatekeeper.languages.python.astdiff.statements import Key, Statement, called_name
from gatekeeper.languages.python.syntax.nodes import unparse

OPPOSITES: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.NotEq: ast.Eq, ast.NotIn: ast.In, ast.IsNot: ast.Is}


def positive(test: ast.AST) -> ast.AST:
    """A condition without its negation. `>=` is not the negation of `<`: think of sets, or NaN."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return positive(operand)
        case ast.Compare(left, [op], comparators) if type(op) in OPPOSITES:
            return ast.Compare(left, [OPPOSITES[type(op)]()], comparators)
    return test


def outline(node: ast.AST) -> Key:
    """What a node does, whatever it does it to."""
    words = [called_name(node) or getattr(node, "attr", ""), type(getattr(node, "op", None)).__name__]
    if isinstance(node, ast.Call):
        words += [str(len(node.args)), *(str(keyword.arg) for keyword in node.keywords)]
    return type(node).__name__, *words


class SharedExpressions:
    def __init__(self, changed_on_the_other_side: Iterable[Statement]) -> None:
        nodes = [
            (s, node) for s in changed_on_the_other_side for node in s.nodes if isinstance(node, ast.expr)
        ]
        self._whole = {statement.key_of(node) for statement, node in nodes}
        self._conditions = {statement.key_of(positive(node)) for statement, node in nodes}
        self._outlines = {outline(node) for _, node in nodes}

    def whole(self, statement: Statement, node: ast.AST) -> bool:
        return statement.key_of(node) in self._whole

    def condition(self, statement: Statement, node: ast.AST) -> bool:
        return statement.key_of(positive(node)) in self._conditions

    def in_outline(self, node: ast.AST) -> bool:
        return outline(node) in self._outlines


def shared_by_side(changed: list[Statement]) -> dict[Side, SharedExpressions]:
    return {side: SharedExpressions(s for s in changed if s.side != side) for side in Side}


def quote(node: ast.AST, width: int = 60) -> str:
    text = unparse(node).strip().partition("\n")[0]
    return f"`{text if len(text) <= width else text[: width - 3] + '...'}`"
