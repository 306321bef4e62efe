"""The mutation operators: small deliberate faults in what a patch really changed."""

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise

from gatekeeper.languages.python.astdiff.shared_expressions import OPPOSITES, SharedExpressions, quote
from gatekeeper.languages.python.astdiff.statements import Statement, called_name, children, is_bare_constant
from gatekeeper.languages.python.syntax.nodes import TemplateStr, unparse

_SYMBOLS: dict[type[ast.AST], str] = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_COMPARISONS: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.Lt: ast.LtE, ast.Gt: ast.GtE, **OPPOSITES}
_COMPARISONS |= {other: one for one, other in _COMPARISONS.items()}
_OPERATORS: dict[type[ast.operator], type[ast.operator]] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Pow: ast.Mult,
    ast.Div: ast.FloorDiv,
    ast.FloorDiv: ast.Div,
    ast.Mod: ast.FloorDiv,
    ast.LShift: ast.RShift,
    ast.RShift: ast.LShift,
    ast.BitOr: ast.BitAnd,
    ast.BitAnd: ast.BitOr,
    ast.BitXor: ast.BitOr,
}
_COUNTERPARTS = {"any": "all", "all": "any", "min": "max", "max": "min"}
_MAY_DO_NOTHING = frozenset("abs reversed round set sorted casefold lower lstrip rstrip strip upper".split())
_DELETABLE = (
    *(ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Delete, ast.Assert, ast.Raise, ast.Return),
    *(ast.Break, ast.Continue, ast.Import, ast.ImportFrom),
)


@dataclass(frozen=True, eq=False)
class Mutation:
    """One mutant: replace `node`. With no replacement, delete the statement or perturb the value."""

    statement: Statement
    node: ast.AST
    replacement: ast.expr | None
    message: str  # what to say if it survives

    @classmethod
    def replacing(cls, statement: Statement, node: ast.expr, new: ast.expr, message: str) -> "Mutation":
        """`new` is copied, since it holds parts of a tree that instrumenting changes in place."""
        return cls(statement, node, copy.deepcopy(new), message)

    @property
    def is_perturbation(self) -> bool:
        return self.replacement is None and isinstance(self.node, ast.expr)


def conditions(node: ast.AST) -> list[ast.expr]:
    """The expressions of a node that choose between branches."""
    match node:
        case ast.If(test) | ast.While(test) | ast.IfExp(test) if not isinstance(test, ast.Constant):
            return [test]
        case ast.match_case(guard=ast.expr() as guard):
            return [guard]
        case ast.comprehension(ifs=tests):
            return tests
    return []


def mutations_in(statement: Statement, shared: SharedExpressions) -> list[Mutation]:
    mutator = _Mutator(statement, shared)
    return list(
        {
            mutation.message: mutation for mutation in (*mutator.skipped(), *mutator.within(statement.head))
        }.values()
    )


