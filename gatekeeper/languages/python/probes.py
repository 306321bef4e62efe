"""Giving numbered probes to the nodes of Python syntax trees. instrument.py then writes them in."""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.languages.plan import NO_PROBE, CoverageGoal, Location
from gatekeeper.languages.python.astdiff.shared_expressions import quote
from gatekeeper.languages.python.astdiff.statements import LoopNode, Statement
from gatekeeper.languages.python.mutators import Mutation, conditions


@dataclass
class NodeProbes:
    """The probes of one version of some files, while they are being handed out. Nodes are known by `id`."""

    size: int = NO_PROBE + 1
    loaded: dict[str, int] = field(default_factory=dict)  # by path; the next probe says that loading failed
    statements: dict[int, int] = field(default_factory=dict)
    conditions: dict[int, int] = field(default_factory=dict)  # the probe for false; the next is for true
    operands: dict[int, int] = field(default_factory=dict)  # likewise
    members: dict[int, tuple[int, list[ast.Constant]]] = field(default_factory=dict)  # a probe for each item
    repeats: dict[int, int] = field(default_factory=dict)  # loops, for their second round
    watched: dict[int, int] = field(default_factory=dict)  # a number that both versions give the statement
    sampled: set[int] = field(default_factory=set)  # statements whose values are summed, to see if they vary
    mutations: dict[int, Mutation] = field(default_factory=dict)  # by the probe that says it was reached
    with_inner_probes: set[int] = field(default_factory=set)  # statements whose expressions have any
    goals: list[CoverageGoal] = field(default_factory=list)
    focus: Coverage = field(default_factory=Coverage)

    def allot(self, count: int = 1) -> int:
        """The first of `count` new probes."""
        self.size += count
        return self.size - count

    def probe_of(self, statement: Statement) -> int:
        return self.statements.get(id(statement.node), NO_PROBE)

    def location(self, statement: Statement) -> Location:
        return Location(statement.path, statement.side, statement.line, self.probe_of(statement))

    def cover(self, paths: Iterable[str], statements: Iterable[Statement]) -> None:
        for path in paths:
            self.loaded[path] = self.allot(2)
        for statement in statements:
            if can_run(statement):
                self.statements[id(statement.node)] = self.allot()

    def must_run(self, statement: Statement) -> None:
        if probe := self.probe_of(statement):
            self._add_goal(statement, probe, f"{statement.place} never ran", is_branch=False)

    def must_branch(self, statement: Statement) -> None:
        """Each of its conditions must go both ways, and a loop must go round twice."""
        for node in statement.nodes:
            for test in conditions(node):
                if id(test) in self.conditions:
                    continue
                probe = self.conditions[id(test)] = self.allot(2)
                never = f"{quote(test)} on {statement.place} was never"
                self._add_goal(statement, probe, f"{never} false")
                self._add_goal(statement, probe + 1, f"{never} true")
        if isinstance(statement.node, LoopNode) and id(statement.node) not in self.repeats:
            probe = self.repeats[id(statement.node)] = self.allot()
            self._add_goal(statement, probe, f"the loop on {statement.place} never went round twice")

    def _add_goal(self, statement: Statement, probe: int, message: str, is_branch: bool = True) -> None:
        is_counted = statement.side is Side.NEW or not statement.counterpart
        self.goals.append(CoverageGoal(self.location(statement), probe, message, is_branch, is_counted))
        self.with_inner_probes.add(id(statement.node))

    def guide(self, statement: Statement, tables: Mapping[str, ast.Dict]) -> None:
        """Add probes that guide a search and are no goals: each operand's truth, and each item that is looked up.

        `tables` are the dicts that the statement's function writes out, by name.
        """
        self.with_inner_probes.add(id(statement.node))
        for node in statement.nodes:
            match node:
                case ast.BoolOp(values=values):
                    for value in values:
                        if not isinstance(value, ast.BoolOp):
                            self.operands[id(value)] = self.allot(2)
                case ast.Return(ast.Call() | ast.Compare() as value):
                    self.operands[id(value)] = self.allot(2)
                case ast.Compare(left, [ast.In() | ast.NotIn()], [among]):
                    self._probe_items(left, getattr(among, "elts", ()))
                case ast.Subscript(ast.Name(name), key) | ast.Call(
                    ast.Attribute(ast.Name(name), "get"), [key, *_]
                ):
                    is_plain_key = not isinstance(key, ast.Constant | ast.Slice | ast.Starred | ast.Tuple)
                    if name in tables and is_plain_key:
                        self._probe_items(key, tables[name].keys)

    def _probe_items(self, value: ast.expr, items: Iterable[ast.expr | None]) -> None:
        words = []
        for item in items:
            if isinstance(item, ast.Constant) and isinstance(item.value, str | int):
                words.append(ast.Constant(item.value))
        if words:
            self.members[id(value)] = self.allot(len(words)), words

    def add_mutations(self, mutations: Iterable[Mutation]) -> None:
        for mutation in mutations:
            self.mutations[self.allot()] = mutation
            self.with_inner_probes.add(id(mutation.statement.node))


def can_run(statement: Statement) -> bool:
    """A declaration does nothing when it is reached, and nothing may stand before a `__future__` import."""
    if isinstance(statement.node, ast.Global | ast.Nonlocal):
        return False
    return getattr(statement.node, "module", "") != "__future__"
