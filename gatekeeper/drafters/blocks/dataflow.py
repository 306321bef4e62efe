"""Which variables a run of statements takes from its function, and which it must hand back.

This only drafts. The gate judges each edit with a flow analysis of its own.
"""

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

from gatekeeper.languages.python.functions import FunctionNode, walk

Names = frozenset[str]
Loop = ast.For | ast.AsyncFor | ast.While
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


@dataclass(frozen=True)
class Flow:
    needs: Names = frozenset()  # may be read before they are assigned
    binds: Names = frozenset()  # may be assigned
    sets: Names = frozenset()  # are assigned on every path to the end
    leaves: bool = False  # no path gets to the end
    jumps: bool = False  # a `break` or `continue` in it belongs to a loop outside it

    def then(self, other: "Flow") -> "Flow":
        return Flow(
            self.needs | (other.needs - self.sets),
            self.binds | other.binds,
            self.sets | other.sets,
            self.leaves or other.leaves,
            self.jumps or other.jumps,
        )

    def or_else(self, other: "Flow") -> "Flow":
        sets = self.sets & other.sets
        if self.leaves != other.leaves:
            sets = other.sets if self.leaves else self.sets
        return Flow(
            self.needs | other.needs,
            self.binds | other.binds,
            sets,
            self.leaves and other.leaves,
            self.jumps or other.jumps,
        )


@dataclass(frozen=True)
class Suite:
    statements: Sequence[ast.stmt]
    live: Sequence[Names]  # for each statement, the variables that may be read after it
    depth: int  # 0 for the function's body


class Dataflow:
    """Of one function."""

    def __init__(self, body: Sequence[ast.stmt]) -> None:
        self._body = body
        self._known: dict[ast.stmt, Flow] = {}

    def of(self, statements: Iterable[ast.stmt]) -> Flow:
        return reduce(Flow.then, map(self.of_one, statements), Flow())

    def of_one(self, statement: ast.stmt) -> Flow:
        if statement not in self._known:
            self._known[statement] = self._work_out(statement)
        return self._known[statement]

    def suites(self) -> Iterator[Suite]:
        """Every list of statements, but for those of nested definitions, whose reads count as later ones."""
        nested = [node for node in walk(self._body) if isinstance(node, FunctionNode | ast.ClassDef)]
        kept = _of_nodes(nested).needs
        # With each: what is read after its end, and what may be read after any of its statements.
        waiting = [(self._body, kept, kept, 0)]
        while waiting:
            statements, after, anywhere, depth = waiting.pop()
            live = []
            for statement in reversed(statements):
                live.append(after)
                flow = self.of_one(statement)
                inside = anywhere
                if isinstance(statement, Loop):  # its next round, or what follows a `break`
                    inside = anywhere | after | flow.needs
                elif isinstance(statement, ast.Try | ast.TryStar):
                    rest = [each.body for each in statement.handlers] + [
                        statement.orelse,
                        statement.finalbody,
                    ]
                    inside = anywhere.union(*(self.of(each).needs for each in rest))
                for inner in _suites_of(statement):
                    waiting.append((inner, after | inside, inside, depth + 1))
                after = flow.needs | (after - flow.sets) | anywhere
            yield Suite(statements, live[::-1], depth)

    def _work_out(self, node: ast.stmt) -> Flow:
        match node:
            case ast.If(test, body, orelse):
                return _of_nodes([test]).then(self.of(body).or_else(self.of(orelse)))
            case ast.For(target, source, body, orelse) | ast.AsyncFor(target, source, body, orelse):
                return self._of_loop(source, _of_nodes([target]).then(self.of(body)), orelse)
            case ast.While(test, body, orelse):
                return self._of_loop(test, self.of(body), orelse)
            case ast.With(items, body) | ast.AsyncWith(items, body):
                return reduce(Flow.then, [*(_of_nodes([item]) for item in items), self.of(body)])
            case ast.Try() | ast.TryStar():
                paths = self.of([*node.body, *node.orelse])
                for handler in node.handlers:
                    caught = _of_nodes(filter(None, [handler.type])).then(_assigning([handler.name or ""]))
                    paths = paths.or_else(caught.then(self.of(handler.body)))
                return paths.then(self.of(node.finalbody))
            case ast.Match(subject, cases):
                paths = Flow()
                for case in cases:
                    guard = _of_nodes(filter(None, [case.guard]))
                    paths = paths.or_else(_of_nodes([case.pattern]).then(guard).then(self.of(case.body)))
                return _of_nodes([subject]).then(paths)
            case ast.Break() | ast.Continue():
                return Flow(leaves=True, jumps=True)
            case ast.AugAssign(ast.Name(name)):
                return Flow(frozenset([name])).then(_of_nodes([node]))
            case ast.AnnAssign(value=None):
                return Flow()
        return _of_nodes([node]).then(Flow(leaves=isinstance(node, ast.Return | ast.Raise)))

    def _of_loop(self, head: ast.expr, body: Flow, orelse: Sequence[ast.stmt]) -> Flow:
        rest = self.of(orelse)
        is_endless = isinstance(head, ast.Constant) and bool(head.value)
        sets = body.sets & rest.sets
        if is_endless and not body.leaves:
            sets = body.sets
        return _of_nodes([head]).then(
            Flow(body.needs | rest.needs, body.binds | rest.binds, sets, jumps=rest.jumps)
        )


def _suites_of(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    if isinstance(statement, FunctionNode | ast.ClassDef):
        return
    for holder in (statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
        for field in ("body", "orelse", "finalbody"):
            if inner := getattr(holder, field, None):
                yield inner


def _assigning(names: Iterable[str]) -> Flow:
    assigned = frozenset(filter(None, names))
    return Flow(binds=assigned, sets=assigned)


def _of_nodes(nodes: Iterable[ast.AST]) -> Flow:
    """Of code with no branches, which reads all that it needs before it assigns."""
    needs: set[str] = set()
    binds: list[str] = []
    waiting = list(nodes)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Name):
            (binds.append if isinstance(node.ctx, ast.Store) else needs.add)(node.id)
        elif isinstance(node, _Comprehension | ast.Lambda | FunctionNode | ast.ClassDef):
            inner = _of_nodes(ast.iter_child_nodes(node))
            needs |= inner.needs - inner.binds
            if isinstance(node, _Comprehension):  # the first iterable is read outside
                needs |= _of_nodes([node.generators[0].iter]).needs
            binds.append(getattr(node, "name", ""))
        elif isinstance(node, ast.alias):
            binds.append(node.asname or node.name.partition(".")[0])
        else:
            # Parameters, and the captures of a pattern.
            binds += [getattr(node, "name", ""), getattr(node, "rest", "")]
            if isinstance(node, ast.arg):
                binds.append(node.arg)
            waiting += ast.iter_child_nodes(node)
    return Flow(frozenset(needs)).then(_assigning(binds))
