"""A module as a flat list of statements, each of which can be compared with another by its own words alone."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from gatekeeper.core.change import Side

Node = ast.stmt | ast.ExceptHandler | ast.match_case
FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
LoopNode = ast.For | ast.AsyncFor | ast.While
Key = tuple[str, ...]

BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_UNSEEN = frozenset({"type_comment", "kind", "simple", "ctx"})
_NAMING = frozenset({"id", "attr", "arg", "name", "asname", "names"})
NAME = "$"  # starts each word of a key that is an identifier


@dataclass(eq=False)
class Statement:
    """A statement without its blocks. A new helper's statements stand where it is called, as if inlined."""

    node: Node
    path: str
    side: Side
    parent: Statement | None
    block: str
    function: FunctionNode | None  # the one that it is written in
    scope: tuple[str, ...]  # the classes and the outermost function that it counts as part of
    call: Statement | None = None  # for a helper's statement, the one that calls the helper
    names: Mapping[str, str] = field(default_factory=dict)  # its identifiers, as the other side has them
    counterpart: Statement | None = None
    order: int = 0

    @property
    def line(self) -> int:
        return (self.node.pattern if isinstance(self.node, ast.match_case) else self.node).lineno

    @property
    def place(self) -> str:
        return f"line {self.line}" if self.side is Side.NEW else f"line {self.line} of the old file"

    @cached_property
    def head(self) -> ast.AST:
        """The node, less the annotations that can't matter."""
        node = self.node
        if isinstance(node, ast.AnnAssign) and self.function and node.value:
            return ast.Assign([node.target], node.value)
        return node

    @cached_property
    def written(self) -> Key:
        # Annotations can only fail, and a `def` that runs on import shows at once whether they do.
        on_import = all(isinstance(home.node, ast.ClassDef) for home, _ in self.homes()) and not self.call
        hinted = isinstance(self.node, FunctionNode) and not self.node.decorator_list and on_import
        words = tuple(_words(self.head, _UNSEEN | {"annotation", "returns"} if hinted else _UNSEEN))
        # A helper's `return` leaves the caller too only if the caller returns the call.
        stays = isinstance(self.node, ast.Return) and self.call and not isinstance(self.call.node, ast.Return)
        return (*words, "to the caller") if stays else words

    @property
    def key(self) -> Key:
        return self._rename_words(self.written)

    def key_of(self, node: ast.AST) -> Key:
        return self._rename_words(tuple(_words(node, _UNSEEN)))

    def _rename_words(self, words: Key) -> Key:
        if not self.names:
            return words
        return tuple(NAME + self.names.get(word[1:], word[1:]) if word[0] == NAME else word for word in words)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(own_nodes(self.head))

    def variables(self, context: type[ast.expr_context]) -> set[str]:
        found = (
            node.id for node in self.nodes if isinstance(node, ast.Name) and isinstance(node.ctx, context)
        )
        return {self.names.get(name, name) for name in found}

    def homes(self) -> Iterator[tuple[Statement, str]]:
        """Each compound statement around this one, with the block that holds it, innermost first."""
        inner = self
        while inner.parent:
            yield inner.parent, inner.block
            inner = inner.parent


def parts(node: ast.AST) -> Iterator[tuple[str, object]]:
    """The fields of a node, less the blocks of a compound statement."""
    return (
        (name, value)
        for name, value in ast.iter_fields(node)
        if name not in BLOCKS or not isinstance(node, Node)
    )


def children(node: ast.AST) -> Iterator[ast.AST]:
    for _, value in parts(node):
        for item in _as_list(value):
            if isinstance(item, ast.AST):
                yield item


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in children(node):
        yield from own_nodes(child)


def _words(node: ast.AST, unseen: Collection[str]) -> Iterator[str]:
    yield type(node).__name__
    for name, value in parts(node):
        if name not in unseen:
            for item in _as_list(value):
                if isinstance(item, ast.AST):
                    yield from _words(item, unseen)
                else:
                    yield NAME + item if name in _NAMING and isinstance(item, str) else ascii(item)
            if isinstance(value, list):
                yield ";"


def is_bare_constant(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def called_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Call):
        return getattr(node.func, "id", None) or getattr(node.func, "attr", None)
    return None


def flatten(
    trees: Mapping[str, ast.Module],
    side: Side,
    helpers: Collection[str] = (),
    names: Mapping[str, str] | None = None,
) -> list[Statement]:
    """`helpers` names the functions that only this side has; `names` maps renamed identifiers."""
    return _Flattener(trees, side, helpers, names or {}).statements


def _as_list(field: object) -> list[object]:
    return field if isinstance(field, list) else [field]


class _Flattener:
    """Lists the statements of one side, with each helper's body at the place of its first call.

    So the statements of an extract stay in their old order, and can be matched with the other side's.
    """

    def __init__(
        self, trees: Mapping[str, ast.Module], side: Side, helpers: Collection[str], names: Mapping[str, str]
    ) -> None:
        self.statements: list[Statement] = []
        self._waiting: dict[str, tuple[str, FunctionNode]] = {}
        if helpers:
            for path, tree in trees.items():
                for found in ast.walk(tree):
                    if isinstance(found, FunctionNode) and found.name in helpers:
                        self._waiting[found.name] = (path, found)
        self._helpers = {id(node) for _, node in self._waiting.values()}
        self._definitions: dict[int, Statement] = {}
        for path, tree in trees.items():
            for node in tree.body:
                self._add(Statement(node, path, side, None, "body", None, (), names=names))
        while uncalled := [
            name for name, (_, node) in self._waiting.items() if id(node) in self._definitions
        ]:
            self._add_blocks(self._definitions[id(self._waiting.pop(uncalled[0])[1])])

    def _add(self, statement: Statement) -> None:
        if self._waiting:
            for node in statement.nodes:
                if isinstance(node, ast.Call) and (name := called_name(node)) in self._waiting:
                    self._inline(statement, node, *self._waiting.pop(name or ""))
        statement.order = len(self.statements)
        self.statements.append(statement)
        if id(statement.node) in self._helpers:
            self._definitions[id(statement.node)] = statement
        else:
            self._add_blocks(statement)

    def _add_blocks(self, outer: Statement) -> None:
        node = outer.node
        scope = outer.scope
        if isinstance(node, FunctionNode | ast.ClassDef) and not outer.function:
            scope = (*scope, outer.names.get(node.name, node.name))
        function = node if isinstance(node, FunctionNode) else outer.function
        for block in BLOCKS:
            for inner in getattr(node, block, ()):
                self._add(
                    Statement(
                        inner, outer.path, outer.side, outer, block, function, scope, outer.call, outer.names
                    )
                )

    def _inline(self, caller: Statement, call: ast.Call, path: str, helper: FunctionNode) -> None:
        parameters = [arg.arg for arg in (*helper.args.posonlyargs, *helper.args.args)]
        if isinstance(call.func, ast.Attribute) and parameters[:1] in (["self"], ["cls"]):
            del parameters[0]
        given = [
            *zip(parameters, call.args, strict=False),
            *((word.arg, word.value) for word in call.keywords),
        ]
        passed = {name: value.id for name, value in given if name and isinstance(value, ast.Name)}
        names = {**caller.names, **{name: caller.names.get(value, value) for name, value in passed.items()}}
        for node in helper.body:
            self._add(
                Statement(
                    node, path, caller.side, caller.parent, caller.block, helper, caller.scope, caller, names
                )
            )
