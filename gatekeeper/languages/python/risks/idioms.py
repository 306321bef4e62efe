"""Ways to write one thing that differ by a word. These edits are tested like any rewrite, not held to be slips."""

import ast

from gatekeeper.languages.python.astdiff.shared_expressions import positive

_MIRRORED: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_COMPREHENSION = ast.ListComp | ast.GeneratorExp


def plain(node: ast.AST) -> ast.AST:
    match node:
        case ast.UnaryOp(ast.Not(), ast.Compare(left, [ast.Eq() | ast.In() | ast.Is() as op], right)):
            negated = {ast.Eq: ast.NotEq, ast.In: ast.NotIn, ast.Is: ast.IsNot}[type(op)]
            return plain(ast.Compare(left, [negated()], right))
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as op], [ast.Constant(None) as none]):
            return ast.Compare(left, [ast.Is() if isinstance(op, ast.Eq) else ast.IsNot()], [none])
        case ast.Compare(left, [op], [right]) if type(op) in _MIRRORED:
            return ast.Compare(right, [_MIRRORED[type(op)]()], [left])
        case ast.Compare(left, [ast.In() | ast.NotIn() as op], [ast.List(items) | ast.Set(items)]):
            return ast.Compare(left, [op], [ast.Tuple(items, ast.Load())])
        case ast.BinOp(ast.Constant(int() | float()) as number, ast.Add() | ast.Mult() as op, other):
            return ast.BinOp(other, op, number)
        case ast.Call(ast.Attribute(table, "keys"), [], []):
            return table
        case ast.Call(ast.Name("range") as function, [ast.Constant(0), stop], []):
            return ast.Call(function, [stop], [])
        case ast.Call(ast.Name("super") as function, [ast.Name(), ast.Name("self" | "cls")], []):
            return ast.Call(function, [], [])
        case ast.Call(ast.Name("open") as function, [path, ast.Constant("r")], keywords):
            return ast.Call(function, [path], keywords)
        case ast.Call(ast.Name("list"), [inner], []) if isinstance(inner, _COMPREHENSION):
            return plain(inner)
        case ast.ListComp(item, loops):
            return ast.GeneratorExp(item, loops)
        case ast.FormattedValue(ast.Call(ast.Name("str"), [value], []), -1, None):
            return ast.FormattedValue(value, -1, None)
    return node


def plain_test(test: ast.expr) -> ast.AST:
    """A condition, whichever way round it is put: its branches are weighed by running them."""
    match found := positive(test):
        case ast.Compare(ast.Call(ast.Name("len"), [sized]), [ast.Eq() | ast.Gt()], [ast.Constant(0)]):
            return sized
        case ast.Call(ast.Name("len" | "bool"), [value], []):
            return value
        case ast.Compare(left, [ast.GtE()], right):
            return ast.Compare(left, [ast.Lt()], right)
        case ast.Compare(left, [ast.Gt()], right):
            return ast.Compare(left, [ast.LtE()], right)
    return found
