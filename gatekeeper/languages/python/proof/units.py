"""Cutting the two linked versions of a module into units, and pairing them."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from gatekeeper.core.change import Side
from gatekeeper.languages.python.proof.linking import View
from gatekeeper.languages.python.proof.module import FunctionNode, bindings, last_name, own_nodes
from gatekeeper.languages.python.proof.parts import Region
from gatekeeper.languages.python.proof.symbols import Import, defined_name

TOP_LEVEL = "the top level"


@dataclass(frozen=True, eq=False)
class Unit:
    """Statements that differ between the versions: a definition, a class's first line, or a run of others."""

    path: str
    name: str
    nodes: Mapping[Side, Sequence[ast.stmt]]
    views: Mapping[Side, View]
    is_header: bool = False
    is_definition: bool = False  # of a name that nothing else there binds

    @property
    def only_side(self) -> Side | None:
        sides = [side for side in Side if self.nodes[side]]
        return sides[0] if len(sides) == 1 else None

    def origin(self, side: Side) -> tuple[str, ast.stmt]:
        return self.views[side].origins[self.nodes[side][0]]

    def regions(self) -> Iterator[Region]:
        for side in Side:
            for node in self.nodes[side]:
                path, _ = self.views[side].origins[node]
                if self.is_header:
                    yield Region(path, side, node.lineno, node.lineno)
                else:
                    yield Region(path, side, node.lineno, node.end_lineno or node.lineno)


class Pairing:
    """Definitions are paired by name, wherever they stand. Whatever else runs must keep its order."""

    def __init__(self, path: str, views: Mapping[Side, View], acts: Callable[[Side, ast.stmt], bool]) -> None:
        self._path = path
        self._views = views
        self._acts = acts

    def units(self) -> list[Unit]:
        old, new = (self._views[side].module.tree.body for side in Side)
        found = list(self._in_body(old, new, ""))
        named = {defined_name(node): node for node in new}
        for copy in self._views[Side.OLD].copies:
            if ast.dump(copy) != ast.dump(named[defined_name(copy)]):
                found.append(
                    self._unit(defined_name(copy) or "", [copy], [named[defined_name(copy)]], is_header=False)
                )
        return found

    def _unit(self, name: str, old: Sequence[ast.stmt], new: Sequence[ast.stmt], **flags: bool) -> Unit:
        return Unit(self._path, name, {Side.OLD: old, Side.NEW: new}, self._views, **flags)

    def _in_body(self, old: list[ast.stmt], new: list[ast.stmt], owner: str) -> Iterator[Unit]:
        old, new = (
            [node for node in body if not isinstance(node, Import) or node.names] for body in (old, new)
        )
        before, after = _definitions(old), _definitions(new)
        # A name that one version binds several times is no definition in the other either.
        for ours, theirs, body in ((before, after, new), (after, before, old)):
            for key in [key for key in ours if key not in theirs and key[0] in bindings(body)]:
                del ours[key]
        for key in {**before, **after}:
            name = f"{owner}.{key[0]}" if owner else key[0]
            match before.get(key), after.get(key):
                case ast.ClassDef() as was, ast.ClassDef() as now:
                    if _header(was) != _header(now):
                        yield self._unit(name, [was], [now], is_header=True)
                    yield from self._in_body(was.body, now.body, name)
                case was, now if not was or not now or ast.dump(was) != ast.dump(now):
                    yield self._unit(name, [was] if was else [], [now] if now else [], is_definition=True)
        shared = before.keys() & after.keys()
        was_ordered = self._ordered(Side.OLD, old, before, shared, owner)
        now_ordered = self._ordered(Side.NEW, new, after, shared, owner)
        matcher = SequenceMatcher(
            None, [key for key, _ in was_ordered], [key for key, _ in now_ordered], autojunk=False
        )
        for kind, start, end, other_start, other_end in matcher.get_opcodes():
            if kind != "equal":
                nodes = [node for _, node in was_ordered[start:end]]
                yield self._unit(
                    owner or TOP_LEVEL, nodes, [node for _, node in now_ordered[other_start:other_end]]
                )

    def _ordered(
        self,
        side: Side,
        body: list[ast.stmt],
        definitions: Mapping[tuple[str, str], ast.stmt],
        shared: set[tuple[str, str]],
        owner: str,
    ) -> list[tuple[Hashable, ast.stmt]]:
        keys = {node: key for key, node in definitions.items()}
        has_star = any(isinstance(node, ast.ImportFrom) and node.names[0].name == "*" for node in body)
        found: list[tuple[Hashable, ast.stmt]] = []
        for node in body:
            if node not in keys:
                found.append((ast.dump(node), node))
            elif keys[node] in shared and not self._has_moved(keys[node][0], owner):
                is_field = bool(owner) and not isinstance(node, FunctionNode)
                if is_field or has_star or _reads_a_neighbour(node, body, owner) or self._acts(side, node):
                    found.append((keys[node], node))
        return found

    def _has_moved(self, name: str, owner: str) -> bool:
        """Then the order of what it does is a matter between modules, for import_order.py."""
        view = self._views[Side.OLD]
        nodes = [node for node in view.module.tree.body if defined_name(node) == name]
        return not owner and view.origins[nodes[0]][0] != self._path


def _definitions(body: list[ast.stmt]) -> dict[tuple[str, str], ast.stmt]:
    """By name, and by role for the functions of a property."""
    counts = Counter({name: len(nodes) for name, nodes in bindings(body).items()})
    found = {}
    for node in body:
        if name := defined_name(node):
            roles = [last_name(each) for each in getattr(node, "decorator_list", ())]
            role = next((each for each in roles if each in ("setter", "deleter")), "")
            counts[name] -= bool(role)
            found[name, role] = node
    return {key: node for key, node in found.items() if counts[key[0]] == 1}


def _reads_a_neighbour(method: ast.stmt, body: list[ast.stmt], owner: str) -> bool:
    """In a default or a decorator. Above that neighbour, the name would mean a global."""
    names = {last_name(node).partition(" ")[0] for node in own_nodes([method]) if isinstance(node, ast.Name)}
    return bool(owner) and any(defined_name(node) in names for node in body if node is not method)


def _header(node: ast.ClassDef) -> list[list[str]]:
    lists = node.bases, node.keywords, node.decorator_list, getattr(node, "type_params", [])
    return [[ast.dump(each) for each in items] for items in lists]
