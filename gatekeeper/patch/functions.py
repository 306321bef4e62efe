"""The functions and methods of a Python module."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Function:
    """`first` and `last` are line numbers, counted from 1, with the decorators."""

    name: str  # qualified, as in "Parser.parse"
    node: FunctionNode
    first: int
    last: int

    @property
    def length(self) -> int:
        return self.last - self.node.lineno + 1

    def is_called(self, name: str) -> bool:
        return name in (self.name, self.node.name)


def functions(scope: ast.AST, prefix: str = "") -> Iterator[Function]:
    """In source order. A function inside a function counts as part of it."""
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, FunctionNode):
            yield Function(prefix + node.name, node, first_line(node), node.end_lineno or node.lineno)
        elif isinstance(node, ast.ClassDef):
            yield from functions(node, f"{prefix}{node.name}.")
        elif not isinstance(node, ast.expr):
            yield from functions(node, prefix)


def first_line(node: ast.stmt) -> int:
    decorators: list[ast.expr] = getattr(node, "decorator_list", [])
    return decorators[0].lineno if decorators else node.lineno
