"""Definitions that only one version has, and that nothing in it uses."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Mapping

from gatekeeper.core.change import Side
from gatekeeper.languages.python.proof import members
from gatekeeper.languages.python.proof.effects import acts
from gatekeeper.languages.python.proof.layout import Layout
from gatekeeper.languages.python.proof.module import FunctionNode, Module, ProofFailed, bound_name
from gatekeeper.languages.python.proof.reach import Reach
from gatekeeper.languages.python.proof.symbols import Symbol, defined_name


def why_not_dead(
    reach: Reach, layout: Layout, side: Side, paths: Collection[str], definitions: Mapping[ast.stmt, str]
) -> dict[ast.stmt, str]:
    """For each of the definitions, given with their files, that is or may be in use: why."""
    reasons = {}
    for node, path in definitions.items():
        try:
            require_unreached(reach, side, path, node)
        except ProofFailed as obstacle:
            reasons[node] = str(obstacle)
    users = {node: list(_users(reach, layout, side, paths, path, node)) for node, path in definitions.items()}
    count = -1
    while count < len(reasons):  # what live code uses is live
        count = len(reasons)
        dead = definitions.keys() - reasons.keys()
        for node in dead:
            for path, module, use in users[node]:
                if use not in dead and dead.isdisjoint(module.ancestors(use)):
                    verb = "used" if side is Side.OLD else "uses"
                    reasons[node] = f"line {getattr(use, 'lineno', 0)} of {path} {verb} it"
                    break
    return reasons


def require_unreached(reach: Reach, side: Side, path: str, node: ast.stmt) -> None:
    """Nothing but a reference could notice that the definition came or went."""
    name = defined_name(node) or ""
    owner = reach.index.module(path).parent[node]
    if acts(reach.symbols, path, node):
        raise ProofFailed(f"defining {name} runs code")
    if isinstance(owner, ast.ClassDef):
        require = members.require_may_go if side is Side.OLD else members.require_may_come
        require(reach, path, owner, name, is_data=not isinstance(node, FunctionNode))
    elif not reach.symbols.is_steady(path, name):
        raise ProofFailed(f"{name} is bound more than once")
    elif side is Side.OLD:
        reach.require_may_go(path, name)
    else:
        reach.require_may_come(path, name)


def _users(
    reach: Reach, layout: Layout, side: Side, paths: Collection[str], path: str, node: ast.stmt
) -> Iterator[tuple[str, Module, ast.AST]]:
    index = reach.index
    name = defined_name(node) or ""
    if isinstance(index.module(path).parent[node], ast.ClassDef):
        for other, module in index.holding(name, with_tests=side is Side.OLD):
            for use in module.uses.get(name, ()):
                is_bare = isinstance(use, ast.Name) and isinstance(module.scope_of(use), ast.ClassDef)
                is_replaced = isinstance(use, ast.Attribute) and name in layout.member_values[side]
                if (isinstance(use, ast.Attribute | ast.MatchClass) and not is_replaced) or (
                    is_bare and not bound_name(use)
                ):
                    yield other, module, use
        return
    symbol = Symbol(path, name)
    for other in dict.fromkeys([*paths, *(each for each, _ in index.holding(name))]):
        # In a changed file, linking has put a constant's value in its place, and has dropped imports.
        if other in paths and symbol in layout.values[side]:
            continue
        for use, found in reach.symbols.references(other):
            module = index.module(other)
            is_dropped = (
                isinstance(use, ast.alias)
                and other in paths
                and module.parent[module.parent[use]] is module.tree
            )
            if found == symbol and not is_dropped:
                yield other, module, use
