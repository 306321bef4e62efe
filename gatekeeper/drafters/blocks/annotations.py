"""Types for a new function's parameters and result, where the old function states them or they are plain to see."""

import ast
from collections.abc import Iterable

from gatekeeper.drafters.blocks.candidates import Candidate
from gatekeeper.languages.python.functions import FunctionNode, walk
from gatekeeper.languages.python.syntax.nodes import unparse

_RESULTS = {"len": "int", "int": "int", "float": "float", "str": "str", "bool": "bool", "repr": "str"}


def is_annotated(function: FunctionNode) -> bool:
    return bool(function.returns) or any(
        getattr(node, "annotation", None) for node in ast.walk(function.args)
    )


def types_for(block: Candidate) -> dict[str, str] | None:
    """For each input and output. Empty if the old function has no annotations, and None if a type is not known."""
    function = block.function.node
    if not is_annotated(function):
        return {}
    types = {}
    for name in (*block.inputs, *block.outputs):
        found = _declared(name, function) or _inferred(name, function)
        # Here it may be known not to be None, and the new function could not know that.
        is_narrowed = "None" in found or "Optional" in found
        if not found or (is_narrowed and name in block.inputs and not _is_tested(name, block.statements)):
            return None
        types[name] = found if '"' in found else found.replace("'", '"')
    return types


def _declared(name: str, function: FunctionNode) -> str:
    arguments = function.args
    for parameter in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs):
        if parameter.arg == name and parameter.annotation:
            return unparse(parameter.annotation)
    for node in walk(function.body):
        if isinstance(node, ast.AnnAssign) and getattr(node.target, "id", None) == name:
            return unparse(node.annotation)
    return ""


def _inferred(name: str, function: FunctionNode) -> str:
    """The type that every assignment gives it."""
    values: dict[ast.AST, ast.expr] = {}
    types = set()
    for node in ast.walk(function):  # an assignment comes before its targets
        if isinstance(node, ast.Assign):
            values.update(dict.fromkeys(node.targets, node.value))
        elif isinstance(node, ast.AugAssign):
            values[node.target] = node.value
        elif isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store):
            types.add(_type_of(values.get(node)))
        elif isinstance(node, ast.arg) and node.arg == name:
            return ""
    return types.pop() if len(types) == 1 else ""


def _type_of(value: ast.expr | None) -> str:
    match value:
        case ast.Constant(str() | bytes() | int() | float() as constant):
            return type(constant).__name__
        case ast.JoinedStr() | ast.Call(ast.Attribute(ast.Constant(str()), "join" | "format")):
            return "str"
        case ast.Call(ast.Name(called)) if called in _RESULTS:
            return _RESULTS[called]
        case ast.Call(ast.Name(called) | ast.Attribute(ast.Name(), called)) if called[0].isupper():
            return unparse(value.func)
    return ""


def _is_tested(name: str, statements: Iterable[ast.stmt]) -> bool:
    tests = [node.test for node in walk(statements) if isinstance(node, ast.If | ast.IfExp)]
    for node in list(walk(tests)):
        if isinstance(node, ast.Compare | ast.UnaryOp | ast.BoolOp):
            tests += [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.Name)]
    return any(getattr(test, "id", None) == name for test in tests)