@dataclass(frozen=True)
class _Mutator:
    statement: Statement
    shared: SharedExpressions

    def skipped(self) -> Iterator[Mutation]:
        statement, node = self.statement, self.statement.node
        if (
            isinstance(node, _DELETABLE)
            and getattr(node, "module", "") != "__future__"
            and not self._only_leaves()
        ):
            yield Mutation(
                statement, node, None, f"nothing notices when {quote(node)} on {statement.place} is left out"
            )

    def _only_leaves(self) -> bool:
        """A bare exit at a function's end, or under a moved condition, where the statements that run show it."""
        node, function, parent = self.statement.node, self.statement.function, self.statement.parent
        bare = isinstance(node, ast.Return) and (not node.value or unparse(node.value) == "None")
        if bare and function and function.body[-1] is node:
            return True
        guarded = (
            parent and isinstance(parent.node, ast.If) and self.shared.condition(parent, parent.node.test)
        )
        return bool(guarded and (bare or isinstance(node, ast.Continue)))

    def within(self, node: ast.AST) -> Iterator[Mutation]:
        if is_bare_constant(node) or isinstance(node, ast.pattern) or self.shared.whole(self.statement, node):
            return
        tests = conditions(node)
        for test in tests:
            if self.shared.condition(self.statement, test):
                yield self._swap(test, ast.UnaryOp(ast.Not(), test))
            else:
                yield from (
                    self._swap(test, ast.Constant(way))
                    for way in (False, True)[: 2 - isinstance(node, ast.While)]
                )
        for value in self._values(node):
            if not self.shared.whole(self.statement, value) and not isinstance(
                value, ast.Constant | ast.Starred
            ):
                message = f"nothing notices a wrong value of {quote(value)} on {self.statement.place}"
                yield Mutation(self.statement, value, None, message)
        if isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            yield from (self._swap(node, variant) for variant in self._variants(node))
        hints = (getattr(node, "annotation", None), getattr(node, "returns", None))
        for child in _parts_to_mutate(node):
            if child not in hints and not (child in tests and self.shared.condition(self.statement, child)):
                yield from self.within(child)

    @staticmethod
    def _values(node: ast.AST) -> list[ast.expr]:
        """What a node stores, returns or hands on."""
        match node:
            case ast.Assign(value=value) | ast.AugAssign(value=value) | ast.keyword(value=value):
                return [value]
            case (
                ast.Return(ast.expr() as value)
                | ast.Yield(ast.expr() as value)
                | ast.AnnAssign(value=ast.expr() as value)
            ):
                return [value]
            case ast.Call(args=values):
                return [value for value in values if not isinstance(value, ast.Name | ast.GeneratorExp)]
        return []

    def _swap(self, node: ast.expr, variant: ast.expr) -> Mutation:
        was, now = quote(node), quote(variant)
        if isinstance(node, ast.Compare) and isinstance(variant, ast.Compare):
            for before, after in zip(node.ops, variant.ops, strict=True):
                if type(before) is not type(after) and type(before) in _SYMBOLS:
                    was, now = f"`{_SYMBOLS[type(before)]}`", f"`{_SYMBOLS[type(after)]}` in {was}"
        message = f"nothing tells {was} from {now} on {self.statement.place}"
        return Mutation.replacing(self.statement, node, variant, message)

    def _variants(self, node: ast.expr) -> Iterator[ast.expr]:
        match node:
            case ast.Constant(value):
                yield from map(ast.Constant, _neighbours(value))
            case ast.Compare(left, ops, right) if not self.shared.condition(self.statement, node):
                for at, op in enumerate(ops):
                    yield ast.Compare(left, [*ops[:at], _COMPARISONS[type(op)](), *ops[at + 1 :]], right)
            case ast.BoolOp(op, values):
                for at in range(len(values)):
                    rest = [*values[:at], *values[at + 1 :]]
                    yield ast.BoolOp(op, rest) if len(rest) > 1 else rest[0]
            case ast.UnaryOp(ast.Not() | ast.USub() | ast.Invert(), operand):
                yield operand
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS and not _is_text(left):
                yield ast.BinOp(left, _OPERATORS[type(op)](), right)
            case ast.JoinedStr(pieces):
                yield ast.JoinedStr([*pieces, ast.Constant("X")])
            case ast.Call() if not self.shared.in_outline(node):
                yield from self._other_calls(node)
            case ast.Tuple(items) | ast.List(items) | ast.Set(items) if len(items) > 1:
                new = [at for at, item in enumerate(items) if not self.shared.whole(self.statement, item)]
                yield from (type(node)([*items[:at], *items[at + 1 :]]) for at in new)
                if isinstance(node, ast.Tuple) and node is getattr(self.statement.head, "value", None):
                    yield from (ast.Tuple(swapped, ast.Load()) for swapped in _swaps(items))

    def _other_calls(self, call: ast.Call) -> Iterator[ast.expr]:
        function, args, keywords, name = call.func, call.args, call.keywords, called_name(call)
        if isinstance(function, ast.Name) and name in _COUNTERPARTS:
            yield ast.Call(ast.Name(_COUNTERPARTS[function.id], ast.Load()), args, keywords)
            return
        if name in _MAY_DO_NOTHING and (args or isinstance(function, ast.Attribute)):
            yield function.value if isinstance(function, ast.Attribute) else args[0]
        yield from (ast.Call(function, swapped, keywords) for swapped in _swaps(args))
        for at in range(len(keywords)):
            yield ast.Call(function, args, [*keywords[:at], *keywords[at + 1 :]])


def _parts_to_mutate(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.JoinedStr):  # it gets one mutant, as a whole
        return []
    if isinstance(node, TemplateStr):  # only its values can be replaced by other expressions
        return [piece.value for piece in node.values if not isinstance(piece, ast.Constant)]
    return list(children(node))


def _swaps(items: list[ast.expr]) -> Iterator[list[ast.expr]]:
    """Each two of a few items exchanged; of many, each two neighbours."""
    places = range(len(items))
    for one, other in combinations(places, 2) if len(items) <= 5 else pairwise(places):
        if ast.dump(items[one]) != ast.dump(items[other]):
            yield [items[{one: other, other: one}.get(at, at)] for at in places]


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.JoinedStr) or (
        isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    )


def _neighbours(value: object) -> list[str | bytes | int | float]:
    match value:
        case bool():
            return [not value]
        case int() | float():
            return [value + 1, value - 1]
        case str():
            return [value + "X"]
        case bytes():
            return [value + b"X"]
    return []
