"""Rewriting a syntax tree into a new one. The old tree stays as it is, since its nodes are keys of an index."""

from __future__ import annotations

import ast
from typing import Any, TypeVar

Node = TypeVar("Node", bound=ast.AST)


class Copier:
    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt] | None:
        """What stands for `node` in the copy. A statement may become several, or none."""
        return self.copy(node)

    def copy(self, node: Node) -> Node:
        """The same kind of node, with each of its children visited."""
        made = type(node).__new__(type(node))
        vars(made).update(vars(node))
        for name, value in ast.iter_fields(node):
            if isinstance(value, list):
                setattr(made, name, self.each(value))
            elif isinstance(value, ast.AST):
                setattr(made, name, self.visit(value))
        return made

    def each(self, items: list[Any]) -> list[Any]:
        made: list[Any] = []
        for item in items:
            found = self.visit(item) if isinstance(item, ast.AST) else item
            if isinstance(found, list):
                made += found
            else:
                made.append(found)
        return made
