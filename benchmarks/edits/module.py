"""A source file that is edited as text, at the places that its tree gives."""

from __future__ import annotations

import ast
import itertools
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

Located = ast.stmt | ast.expr | ast.arg
Splice = tuple[int, int, str]  # byte offsets, and what goes between them
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(frozen=True)
class Edit:
    path: str
    new: str
    how: str


class Module:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text, self.data = path, text, text.encode()
        self.tree = ast.parse(text)
        self.parent = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}
        self._starts = [0, *itertools.accumulate(map(len, self.data.splitlines(keepends=True)))]

    def span(self, node: Located) -> tuple[int, int]:
        assert node.end_lineno and node.end_col_offset is not None
        return self.offset(node.lineno) + node.col_offset, self.offset(node.end_lineno) + node.end_col_offset

    def offset(self, line: int) -> int:
        return self._starts[min(line, len(self._starts)) - 1]

    def line_span(self, statements: Sequence[ast.stmt]) -> tuple[int, int]:
        return self.offset(statements[0].lineno), self.offset((statements[-1].end_lineno or 0) + 1)

    def source(self, node: Located) -> str:
        return self.data[slice(*self.span(node))].decode()

    def lines(self, statements: Sequence[ast.stmt], indent: int) -> str:
        """The text of `statements`, moved to the column `indent`."""
        was = statements[0].col_offset
        lines = self.data[slice(*self.line_span(statements))].decode().splitlines(keepends=True)
        return "".join(" " * indent + line[was:] if line.startswith(" " * was) else line for line in lines)

    def can_shift(self, statements: Sequence[ast.stmt]) -> bool:
        """Whether `statements` have their lines to themselves, and no string that an indent would change."""
        first = statements[0]
        if self.data[self.offset(first.lineno) : self.span(first)[0]].strip():
            return False
        shifted = parse(f"if 1:\n{self.lines(statements, first.col_offset + 1)}")
        return shifted is not None and dump(getattr(shifted.body[0], "body", [])) == dump(statements)

    def edit(self, how: str, *splices: Splice) -> Edit:
        data = self.data
        for start, end, text in sorted(splices, reverse=True):
            data = data[:start] + text.encode() + data[end:]
        return Edit(self.path, data.decode(), how)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parent:
            node = self.parent[node]
            yield node

    def in_f_string(self, node: ast.AST) -> bool:
        """Before Python 3.12, positions in an f-string can't be trusted."""
        return any(isinstance(above, ast.JoinedStr) for above in self.ancestors(node))

    def functions(self) -> list[ast.FunctionDef]:
        """The functions and methods at the top of the file."""
        members = [inner for node in self.tree.body if isinstance(node, ast.ClassDef) for inner in node.body]
        return [node for node in [*self.tree.body, *members] if isinstance(node, ast.FunctionDef)]


def parse(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "<edit>", "exec", ast.PyCF_ONLY_AST if text.startswith("if 1:") else 0, True)
            return ast.parse(text)
    except (SyntaxError, ValueError):
        return None


def dump(nodes: Iterable[ast.AST]) -> list[str]:
    return [ast.dump(node) for node in nodes]


def walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (inner for node in nodes for inner in ast.walk(node))


def names(nodes: Iterable[ast.AST], *contexts: type[ast.expr_context]) -> list[str]:
    """The variables that `nodes` use in one of `contexts`, or in any, in source order."""
    found = [node for node in walk(nodes) if isinstance(node, ast.Name)]
    found.sort(key=lambda node: (node.lineno, node.col_offset))
    return list(dict.fromkeys(node.id for node in found if not contexts or isinstance(node.ctx, contexts)))


def blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    """Each list of statements in a function, other than those of inner functions and docstrings."""
    for part in ("body", "orelse", "finalbody", "handlers"):
        block = getattr(node, part, [])
        if isinstance(node, ast.FunctionDef) and part == "body" and ast.get_docstring(node) is not None:
            block = block[1:]
        if block and part != "handlers":
            yield block
        for statement in block:
            if not isinstance(statement, SCOPES):
                yield from blocks(statement)


def parameters(function: ast.FunctionDef) -> list[str]:
    return [node.arg for node in ast.iter_child_nodes(function.args) if isinstance(node, ast.arg)]
