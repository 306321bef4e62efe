"""Whether a new function could be called while the module loads, before its `def` has run."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from gatekeeper.languages.python.proof.module import (
    FunctionNode,
    Module,
    ProofFailed,
    bindings,
    last_name,
    own_nodes,
)

# What a decorator may call and still only wrap or register its function.
_WRAPPING = frozenset({"wraps", "update_wrapper", "append", "add", "setdefault", "isinstance"})


def require_defined_in_time(helper: FunctionNode, source: Module) -> None:
    """From the first mention of `helper` to its `def`, no statement may run code of this module."""
    leads_to_it = {helper.name}
    earlier = source.tree.body[: source.tree.body.index(helper)]
    mentions = {top for use in source.uses[helper.name] for top in source.ancestors(use)}
    first = next((index for index, statement in enumerate(earlier) if statement in mentions), len(earlier))
    for statement in earlier[first:]:
        if statement in mentions or leads_to_it & _names(statement):
            leads_to_it |= bindings([statement]).keys()
        if _may_run(statement, leads_to_it, source):
            raise ProofFailed(f"line {statement.lineno} could call {helper.name} before it is defined")


def _names(root: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(root) if isinstance(node, ast.Name)}


def _nodes_run_on_import(statement: ast.stmt) -> Iterator[ast.AST]:
    for node in own_nodes([statement]):
        yield node
        if isinstance(node, ast.ClassDef):
            for member in node.body:
                yield from _nodes_run_on_import(member)


def _may_run(statement: ast.stmt, leads_to_it: set[str], source: Module) -> bool:
    ours = {
        name
        for name, nodes in source.globals.items()
        if not all(isinstance(node, ast.alias) for node in nodes)
    }
    nodes = list(_nodes_run_on_import(statement))
    decorators = [
        d for node in nodes if isinstance(node, FunctionNode | ast.ClassDef) for d in node.decorator_list
    ]
    for node in nodes:
        parent = source.parent.get(node)
        if isinstance(node, ast.ClassDef):
            ours |= bindings(node.body).keys()
            if node.keywords or (node.bases and "__init_subclass__" in source.uses):
                return True
        elif isinstance(node, ast.Import | ast.ImportFrom):  # the other module may import this one back
            return True
        elif node in decorators:
            if not _only_wraps(node, ours, source):
                return True
        elif isinstance(node, ast.Call):
            if _names(node) & (ours | leads_to_it):
                return True
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            base_or_annotation = isinstance(parent, ast.ClassDef | ast.arg | FunctionNode)
            if node.id in leads_to_it and not base_or_annotation:
                return True
    return False


def _only_wraps(decorator: ast.AST, ours: set[str], source: Module) -> bool:
    """An imported decorator is taken on trust; one defined here is read."""
    factory = isinstance(decorator, ast.Call)
    name = decorator.func if isinstance(decorator, ast.Call) else decorator
    if not isinstance(name, ast.Name):
        return not isinstance(name, ast.Lambda) and (
            not _names(name) & ours or last_name(name) in ("command", "group", "route", "setter")
        )
    if name.id not in ours:
        return True
    match source.globals.get(name.id):
        case [ast.FunctionDef(body=body, decorator_list=[])]:
            inner = [
                line for node in body if factory and isinstance(node, FunctionNode) for line in node.body
            ]
            calls = (node for node in own_nodes([*body, *inner]) if isinstance(node, ast.Call))
            return all(last_name(call) in _WRAPPING for call in calls)
    return False
