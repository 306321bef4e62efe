"""The proof's steps for a change to several files, in order."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence

from gatekeeper.core.change import Side
from gatekeeper.languages.python.proof import doubts
from gatekeeper.languages.python.proof.dead_code import why_not_dead
from gatekeeper.languages.python.proof.effects import acts
from gatekeeper.languages.python.proof.functions import Comparer
from gatekeeper.languages.python.proof.import_doubts import of_imports
from gatekeeper.languages.python.proof.import_order import ImportOrder
from gatekeeper.languages.python.proof.layout import find_layout
from gatekeeper.languages.python.proof.linking import link
from gatekeeper.languages.python.proof.member_renames import find_member_renames, find_member_values
from gatekeeper.languages.python.proof.module import OtherValues, ProofFailed, last_name
from gatekeeper.languages.python.proof.parts import Doubt, Proof, ProofPart, Region
from gatekeeper.languages.python.proof.reach import Reach
from gatekeeper.languages.python.proof.symbols import Import, Symbol, defined_name
from gatekeeper.languages.python.proof.units import TOP_LEVEL, Pairing, Unit

_IMPORT_ORDER = "importing it runs code in another order, or loads other modules that run code"


class WholeChange:
    """Proves as much as it can of a change. What stands in the way of one unit leaves the others as they are.

    That is sound because a unit is compared under the assumption that what it calls behaves as before, and each
    callee is in turn either shown or left to be tested.
    """

    def __init__(self, reach: Mapping[Side, Reach], paths: Sequence[str]) -> None:
        self._reach = reach
        self._paths = paths
        self._symbols = {side: reach[side].symbols for side in Side}
        self._layout = find_layout(reach, paths)
        self._layout.members, self._member_obstacles = find_member_renames(reach, paths)
        for side in Side:
            values = find_member_values(reach, side, paths)
            renamed = {*self._layout.members, *self._layout.members.values()}
            self._layout.member_values[side] = {name: values[name] for name in values.keys() - renamed}
        self._order = ImportOrder(self._symbols, self._layout, paths)
        self._disturbed = self._order.disturbed()
        self._relocated: dict[tuple[str, str], tuple[str, str] | None] = {}
        self._lost_members = set(self._layout.members)

    def prove(self) -> Proof:
        units = {path: self._units(path) for path in self._paths}
        in_use = self._in_use([unit for each in units.values() for unit in each if unit.is_definition])
        parts = [*self._relocations()]
        for path in self._paths:
            parts += self._parts(units[path], in_use)
        parts += map(self._imports, self._disturbed)
        rebound = {path: doubts.rebound_names(self._reach, self._layout, path) for path in self._paths}
        found: list[Doubt] = []
        for path in self._paths:
            found += doubts.of_names(self._reach, self._layout, self._paths, path, rebound[path])
            found += of_imports(self._reach, self._layout, self._paths, path)
            found += doubts.of_members(self._reach, self._layout, path)
        for lost, importer in self._order.never_run_now().items():
            found.append(Doubt(importer, f"nothing imports {lost} any more, and importing it runs code"))
        return Proof(tuple(parts), tuple(found), rebound, self._relocated, frozenset(self._lost_members))

    def _units(self, path: str) -> list[Unit]:
        views = {side: link(self._symbols, self._layout, path, side) for side in Side}
        return Pairing(
            path, views, lambda side, node: acts(self._symbols[side], *views[side].origins[node])
        ).units()

    def _in_use(self, definitions: Sequence[Unit]) -> dict[Unit, str]:
        """Those that only one version has and that are not dead code, each with why."""
        found: dict[Unit, str] = {}
        for side in Side:
            origins = {unit: unit.origin(side) for unit in definitions if unit.only_side is side}
            nodes = {node: path for path, node in origins.values()}
            reasons = why_not_dead(self._reach[side], self._layout, side, self._paths, nodes)
            found |= {unit: reasons[node] for unit, (_, node) in origins.items() if node in reasons}
        return found

    def _relocations(self) -> Iterator[ProofPart]:
        old, new = (self._symbols[side].index for side in Side)
        for was, now in self._layout.successors.items():
            self._relocated[old.name_of(was.home), was.name] = new.name_of(now.home), now.name
            steps = []
            if was.home != now.home:
                steps.append(f"move of {was.name} from {was.home} to {now.home}")
            if was.name != now.name:
                steps.append(f"rename of {was.name} to {now.name}")
            for path in dict.fromkeys((was.home, now.home)):
                yield ProofPart(path, now.name, tuple(steps))
        for was_named, now_named in self._layout.members.items():
            for path in self._paths:
                if now_named in new.module(path).uses:
                    yield ProofPart(path, now_named, (f"rename of {was_named} to {now_named}",))

    def _parts(self, units: Sequence[Unit], in_use: Mapping[Unit, str]) -> Iterator[ProofPart]:
        comparer = Comparer(self._reach, [unit for unit in units if unit in in_use])
        parts: dict[Unit, ProofPart] = {}
        for unit in units:
            if unit.only_side and unit.is_definition:
                if unit not in in_use:
                    parts[unit] = self._dead(unit, unit.only_side)
            else:
                parts[unit] = self._compared(unit, comparer)
        shown = {unit for unit, part in parts.items() if not part.obstacle}
        helpers = self._only_inlined([unit for unit in units if unit in in_use], shown, comparer)
        for unit in units:
            if unit in helpers:
                yield helpers[unit]
            elif unit in in_use:
                yield self._open(unit, self._why_open(unit, in_use[unit], comparer))
        yield from parts.values()

    def _dead(self, unit: Unit, side: Side) -> ProofPart:
        path, node = unit.origin(side)
        name = defined_name(node) or ""
        is_member = "." in unit.name
        if (
            name in self._layout.member_values[side]
            if is_member
            else Symbol(path, name) in self._layout.values[side]
        ):
            step = f"{name} names a constant" if side is Side.NEW else f"removal of the constant {name}"
        else:
            step = f"{unit.name} is new and unused" if side is Side.NEW else f"removal of unused {unit.name}"
        if side is Side.OLD and is_member:
            self._lost_members.add(name)
        elif side is Side.OLD:
            self._relocated[self._symbols[side].index.name_of(path), name] = None
        return ProofPart(path, unit.name, (step,))

    def _compared(self, unit: Unit, comparer: Comparer) -> ProofPart:
        if not unit.is_definition and not unit.is_header and not self._disturbed:
            origins = [(side, *unit.views[side].origins[node]) for side in Side for node in unit.nodes[side]]
            if all(self._order.has_only_moved(*origin) for origin in origins):
                return ProofPart(unit.path, unit.name, ("move of statements between modules",))
        if unit.is_header:
            return self._open(unit, "its bases or decorators differ")
        if unit.only_side:
            return self._open(unit, f"only the {unit.only_side} version has this code there")
        if unit.nodes[Side.OLD][0] in unit.views[Side.OLD].copies:
            return self._open(unit, f"it differs from the one in {unit.origin(Side.OLD)[0]}")
        try:
            return ProofPart(unit.path, unit.name, tuple(comparer.compare(unit)))
        except ProofFailed as obstacle:
            return self._open(
                unit, self._obstacle_to_names(unit) or str(obstacle), isinstance(obstacle, OtherValues)
            )

    def _only_inlined(
        self, candidates: Sequence[Unit], shown: set[Unit], comparer: Comparer
    ) -> dict[Unit, ProofPart]:
        """The helpers that are used by nothing but shown units and other such helpers."""
        helpers = {}
        for unit in candidates:
            assert unit.only_side
            name = unit.name.rpartition(".")[2]
            if callers := comparer.callers.get((unit.only_side, name)):
                listed = ", ".join(dict.fromkeys(callers))
                step = (
                    f"extract of {name} from {listed}"
                    if unit.only_side is Side.NEW
                    else f"inlining of {name} into {listed}"
                )
                helpers[unit] = ProofPart(
                    unit.origin(unit.only_side)[0], unit.name.rpartition(":")[2], (step,)
                )
        while used_elsewhere := [unit for unit in helpers if self._is_used_outside(unit, {*shown, *helpers})]:
            del helpers[used_elsewhere[0]]
        return helpers

    def _is_used_outside(self, helper: Unit, units: set[Unit]) -> bool:
        side = helper.only_side
        assert side
        path, node = helper.origin(side)
        name = defined_name(node) or ""
        module = helper.views[side].module
        inside = {each for unit in units for each in unit.nodes[side]}
        is_method = "." in helper.name
        linked_name = defined_name(helper.nodes[side][0]) or ""
        for use in module.uses[linked_name]:
            is_reference = (
                isinstance(use, ast.Attribute) if is_method else getattr(use, "id", "") == linked_name
            )
            if is_reference and inside.isdisjoint(module.ancestors(use)):
                return True
        symbols = self._symbols[side]
        for other, holder in symbols.index.holding(name):
            if (
                other != path
                and is_method
                and any(isinstance(use, ast.Attribute) for use in holder.uses.get(name, ()))
            ):
                return other in self._paths or side is Side.OLD
            if (
                other not in (path, helper.path)
                and Symbol(path, name) in dict(symbols.references(other)).values()
            ):
                return True
        return False

    def _why_open(self, unit: Unit, use: str, comparer: Comparer) -> str:
        assert unit.only_side
        obstacle = self._obstacle_to_names(unit) or comparer.obstacles.get(unit.name.rpartition(".")[2])
        return obstacle or f"only the {unit.only_side} version has it, and {use}"

    def _obstacle_to_names(self, unit: Unit) -> str | None:
        """Why a name that it has was not shown to be renamed or moved."""
        obstacles = {
            symbol.name: why for (_, symbol), why in self._layout.obstacles.items()
        } | self._member_obstacles
        nodes = (node for side in Side for each in unit.nodes[side] for node in ast.walk(each))
        names = (last_name(node) or defined_name(node) for node in nodes)
        return next((obstacles[name] for name in names if name in obstacles), None)

    def _open(self, unit: Unit, obstacle: str, other_values: bool = False) -> ProofPart:
        path = unit.origin(unit.only_side)[0] if unit.only_side else unit.path
        return ProofPart(
            path, unit.name.rpartition(":")[2], (), obstacle, tuple(unit.regions()), other_values
        )

    def _imports(self, path: str) -> ProofPart:
        """Its imports must run, and so must whatever has moved and runs code."""
        regions = []
        for side, symbols in self._symbols.items():
            moved = self._layout.successors.keys() if side is Side.OLD else self._layout.successors.values()
            nodes: list[tuple[str, ast.stmt]] = [
                (path, node) for node in symbols.index.module(path).tree.body if isinstance(node, Import)
            ]
            for symbol in moved:
                if (node := symbols.definition(symbol)) and acts(symbols, symbol.home, node):
                    nodes.append((symbol.home, node))
            regions += [Region(home, side, node.lineno, node.lineno) for home, node in nodes]
        return ProofPart(path, TOP_LEVEL, (), _IMPORT_ORDER, tuple(regions))
