"""Edits that may well change behaviour: small faults, and single hunks from other releases."""

from __future__ import annotations

import ast
import difflib
from collections.abc import Iterator

from benchmarks.edits.module import Module, Splice

_NEAR: dict[type[ast.AST], type[ast.cmpop]] = {
    ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot, ast.IsNot: ast.Is, ast.In: ast.NotIn, ast.NotIn: ast.In,
}  # fmt: skip
_CONFUSED = {"lstrip": "strip", "rstrip": "strip", "strip": "rstrip", "startswith": "endswith", "any": "all"}
_CONFUSED |= {"all": "any", "min": "max", "max": "min", "upper": "lower", "lower": "upper", "match": "search"}


def small_faults(module: Module, function: ast.FunctionDef) -> Iterator[tuple[int, str, Splice]]:
    """The line, the kind and the text of each fault that can be put in `function`."""
    for node in (inner for statement in function.body for inner in ast.walk(statement)):
        if isinstance(node, ast.expr | ast.stmt) and not module.in_f_string(node):
            for how, wrong in _variants(node):
                text = ast.unparse(wrong)
                bracket = isinstance(wrong, ast.BoolOp | ast.IfExp) or how == "lost operand"
                yield node.lineno, how, (*module.span(node), f"({text})" if bracket else text)


def hunks(module: Module, other: str) -> Iterator[Splice]:
    """Each hunk that leads from `module` to another release of it."""
    ours, theirs = module.text.split("\n"), other.split("\n")
    for group in difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_grouped_opcodes(3):
        text = "".join(f"{line}\n" for line in theirs[group[0][3] : group[-1][4]])
        yield module.offset(group[0][1] + 1), module.offset(group[-1][2] + 1), text


def _variants(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    match node:
        case ast.Compare(left, [operator], right):
            yield "comparison", ast.Compare(left, [_NEAR[type(operator)]()], right)
        case ast.BoolOp(connective, operands):
            yield "and/or", ast.BoolOp(ast.Or() if isinstance(connective, ast.And) else ast.And(), operands)
            yield "lost operand", ast.BoolOp(connective, operands[:-1])
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, ast.Constant(int()) as right):
            yield "sign", ast.BinOp(left, ast.Sub() if isinstance(sign, ast.Add) else ast.Add(), right)
        case ast.UnaryOp(ast.Not(), inner):
            yield "lost not", inner
        case ast.Constant(bool(flag)):
            yield "flag", ast.Constant(not flag)
        case ast.Constant(int(number)):
            yield "off by one", ast.Constant(number + 1)
        case ast.Constant(str(text)) if 0 < len(text) < 12:
            yield "string", ast.Constant(text[:-1])
        case ast.Tuple([*kept, _], ast.Load()) if len(kept) > 1:
            yield "lost item", ast.Tuple(kept, ast.Load())
        case ast.Attribute(owner, name) if name in _CONFUSED:
            yield "similar name", ast.Attribute(owner, _CONFUSED[name], ast.Load())
        case ast.Name(name, ast.Load()) if name in ("any", "all", "min", "max"):
            yield "similar name", ast.Name(_CONFUSED[name], ast.Load())
        case ast.Expr(ast.Call()) | ast.AugAssign() | ast.Break() | ast.Continue():
            yield "lost statement", ast.Pass()
