"""Rewrites of loops that differ only on rounds which the inputs may never make."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable

from gatekeeper.core.change import Side
from gatekeeper.languages.python.astdiff.matching import Delta
from gatekeeper.languages.python.astdiff.statements import Statement, called_name
from gatekeeper.languages.python.risks.bindings import Found

_Loop = ast.For | ast.While
_SCANS = frozenset({"finditer", "findall"})
_GROWS = frozenset("add append extend insert setdefault update".split())
_MOVE_FILES = frozenset("rename renames move copy2 copyfile unlink rmtree".split())
SPEAK = frozenset({"print", "write", "exit", "error", "warn", "warning"})


def speaks(node: ast.AST, speaking: Collection[str] = SPEAK) -> bool:
    return isinstance(node, ast.Raise | ast.Assert) or called_name(node) in speaking


def scan_for_loop(delta: Delta) -> Found:
    """A pattern's scan goes on after each match, where a loop over positions also finds those that overlap."""
    names = {
        side: {called_name(node) for s in delta.changed if s.side is side for node in s.nodes}
        for side in Side
    }
    for statement in delta.changed:
        ours, theirs = names[statement.side], names[statement.side.other]
        if (
            "range" in theirs - ours
            and not _SCANS & theirs
            and _SCANS & set(map(called_name, statement.nodes))
        ):
            yield (
                statement,
                f"{statement.place} skips matches that overlap, and a loop over positions does not",
            )


def folded_into_loop(delta: Delta) -> Found:
    """A special case that wrote and returned is now left to a loop, which writes nothing if it never goes round."""
    for statement in delta.changed:
        home = statement.parent
        if statement.side is Side.NEW or not home or not _writes_and_leaves(home.node, statement.node):
            continue
        new = [each.node for each in delta.changed if (each.side, each.scope) == (Side.NEW, statement.scope)]
        loop_speaks = any(
            speaks(inner) for node in new if isinstance(node, _Loop) for inner in ast.walk(node)
        )
        if loop_speaks and not any(isinstance(node, ast.Return | ast.If) for node in new):
            yield home, f"the case on {home.place} is now left to a loop, which may not go round at all"


def _writes_and_leaves(case: ast.AST, leaving: ast.AST) -> bool:
    match case:
        case ast.If(body=[ast.Expr(call), ast.Return(None) as last]):
            return last is leaving and speaks(call)
    return False


def passes_merged(delta: Delta) -> Found:
    """Two loops that move or delete files have become one. That shows only where one item's file is another's."""
    passes: dict[tuple[Side, tuple[str, ...]], list[Statement]] = defaultdict(list)
    for statement in (*delta.old, *delta.new):
        is_loop = statement.scope in delta.scopes and isinstance(statement.node, _Loop)
        if is_loop and any(called_name(node) in _MOVE_FILES for node in ast.walk(statement.node)):
            passes[statement.side, statement.scope].append(statement)
    for (side, scope), loops in passes.items():
        if side is Side.NEW and len(loops) < len(passes.get((Side.OLD, scope), ())):
            yield loops[0], f"the loop on {loops[0].place} moves or deletes files in fewer passes than before"


def forgotten_rounds(delta: Delta) -> Found:
    """One version builds a value up over the rounds of a loop, and the other starts it anew in each.

    That shows only if the loop goes round twice, with other items.
    """
    for statement in (*delta.changed, *delta.moved):
        if not isinstance(statement.node, ast.Assign | ast.AnnAssign):
            continue
        for loop, block in statement.homes():
            if block == "body" and isinstance(loop.node, _Loop) and loop.counterpart:
                carried = _carried(loop.counterpart.node) - _carried(loop.node)
                if names := carried & statement.variables(ast.Store):
                    message = "starts anew in each round of the loop, and the other version keeps it"
                    yield statement, f"`{min(names)}` on {statement.place} {message}"
                    break


def _carried(loop: ast.AST) -> set[str]:
    """The names that grow within the loop, and that nothing there sets afresh."""
    grown: set[str] = set()
    fresh: set[str] = set()
    for node in ast.walk(loop):
        match node:
            case ast.AugAssign(ast.Name(name)) | ast.Subscript(ast.Name(name), ctx=ast.Store()):
                grown.add(name)
            case ast.Call(ast.Attribute(ast.Name(name), method)) if method in _GROWS:
                grown.add(name)
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                stored, read = _names(ast.walk(target), ast.Store), _names(ast.walk(value), ast.Load)
                grown |= stored & read
                fresh |= stored - read
    return grown - fresh


def _names(nodes: Iterable[ast.AST], context: type[ast.expr_context]) -> set[str]:
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, context)}
