"""Edits that go wrong only on a value which the search can't make, such as another class or a subclass."""

import ast
from collections import Counter, defaultdict

from gatekeeper.core.change import Side
from gatekeeper.languages.python.astdiff.matching import Delta
from gatekeeper.languages.python.astdiff.shared_expressions import quote
from gatekeeper.languages.python.astdiff.statements import Key, Statement, called_name
from gatekeeper.languages.python.risks.bindings import Found


def subclasses_let_in(delta: Delta) -> Found:
    """`isinstance` for a test of `type`, or the reverse. A library's callers may pass a subclass."""
    exact: Counter[Side] = Counter()
    loose: dict[Side, list[tuple[Statement, ast.AST]]] = defaultdict(list)
    for statement in delta.changed:
        for node in statement.nodes:
            match node:
                case ast.Call(ast.Name("type"), [_]):
                    exact[statement.side] += 1
                case ast.Call(ast.Name("isinstance")):
                    loose[statement.side].append((statement, node))
    for side in Side:
        if len(loose[side]) > len(loose[side.other]) and exact[side] < exact[side.other]:
            statement, node = loose[side][-1]
            yield (
                statement,
                f"{quote(node)} on {statement.place} holds for a subclass, and a test of `type` does not",
            )


def other_name_tested(delta: Delta) -> Found:
    """As from `kind == int` to `kind is not bool`. The two agree only while `kind` has no third value."""
    variables = {name for each in delta.changed for name in each.variables(ast.Store)}
    for each in (*delta.old, *delta.new):
        if each.function and each.scope in delta.scopes:
            variables |= each.variables(ast.Store)
            variables.update(node.arg for node in ast.walk(each.function.args) if isinstance(node, ast.arg))
    tested: dict[tuple[Side, Key], dict[str, Statement]] = defaultdict(dict)
    for statement in delta.changed:
        for node in statement.nodes:
            match node:
                case ast.Compare(
                    subject, [ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot()], [ast.Name(name)]
                ):
                    if name not in variables:
                        tested[statement.side, statement.key_of(subject)][statement.names.get(name, name)] = (
                            statement
                        )
    for (side, key), new in tested.items():
        old = tested.get((Side.OLD, key), {})
        lost, gained = sorted(old.keys() - new.keys()), sorted(new.keys() - old.keys())
        if side is Side.NEW and lost and gained:
            statement = new[gained[0]]
            yield (
                statement,
                f"{statement.place} tests for `{gained[0]}` where the old code tested for `{lost[0]}`",
            )


def hoisted_from_handlers(delta: Delta) -> Found:
    """A call that only an `except` made now runs before the `try`, on values that it never met."""
    in_handlers: set[Key] = set()
    elsewhere: set[Key] = set()
    for statement in delta.old:
        if statement.scope in delta.scopes:
            is_handling = any(isinstance(home.node, ast.ExceptHandler) for home, _ in statement.homes())
            (in_handlers if is_handling else elsewhere).update(key for key, _ in _calls(statement))
    tries = [each for each in delta.new if isinstance(each.node, ast.Try)]
    for statement in (*delta.changed, *delta.moved):
        if any(each.parent is statement.parent and each.order > statement.order for each in tries):
            for key, call in _calls(statement):
                if statement.side is Side.NEW and key in in_handlers - elsewhere:
                    yield (
                        statement,
                        f"{quote(call)} on {statement.place} ran only after an error, and may raise",
                    )
                    break


def _calls(statement: Statement) -> list[tuple[Key, ast.AST]]:
    return [(statement.key_of(node), node) for node in statement.nodes if called_name(node)]
