"""Whether anything but the references in sight could notice that a global name came or went."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable, Iterator
from functools import cached_property

from gatekeeper.languages.protocol import Surroundings
from gatekeeper.languages.python.proof import reflection
from gatekeeper.languages.python.proof.computed_names import could_spell
from gatekeeper.languages.python.proof.index import INIT, unmangled
from gatekeeper.languages.python.proof.module import Module, ProofFailed, bound_name, is_private, last_name
from gatekeeper.languages.python.proof.symbols import UNBOUND, Symbol, Symbols

_IMPORT_BY_NAME = ("import_module", "__import__", "entry_points", "run_module", "load_module", "exec_module")


class Reach:
    """For one version of the project. Each `require_` method raises `ProofFailed` with the way that it found."""

    def __init__(self, symbols: Symbols, surroundings: Surroundings, changed: Iterable[str]) -> None:
        self._changed = set(changed)
        self.symbols = symbols
        self.index = symbols.index
        self.surroundings = surroundings

    def require_may_come(self, path: str, name: str) -> None:
        if hasattr(builtins, name) or name.endswith("__"):
            raise ProofFailed(f"{name} has a meaning of its own")
        if way := next(self._ways_to(path, name), None):
            raise ProofFailed(f"{way} could reach {name}")

    def require_may_go(self, path: str, name: str) -> None:
        if self.is_api(path, name):
            raise ProofFailed(f"{name} is part of the public API")
        if name.endswith("__"):
            raise ProofFailed(f"{name} has a meaning of its own")
        if way := next(self._ways_to(path, name), None) or next(self._ways_by_name(path, name), None):
            raise ProofFailed(f"{way} could reach {name}")
        if holder := self.other_holder(name, self.index.name_of(path).rpartition(".")[2]):
            raise ProofFailed(f"{holder} mentions {name}")

    def uses_of(self, symbol: Symbol) -> list[tuple[Module, ast.AST]]:
        """Each reference to it, tests included. Raises `ProofFailed` if it has others, under a name not followed."""
        found = []
        for path, module in self.index.holding(symbol.name, with_tests=True):
            for node in (node for node, each in self.symbols.references(path) if each == symbol):
                if not isinstance(node, ast.alias):
                    found.append((module, node))
                    continue
                is_global = module.scope_of(node) is module.tree
                if not is_global or not self.symbols.is_followed(path, bound_name(node) or ""):
                    local_uses = module.uses[bound_name(node) or ""]
                    found += [(module, use) for use in local_uses if isinstance(use, ast.Name)]
                elif node.asname and path.endswith(INIT):
                    raise ProofFailed(f"{path} offers {symbol.name} under another name")
        return found

    def way_to_import(self, path: str, name: str, is_going: bool) -> str | None:
        """An import binds a name too, which `eval` may need, or a look-up find."""
        ways = (way for way in self._ways_to(path, name) if is_going or way not in ("eval()", "exec()"))
        stem = self.index.name_of(path).rpartition(".")[2]
        is_own = is_going and not self.symbols.resolve(path, name).outside
        return next(ways, None) or (
            self._named_by_path(stem, name) or self.other_holder(f"{stem}:{name}") if is_own else None
        )

    def other_holder(self, *words: str) -> str | None:
        """A file that holds all the words and is not Python that we can read, such as a shell script."""
        holders = [set(self.surroundings.holders(unmangled(word))) for word in words]
        others = set.intersection(*holders) - self._changed
        return min((path for path in others if not self.index.is_readable(path)), default=None)

    def is_api(self, path: str, name: str) -> bool:
        """Whether code outside the project may use this name of the module."""
        module = self.index.module(path)
        declared = self.surroundings.is_public(path)
        if declared is False or not self.index.is_program(path):
            return False
        if module.exported is not None:
            return name in module.exported
        if "__all__" in module.uses and name in module.quoted:
            return True
        is_package = path.rpartition("/")[2] == INIT
        symbol = self.symbols.resolve(path, name)
        is_offered = not symbol.outside if is_package else declared and symbol == Symbol(path, name)
        is_hidden = any(map(is_private, (*self.index.name_of(path).split("."), name)))
        return bool(is_offered) and not is_hidden and symbol.home != UNBOUND

    def offers(self, symbol: Symbol) -> bool:
        """Whether some module has it in its public API."""
        for path, module in self.index.holding(symbol.name, "import *"):
            for name in (*module.globals, *(module.exported or ()), symbol.name):
                if self.symbols.resolve(path, name) == symbol and self.is_api(path, name):
                    return True
        return False

    def _ways_to(self, path: str, name: str) -> Iterator[str]:
        yield from reflection.ways_to_global(self.index.module(path), name)
        stem = self.index.name_of(path).rpartition(".")[2]
        for other, module in self.index.holding(stem):
            spellings = {
                stem,
                *(bound_name(use) for use in module.uses.get(stem, ()) if isinstance(use, ast.alias)),
            }
            for use in module.uses.get(name, ()):
                is_on_module = isinstance(use, ast.Attribute) and last_name(use.value) in spellings
                if is_on_module and not self.symbols.of(other, use) and self._may_be_a_module(other, use):
                    yield f"line {getattr(use, 'lineno', 0)} of {other}, whose import is not followed,"
            for node, symbol in self.symbols.references(other):
                is_module = symbol == Symbol(path) and not isinstance(node, ast.alias)
                is_resolved = (
                    isinstance(module.parent[node], ast.Attribute) and last_name(module.parent[node]) == name
                )
                if is_module and not is_resolved and reflection.may_pick(module, node, name):
                    yield f"line {getattr(node, 'lineno', 0)} of {other}, which hands the module on,"
            if self._is_imported_in_function(other, module, path) and self._names_loosely(module, name):
                yield f"an import inside a function of {other}"

    def _may_be_a_module(self, path: str, node: ast.AST) -> bool:
        """For what an attribute is taken from."""
        while isinstance(node, ast.Attribute):
            node = node.value
        uses = self.index.module(path).uses.get(last_name(node), ())
        return isinstance(node, ast.Name) and any(isinstance(use, ast.alias) for use in uses)

    def _is_imported_in_function(self, importer: str, module: Module, path: str) -> bool:
        """The name that such an import binds is a local, and its attributes are not followed."""
        for statement in module.imports:
            if module.parent[statement] is not module.tree:
                is_plain = isinstance(statement, ast.Import)
                bound = [self.symbols.imported(importer, statement, alias) for alias in statement.names]
                if Symbol(path) in (self.symbols.modules_of(importer, statement) if is_plain else bound):
                    return True
        return False

    def _ways_by_name(self, path: str, name: str) -> Iterator[str]:
        """Those of a program that imports modules by their names."""
        module_name = self.index.name_of(path)
        stem = module_name.rpartition(".")[2]
        if way := self._named_by_path(stem, name):
            yield way
        for other, module, call in self._imports_by_name:
            wanted = call.args[0] if call.args and last_name(call) in _IMPORT_BY_NAME[:2] else None
            if wanted and not any(
                could_spell(wanted, each, module) for each in (module_name, f".{stem}", f"x{stem}")
            ):
                continue
            is_kept = not isinstance(module.parent[call], ast.Expr) or "modules" in module.uses
            if is_kept and self._names_loosely(module, name):
                yield f"{last_name(call)} in {other}"

    def _named_by_path(self, stem: str, name: str) -> str | None:
        for other, module in self.index.holding(name, with_tests=True):
            if any(f"{stem}{mark}{name}" in str(each.value) for each in module.strings for mark in ".:"):
                return f"a string in {other}"
        return None

    def _names_loosely(self, module: Module, name: str) -> bool:
        """Whether it asks some object for that name."""
        if reflection.quotes(module, name) or any(
            isinstance(use, ast.Attribute) for use in module.uses.get(name, ())
        ):
            return True
        return not is_private(name) and any(reflection.ways_to_member(module, name, (), is_data=True))

    @cached_property
    def _imports_by_name(self) -> list[tuple[str, Module, ast.Call]]:
        found = []
        for path, module in self.index.holding(*_IMPORT_BY_NAME):
            for word in _IMPORT_BY_NAME:
                found += [
                    (path, module, call) for call in map(module.call_of, module.uses.get(word, ())) if call
                ]
        return found
