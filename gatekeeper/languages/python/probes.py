"""Giving numbered probes to the nodes of Python syntax trees. instrument.py then writes them in."""

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.languages.plan import NO_PROBE, CoverageGoal, Location, Mutant, ValueGoal
from gatekeeper.languages.python.astdiff.shared_expressions import quote
from gatekeeper.languages.python.astdiff.statements import LoopNode, Statement
from gatekeeper.languages.python.mutators import Mutation, conditions
from gatekeeper.languages.python.operations import Operation
from gatekeeper.languages.python.runtime.kinds import KIND_NUMBER, KINDS

# Methods that look for their argument in their receiver.
_LOOK_UPS = frozenset(
    "get pop index count startswith endswith find rfind split rsplit partition rpartition"
    " removeprefix removesuffix".split()
)
# For each type, the kinds that show that made-up values get to an operand.
_ODD = {"text": ("non-ascii",), "part": ("non-ascii",), "number": ("zero", "negative", "half")}
_MATCHES = frozenset("match fullmatch search findall finditer split sub subn".split())


@dataclass
class NodeProbes:
    """The probes of one version of some files, while they are being handed out. Nodes are known by `id`."""

    size: int = NO_PROBE + 1
    traces_tests: bool = False  # so that a way which no input can take is ruled out
    loaded: dict[str, int] = field(default_factory=dict)  # by path; the next probe says that loading failed
    statements: dict[int, int] = field(default_factory=dict)
    conditions: dict[int, int] = field(default_factory=dict)  # the probe for false; the next is for true
    operands: dict[int, int] = field(default_factory=dict)  # likewise
    members: dict[int, tuple[int, list[ast.Constant]]] = field(default_factory=dict)  # a probe for each item
    repeats: dict[int, int] = field(default_factory=dict)  # loops, for their second round
    watched: dict[int, int] = field(default_factory=dict)  # a number that both versions give the statement
    watched_items: set[int] = field(
        default_factory=set
    )  # returns whose value is looked into, if it is a tuple
    sampled: set[int] = field(default_factory=set)  # statements whose values are summed, to see if they vary
    mutations: dict[int, Mutation] = field(default_factory=dict)  # by the probe that says it was reached
    mutants: dict[int, Mutant] = field(default_factory=dict)  # likewise
    # The calls of runtime/probe.py that an expression's value goes through, each with its site.
    wrappers: dict[int, list[tuple[str, int | None]]] = field(default_factory=lambda: defaultdict(list))
    value_goals: list[ValueGoal] = field(default_factory=list)
    hazards: list[CoverageGoal] = field(default_factory=list)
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
                if id(test) in self.conditions or _asks_for_main(test):
                    continue
                self.must_go_both_ways(statement, test)
        if isinstance(statement.node, LoopNode) and id(statement.node) not in self.repeats:
            probe = self.repeats[id(statement.node)] = self.allot()
            self._add_goal(statement, probe, f"the loop on {statement.place} never went round twice")

    def must_go_both_ways(self, statement: Statement, test: ast.expr) -> None:
        """For a condition, or an operand of `and` or `or` in one."""
        probe = self.conditions[id(test)] = self.allot(2)
        site = NO_PROBE
        if self.traces_tests and (subject := _subject_of(test)):
            site = self.allot()
            self.wrappers[id(subject)].append(("trace", site))
        never = f"{quote(test)} on {statement.place} was never"
        self._add_goal(statement, probe, f"{never} false", site=site)
        self._add_goal(statement, probe + 1, f"{never} true", site=site)

    def must_meet(
        self, operation: Operation, kinds: Sequence[str], swapped: Sequence[tuple[str, str]]
    ) -> None:
        """Probe the kinds of value that an operation meets. All guide the search, and `kinds` are goals.

        `swapped` are near-synonyms that the other version has in its place, each with the kind that must not come.
        """
        statement = operation.statement
        if not operation.first or (isinstance(operation.first, ast.Constant) and not operation.second):
            return
        site = self.allot(len(KINDS))
        self.with_inner_probes.add(id(statement.node))
        for node, method in (
            (operation.first, "note"),
            (operation.second, "note_second"),
            (operation.key, "note_keys"),
        ):
            if node:
                self.wrappers[id(node)].append((method, site))
        for kind in kinds:
            its_type, words = KINDS[kind]
            # Where a near-synonym stood, nothing less than trying that very kind will do.
            is_strict = any(kind == telling for _, telling in swapped)
            steered = Coverage.of(
                () if is_strict else (site + KIND_NUMBER[each] for each in _ODD.get(its_type, ()))
            )
            message = f"no input brought {words} to {quote(operation.node)} on {statement.place}"
            probes = site + KIND_NUMBER[kind], site + KIND_NUMBER[its_type]
            # An attribute may be set in many places, so what one of them keeps out, another may let in.
            has_other_sources = is_strict and isinstance(operation.first, ast.Attribute)
            can_be_ruled_out = its_type != "numbers" and not has_other_sources
            self.value_goals.append(
                ValueGoal(self.location(statement), site, *probes, message, can_be_ruled_out, steered)
            )
        for other, kind in swapped:
            message = (
                f"{quote(operation.node)} on {statement.place} differs from `{other}` on {KINDS[kind][1]}. "
                "Inputs did bring that there, but no output showed the difference"
            )
            self.hazards.append(CoverageGoal(self.location(statement), site + KIND_NUMBER[kind], message))

    def trace_values(self, statement: Statement) -> None:
        """Have an observed run log the values that it reads and computes."""
        self.with_inner_probes.add(id(statement.node))
        callees = {node.func for node in statement.nodes if isinstance(node, ast.Call)}
        for node in statement.nodes:
            is_read = isinstance(getattr(node, "ctx", None), ast.Load) and not isinstance(node, ast.Starred)
            if (
                (is_read or isinstance(node, ast.Call))
                and node not in callees
                and id(node) not in self.wrappers
            ):
                self.wrappers[id(node)].append(("trace", self.allot()))

    def log_comparisons(self, statement: Statement) -> None:
        """Have an observed run log the operands of its comparisons and look-ups."""
        for node in statement.nodes:
            match node:
                case ast.Compare(left, [op, *_], [right, *_]) if not isinstance(op, ast.Is | ast.IsNot):
                    pass
                case ast.Call(ast.Attribute(ast.Name("re"), name), [left, *rest]) if (
                    name in _MATCHES and rest
                ):
                    right = rest[-1] if name in ("sub", "subn") else rest[0]
                    self._log_operands(statement, left, right, "matched")
                    continue
                case ast.Call(ast.Attribute(left, name), [*_, right]) if name in _MATCHES - _LOOK_UPS:
                    self._log_operands(statement, left, right, "matched")
                    continue
                case ast.Call(ast.Attribute(left, name), [right, *_]) if name in _LOOK_UPS:
                    pass
                case ast.Subscript(left, right, ast.Load()) if statement.function and _may_be_a_key(right):
                    pass
                case _:
                    continue
            self._log_operands(statement, left, right, "right")

    def _log_operands(self, statement: Statement, left: ast.expr, right: ast.expr, method: str) -> None:
        if not isinstance(left, ast.Starred) and not isinstance(right, ast.Starred):
            self.wrappers[id(left)].append(("left", None))
            self.wrappers[id(right)].append((method, self.allot()))
            self.with_inner_probes.add(id(statement.node))

    def _add_goal(
        self, statement: Statement, probe: int, message: str, is_branch: bool = True, site: int = NO_PROBE
    ) -> None:
        is_counted = statement.side is Side.NEW or not statement.counterpart
        self.goals.append(CoverageGoal(self.location(statement), probe, message, is_branch, is_counted, site))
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

    def add_mutant(self, mutation: Mutation, group: Hashable, message: str) -> None:
        probe = self.allot()
        self.mutations[probe] = mutation
        self.mutants[probe] = Mutant(
            self.location(mutation.statement), message, group, mutation.is_perturbation
        )
        self.with_inner_probes.add(id(mutation.statement.node))


def _subject_of(test: ast.expr) -> ast.expr | None:
    """The variable in a test for a word or a sign. Such a test often repeats one that the input has passed."""
    match test:
        case ast.Compare(subject, [ast.Eq() | ast.NotEq()], [ast.Constant(str())]):
            pass
        case ast.Compare(subject, [ast.Lt() | ast.GtE()], [ast.Constant(0)]):
            pass
        case ast.Compare(ast.Constant(0), [ast.LtE() | ast.Gt()], [subject]):
            pass
        case _:
            return None
    return subject if isinstance(subject, ast.Name | ast.Attribute | ast.Subscript) else None


def _asks_for_main(test: ast.expr) -> bool:
    return isinstance(test, ast.Compare) and isinstance(test.left, ast.Name) and test.left.id == "__name__"


def _may_be_a_key(node: ast.expr) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str)
    return not isinstance(node, ast.Slice | ast.Tuple | ast.UnaryOp | ast.BinOp)


def can_run(statement: Statement) -> bool:
    """A declaration does nothing when it is reached, and nothing may stand before a `__future__` import."""
    if isinstance(statement.node, ast.Global | ast.Nonlocal):
        return False
    return getattr(statement.node, "module", "") != "__future__"
