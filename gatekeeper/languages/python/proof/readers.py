"""Whether anything in a program reads a docstring or an annotation."""

from __future__ import annotations

import ast
from functools import cached_property

from gatekeeper.languages.python.proof.module import FunctionNode, last_name
from gatekeeper.languages.python.proof.symbols import Symbol, Symbols

Owner = ast.Module | ast.ClassDef | FunctionNode

# Libraries that look into the functions and classes that they are handed.
_READ_BOTH = "argh cyclopts defopt fastapi fire pydantic typer tyro simple_parsing pydoc".split()
_READ_DOCSTRINGS = (*_READ_BOTH, "cmd", "cmd2", "ply", "sly", "invoke", "plac", "cleo")
_READ_ANNOTATIONS = (
    *_READ_BOTH,
    "beartype",
    "typeguard",
    "msgspec",
    "cattrs",
    "dacite",
    "marshmallow",
    "plac",
)
_ANNOTATION_WORDS = (
    *("__annotations__", "get_type_hints", "get_annotations", "getfullargspec"),
    *("singledispatch", "singledispatchmethod", "annotationlib"),
)
_ANNOTATION_FUNCTIONS = ("inspect.signature", "dataclasses.fields")
_PLAIN_BASES = frozenset(
    {"abc.ABC", "typing.Generic", "typing.Protocol", "ast.NodeVisitor", "ast.NodeTransformer"}
)


class Readers:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._index = symbols.index

    def reads_docstring(self, path: str, owner: Owner) -> bool:
        asked_for = self._asked_for_docstring
        if None in asked_for:
            return True
        if isinstance(owner, ast.Module):
            return Symbol(path) in asked_for
        if Symbol(path, owner.name) in asked_for or self._has_library_decorator(path, owner):
            return True
        home = owner if isinstance(owner, ast.ClassDef) else self._index.module(path).parent[owner]
        return isinstance(home, ast.ClassDef) and any(
            not base.is_standard for base in self._roots(path, home)
        )

    def reads_signature(self, path: str, function: FunctionNode) -> bool:
        return self._reads_any_annotation or self._has_library_decorator(path, function, but="click")

    def reads_field_types(self, path: str, owner: ast.ClassDef) -> bool:
        if self._reads_any_annotation or owner.keywords or self._has_library_decorator(path, owner):
            return True
        return any(not base.is_standard for base in self._roots(path, owner))

    def has_fields(self, path: str, owner: ast.ClassDef) -> bool:
        """Whether it may matter which of its names are annotated, as in a dataclass."""
        if owner.decorator_list or self._is_handed_on(path, owner):
            return True
        roots = (base.name for base in self._roots(path, owner))
        return any(not name.startswith("builtins.") and name not in _PLAIN_BASES for name in roots)

    def _is_handed_on(self, path: str, owner: ast.ClassDef) -> bool:
        module = self._index.module(path)
        return any(last_name(module.parent[use]) == "dataclass" for use in module.uses[owner.name])

    def _roots(self, path: str, owner: ast.ClassDef, depth: int = 0) -> list[Symbol]:
        """Its ancestors from outside the project. One that can't be followed counts as a library's."""
        found = []
        for base in owner.bases:
            symbol = self._symbols.of(path, base.value if isinstance(base, ast.Subscript) else base)
            parent = self._symbols.definition(symbol)
            if symbol and isinstance(parent, ast.ClassDef) and not parent.keywords and depth < 20:
                found += self._roots(symbol.home, parent, depth + 1)
            else:
                found.append(symbol or Symbol(path, last_name(base)))
        return found

    def _has_library_decorator(self, path: str, owner: ast.ClassDef | FunctionNode, but: str = "") -> bool:
        """The project's own decorators and the standard ones are covered by the words that they would use."""
        for decorator in owner.decorator_list:
            named = decorator.func if isinstance(decorator, ast.Call) else decorator
            symbol = self._symbols.of(path, named)
            if last_name(named) in ("setter", "deleter") or (symbol and symbol.is_standard):
                continue
            if but and (
                self._imports(but) and last_name(named) in ("command", "group", "option", "argument")
            ):
                continue
            if not isinstance(self._symbols.definition(symbol), FunctionNode) or self._hands_to_library(
                symbol
            ):
                return True
        return False

    def _hands_to_library(self, decorator: Symbol | None) -> bool:
        """Whether a decorator of the project's own uses a library, which may be what reads its function."""
        definition = self._symbols.definition(decorator)
        assert decorator and definition
        used = (self._symbols.of(decorator.home, node) for node in ast.walk(definition))
        return any(symbol and symbol.outside and not symbol.is_standard for symbol in used)

    def _imports(self, *libraries: str) -> bool:
        for path, module in self._index.holding(*libraries):
            for statement in module.imports:
                for symbol in self._symbols.modules_of(path, statement):
                    if symbol.outside.partition(".")[0] in libraries:
                        return True
        return False

    @cached_property
    def _reads_any_annotation(self) -> bool:
        if self._index.uses(*_ANNOTATION_WORDS) or self._imports(*_READ_ANNOTATIONS):
            return True
        for function in _ANNOTATION_FUNCTIONS:
            library, _, name = function.partition(".")
            if any({library, name} <= module.uses.keys() for _, module in self._index.holding(name)):
                return True
        return False

    @cached_property
    def _asked_for_docstring(self) -> set[Symbol | None]:
        """None stands for any function, class or module."""
        found: set[Symbol | None] = set()
        if self._imports(*_READ_DOCSTRINGS):
            found.add(None)
        for path, module in self._index.holding("__doc__", "getdoc", "help(", "testmod"):
            is_handed_on = any(
                isinstance(use, ast.expr) and not module.call_of(use) for use in module.uses.get("getdoc", ())
            )
            if is_handed_on or "testmod" in module.uses or "__doc__" in module.quoted:
                found.add(None)
            subjects: list[ast.AST] = []
            for node in module.uses.get("__doc__", ()):
                if isinstance(node, ast.Attribute):
                    subjects.append(node.value)
                else:
                    is_in_class = isinstance(module.scope_of(node), ast.ClassDef)
                    is_imported = isinstance(node, ast.alias)
                    found.add(None if is_in_class or is_imported else Symbol(path))
            for node in (*module.uses.get("getdoc", ()), *module.uses.get("help", ())):
                call = module.call_of(node)
                if call and call.args and (last_name(node) == "getdoc" or isinstance(node, ast.Name)):
                    subjects.append(call.args[0])
            for subject in subjects:
                symbol = self._symbols.of(path, subject)
                is_known = symbol and (
                    not symbol.name or isinstance(self._symbols.definition(symbol), FunctionNode)
                )
                found.add(symbol if is_known else None)
        return found
