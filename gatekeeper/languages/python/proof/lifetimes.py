"""Objects that act when their last reference goes: a file is flushed, a temporary folder removed."""

from __future__ import annotations

import ast
import re

from gatekeeper.languages.python.proof.graph import LoweringContext, Version
from gatekeeper.languages.python.proof.module import last_name

_RESOURCE = re.compile(
    r"(?:^|_)(?:fd|url|p|P)?open(?:$|_)|Temporary|[sS]ocket|[cC]onnect|(?:^|_|R)[lL]ock$|^mmap$"
    r"|(?:Zip|Tar|Gzip|BZ2|LZMA)File$|FileIO|FileLock|TextIOWrapper|Buffered(?:Reader|Writer)|Pool$"
)


def mark(target: ast.expr, assigned: ast.expr, at: LoweringContext) -> None:
    """Tie a local that holds such an object to its frame, and to the number of times it is rebound.

    The step matches only its like, so the object can't come to die sooner or later.
    """
    stored = (node for node in ast.walk(target) if isinstance(node, ast.Name) and type(node.ctx) is ast.Store)
    variables = [variable for node in stored if (variable := at.scope.resolve(node.id))]
    if variables and _makes_resource(assigned, at.graph.version):
        at.act(("keep alive", len(at.inlining), *(variable.bindings for variable in variables)))


def _makes_resource(assigned: ast.expr, version: Version) -> bool:
    source = version.source
    watched = "weakref" in source.uses or "__del__" in source.uses
    for node in ast.walk(assigned):
        if not isinstance(node, ast.Call) or isinstance(source.parent.get(node), ast.Attribute):
            continue
        name = last_name(node)
        if name not in version.helpers and _RESOURCE.search(name):
            return True
        for definition in source.uses.get(name, ()):
            if isinstance(definition, ast.ClassDef) and watched:
                return True
            if isinstance(definition, ast.FunctionDef) and _leaves_something_open(definition):
                return True
    return False


def _leaves_something_open(function: ast.FunctionDef) -> bool:
    """Whether it may return such an object, or is a generator that cleans up when it is dropped."""
    nodes = list(ast.walk(function))
    if any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes):
        return any(isinstance(node, ast.With) or getattr(node, "finalbody", None) for node in nodes)
    kept = (node.value for node in nodes if isinstance(node, ast.Return | ast.Assign))
    return any(isinstance(node, ast.Call) and _RESOURCE.search(last_name(node)) for node in kept)
