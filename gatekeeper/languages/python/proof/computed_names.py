"""Which names a computed string, such as the second argument of `getattr`, could spell."""

from __future__ import annotations

import ast
import re

from gatekeeper.languages.python.proof.module import FunctionNode, Module, bound_name, is_private

_ANYTHING = ".*"
_FIELD = r"%(?:\(\w+\))?[-#0 +.\d]*\w|\{[^}]*\}"


def could_spell(asked: ast.expr, name: str, source: Module) -> bool:
    """A private name is taken to be out of reach, unless a part of it is written out."""
    if not is_private(name):
        return bool(re.fullmatch(_pattern(asked, source, frozenset()), name))
    variables = (node for node in ast.walk(asked) if isinstance(node, ast.Name))
    roots = [asked, *(value for node in variables for value in _assigned_values(node, source) if value)]
    texts = [str(node.value) for root in roots for node in ast.walk(root) if isinstance(node, ast.Constant)]
    pieces = [piece for text in texts for piece in re.split(_FIELD, text) if piece]
    return any(name.startswith(piece) or name.endswith(piece) for piece in pieces)


def _assigned_values(variable: ast.Name, source: Module) -> list[ast.expr | None]:
    """What the variable may have been given; None stands for any way other than a plain assignment."""
    scopes = [node for node in source.ancestors(variable) if isinstance(node, FunctionNode | ast.Lambda)]
    values: list[ast.expr | None] = []
    for node in source.uses[variable.id]:
        near = variable.id in source.globals or any(scope in scopes for scope in source.ancestors(node))
        if near and bound_name(node):
            statement = source.parent[node]
            values.append(statement.value if isinstance(statement, ast.Assign) else None)
    return values or [None]


def _pattern(node: ast.expr | None, source: Module, seen: frozenset[str]) -> str:
    """A regular expression that matches at least every value of `node`."""
    match node:
        case ast.Constant(str(text)):
            return re.escape(text)
        case ast.BinOp(ast.Constant(str(text)), ast.Mod()) | ast.Call(
            ast.Attribute(ast.Constant(str(text)), "format")
        ):
            return _ANYTHING.join(map(re.escape, re.split(_FIELD, text)))
        case ast.BinOp(left, ast.Add(), right):
            return _pattern(left, source, seen) + _pattern(right, source, seen)
        case ast.JoinedStr(parts):
            return "".join(_pattern(part, source, seen) for part in parts)
        case ast.Call(ast.Attribute(_, "upper"), []):
            return "[^a-z]*"
        case ast.Call(ast.Attribute(inner, "lower"), []) if "[^" not in (
            part := _pattern(inner, source, seen)
        ):
            return f"(?i:{part})"
        case ast.Name(variable) if variable not in seen and len(seen) < 3:
            choices = (_pattern(value, source, seen | {variable}) for value in _assigned_values(node, source))
            return f"(?:{'|'.join(dict.fromkeys(choices))})"
    return _ANYTHING
