"""A reply that gives whole functions: each replaces its namesake, and new ones go beside them."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gatekeeper.core.reasons import Reason
from gatekeeper.languages.python.functions import Function, FunctionNode, first_line, functions
from gatekeeper.languages.python.syntax.parsing import parse
from gatekeeper.patch.refusal import Unreadable
from gatekeeper.patch.source import joined

Import = ast.Import | ast.ImportFrom


@dataclass(frozen=True)
class Snippet:
    """Code from a reply, which may be indented as it is in its class."""

    lines: tuple[str, ...]
    tree: ast.Module

    @classmethod
    def read(cls, lines: Sequence[str]) -> "Snippet | None":
        if tree := parse(joined(lines)):
            return cls(tuple(lines), tree)
        if (tree := parse(joined(["if 1:", *lines]))) and isinstance(wrapper := tree.body[0], ast.If):
            return cls(("", *lines), ast.Module([*wrapper.body, *tree.body[1:]], []))
        return None

    def only_defines(self, original: ast.Module) -> bool:
        """Whether splicing its functions and imports would lose nothing else that it says."""
        known = {ast.dump(node) for node in _other_statements(original)}
        classes = {_class_header(node) for node in ast.walk(original) if isinstance(node, ast.ClassDef)}
        return (
            any(functions(self.tree))
            and all(
                isinstance(node, FunctionNode | ast.ClassDef | Import) or _is_ellipsis(node)
                for node in self.tree.body
            )
            and all(
                _class_header(node) in classes for node in self.tree.body if isinstance(node, ast.ClassDef)
            )
            and all(
                ast.dump(node) in known or _is_ellipsis(node) or node in self.tree.body
                for node in _other_statements(self.tree)
            )
        )


def splice(lines: Sequence[str], original: ast.Module, snippets: Sequence[Snippet]) -> list[str]:
    drafted = [(snippet, function) for snippet in snippets for function in functions(snippet.tree)]
    names = [function.name for _, function in drafted]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise Unreadable(Reason.AMBIGUOUS_EDIT, f"the reply gives {twice} more than once")
    existing = list(functions(original))
    namesakes = [_namesake(function, existing) for _, function in drafted]
    anchor = next(filter(None, namesakes), None)
    if anchor is None:
        raise Unreadable(Reason.DOES_NOT_APPLY, "none of the reply's functions is in the file")
    edits = list(_new_imports(original, snippets))
    for (snippet, function), old in zip(drafted, namesakes, strict=True):
        if old:
            edits.append((old.first - 1, old.last, _reindent(snippet, function, _indent(lines, old))))
        elif is_method(function) and "." in anchor.name:
            edits.append(
                (anchor.last, anchor.last, ["", *_reindent(snippet, function, _indent(lines, anchor))])
            )
        else:
            at = _above(lines, original, anchor)
            edits.append((at, at, [*_reindent(snippet, function, ""), "", ""]))
    result = list(lines)
    for start, stop, new in sorted(edits, key=lambda edit: edit[:2])[::-1]:
        result[start:stop] = new
    return result


def _namesake(function: Function, existing: list[Function]) -> Function | None:
    found = [old for old in existing if old.name == function.name and is_method(old) == is_method(function)]
    if not found and "." not in function.name:
        found = [
            old for old in existing if old.is_called(function.name) and is_method(old) == is_method(function)
        ]
    if len(found) > 1:
        raise Unreadable(
            Reason.AMBIGUOUS_EDIT,
            f"the file has more than one {function.name}; name its class, or send a diff",
        )
    return found[0] if found else None


def is_method(function: Function) -> bool:
    arguments = [*function.node.args.posonlyargs, *function.node.args.args]
    static = any(ast.unparse(decorator) == "staticmethod" for decorator in function.node.decorator_list)
    return "." in function.name or static or (bool(arguments) and arguments[0].arg in ("self", "cls"))


def _above(lines: Sequence[str], original: ast.Module, anchor: Function) -> int:
    """The top-level place before `anchor` and its comment, so a new function exists when it is needed."""
    at = statement = max(first for node in original.body if (first := first_line(node)) <= anchor.first) - 1
    while at and lines[at - 1].startswith("#"):
        at -= 1
    return at or statement  # a comment that opens the file stays first


def _new_imports(original: ast.Module, snippets: Sequence[Snippet]) -> Iterator[tuple[int, int, list[str]]]:
    old = [node for node in original.body if isinstance(node, Import)]
    known = {ast.unparse(node) for node in old}
    wanted = [
        ast.unparse(node) for snippet in snippets for node in snippet.tree.body if isinstance(node, Import)
    ]
    if old:
        at = old[-1].end_lineno or 0
    elif ast.get_docstring(original):
        at = original.body[0].end_lineno or 0
    else:
        at = first_line(original.body[0]) - 1
    yield at, at, [line for line in dict.fromkeys(wanted) if line not in known]


def _indent(lines: Sequence[str], function: Function) -> str:
    return lines[function.node.lineno - 1][: function.node.col_offset]


def _reindent(snippet: Snippet, function: Function, indent: str) -> list[str]:
    """The function's lines at another depth. The inside of a string stays as it is, but for a docstring."""
    docstrings = {node.value for node in ast.walk(function.node) if isinstance(node, ast.Expr)}
    in_string = {
        number
        for node in ast.walk(function.node)
        if isinstance(node, ast.Constant | ast.JoinedStr) and node not in docstrings
        for number in range(node.lineno + 1, (node.end_lineno or 0) + 1)
    }
    old = _indent(snippet.lines, function)
    return [
        line if number in in_string or not line or not line.startswith(old) else indent + line[len(old) :]
        for number, line in enumerate(snippet.lines[function.first - 1 : function.last], function.first)
    ]


def _other_statements(scope: ast.Module | ast.ClassDef) -> Iterator[ast.stmt]:
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            yield from _other_statements(node)
        elif not isinstance(node, FunctionNode):
            yield node


def _class_header(node: ast.ClassDef) -> tuple[str, ...]:
    return node.name, *map(ast.dump, [*node.bases, *node.keywords])


def _is_ellipsis(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and node.value.value is ...
