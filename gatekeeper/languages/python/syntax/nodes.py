"""The kinds of node that came after Python 3.11. Where our own Python lacks one, a class stands in for it."""

import ast
import copy
from typing import Any


def _kind(name: str, base: type[ast.AST], *fields: str) -> Any:
    if hasattr(ast, name):
        return getattr(ast, name)
    return type(name, (base,), {"_fields": fields, "_attributes": ast.expr._attributes})


TypeAlias = _kind("TypeAlias", ast.stmt, "name", "type_params", "value")
TypeVar = _kind("TypeVar", ast.AST, "name", "bound", "default_value")
ParamSpec = _kind("ParamSpec", ast.AST, "name", "default_value")
TypeVarTuple = _kind("TypeVarTuple", ast.AST, "name", "default_value")
TemplateStr = _kind("TemplateStr", ast.expr, "values")
Interpolation = _kind("Interpolation", ast.expr, "value", "str", "conversion", "format_spec")

TYPE_PARAMETERS = (TypeVar, ParamSpec, TypeVarTuple)
_NEWER = {kind.__name__: kind for kind in (TypeAlias, *TYPE_PARAMETERS, TemplateStr, Interpolation)}


def class_named(name: str) -> Any:
    return _NEWER.get(name) or getattr(ast, name)


def unparse(node: ast.AST) -> str:
    """Text for a message or a key. It need not be code that runs."""
    if any(isinstance(inner, (TypeAlias, TemplateStr)) for inner in ast.walk(node)):
        node = _OlderSpelling().visit(copy.deepcopy(node))
    try:
        return ast.unparse(ast.fix_missing_locations(node))
    except ValueError:  # an f-string that our Python has no way to write
        return ast.dump(node)


class _OlderSpelling(ast.NodeTransformer):
    def visit_TypeAlias(self, node: Any) -> ast.AST:
        return ast.Assign([ast.Name(f"type {node.name.id}")], self.visit(node.value))

    def visit_TemplateStr(self, node: Any) -> ast.AST:
        return ast.JoinedStr([self.visit(value) for value in node.values])

    def visit_Interpolation(self, node: Any) -> ast.AST:
        return ast.FormattedValue(self.visit(node.value), node.conversion, node.format_spec)
