"""Which of a module's names mean its globals."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from gatekeeper.languages.python.proof.module import (
    Comprehension,
    FunctionNode,
    bindings,
    bound_name,
    own_nodes,
    parameters,
)


@dataclass(frozen=True)
class Surrounding:
    """The names that hide a global at some place."""

    of_functions: frozenset[str] = frozenset()
    of_class: frozenset[str] = frozenset()  # these hide it only once they have been bound

    def hides(self, name: str) -> bool:
        return name in self.of_functions or name in self.of_class


def global_names(tree: ast.Module) -> dict[ast.AST, Surrounding]:
    """Each `Name` that may be a global, with what is in scope there."""
    found: dict[ast.AST, Surrounding] = {}
    pending: list[tuple[ast.AST, Surrounding]] = [(tree, Surrounding())]
    while pending:
        node, around = pending.pop()
        if isinstance(node, ast.Name):
            is_member = node.id in around.of_class and not isinstance(node.ctx, ast.Load)
            if node.id not in around.of_functions and not is_member:
                found[node] = around
        elif isinstance(node, Comprehension):
            targets = {name for loop in node.generators for name in bindings([loop.target])}
            inside = Surrounding(around.of_functions | targets)
            first = node.generators[0]
            parts = [*ast.iter_child_nodes(node), *ast.iter_child_nodes(first)]
            pending += [
                (part, around if part is first.iter else inside) for part in parts if part is not first
            ]
        elif isinstance(node, FunctionNode | ast.Lambda | ast.ClassDef):
            body: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else [*node.body]
            inside = _inside(node, body, around)
            own = set(body)
            pending += [(part, inside if part in own else around) for part in ast.iter_child_nodes(node)]
        else:
            pending += [(part, around) for part in ast.iter_child_nodes(node)]
    return found


def _inside(
    node: FunctionNode | ast.Lambda | ast.ClassDef, body: list[ast.AST], around: Surrounding
) -> Surrounding:
    bound = {each.name for each in getattr(node, "type_params", ())}
    declared: set[str] = set()
    for inner in own_nodes(body):
        if isinstance(inner, ast.Global):
            declared.update(inner.names)
        elif not isinstance(inner, ast.arg) and (name := bound_name(inner)):
            bound.add(name)
    if isinstance(node, ast.ClassDef):
        return Surrounding(around.of_functions - declared, frozenset(bound - declared))
    bound.update(parameter.arg for parameter in parameters(node.args))
    return Surrounding((around.of_functions | bound) - declared)
