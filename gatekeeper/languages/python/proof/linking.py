"""Both versions of each changed module, written so that equal text means equal behaviour.

Each reference to a global is spelt by what it refers to, so imports that only bind names fall away. The old
version gets the new one's names, and each definition that has moved stands in its new module.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from gatekeeper.core.change import Side
from gatekeeper.languages.python.proof.copier import Copier
from gatekeeper.languages.python.proof.index import dotted
from gatekeeper.languages.python.proof.layout import Layout, own_globals
from gatekeeper.languages.python.proof.member_renames import is_member
from gatekeeper.languages.python.proof.module import LINKED, NAME_FIELD, Module, bound_name
from gatekeeper.languages.python.proof.scopes import Surrounding
from gatekeeper.languages.python.proof.symbols import UNBOUND, Import, Symbol, Symbols, defined_name


@dataclass
class View:
    """One version of one module, linked."""

    module: Module
    # For each linked statement outside functions: the file that it is written in, and its node in the index.
    origins: dict[ast.stmt, tuple[str, ast.stmt]]
    copies: list[ast.stmt] = field(default_factory=list)  # further old definitions of a name that it has


def link(symbols: Mapping[Side, Symbols], layout: Layout, path: str, side: Side) -> View:
    own = {layout.in_new(each, symbol) for each in Side for symbol in own_globals(symbols[each], [path])}
    names = {symbol.name for symbol in own if symbol.home == path}
    names.update(now.name for each in Side for now in layout.moves(each).values() if now.home == path)
    origins: dict[ast.stmt, tuple[str, ast.stmt]] = {}
    source = symbols[side].index.module(path)
    body: list[ast.stmt] = []
    for statement in source.tree.body:
        if layout.in_new(side, Symbol(path, defined_name(statement) or "")).home == path:
            body += _Linker(symbols[side], layout, side, path, (path, names), origins).each([statement])
    arrived: list[ast.stmt] = []
    copies: list[ast.stmt] = []
    for was, now in layout.moves(side).items():
        if now.home == path != was.home:
            linker = _Linker(symbols[side], layout, side, was.home, (path, names), origins)
            is_there = now.name in map(defined_name, (*arrived, *body))
            (copies if is_there else arrived).extend(linker.each([symbols[side].definition(was)]))
    return View(Module(ast.Module([*arrived, *body], []), source.launch_comments), origins, copies)


def spelt_in_full(symbols: Symbols, layout: Layout, side: Side, path: str, statement: ast.stmt) -> str:
    """A text for a statement that is the same in whichever module it stands, if it means the same there."""
    return "".join(map(ast.dump, _Linker(symbols, layout, side, path, ("", ()), {}).each([statement])))


class _Linker(Copier):
    def __init__(
        self,
        symbols: Symbols,
        layout: Layout,
        side: Side,
        path: str,
        target: tuple[str, Collection[str]],
        origins: dict[ast.stmt, tuple[str, ast.stmt]],
    ) -> None:
        """It copies code of `path`. `target` is the module that the copy will stand in, with its own names."""
        self._symbols = symbols
        self._layout = layout
        self._side = side
        self._path = path
        self._home, self._own_names = target
        self._origins = origins
        self._module = symbols.index.module(path)
        self._globals = symbols.names_in(path)

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt] | None:
        if isinstance(node, ast.Name | ast.Attribute) and (symbol := self._symbols.of(self._path, node)):
            return ast.copy_location(self._reference(node, symbol), node)
        values = self._layout.member_values[self._side]
        if isinstance(node, ast.Attribute) and node.attr in values:
            return ast.copy_location(Copier().copy(values[node.attr]), node)
        made = self._import(node) if isinstance(node, Import) else self.copy(node)
        if isinstance(made, ast.Global):
            made.names = [self._global(name) for name in made.names]
        elif attribute := NAME_FIELD.get(type(made)):
            name = getattr(made, attribute)
            if self._side is Side.OLD and name in self._layout.members and is_member(self._module, node):
                setattr(made, attribute, self._layout.members[name])
            elif node in self._module.globals.get(name, ()):
                setattr(made, attribute, self._global(name))
        if isinstance(node, ast.stmt) and isinstance(made, ast.stmt):
            self._origins[made] = self._path, node
        return made

    def _global(self, name: str) -> str:
        return self._layout.in_new(self._side, Symbol(self._path, name)).name

    def _reference(self, node: ast.Name | ast.Attribute, symbol: Symbol) -> ast.expr:
        root: ast.expr = node
        while isinstance(root, ast.Attribute):
            root = root.value
        around = self._globals[root]
        assert isinstance(root, ast.Name)
        if root.id in around.of_class:  # it may be the class's own name instead, which must then be the same
            is_member_renamed = self._side is Side.OLD and is_member(self._module, root)
            spelt = self._layout.members.get(root.id, root.id) if is_member_renamed else root.id
            if node is root and (symbol.home == UNBOUND or self._spelt(symbol, Surrounding()) == spelt):
                return ast.Name(spelt, node.ctx)
            return ast.Name(f"{LINKED}{spelt} or {self._spelt(symbol, around)}", node.ctx)
        value = self._layout.values[self._side].get(symbol)
        if value and isinstance(node.ctx, ast.Load):
            return Copier().copy(value)
        return ast.Name(self._spelt(symbol, around), node.ctx)

    def _spelt(self, symbol: Symbol, around: Surrounding) -> str:
        symbol = self._layout.in_new(self._side, symbol)
        bare = symbol.name.removeprefix("builtins.")
        is_builtin = symbol.outside.startswith("builtins.") or symbol == Symbol(UNBOUND, "__class__")
        is_own = bool(symbol.home) and symbol.home == self._home and bool(symbol.name)
        if (is_own or (is_builtin and bare not in self._own_names)) and not around.hides(bare):
            return bare
        return LINKED + LINKED.join(filter(None, (dotted(symbol.home), symbol.name)))

    def _import(self, node: Import) -> Import:
        """At the top level, only what is not followed remains; effects.py deals with what is loaded."""
        made = self.copy(node)
        if self._module.parent[node] is self._module.tree:
            made.names = [alias for alias in made.names if not self._is_followed(node, alias)]
        elif isinstance(node, ast.ImportFrom) and isinstance(made, ast.ImportFrom):
            for alias in made.names:
                symbol = self._symbols.imported(self._path, node, alias)
                if alias.name != "*" and symbol.home != UNBOUND:
                    alias.asname, alias.name = (
                        bound_name(alias),
                        self._spelt(symbol, Surrounding(frozenset([symbol.name]))),
                    )
        if isinstance(made, ast.ImportFrom):
            source = self._symbols.index.find(self._path, made.module or "", made.level)
            if source:
                made.module, made.level = source, 0
        return made

    def _is_followed(self, node: Import, alias: ast.alias) -> bool:
        if alias.name != "*":
            return self._symbols.is_followed(self._path, bound_name(alias) or "")
        assert isinstance(node, ast.ImportFrom)
        # Where a name has two possible sources, the order of the imports decides.
        names = self._symbols.names_from_stars(self._path)
        is_clear = all(
            self._symbols.is_followed(self._path, name) for name in names & self._module.uses.keys()
        )
        return is_clear and bool(self._symbols.index.find(self._path, node.module or "", node.level))
