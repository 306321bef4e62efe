"""Comparing the units that both versions have, with the functions that only one has standing in for their calls."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from functools import cache, partial

from gatekeeper.core.change import Side
from gatekeeper.languages.python.proof import dead_code, frames, members
from gatekeeper.languages.python.proof.flow import deferred, lifetimes, statements
from gatekeeper.languages.python.proof.flow.graph import Version
from gatekeeper.languages.python.proof.flow.helpers import METHOD_KINDS, Helper, as_helper
from gatekeeper.languages.python.proof.flow.lockstep import Lockstep
from gatekeeper.languages.python.proof.linking import View
from gatekeeper.languages.python.proof.module import FunctionNode, ProofFailed, last_name
from gatekeeper.languages.python.proof.parts import SAME_OPERATIONS
from gatekeeper.languages.python.proof.reach import Reach
from gatekeeper.languages.python.proof.symbols import Symbol
from gatekeeper.languages.python.proof.units import Unit


class Comparer:
    """For the units of one module."""

    def __init__(self, reach: Mapping[Side, Reach], units: Iterable[Unit]) -> None:
        """`units` are the functions that only one version has."""
        self._reach = reach
        self.helpers: dict[Side, dict[str, Helper]] = {side: {} for side in Side}
        self.obstacles: dict[str, str] = {}  # why a function is no helper
        self.callers: dict[tuple[Side, str], list[str]] = {}
        self._makes_resource = {
            side: cache(partial(lifetimes.makes_resource, reach[side].index)) for side in Side
        }
        for unit in units:
            side = unit.only_side
            node = unit.nodes[side][0] if side else None
            if side and isinstance(node, FunctionNode):
                try:
                    self.helpers[side][node.name] = self._helper(unit, side, node)
                except ProofFailed as obstacle:
                    self.obstacles[node.name] = str(obstacle)

    def _helper(self, unit: Unit, side: Side, node: FunctionNode) -> Helper:
        reach = self._reach[side]
        helper = as_helper(node, unit.views[side].module)
        path, origin = unit.origin(side)
        dead_code.require_unreached(reach, side, path, origin)
        owner = reach.index.module(path).parent[origin]
        if isinstance(owner, ast.ClassDef):
            members.require_alone(reach, path, owner, node.name)
            if any(
                isinstance(use, ast.Attribute)
                for use in unit.views[side.other].module.uses.get(node.name, ())
            ):
                raise ProofFailed(f"the other version uses the name {node.name} too")
        if frames.log_calls(node) and frames.logs_field(reach.index, "funcName"):
            raise ProofFailed(f"a log format with funcName could print {node.name}")
        return helper

    def compare(self, unit: Unit) -> list[str]:
        """The steps that were shown, besides extracts. Raises `ProofFailed` if the two may differ."""
        mentioned = {
            last_name(node) for nodes in unit.nodes.values() for each in nodes for node in ast.walk(each)
        }
        # The flow graphs let only one version have helpers, and it takes the place of the new one.
        side = Side.OLD if mentioned & self.helpers[Side.OLD].keys() else Side.NEW
        for each in Side:
            frames.require_not_looked_into(self._reach[each].index, unit.origin(each)[1])
            deferred.require_steady_names(unit.views[each].module, unit.nodes[each])
        plain = Version(unit.views[side.other].module, self._makes_resource[side.other])
        with_helpers = Version(unit.views[side].module, self._makes_resource[side], self.helpers[side])
        lockstep = Lockstep(partial(self._require_positional, side, unit.views[side]))
        try:
            lockstep.compare(
                statements.lower(plain, unit.nodes[side.other]),
                statements.lower(with_helpers, unit.nodes[side]),
            )
        except ProofFailed as obstacle:
            for name in sorted(mentioned & self.obstacles.keys()):
                raise ProofFailed(self.obstacles[name]) from None
            if side is Side.OLD:
                raise type(obstacle)(f"in the old file, {obstacle}") from None
            raise
        for name, callers in with_helpers.callers.items():
            self.callers.setdefault((side, name), []).extend(callers)
        return list(lockstep.notes) if lockstep.notes and side is Side.NEW else [SAME_OPERATIONS]

    def _require_positional(self, side: Side, view: View, function: FunctionNode, names: set[str]) -> None:
        """No caller of `function` can pass a keyword among `names`."""
        obstacle = ProofFailed(f"a keyword call could reach a renamed parameter of {function.name}")
        if any(last_name(decorator) not in METHOD_KINDS for decorator in function.decorator_list):
            raise obstacle
        reach = self._reach[side]
        path, origin = view.origins[function]
        assert isinstance(origin, FunctionNode)
        module = reach.index.module(path)
        home = module.scope_of(origin)
        if isinstance(home, FunctionNode):
            uses = [(module, use) for use in module.uses[origin.name]]
        elif isinstance(home, ast.ClassDef):
            members.require_may_go(reach, path, home, origin.name)
            holders = reach.index.holding(origin.name, with_tests=True)
            uses = [(other, use) for _, other in holders for use in other.uses.get(origin.name, ())]
        else:
            reach.require_may_go(path, origin.name)
            if reach.offers(Symbol(path, origin.name)):
                raise obstacle
            uses = reach.uses_of(Symbol(path, origin.name))
        for holder, use in uses:
            if isinstance(use, FunctionNode):
                continue
            call = holder.call_of(use)
            if not call or any(keyword.arg is None or keyword.arg in names for keyword in call.keywords):
                raise obstacle
