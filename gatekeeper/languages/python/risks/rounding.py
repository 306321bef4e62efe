"""Arithmetic that rounds in another way, or at another point.

A division or a rounding loses digits, so `a * 100 / b` is not `a / b * 100`, and `round(a * b)` is not
`round(a) * b`. The two differ on few inputs, often one in thousands, and no mutant calls for those.
"""

import ast
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from gatekeeper.core.change import Side
from gatekeeper.languages.python.astdiff.matching import Delta
from gatekeeper.languages.python.astdiff.statements import Statement, called_name
from gatekeeper.languages.python.risks.bindings import Found

_ROUNDING = frozenset({"round", "quantize", "floor", "ceil", "trunc"})
_OPERATORS: dict[type[ast.operator], str] = {
    ast.Div: "a division",
    ast.Mult: "a product",
    ast.Add: "a sum",
    ast.Sub: "a sum",
}
_EXACT = ("a product", "a sum")

_Nesting = tuple[str, str]  # an operation, and one that gives it an operand


def regrouped(delta: Delta) -> Found:
    """One nesting that involves an inexact step is gone, and another has come."""
    old, new = (list(_nestings(delta, side)) for side in (Side.OLD, Side.NEW))
    before, after = (Counter(nesting for nesting, _ in found) for found in (old, new))
    lost = list(before - after)
    for nesting, statement in new if lost else ():
        if nesting not in before:
            words = f"has {' of '.join(nesting)}, where the old code has {' of '.join(lost[0])}"
            yield statement, f"{statement.place} {words}. The two round differently on a few inputs"
            return


def _nestings(delta: Delta, side: Side) -> Iterator[tuple[_Nesting, Statement]]:
    statements = delta.side(side)
    rounders = _ROUNDING | _functions_that_round(statements, delta.helpers)
    for statement in delta.changed:
        if statement.side is side:
            values = _values_set_once([each for each in statements if each.function is statement.function])
            for node in statement.nodes:
                outer, operands = _operation(node, rounders)
                for operand in operands:
                    value = values.get(operand.id, operand) if isinstance(operand, ast.Name) else operand
                    inner, _ = _operation(value, rounders)
                    if inner and not (outer in _EXACT and inner in _EXACT):
                        yield (outer, inner), statement


def _operation(node: ast.AST, rounders: Collection[str]) -> tuple[str, Sequence[ast.expr]]:
    """What it is, in words, and its operands; nothing if it is no arithmetic."""
    match node:
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS and not any(map(_is_text, (left, right))):
            return _OPERATORS[type(op)], (left, right)
        case ast.AugAssign(_, op, value) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)], (value,)
        case ast.Call(ast.Name("sum"), [ast.GeneratorExp(item) | ast.ListComp(item)]):
            return "a sum", (item,)
        case ast.Call(ast.Attribute(value, "quantize")):
            return "`quantize`", (value,)
        case ast.Call(_, [value, *_]) if called_name(node) in rounders:
            return f"`{called_name(node)}`", (value,)
        case ast.FormattedValue(value, _, ast.JoinedStr([*_, ast.Constant(str(spec))])) if spec.endswith("%"):
            return "a product", (value,)  # it multiplies by 100
    return "", ()


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def _functions_that_round(statements: Sequence[Statement], helpers: Collection[str]) -> set[str]:
    """Those that only return their argument, rounded. A new helper's own statements are looked at instead."""
    found = set()
    for statement in statements:
        match statement.node, statement.function:
            case ast.Return(ast.Call() as call), ast.FunctionDef(name, ast.arguments(args=[_])):
                if called_name(call) in _ROUNDING and name not in helpers:
                    found.add(name)
    return found


def _values_set_once(statements: Sequence[Statement]) -> Mapping[str, ast.expr]:
    stores = Counter(
        node.id
        for each in statements
        for node in each.nodes
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    )
    values = {}
    for statement in statements:
        match statement.head:
            case ast.Assign([ast.Name(name)], value) if stores[name] == 1:
                values[name] = value
    return values
