"""A script of calls, as a small immutable tree that is quick to edit and to write out."""

from __future__ import annotations

import ast
import json
import keyword
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

_BINARY = dict(
    zip(
        "eq ne lt le gt ge add sub mul truediv floordiv mod and or xor".split(),
        "== != < <= > >= + - * / // % & | ^".split(),
        strict=True,
    )
)
# How a caller reaches each special method. {0} is the object.
_FORMS = {
    **{f"__{name}__": f"{{0}} {sign} {{1}}" for name, sign in _BINARY.items()},
    **{f"__r{name}__": f"{{1}} {_BINARY[name]} {{0}}" for name in ("add", "sub", "mul")},
    **{
        f"__{name}__": f"{name}({{0}})"
        for name in "len iter next reversed bool hash str repr int float abs".split()
    },
    "__getitem__": "{0}[{1}]",
    "__contains__": "{1} in {0}",
    "__format__": "format({0}, {1})",
    "__neg__": "-{0}",
    "__setitem__": "{0}[{1}] = {2}",
    "__delitem__": "del {0}[{1}]",
}
_STATEMENTS = ("__setitem__", "__delitem__")
_BRACKETS = {"list": ("[", "]"), "tuple": ("(", ")"), "dict": ("{", "}")}


@dataclass(slots=True, eq=False)
class Node:
    """An expression. It is never changed: an edit makes new nodes along one path, and shares the rest.

    kind      text                       children
    literal                              none; it has a `value`
    name      a variable
    code      anything else, as it is    the variables and modules that it uses
    module    a module to import
    list, tuple, dict                    the items; those of a dict are pairs
    pair                                 a key and a value
    attribute its name                   what it is taken from
    call                                 what is called, and then the arguments
    keyword   the parameter's name       the value
    guess                                a value, which stays a guess however it is varied
    """

    kind: str
    text: str = ""
    children: tuple[Node, ...] = ()
    value: object = None
    is_guess: bool = False  # nothing shows that a value of its type may stand here
    # These two are kept, since thousands of scripts a second are written out, and most of their nodes are old.
    uses: frozenset[tuple[str, str]] = field(init=False)  # the kind and text of its variables and modules
    _code: str | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        self.uses = frozenset([(self.kind, self.text)] if self.kind in ("name", "module") else ())
        for child in self.children:
            if child.uses:
                self.uses |= child.uses

    def with_children(self, *children: Node) -> Node:
        return Node(self.kind, self.text, children, self.value, self.is_guess)

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def at(self, path: Sequence[int]) -> Node:
        return self.children[path[0]].at(path[1:]) if path else self

    def with_at(self, path: Sequence[int], new: Node) -> Node:
        if not path:
            return new
        at = path[0]
        return self.with_children(
            *self.children[:at], self.children[at].with_at(path[1:], new), *self.children[at + 1 :]
        )

    @property
    def callee(self) -> str:
        """The name of what it calls, if it is a call of something with a name."""
        return self.children[0].text if self.kind == "call" else ""

    def __str__(self) -> str:
        if self._code is None:
            self._code = self._written()
        return self._code

    def _written(self) -> str:
        match self.kind:
            case "literal":
                return repr(self.value)
            case "list" | "tuple" | "dict":
                opening, closing = _BRACKETS[self.kind]
                comma = "," * (self.kind == "tuple" and len(self.children) == 1)
                return f"{opening}{', '.join(map(str, self.children))}{comma}{closing}"
            case "pair":
                return f"{self.children[0]}: {self.children[1]}"
            case "attribute":
                return f"{_operand(self.children[0])}.{self.text}"
            case "keyword":
                return f"{self.text}={self.children[0]}"
            case "call":
                return self._as_call()
            case "guess":
                return _operand(self.children[0])
        return self.text

    def _as_call(self) -> str:
        function, *arguments = self.children
        if function.kind == "attribute":
            form = _FORMS.get(function.text, "")
            if form.count("{") == len(arguments) + 1 and all(each.kind != "keyword" for each in arguments):
                return form.format(*map(_operand, (function.children[0], *arguments)))
            if function.text == "__call__":
                function = function.children[0]
        return f"{_operand(function)}({', '.join(map(str, arguments))})"


def _operand(node: Node) -> str:
    return f"({node})" if node.kind == "code" and node.text.startswith("lambda") else str(node)


def literal(value: object, is_guess: bool = False) -> Node:
    return Node("literal", value=value, is_guess=is_guess)


def call_of(name: str, *arguments: Node, is_guess: bool = False) -> Node:
    return Node("call", "", (Node("code", name), *arguments), is_guess=is_guess)


