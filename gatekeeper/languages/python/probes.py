"""What must be seen of a change before it is accepted, and the numbered marks that will show it."""

import ast
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from gatekeeper.languages.python.astdiff.matching import Delta
from gatekeeper.languages.python.astdiff.shared_expressions import quote, shared_by_side
from gatekeeper.languages.python.astdiff.statements import BLOCKS, FunctionNode, LoopNode, Statement
from gatekeeper.languages.python.mutators import Mutant, conditions, mutants_in
from gatekeeper.languages.python.risks.bindings import affected_readers
from gatekeeper.languages.python.risks.hazards import crossed

_DECLARATIONS = ast.Global | ast.Nonlocal


@dataclass(frozen=True)
class Need:
    """A mark that some input must set. `unseen` is what to say if none does."""

    statement: Statement
    mark: int
    unseen: str
    is_branch: bool = False


@dataclass
class Plan:
    """The marks of one version of the changed files. Nodes are known by their `id`; marks start at 1."""

    size: int = 1
    loaded: dict[str, int] = field(default_factory=dict)  # by path; the next mark says that our loader failed
    ran: dict[int, int] = field(default_factory=dict)
    tests: dict[int, int] = field(default_factory=dict)  # the mark for false; the next one is for true
    operands: dict[int, int] = field(default_factory=dict)  # likewise
    members: dict[int, tuple[int, list[ast.Constant]]] = field(default_factory=dict)  # a mark for each item
    close: set[int] = field(default_factory=set)  # the statements that those two are in
    repeats: dict[int, int] = field(default_factory=dict)
    watched: dict[int, int] = field(default_factory=dict)  # a number that both versions give the statement
    sampled: set[int] = field(
        default_factory=set
    )  # the statements whose values are summed, to see if they vary
    faults: dict[int, Mutant] = field(default_factory=dict)  # by the mark that says it was reached
    needs: list[Need] = field(default_factory=list)
    focus: int = 0  # the marks of the changed statements, as a set in the form of `bit`

    def mark(self, count: int = 1) -> int:
        self.size += count
        return self.size - count

    def cover(self, paths: Iterable[str], statements: Iterable[Statement]) -> None:
        self.loaded = {path: self.mark(2) for path in paths}
        self.ran = {id(statement.node): self.mark() for statement in statements if _can_run(statement)}

    def must_run(self, statement: Statement) -> None:
        if mark := self.ran.get(id(statement.node)):
            self.needs.append(Need(statement, mark, f"{statement.place} never ran"))

    def must_branch(self, statement: Statement) -> None:
        for test in (test for node in statement.nodes for test in conditions(node)):
            if id(test) not in self.tests:
                mark = self.tests[id(test)] = self.mark(2)
                for way, word in enumerate(("false", "true")):
                    unseen = f"{quote(test)} on {statement.place} was never {word}"
                    self.needs.append(Need(statement, mark + way, unseen, is_branch=True))
        if isinstance(statement.node, LoopNode) and id(statement.node) not in self.repeats:
            mark = self.repeats[id(statement.node)] = self.mark()
            self.needs.append(
                Need(statement, mark, f"the loop on {statement.place} never went round twice", True)
            )

    def look_closely(self, statement: Statement, tables: Mapping[str, ast.Dict]) -> None:
        """Mark what guides a search and is not required: each operand's truth, and each item that is looked up.

        `tables` are the dicts that the statement's function writes out, by name.
        """
        self.close.add(id(statement.node))
        for node in statement.nodes:
            match node:
                case ast.BoolOp(values=values):
                    leaves = (value for value in values if not isinstance(value, ast.BoolOp))
                    self.operands.update((id(leaf), self.mark(2)) for leaf in leaves)
                case ast.Return(ast.Call() | ast.Compare() as value):
                    self.operands[id(value)] = self.mark(2)
                case ast.Compare(left, [ast.In() | ast.NotIn()], [among]):
                    self._mark_items(left, getattr(among, "elts", ()))
                case ast.Subscript(ast.Name(name), key) | ast.Call(
                    ast.Attribute(ast.Name(name), "get"), [key, *_]
                ):
                    if name in tables and not isinstance(
                        key, ast.Constant | ast.Slice | ast.Starred | ast.Tuple
                    ):
                        self._mark_items(key, tables[name].keys)

    def _mark_items(self, value: ast.expr, items: Iterable[ast.expr | None]) -> None:
        values = (item.value for item in items if isinstance(item, ast.Constant))
        if words := [ast.Constant(each) for each in values if isinstance(each, str | int)]:
            self.members[id(value)] = self.mark(len(words)), words

    def plant(self, faults: Iterable[Mutant]) -> None:
        self.faults.update((self.mark(), fault) for fault in faults)


def bit(mark: int) -> int:
    """A set of marks is one number, with a byte for each mark, so that it is read from a run in one step."""
    return 1 << 8 * mark


def _can_run(statement: Statement) -> bool:
    return (
        not isinstance(statement.node, _DECLARATIONS)
        and getattr(statement.node, "module", "") != "__future__"
    )


def plan_for(
    delta: Delta, trees: Mapping[str, Mapping[str, ast.Module]], unshown: Collection[str]
) -> dict[str, Plan]:
    """A plan for each side. Files that the static proof has shown get only the marks that guide the search."""
    plans = {side: Plan() for side in trees}
    for side, plan in plans.items():
        plan.cover(trees[side], delta.side(side))
    touched = [*delta.changed, *delta.moved]
    for statement in touched:
        plan = plans[statement.side]
        plan.focus |= bit(plan.ran.get(id(statement.node), 0))
    shared = shared_by_side(delta.changed)
    for statement in (statement for statement in touched if statement.path in unshown):
        plan = plans[statement.side]
        plan.must_run(statement)
        if not statement.counterpart:
            plan.must_branch(statement)
            plan.plant(mutants_in(statement, shared[statement.side]))
        for home, _ in crossed(statement) if statement.counterpart else ():
            plan.must_branch(home)
        if isinstance(statement.node, FunctionNode):  # a `def` runs long before anything calls it
            body = (s for s in delta.side(statement.side) if s.function is statement.node and _can_run(s))
            if (first := next(body, None)) and first not in touched:
                plan.must_run(first)
    for reader in sorted(affected_readers(delta) - set(touched), key=lambda statement: statement.order):
        if reader.path in unshown:
            plans[reader.side].must_run(reader)
    _watch(delta, plans, unshown)
    return plans


def _watch(delta: Delta, plans: Mapping[str, Plan], unshown: Collection[str]) -> None:
    """Near a change, the statements that stay must run as often as before, on the same values."""
    near = [
        s for s in (*delta.old, *delta.new) if s.scope in delta.scopes and s.path in unshown and _can_run(s)
    ]
    counts = Counter((statement.side, statement.key) for statement in near)
    for statement in near:
        node, function = statement.node, statement.function
        watched = plans[statement.side].watched
        if isinstance(node, ast.Return) and function:
            if (name := statement.names.get(function.name, function.name)) not in delta.helpers:
                watched[id(node)] = zlib.crc32(name.encode())
        elif counts["old", statement.key] == counts["new", statement.key] and _is_worth_watching(statement):
            watched[id(node)] = zlib.crc32(" ".join(statement.key).encode())


def _is_worth_watching(statement: Statement) -> bool:
    """Not a constant's assignment or a jump, which may move freely; nor a `def`, `with` or `while`."""
    node = statement.node
    if not isinstance(node, ast.If | ast.For) and any(hasattr(node, block) for block in BLOCKS):
        return False
    return isinstance(node, ast.AugAssign) or bool(statement.variables(ast.Load))
