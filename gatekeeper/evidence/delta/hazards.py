"""Moves that can go wrong on an input that no planted fault would call for."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from gatekeeper.evidence.delta.kept import quote
from gatekeeper.evidence.delta.matching import Delta
from gatekeeper.evidence.delta.statements import Function, Loop, Statement
from gatekeeper.verdict import Gap

Found = Iterator[tuple[Statement, str]]

_ACTS = (
    *(
        ast.Call,
        ast.Await,
        ast.Yield,
        ast.YieldFrom,
        ast.Return,
        ast.Raise,
        ast.Break,
        ast.Continue,
        ast.Assert,
    ),
    *(ast.AugAssign, ast.Delete, ast.With, ast.For, ast.While),
)
_READS_STATE = (ast.Attribute, ast.Subscript, ast.Compare, ast.BinOp, ast.BoolOp, ast.If, ast.JoinedStr)
_DEFINES = Function | ast.ClassDef | ast.Import | ast.ImportFrom


def hazards(delta: Delta) -> Iterator[tuple[str, Gap]]:
    for statement, message in (
        *_reordered(delta),
        *_across_try(delta),
        *_lost_writes(delta),
        *_unplantable(delta),
    ):
        yield statement.path, Gap("unseen-edit", message, statement.line, statement.side)


def crossed(statement: Statement) -> list[tuple[Statement, str]]:
    """The blocks that hold a moved statement on its own side, and don't hold its twin."""
    theirs = set(statement.twin.homes()) if statement.twin else set()
    return [(home, block) for home, block in statement.homes() if (home.twin, block) not in theirs]


def _reordered(delta: Delta) -> Found:
    siblings: dict[object, list[tuple[Statement, Statement]]] = defaultdict(list)
    for new in delta.new:
        if old := new.twin:
            siblings[new.parent or new.path, new.block, old.parent or old.path, old.block].append((new, old))
    for pairs in siblings.values():
        if any(first[1].order > second[1].order for first, second in pairwise(pairs)):
            for (first, was_first), (second, was_second) in combinations(pairs, 2):
                if was_first.order > was_second.order and not _independent(first, second):
                    yield first, f"nothing shows that {first.place} may run before {second.place}"
                    break


def _independent(one: Statement, other: Statement) -> bool:
    nodes = [s.nodes if isinstance(s.node, Function) else list(ast.walk(s.node)) for s in (one, other)]
    if all(isinstance(s.node, _DEFINES) and not getattr(s.node, "decorator_list", 0) for s in (one, other)):
        return not _clash(*nodes)
    acts = [any(isinstance(node, _ACTS) or _stores_into(node) for node in each) for each in nodes]
    reads = [any(isinstance(node, _READS_STATE) for node in each) for each in nodes]
    quiet = not any(acts) or (False, False) in zip(acts, reads, strict=True)
    return quiet and not _clash(*nodes)


def _stores_into(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load)


def _clash(one: Sequence[ast.AST], other: Sequence[ast.AST]) -> bool:
    def names(nodes: Sequence[ast.AST], stored: bool) -> set[str]:
        found = {
            n.id for n in nodes if isinstance(n, ast.Name) and not (stored and isinstance(n.ctx, ast.Load))
        }
        found.update(n.asname or n.name for n in nodes if isinstance(n, ast.alias))
        return found | {n.name for n in nodes if isinstance(n, Function | ast.ClassDef)}

    return bool(names(one, True) & names(other, False) or names(other, True) & names(one, False))


def _across_try(delta: Delta) -> Found:
    for statement in delta.moved:
        can_fail = any(
            isinstance(node, (*_ACTS[:2], ast.Raise, *_READS_STATE[:4])) for node in statement.nodes
        )
        blocks = crossed(statement)
        if can_fail and any(
            isinstance(home.node, ast.Try | ast.TryStar) and block == "body" for home, block in blocks
        ):
            way = "into" if statement.side == "new" else "out of"
            yield (
                statement,
                f"{statement.place} moved {way} a `try`, which matters only on an input that makes it fail",
            )


def _lost_writes(delta: Delta) -> Found:
    """A moved statement sets a variable that is now the helper's own, while the caller goes on reading it."""
    for statement in delta.moved:
        if not (call := statement.call) or not statement.twin or statement.twin.call:
            continue
        around = [
            s for s in delta.side(statement.side) if s.scope == call.scope and s.function is call.function
        ]
        inside = ast.walk(statement.function or statement.node)
        shared = {
            name for node in inside if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names
        }
        for name in sorted(_binds(statement) - _binds(call) - shared):
            if not isinstance(call.node, ast.Return) and (reader := _next_reader(name, call, around)):
                yield (
                    statement,
                    f"`{name}` is set on {statement.place}, but {reader.place} reads the caller's own `{name}`",
                )


def _own_variables(statement: Statement) -> set[str]:
    targets = (node.target for node in statement.nodes if isinstance(node, ast.comprehension))
    return {node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)}


def _binds(statement: Statement) -> set[str]:
    return statement.variables(ast.Store) - _own_variables(statement)


def _next_reader(name: str, call: Statement, around: Sequence[Statement]) -> Statement | None:
    loops = {home for home, _ in call.homes() if isinstance(home.node, Loop)}
    for reader in around:
        reads = reader.variables(ast.Load) | (
            _binds(reader) if isinstance(reader.node, ast.AugAssign) else set()
        )
        homes = set(reader.homes())
        later = reader.order > call.order
        if name not in reads - _own_variables(reader) or not (
            later or loops & {reader, *(h for h, _ in homes)}
        ):
            continue
        earliest = call.order if later else min(loop.order for loop in loops) - 1
        if not any(
            earliest < setter.order < reader.order
            and name in _binds(setter)
            and ((setter.parent, setter.block) in homes or not setter.parent)
            for setter in around
        ):
            return reader
    return None


def _unplantable(delta: Delta) -> Found:
    for statement in delta.changed:
        match statement.node:
            case ast.Global() | ast.Nonlocal() if not statement.call:
                yield statement, f"{quote(statement.node)} on {statement.place} changes what those names mean"
            case ast.ImportFrom("__future__", names) if [alias.name for alias in names] != ["annotations"]:
                yield (
                    statement,
                    f"{quote(statement.node)} on {statement.place} changes how the file is compiled",
                )
