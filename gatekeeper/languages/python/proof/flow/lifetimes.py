"""Objects that act when their last reference goes: a file is flushed, a temporary folder removed."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from gatekeeper.languages.python.proof.flow.graph import LoweringContext, Version
from gatekeeper.languages.python.proof.index import Index
from gatekeeper.languages.python.proof.module import last_name

_RESOURCE = re.compile(
    r"(?:^|_)(?:fd|url|p|P)?open(?:$|_)|Temporary|[sS]ocket|[cC]onnect|(?:^|_|R)[lL]ock$|^mmap$"
    r"|(?:Zip|Tar|Gzip|BZ2|LZMA)File$|FileIO|FileLock|TextIOWrapper|Buffered(?:Reader|Writer)|Pool$"
)
_MOST_STEPS_FOLLOWED = 3  # from a function to the one that it gets its result from


def mark(target: ast.expr, assigned: ast.expr, at: LoweringContext) -> None:
    """Tie a local that holds such an object to its frame, and to the number of times it is rebound.

    The step matches only its like, so the object can't come to die sooner or later.
    """
    stored = (node for node in ast.walk(target) if isinstance(node, ast.Name) and type(node.ctx) is ast.Store)
    variables = [variable for node in stored if (variable := at.scope.resolve(node.id))]
    if variables and _makes_resource(assigned, at.graph.version):
        at.act(("keep alive", len(at.inlining), *(variable.bindings for variable in variables)))


def mark_argument(argument: ast.expr, at: LoweringContext) -> None:
    """A helper's parameter keeps such an object until the helper returns."""
    if _makes_resource(argument, at.graph.version):
        at.act("keep alive in a helper")


def _makes_resource(assigned: ast.expr, version: Version) -> bool:
    for node in ast.walk(assigned):
        if isinstance(node, ast.Call) and not isinstance(version.source.parent.get(node), ast.Attribute):
            name = last_name(node)
            if name not in version.helpers and version.makes_resource(name):
                return True
    return False


def makes_resource(index: Index, name: str, seen: frozenset[str] = frozenset()) -> bool:
    """Whether calling what has this name may give such an object, or one that holds one."""
    if _RESOURCE.search(name):
        return True
    if not name or name in seen or len(seen) > _MOST_STEPS_FOLLOWED:
        return False
    for _, module in index.holding(f"def {name}", f"class {name}"):
        for definition in module.uses.get(name, ()):
            if isinstance(definition, ast.ClassDef) and (
                "weakref" in module.uses or "__del__" in module.uses
            ):
                return True
            if isinstance(definition, ast.FunctionDef) and _cleans_up_when_dropped(definition):
                return True
            if any(makes_resource(index, each, seen | {name}) for each in _names_of_kept(definition)):
                return True
    return False


def _cleans_up_when_dropped(function: ast.FunctionDef) -> bool:
    nodes = list(ast.walk(function))
    is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes)
    return is_generator and any(
        isinstance(node, ast.With) or getattr(node, "finalbody", None) for node in nodes
    )


def _names_of_kept(definition: ast.AST) -> Iterator[str]:
    """What a function calls to get its results, or a class to get its attributes; and the bases of a class."""
    if not isinstance(definition, ast.FunctionDef | ast.ClassDef):
        return
    yield from map(last_name, getattr(definition, "bases", ()))
    returned = {last_name(node.value) for node in ast.walk(definition) if isinstance(node, ast.Return)}
    for node in ast.walk(definition):
        if not isinstance(node, ast.Return | ast.Assign) or not isinstance(node.value, ast.Call):
            continue
        name = last_name(node.value)
        if isinstance(definition, ast.ClassDef):
            is_kept = isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Attribute)
        else:
            is_kept = isinstance(node, ast.Return) or last_name(node.targets[0]) in returned
        if is_kept or (isinstance(node, ast.Assign) and _RESOURCE.search(name)):
            yield name
