"""What each global name refers to, followed through the project's imports."""

from __future__ import annotations

import ast
import builtins
import os
import sys
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from gatekeeper.languages.python.proof.index import Index
from gatekeeper.languages.python.proof.module import FunctionNode, Module, last_name
from gatekeeper.languages.python.proof.scopes import Surrounding, global_names

Import = ast.Import | ast.ImportFrom
OUTSIDE = ""  # the home of what the project does not define
UNBOUND = "?"
# What libraries rebind while a program runs, so that it matters when it is read.
_REBOUND = frozenset(
    "sys.stdin sys.stdout sys.stderr sys.argv sys.path sys.excepthook tempfile.tempdir time.tzname".split()
)


class Symbol(NamedTuple):
    """A module's global, or with no name the module itself. Outside the project, `name` is the whole dotted path."""

    home: str
    name: str = ""

    @property
    def outside(self) -> str:
        """Its dotted path, such as `os.path.join`, if it is not the project's."""
        return self.name if self.home == OUTSIDE else ""

    @property
    def is_standard(self) -> bool:
        return self.outside.partition(".")[0] in sys.stdlib_module_names


class Symbols:
    """Resolves the names of one version of a project.

    An import is followed only if nothing rebinds what it names, at either end. Then `from a import f` and `a.f`
    are sure to mean one object, whenever they are read. Any other name is a symbol of the module that binds it.
    """

    def __init__(self, index: Index) -> None:
        self.index = index
        self.resolve = cache(self._resolve)
        self.is_steady = cache(self._is_steady)
        self.loaded_by = cache(self._loaded_by)
        self._scopes = cache(global_names)
        self._libraries = cache(self._imported_libraries)
        self._is_written_by_name = cache(self._find_if_written_by_name)
        self._resolving: set[tuple[str, str]] = set()

    def names_in(self, path: str) -> dict[ast.AST, Surrounding]:
        return self._scopes(self.index.module(path).tree)

    def of(self, path: str, node: ast.AST | None) -> Symbol | None:
        """What a name, or an attribute of a module, refers to. None for anything else."""
        if isinstance(node, ast.Name):
            return self.resolve(path, node.id) if node in self.names_in(path) else None
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            base = self.of(path, node.value)
            return self._attribute(path, base, node.attr) if base else None
        return None

    def outside(self, path: str, node: ast.AST | None) -> str:
        symbol = self.of(path, node)
        return symbol.outside if symbol else ""

    def references(self, path: str) -> Iterator[tuple[ast.AST, Symbol]]:
        """Each name, attribute of a module and imported name."""
        module = self.index.module(path)
        for name in self.names_in(path):
            node = name
            while symbol := self.of(path, node):
                yield node, symbol
                if not isinstance(node := module.parent[node], ast.Attribute):
                    break
        for statement in module.imports:
            for alias in statement.names:
                if alias.name != "*":
                    yield alias, self.imported(path, statement, alias)

    def definition(self, symbol: Symbol | None) -> ast.stmt | None:
        """The one statement that binds a steady symbol of the project."""
        if not symbol or not symbol.home or not self.is_steady(*symbol):
            return None
        return binding_statement(self.index.module(symbol.home), symbol.name)

    def is_followed(self, path: str, name: str) -> bool:
        """Whether the name is only another spelling of some other module's symbol."""
        return self.resolve(path, name) != Symbol(path, name)

    def _resolve(self, path: str, name: str) -> Symbol:
        own = Symbol(path, name)
        if own in self._resolving:  # two modules import it from each other
            return own
        self._resolving.add(own)
        try:
            return self._follow(path, name) or own
        finally:
            self._resolving.remove(own)

    def _follow(self, path: str, name: str) -> Symbol | None:
        module = self.index.module(path)
        targets: set[Symbol | None] = set()
        for node in module.globals.get(name, ()):
            statement = module.parent[node]
            if not isinstance(node, ast.alias) or module.parent[statement] is not module.tree:
                return None
            assert isinstance(statement, Import)
            targets.add(self.imported(path, statement, node))
        targets.update(self._through_stars(path, name))
        if not targets:
            if name.startswith("__") and name != "__import__":  # such as __name__, which each module has
                return None
            return Symbol(OUTSIDE, f"builtins.{name}") if hasattr(builtins, name) else Symbol(UNBOUND, name)
        target = targets.pop()
        if targets or not target or not self.stays(target) or self._is_set_from_outside(Symbol(path, name)):
            return None
        return target

    def _through_stars(self, path: str, name: str) -> Iterator[Symbol | None]:
        """What each `import *` may bind the name to; None where that can't be known."""
        module = self.index.module(path)
        for alias in module.uses.get("*", ()):
            statement = module.parent[alias]
            assert isinstance(statement, ast.ImportFrom)
            source = self.index.find(path, statement.module or "", statement.level)
            if not source or module.parent[statement] is not module.tree or self._has_computed_all(source):
                yield None
                continue
            listed = self.index.module(source).exported
            if name in listed if listed is not None else not name.startswith("_"):
                found = self.resolve(source, name)
                if found.home != UNBOUND and not found.outside.startswith("builtins."):
                    yield found

    def names_from_stars(self, path: str, seen: frozenset[str] = frozenset()) -> set[str]:
        """Those that its star imports of the project's own modules may bind."""
        module = self.index.module(path)
        found: set[str] = set()
        for statement in module.imports:
            if isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*":
                source = self.index.find(path, statement.module or "", statement.level)
                if source and source not in seen:
                    offered = {
                        *self.index.module(source).globals,
                        *self.names_from_stars(source, seen | {path}),
                    }
                    found |= self.index.module(source).exported or {
                        name for name in offered if name[0] not in "_*"
                    }
        return found

    def _has_computed_all(self, path: str) -> bool:
        module = self.index.module(path)
        return "__all__" in module.uses and module.exported is None

    def imported(self, path: str, statement: Import, alias: ast.alias) -> Symbol:
        """What an import binds."""
        if isinstance(statement, ast.Import):
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            source = self.index.find(path, name)
            return Symbol(source) if source else Symbol(OUTSIDE, name)
        source = self.index.find(path, statement.module or "", statement.level)
        if not source:
            name = f"{statement.module}.{alias.name}"
            return Symbol(UNBOUND if statement.level else OUTSIDE, name)
        submodule = self.index.submodule(source, alias.name)
        bound = self.index.module(source).globals.get(alias.name, ())
        if submodule and (not bound or Symbol(source, alias.name) in self._resolving):
            return Symbol(submodule)
        found = self.resolve(source, alias.name)
        return Symbol(UNBOUND, alias.name) if not bound and found.outside.startswith("builtins.") else found

    def _attribute(self, path: str, base: Symbol, name: str) -> Symbol | None:
        if base.outside:
            symbol = Symbol(OUTSIDE, f"{base.name}.{name}")
            if any(f"{each}.".startswith(f"{symbol.name}.") for each in self._libraries(path)):
                return symbol if self.stays(symbol) else None
            # A submodule is an attribute only if something has imported it.
            is_there = symbol.name == "os.path" or not _is_standard_module(symbol.name)
            return symbol if _is_standard_module(base.name) and is_there and self.stays(symbol) else None
        if base.name:
            return None
        if name not in self.index.module(base.home).globals:
            if submodule := self.index.submodule(base.home, name):
                return Symbol(submodule) if submodule in self.loaded_by(path) else None
            if self.resolve(base.home, name).outside.startswith("builtins."):
                return None
        symbol = self.resolve(base.home, name)
        return symbol if symbol.home == UNBOUND or self.stays(symbol) else None

    def stays(self, symbol: Symbol) -> bool:
        """Whether it is bound, and to one object for good."""
        if symbol.home == UNBOUND:
            return False
        if symbol.outside:
            return symbol.name not in _REBOUND and not self._is_set_from_outside(symbol)
        return not symbol.name or self.is_steady(*symbol)

    def _is_steady(self, path: str, name: str) -> bool:
        is_defined = bool(binding_statement(self.index.module(path), name))
        return is_defined and not self._is_set_from_outside(Symbol(path, name))

    def _is_set_from_outside(self, symbol: Symbol) -> bool:
        """As by `module.name = value`. Which module that is, is not asked."""
        name = symbol.name.rpartition(".")[2]
        if symbol.home and self._is_written_by_name(symbol.home):
            return True
        for _, module in self.index.holding(f".{name} ", f".{name}=", f".{name},"):
            for node in module.uses.get(name, ()):
                if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
                    root = next(
                        each
                        for each in ast.walk(node)
                        if not isinstance(each, ast.Attribute | ast.expr_context)
                    )
                    if any(
                        isinstance(each, ast.alias) for each in module.uses.get(getattr(root, "id", ""), ())
                    ):
                        return True
        return False

    def _find_if_written_by_name(self, path: str) -> bool:
        """As settings often are: by `setattr` on their module, or through its `globals()`."""
        module = self.index.module(path)
        for call in filter(None, map(module.call_of, module.uses.get("globals", ()))):
            user = module.parent[call]
            if last_name(user) in ("update", "setdefault") or isinstance(
                getattr(user, "ctx", None), ast.Store
            ):
                return True
        stem = self.index.name_of(path).rpartition(".")[2]
        for _, other in self.index.holding(f"setattr({stem}", f"vars({stem}", f"{stem}.__dict__"):
            if any(isinstance(use, ast.alias) for use in other.uses.get(stem, ())):
                return True
        return False

    def modules_of(self, path: str, statement: Import) -> Iterator[Symbol]:
        """The modules that an import loads itself, in order."""
        if isinstance(statement, ast.Import):
            names, level = [alias.name for alias in statement.names], 0
        else:
            names, level = [statement.module or ""], statement.level
        for name in names:
            source = self.index.find(path, name, level)
            if not source:
                yield Symbol(OUTSIDE, name)
                continue
            yield from map(Symbol, (*self.index.packages_of(source), source))
            if isinstance(statement, ast.ImportFrom):
                submodules = (self.index.submodule(source, alias.name) for alias in statement.names)
                yield from (Symbol(each) for each in submodules if each)

    def _loaded_by(self, path: str) -> set[str]:
        """The project's files that have been loaded once this one has."""
        found = [*self.index.packages_of(path), path]
        for each in found:  # the list grows as we go
            for statement in self.index.module(each).tree.body:
                if isinstance(statement, Import):
                    homes = (symbol.home for symbol in self.modules_of(each, statement))
                    found += [home for home in dict.fromkeys(homes) if home and home not in found]
        return set(found)

    def _imported_libraries(self, path: str) -> set[str]:
        found: set[str] = set()
        for statement in self.index.module(path).tree.body:
            if isinstance(statement, ast.Import):
                found.update(alias.name for alias in statement.names)
            elif isinstance(statement, ast.ImportFrom) and not statement.level:
                found.update(f"{statement.module}.{alias.name}" for alias in statement.names)
        return found


def binding_statement(module: Module, name: str) -> ast.stmt | None:
    """The `def`, `class` or plain assignment at the top level, if nothing else binds the name."""
    match module.globals.get(name):
        case [node]:
            statement = module.parent[node] if isinstance(node, ast.Name) else node
            if defined_name(statement) == name and module.parent[statement] is module.tree:
                assert isinstance(statement, ast.stmt)
                return statement
    return None


def defined_name(statement: ast.AST) -> str | None:
    match statement:
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name), value=ast.expr()):
            return name
    return statement.name if isinstance(statement, FunctionNode | ast.ClassDef) else None


@cache
def _is_standard_module(name: str) -> bool:
    if name in sys.stdlib_module_names or name in ("os.path", "collections.abc"):
        return True
    path = os.path.join(os.path.dirname(os.__file__), *name.split("."))
    is_file = os.path.isdir(path) or os.path.isfile(f"{path}.py")
    return is_file and name.partition(".")[0] in sys.stdlib_module_names
