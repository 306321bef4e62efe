"""Statements that did not change, but read a name whose bindings did."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence

from gatekeeper.core.change import Side
from gatekeeper.languages.python.astdiff.matching import Delta, Mentioned
from gatekeeper.languages.python.astdiff.statements import FunctionNode, LoopNode, Statement

Found = Iterator[tuple[Statement, str]]


def _own_variables(statement: Statement) -> set[str]:
    targets = (node.target for node in statement.nodes if isinstance(node, ast.comprehension))
    found = (node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name))
    return {statement.names.get(name, name) for name in found}


def _binds(statement: Statement) -> set[str]:
    node = statement.node
    named = (
        [node.name] if isinstance(node, FunctionNode | ast.ClassDef | ast.ExceptHandler) and node.name else []
    )
    named += [a.asname or a.name.partition(".")[0] for a in statement.nodes if isinstance(a, ast.alias)]
    stored = statement.variables(ast.Store) | statement.variables(ast.Del)
    return (stored - _own_variables(statement)) | {statement.names.get(name, name) for name in named}


def _reads(statement: Statement) -> set[str]:
    updated = _binds(statement) if isinstance(statement.node, ast.AugAssign) else set()
    return (statement.variables(ast.Load) - _own_variables(statement)) | updated


def _readers_after(name: str, start: Statement, around: Sequence[Statement]) -> Iterator[Statement]:
    """Those that may read what `name` holds after `start`, further down or on a loop's next round."""
    loops = {home for home, _ in start.homes() if isinstance(home.node, LoopNode)}
    setters = [statement for statement in around if statement is not start and name in _binds(statement)]
    for reader in (statement for statement in around if name in _reads(statement)):
        homes, later = set(reader.homes()), reader.order > start.order
        if later or loops & {reader, *(home for home, _ in homes)}:
            earliest = start.order if later else min(loop.order for loop in loops) - 1
            between = (setter for setter in setters if earliest < setter.order < reader.order)
            if not any(not setter.parent or (setter.parent, setter.block) in homes for setter in between):
                yield reader


def affected_readers(delta: Delta) -> set[Statement]:
    """Unchanged readers of a name that is now bound more or less often, or at another place."""
    counts = Counter((s.side, s.scope, name) for s in delta.changed for name in _binds(s))
    found: set[Statement] = set()
    for binder in (*delta.changed, *delta.moved):
        if not binder.function and isinstance(binder.node, ast.Import | ast.ImportFrom):
            continue  # the proof follows imports, and says which names now mean something else
        for name in _binds(binder):
            if binder.counterpart and (
                binder.call or binder.counterpart.call or binder.written != binder.counterpart.written
            ):
                continue  # an extract or a rename, whose names are followed elsewhere
            if (
                not binder.counterpart
                and counts[Side.OLD, binder.scope, name] == counts[Side.NEW, binder.scope, name]
            ):
                continue
            if binder.function:
                around = [s for s in delta.side(binder.side) if s.scope == binder.scope]
                other_side = (s for s in delta.side(binder.side.other) if s.scope == binder.scope)
                if binder.call or any(name in _binds(s) or name in _parameters(s) for s in other_side):
                    found.update(
                        _readers_after(name, binder, [s for s in around if s.function is binder.function])
                    )
                    continue
            else:
                around = [
                    s for s in delta.side(binder.side) if s.path == binder.path and not binder.counterpart
                ]
            found.update(s for s in around if name in _reads(s) and name not in _parameters(s))
    return {each for reader in found if reader.counterpart for each in (reader, reader.counterpart)}


def _parameters(statement: Statement) -> set[str]:
    arguments = ast.walk(statement.function.args) if statement.function else ()
    return {statement.names.get(node.arg, node.arg) for node in arguments if isinstance(node, ast.arg)}


def lost_writes(delta: Delta) -> Found:
    """A moved statement sets a variable that is now the helper's own, while the caller goes on reading it."""
    for moved in delta.moved:
        if (
            not (call := moved.call)
            or not moved.counterpart
            or moved.counterpart.call
            or isinstance(call.node, ast.Return)
        ):
            continue
        around = [s for s in delta.side(moved.side) if s.scope == call.scope and s.function is call.function]
        inside = ast.walk(moved.function or moved.node)
        shared = {
            name for node in inside if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names
        }
        for name in sorted(_binds(moved) - _written_back(call, delta) - shared):
            if reader := next(_readers_after(name, call, around), None):
                yield (
                    moved,
                    f"`{name}` is set on {moved.place}, but {reader.place} reads the caller's own `{name}`",
                )


def _written_back(call: Statement, delta: Delta) -> set[str]:
    """What the call binds, less each name that a `return` of the helper fills from another variable."""

    def spread(node: ast.AST | None) -> list[ast.AST | None]:
        return [*node.elts] if isinstance(node, ast.Tuple | ast.List) else [node]

    mixed_up = set()
    targets = spread(call.head.targets[0]) if isinstance(call.head, ast.Assign) else []
    for each in delta.side(call.side):
        if each.call is call and isinstance(each.node, ast.Return):
            for target, value in zip(targets, spread(each.node.value), strict=False):
                if isinstance(target, ast.Name) and isinstance(value, ast.Name):
                    name = call.names.get(target.id, target.id)
                    mixed_up |= {name} - {each.names.get(value.id, value.id)}
    return _binds(call) - mixed_up


def reachable_members(delta: Delta, mentioned: Mentioned) -> Found:
    """A class loses a name that is still used, or gains a method that may override one."""
    bound: dict[Side, dict[tuple[tuple[str, ...], str], Statement]] = {side: {} for side in Side}
    for statement in (*delta.old, *delta.new):
        if statement.scope and not statement.function:
            bound[statement.side] |= {(statement.scope, name): statement for name in _binds(statement)}
    attributes: set[str] = set()
    for statement in delta.new:
        if statement.counterpart:
            attributes.update(node.attr for node in statement.nodes if isinstance(node, ast.Attribute))
    for side in Side:
        for (scope, name), statement in bound[side].items():
            is_new_class = not any(each == scope for each, _ in bound[side.other])
            if (scope, name) in bound[side.other] or (
                is_new_class and any(each == name for _, each in bound[side.other])
            ):
                continue
            has_base = getattr(statement.parent and statement.parent.node, "bases", None)
            is_field = isinstance(statement.node, ast.AnnAssign)
            if side is Side.NEW and (statement.counterpart or is_new_class or is_field or not has_base):
                continue
            if not name.endswith("__") and (name in attributes or mentioned(name)):
                what = "is gone" if side == Side.OLD else "may override a method"
                yield (
                    statement,
                    f"`{name}` on {statement.place} {what}, and code that did not change has that name",
                )
