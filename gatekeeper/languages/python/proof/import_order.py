"""Whether importing each changed module still does the same things in the same order."""

from __future__ import annotations

import ast
from collections.abc import Collection, Hashable, Mapping
from functools import cache

from gatekeeper.core.change import Side
from gatekeeper.languages.python.proof.effects import Effect, effects_of_importing, is_main_guard
from gatekeeper.languages.python.proof.layout import Layout
from gatekeeper.languages.python.proof.linking import spelt_in_full
from gatekeeper.languages.python.proof.symbols import Symbol, Symbols, defined_name


class ImportOrder:
    def __init__(self, symbols: Mapping[Side, Symbols], layout: Layout, paths: Collection[str]) -> None:
        self._symbols = symbols
        self._layout = layout
        self._paths = paths
        self.key = cache(self._key)
        self._effects = cache(self._find_effects)

    def _key(self, side: Side, effect: Effect) -> Hashable:
        """The same for the same effect in the other version, even in another module."""
        if isinstance(effect, Symbol):
            return effect
        path, statement = effect
        if path not in self._paths:
            return path, statement.lineno, statement.col_offset
        name = defined_name(statement)
        if name and self._symbols[side].is_steady(path, name):
            return self._layout.in_new(side, Symbol(path, name))
        return spelt_in_full(self._symbols[side], self._layout, side, path, statement)

    def _find_effects(self, side: Side, path: str) -> list[tuple[Hashable, Effect]]:
        effects = effects_of_importing(self._symbols[side], path)
        kept = [each for each in effects if isinstance(each, Symbol) or not is_main_guard(each[1])]
        return [(self.key(side, effect), effect) for effect in kept]

    def _kept_modules(self) -> list[str]:
        return [
            path for path in self._paths if all(path in each.index.sources for each in self._symbols.values())
        ]

    def disturbed(self) -> list[str]:
        """The modules for which it differs. A statement that was itself edited is left out."""
        old_keys, new_keys = (self._own_keys(side) for side in Side)
        edited = old_keys ^ new_keys
        found = []
        for path in self._kept_modules():
            old, new = ([key for key, _ in self._effects(side, path) if key not in edited] for side in Side)
            if old != new:
                found.append(path)
        return found

    def has_only_moved(self, side: Side, path: str, statement: ast.stmt) -> bool:
        """Whether another module has the statement in the other version, and runs it as often."""
        key = self.key(side, (path, statement))
        counts = [[each for each, _ in self._own_effects(version)].count(key) for version in Side]
        homes = {effect[0] for each, effect in self._own_effects(side.other) if each == key}
        is_reached = any(
            key == each for kept in self._kept_modules() for each, _ in self._effects(side, kept)
        )
        return counts[0] == counts[1] and path not in homes and is_reached

    def never_run_now(self) -> dict[str, str]:
        """Unchanged modules that run code and that nothing imports any more, each with a module that did."""
        new = self._symbols[Side.NEW]
        found = {}
        for path in self._kept_modules():
            for _, effect in self._effects(Side.OLD, path):
                lost = "" if isinstance(effect, Symbol) else effect[0]
                if (
                    lost
                    and lost not in self._paths
                    and not any(lost in new.loaded_by(each) for each in self._importers(lost))
                ):
                    found[lost] = path
        return found

    def _importers(self, path: str) -> list[str]:
        index = self._symbols[Side.NEW].index
        stem = index.name_of(path).rpartition(".")[2]
        return [*self._kept_modules(), *(other for other, _ in index.holding(stem) if other != path)]

    def _own_effects(self, side: Side) -> list[tuple[Hashable, Effect]]:
        found = []
        for path in self._paths:
            found += [(key, effect) for key, effect in self._effects(side, path) if effect[0] == path]
        return found

    def _own_keys(self, side: Side) -> set[Hashable]:
        return {key for key, _ in self._own_effects(side)}
