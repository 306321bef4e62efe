"""Expressions that Python evaluates later than where they stand: annotations from 3.14 on, and type aliases."""

import ast
from collections.abc import Iterable, Iterator

from gatekeeper.languages.python.proof.module import FunctionNode, Module, ProofFailed, bound_name
from gatekeeper.languages.python.syntax.nodes import TypeAlias


def require_steady_names(source: Module, statements: Iterable[ast.stmt]) -> None:
    """The rest of the proof evaluates them in place. That is the same only if their names keep their values."""
    for function in statements:
        if not isinstance(function, FunctionNode):
            continue
        inside = [node for statement in function.body for node in ast.walk(statement)]
        bound = [bound_name(node) for node in (*ast.walk(function.args), *inside)]
        for name in _deferred_names(source, inside):
            if bound.count(name.id) > 1:
                raise ProofFailed(
                    f"an annotation on line {name.lineno} names {name.id}, which is bound again"
                )


def _deferred_names(source: Module, nodes: Iterable[ast.AST]) -> Iterator[ast.Name]:
    for node in nodes:
        if isinstance(node, TypeAlias):
            raise ProofFailed(f"line {node.lineno} has a type alias in a function")
        if isinstance(node, ast.AnnAssign) and not isinstance(source.scope_of(node), ast.ClassDef):
            continue  # a local variable's annotation is never evaluated
        if annotation := getattr(node, "annotation", None) or getattr(node, "returns", None):
            for part in ast.walk(annotation):
                if isinstance(part, ast.Name):
                    yield part