@dataclass(frozen=True)
class Step:
    """`key` is the dotted name of what it calls in the library. A step with none only sets up a value."""

    target: str  # a variable or an attribute; or the name that a definition binds
    node: Node
    key: str = ""
    is_private: bool = False
    gives: str = ""  # the class of its result
    is_definition: bool = False

    @property
    def variable(self) -> str:
        return self.target.partition(".")[0].partition("[")[0]

    @property
    def uses(self) -> set[str]:
        names = {text for kind, text in self.node.uses if kind == "name"}
        return names if self.target.isidentifier() or not self.target else {*names, self.variable}

    @property
    def code(self) -> str:
        has_no_value = self.is_definition or not self.target or self.node.callee in _STATEMENTS
        return str(self.node) if has_no_value else f"{self.target} = {self.node}"

    @cached_property
    def lines(self) -> tuple[Step, ...]:
        """The step, after a variable for each argument that the call could change or use up."""
        if not self.key or self.node.kind != "call":
            return (self,)
        before = []
        node = self.node
        for at, argument in enumerate(node.children[1:], 1):
            path = (at, 0) if argument.kind == "keyword" else (at,)
            value = node.at(path)
            if value.kind in ("list", "dict") or value.callee in (
                "iter",
                "set",
                "bytearray",
                "collections.deque",
            ):
                before.append(Step(f"{self.target}_{at}", value))
                node = node.with_at(path, Node("name", before[-1].target))
        return (*before, replace(self, node=node)) if before else (self,)


Script = tuple[Step, ...]


def without_unbound(steps: Sequence[Step]) -> Script:
    """Less the steps that use a variable which no earlier step binds, and the set-up that nothing uses."""
    bound: set[str] = set()
    kept = []
    for step in steps:
        if step.uses <= bound:
            bound.add(step.target)
            kept.append(step)
    used: set[str] = set()
    needed = []
    for step in reversed(kept):
        if step.key or not step.target or step.variable in used:
            used |= step.uses
            needed.append(step)
    return tuple(reversed(needed))


def needs_of(names: Collection[str], earlier: Sequence[Step]) -> Script:
    """The steps that make these variables."""
    wanted = set(names)
    found = []
    for step in reversed(earlier):
        if step.variable in wanted:
            wanted |= step.uses
            found.append(step)
    return tuple(reversed(found))


def has_guess(script: Script) -> bool:
    return any(node.is_guess for step in script for node in step.node.walk())


def imports_of(script: Script) -> list[str]:
    return sorted({module for step in script for kind, module in step.node.uses if kind == "module"})


def as_orders(script: Script) -> bytes:
    """What languages/python/runtime/replay.py reads."""
    used = {name for step in script for name in step.uses}
    steps = []
    for step in script:
        for line in step.lines:
            role = "set-up" if not line.key else "kept" if line.target in used else "last"
            steps.append((line.code, "" if line.is_definition else line.target, sorted(line.uses), role))
    return json.dumps({"imports": imports_of(script), "steps": steps}).encode()


def orders_to_import(modules: Sequence[str]) -> bytes:
    return json.dumps({"imports": modules, "steps": []}).encode()


class Reader:
    """Turns captured text into steps. It is parsed, and never run. Raises ValueError on what it can't read."""

    def __init__(self, modules: Collection[str]) -> None:
        self.modules = {name for name in modules if all(map(_is_name, name.split(".")))}

    def step(
        self, code: str, variables: Collection[str], key: str = "", is_private: bool = False, gives: str = ""
    ) -> Step:
        match _parse(code).body:
            case [ast.Assign([target], value)]:
                return Step(ast.unparse(target), self._node(value, variables), key, is_private, gives)
            case [ast.FunctionDef(name) | ast.ClassDef(name) as definition]:
                return Step(name, self._code(definition, {*variables} - {name}), is_definition=True)
            case [ast.Expr(value)]:
                return Step("", self._node(value, variables))
        raise ValueError(code)

    def expression(self, code: str) -> Node:
        return self.step(code, ()).node

    def _node(self, tree: ast.expr, variables: Collection[str]) -> Node:
        def nodes(trees: Sequence[ast.expr]) -> tuple[Node, ...]:
            return tuple(self._node(each, variables) for each in trees)

        match tree:
            case ast.Constant(value) if value is not ...:
                return literal(value)
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return literal(-number)
            case ast.Name(name) if name in variables:
                return Node("name", name)
            case ast.List(items) | ast.Tuple(items):
                return Node(type(tree).__name__.lower(), "", nodes(items))
            case ast.Set(items):
                return call_of("set", Node("list", "", nodes(items)))
            case ast.Dict(keys, values) if all(keys):
                pairs = zip(nodes([key for key in keys if key]), nodes(values), strict=True)
                return Node("dict", "", tuple(Node("pair", "", pair) for pair in pairs))
            case ast.Attribute(owner, name) if (
                inner := self._node(owner, variables)
            ).kind != "code" or inner.text[-1] in ")]":
                return Node("attribute", name, (inner,))
            case ast.Call(function, arguments, keywords) if all(each.arg for each in keywords):
                named = [Node("keyword", each.arg or "", nodes([each.value])) for each in keywords]
                return Node("call", "", (*nodes([function, *arguments]), *named))
        return self._code(tree, variables)

    def _code(self, tree: ast.AST, variables: Collection[str]) -> Node:
        used = set()
        for each in ast.walk(tree):
            if isinstance(each, ast.Name) and each.id in variables:
                used.add(("name", each.id))
            elif isinstance(each, ast.Name | ast.Attribute) and (text := ast.unparse(each)) in self.modules:
                used.add(("module", text))
        return Node("code", ast.unparse(tree), tuple(Node(*each) for each in sorted(used)))


def _is_name(word: str) -> bool:
    return word.isidentifier() and not keyword.iskeyword(word)


def _parse(code: str) -> ast.Module:
    try:
        return ast.parse(code)
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(code) from error
