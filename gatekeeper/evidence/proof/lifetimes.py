"""Objects that act when their last reference goes: a file is flushed, a temporary folder removed."""

from __future__ import annotations

import ast
import re

from gatekeeper.evidence.proof.graph import Place
from gatekeeper.evidence.proof.source import Source, last_name

_RESOURCE = re.compile(r"(?i)open$|temporary|socket|connect|lock$|^mmap$|[a-z]File$|TextIOWrapper|Pool$")


def mark(target: ast.expr, assigned: ast.expr, at: Place) -> None:
    """Tie a local that holds such an object to its frame, and to the number of times it is rebound.

    The step matches only its like, so the object can't come to die sooner or later.
    """
    source = at.graph.version.source
    names = (node.id for node in ast.walk(target) if isinstance(node, ast.Name) and node.id != "self")
    variables = [variable for name in names if (variable := at.scope.resolve(name))]
    if variables and _makes_resource(assigned, source):
        at.act(("keep alive", len(at.inlining), *(variable.bindings for variable in variables)))


def _makes_resource(assigned: ast.expr, source: Source) -> bool:
    weak = "weakref" in source.uses or "__del__" in source.uses
    for node in ast.walk(assigned):
        if not isinstance(node, ast.Call) or isinstance(source.parent.get(node), ast.Attribute):
            continue
        name = last_name(node)
        if _RESOURCE.search(name) or (weak and name in source.globals):
            return True
        for definition in source.globals.get(name, ()):  # a function here that returns one, or a generator
            if isinstance(definition, ast.FunctionDef) and _leaves_something_open(definition):
                return True
    return False


def _leaves_something_open(function: ast.FunctionDef) -> bool:
    nodes = list(ast.walk(function))
    if any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes):
        return any(isinstance(node, ast.With) or getattr(node, "finalbody", None) for node in nodes)
    kept = (node.value for node in nodes if isinstance(node, ast.Return | ast.Assign))
    return any(isinstance(node, ast.Call) and _RESOURCE.search(last_name(node)) for node in kept)
