"""One version of a module: its tree, and an index of the names in it."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

from gatekeeper.languages.python.syntax.nodes import TYPE_PARAMETERS
from gatekeeper.languages.python.syntax.parsing import parse

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

LINKED = "."  # starts and parts a name that linking.py has written out in full, such as `.os.path.join`

# Where each kind of node keeps the identifier that it binds or uses.
NAME_FIELD: dict[type[ast.AST], str] = {
    ast.Name: "id",
    ast.Attribute: "attr",
    ast.arg: "arg",
    ast.FunctionDef: "name",
    ast.AsyncFunctionDef: "name",
    ast.ClassDef: "name",
    ast.ExceptHandler: "name",
    ast.MatchAs: "name",
    ast.MatchStar: "name",
    ast.MatchMapping: "rest",
    **dict.fromkeys(TYPE_PARAMETERS, "name"),
}

# The kernel reads the #! line, with any CR at its end. Script runners read a `# /// script` block.
_LAUNCH_COMMENTS = re.compile(rb"(?m)\A#!.*|^# /// script\s*\n(?:#.*\n?)*")


class ProofFailed(Exception):
    """The proof stops here. The message says why."""


class OtherValues(ProofFailed):
    """It stops at an operation that is the same, but whose operands may not be."""


class Module:
    """A parsed module whose `__private` names are mangled, as the compiler would."""

    def __init__(self, tree: ast.Module, launch_comments: bytes) -> None:
        self.tree = tree
        self.launch_comments = launch_comments
        self.parent: dict[ast.AST, ast.AST] = {}
        self.uses: dict[str, list[ast.AST]] = {}
        self.strings: list[ast.Constant] = []
        self.imports: list[ast.Import | ast.ImportFrom] = []
        self.classes: list[ast.ClassDef] = []
        self._index()

    @classmethod
    def parse(cls, data: bytes) -> Module:
        tree = parse(data)
        if not tree:
            raise ProofFailed("it does not compile")
        return cls(tree, b"\n".join(_LAUNCH_COMMENTS.findall(data)))

    def _index(self) -> None:
        pending: list[tuple[ast.AST, str]] = [(self.tree, "")]
        while pending:
            node, owner = pending.pop()
            if isinstance(node, ast.Constant):
                self._note_constant(node)
                continue
            inner = node.name.lstrip("_") if isinstance(node, ast.ClassDef) else owner
            if owner:
                _mangle(node, owner)
            for name in _identifiers(node):
                self.uses.setdefault(name, []).append(node)
            if isinstance(node, ast.Name):
                continue
            self._note_statement(node)
            for child in reversed(list(ast.iter_child_nodes(node))):
                self.parent[child] = node
                pending.append((child, inner if isinstance(child, ast.stmt) else owner))

    def _note_statement(self, node: ast.AST) -> None:
        if isinstance(node, ast.Import | ast.ImportFrom):
            self.imports.append(node)
        elif isinstance(node, ast.ClassDef):
            self.classes.append(node)
        elif isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name) and not node.simple:
            raise ProofFailed(f"line {node.lineno} annotates a name in brackets, which may not bind it")

    def _note_constant(self, node: ast.Constant) -> None:
        node.kind = None  # u"" is ""
        if isinstance(node.value, int) and node.value.bit_length() > 10_000:
            raise ProofFailed("it holds a number too long to compare")
        if isinstance(node.value, str) and not isinstance(self.parent[node], ast.Expr):
            self.strings.append(node)

    @cached_property
    def quoted(self) -> frozenset[str]:
        """The words in strings, other than docstrings."""
        return frozenset(re.findall(r"\w+", " ".join(str(node.value) for node in self.strings)))

    @cached_property
    def globals(self) -> dict[str, list[ast.AST]]:
        """What binds each module-level name; a `global` statement counts as a binding."""
        found = defaultdict(list, bindings(self.tree.body))
        for name, nodes in self.uses.items():
            if declared := [node for node in nodes if isinstance(node, ast.Global)]:
                found[name] += declared
        return dict(found)

    @cached_property
    def exported(self) -> frozenset[str] | None:
        """What `__all__` lists. None if there is none, or if it is computed."""
        match [self.parent[node] for node in self.uses.get("__all__", ())]:
            case [ast.Assign(value=ast.List(items) | ast.Tuple(items))] if all(map(literal, items)):
                return frozenset(str(getattr(item, "value", "")) for item in items)
        return None

    @cached_property
    def frame_readers(self) -> set[str]:
        """The names through which code can look up the call stack, this module's own included."""
        found: list[str] = [name for name in ("_getframe", "currentframe", "f_back") if name in self.uses]
        found += (
            ["stack"] if "inspect" in self.uses and any(map(self.call_of, self.uses.get("stack", ()))) else []
        )
        for name in found:
            for holder in (above for use in self.uses.get(name, ()) for above in self.ancestors(use)):
                outer = isinstance(holder, ast.Assign) and self.parent[holder] is self.tree
                bound = bindings([holder]) if outer or isinstance(holder, FunctionNode | ast.ClassDef) else {}
                found += [name for name in bound if name not in found and not name.endswith("__")]
        return set(found)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parent:
            node = self.parent[node]
            yield node

    def scope_of(self, node: ast.AST) -> ast.AST:
        """The function, class or module whose body holds `node`."""
        for below, above in pairwise([node, *self.ancestors(node)]):
            if isinstance(above, FunctionNode | ast.ClassDef) and isinstance(below, ast.stmt):
                return above
        return self.tree

    def call_of(self, node: ast.AST) -> ast.Call | None:
        """The call in which `node` is the thing called."""
        parent = self.parent.get(node)
        return parent if isinstance(parent, ast.Call) and parent.func is node else None

    def is_builtin(self, name: str) -> bool:
        """Whether nothing in the module, in any scope, could hide the builtin `name`."""
        return not any(bound_name(node) == name for node in self.uses.get(name, ()))


