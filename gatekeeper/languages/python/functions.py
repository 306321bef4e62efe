"""The functions and methods of a Python module."""

import ast
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

from gatekeeper.languages.python.detect import is_python
from gatekeeper.languages.python.syntax.parsing import parse

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
_DECISIONS = (ast.If, ast.IfExp, ast.For, ast.AsyncFor, ast.While, ast.ExceptHandler, ast.match_case)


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

    @property
    def body(self) -> list[ast.stmt]:
        """Its statements, without the docstring."""
        return self.node.body[ast.get_docstring(self.node) is not None :]

    @property
    def complexity(self) -> int:
        """McCabe's: one more than the number of decisions."""
        return 1 + decisions(self.node.body)

    def is_called(self, name: str) -> bool:
        return name in (self.name, self.node.name)

    def ran(self, reached: Container[int]) -> bool:
        return any(statement.lineno in reached for statement in self.body)


def functions(scope: ast.AST, prefix: str = "") -> Iterator[Function]:
    """In source order. A function inside a function counts as part of it."""
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, FunctionNode):
            yield Function(prefix + node.name, node, first_line(node), node.end_lineno or node.lineno)
        elif isinstance(node, ast.ClassDef):
            yield from functions(node, f"{prefix}{node.name}.")
        elif not isinstance(node, ast.expr):
            yield from functions(node, prefix)


def functions_in(path: str, source: bytes) -> list[Function]:
    """None, where the file is not Python."""
    tree = parse(source) if is_python(path, source) else None
    return list(functions(tree)) if tree else []


def first_line(node: ast.stmt) -> int:
    decorators: list[ast.expr] = getattr(node, "decorator_list", [])
    return decorators[0].lineno if decorators else node.lineno


def walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (inner for node in nodes for inner in ast.walk(node))


def decisions(statements: Iterable[ast.stmt]) -> int:
    total = 0
    for node in walk(statements):
        if isinstance(node, ast.BoolOp):
            total += len(node.values) - 1
        elif isinstance(node, ast.comprehension):
            total += 1 + len(node.ifs)
        else:
            total += isinstance(node, _DECISIONS)
    return total