def _mangle(node: ast.AST, owner: str) -> None:
    def mangled(name: str) -> str:
        return f"_{owner}{name}" if name.startswith("__") and not name.endswith("__") else name

    if isinstance(node, ast.Global | ast.Nonlocal):
        node.names = [mangled(name) for name in node.names]
    elif isinstance(node, ast.alias):
        if (name := bound_name(node)) and mangled(name) != name:
            node.asname = mangled(name)
    elif (field := NAME_FIELD.get(type(node))) and (name := getattr(node, field)):
        setattr(node, field, mangled(name))


def _identifiers(node: ast.AST) -> Iterable[str]:
    if isinstance(node, ast.Name) and LINKED in node.id:
        return dict.fromkeys(node.id.split(LINKED)[1:])
    if field := NAME_FIELD.get(type(node)):
        return filter(None, [getattr(node, field)])
    match node:
        case ast.Global(names) | ast.Nonlocal(names) | ast.MatchClass(kwd_attrs=names):
            return names
        case ast.keyword(arg=str(name)):
            return [name]
        case ast.ImportFrom(str(name)):
            return name.split(".")
        case ast.alias(name, asname):
            return filter(None, [*name.split("."), asname])
    return ()


def bound_name(node: ast.AST) -> str | None:
    """The variable that `node` binds or deletes."""
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    if isinstance(node, ast.Attribute) or isinstance(getattr(node, "ctx", None), ast.Load):
        return None
    field = NAME_FIELD.get(type(node))
    return getattr(node, field) if field else None


def own_nodes(roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes under `roots` in source order, less the bodies of functions and classes.

    A comprehension is entered, since `:=` binds outside it, but its own targets are left out.
    """
    pending = list(roots)[::-1]
    while pending:
        node = pending.pop()
        yield node
        children: list[ast.AST] = list(ast.iter_child_nodes(node))
        if isinstance(node, FunctionNode | ast.ClassDef):
            children = [child for child in children if not isinstance(child, ast.stmt)]
        elif isinstance(node, ast.Lambda):
            children = [node.args]
        elif isinstance(node, ast.comprehension):
            children = children[1:]
        pending += reversed(children)


def bindings(roots: Iterable[ast.AST]) -> dict[str, list[ast.AST]]:
    """The names that a body binds, and where."""
    found: dict[str, list[ast.AST]] = {}
    for node in own_nodes(roots):
        if not isinstance(node, ast.arg) and (name := bound_name(node)):
            found.setdefault(name, []).append(node)
    return found


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    listed = [*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs]
    return [parameter for parameter in [*listed, arguments.kwarg] if parameter]


def last_name(node: ast.AST | None) -> str:
    """`c` for `c`, `a.b.c`, `a.c(...)` and `c[...]`."""
    match node:
        case ast.Name(name) | ast.Attribute(attr=name):
            return name.rpartition(LINKED)[2]
        case ast.Call(inner) | ast.Subscript(inner):
            return last_name(inner)
    return ""


def literal(node: ast.AST | None) -> ast.Constant | None:
    """`node` as a constant, counting a negative number as one."""
    match node:
        case ast.Constant():
            return node
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
            return ast.Constant(-number)
    return None


def is_literal(value: ast.expr) -> bool:
    """A constant, or a tuple of them."""
    return all(map(is_literal, value.elts)) if isinstance(value, ast.Tuple) else bool(literal(value))


def is_private(name: str) -> bool:
    """`_name_` and `__name__` are hooks that others look up."""
    return name.startswith("_") and not name.endswith("_")
