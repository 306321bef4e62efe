"""Edits that can go wrong on an input that no planted fault would call for."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import chain, combinations, pairwise

from gatekeeper.core.change import Side
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Gap
from gatekeeper.languages.python.astdiff.matching import Delta, Mentioned
from gatekeeper.languages.python.astdiff.shared_expressions import outline, quote
from gatekeeper.languages.python.astdiff.statements import FunctionNode, Statement, called_name, children
from gatekeeper.languages.python.risks.bindings import Found, lost_writes, reachable_names

_String = tuple[str, str, Statement]  # a literal; whether it is "whole", a "piece" or a "template"; its place

_CAN_FAIL = (
    ast.Call
    | ast.Await
    | ast.Raise
    | ast.Assert
    | ast.Attribute
    | ast.Subscript
    | ast.Compare
    | ast.BinOp
    | ast.alias
    | ast.AugAssign
)
_LEAVES = ast.Return | ast.Raise | ast.Break | ast.Continue | ast.Assert | ast.Yield | ast.YieldFrom
_ACTS = _LEAVES | ast.Call | ast.Await | ast.AugAssign | ast.Delete | ast.With | ast.For | ast.While
_READS_STATE = ast.Attribute | ast.Subscript | ast.Compare | ast.BinOp | ast.BoolOp | ast.If | ast.JoinedStr
_DEFINES = FunctionNode | ast.ClassDef | ast.Import | ast.ImportFrom


def hazards(delta: Delta, mentioned: Mentioned) -> Iterator[tuple[str, Gap]]:
    rules = _reordered, _across_blocks, _respelt, _unplantable, lost_writes
    for statement, message in chain(*(rule(delta) for rule in rules), reachable_names(delta, mentioned)):
        yield statement.path, Gap(Reason.UNSEEN_EDIT, message, statement.line, statement.side)


def only_reroutes(delta: Delta) -> bool:
    """Whether a change computes nothing new, as an extract or a rename doesn't, and only routes values anew."""
    nodes = [(s.side, node) for s in delta.changed for node in s.nodes if isinstance(node, ast.expr)]
    operations = Counter(
        (side, outline(node))
        for side, node in nodes
        if not isinstance(node, ast.Name | ast.Tuple | ast.Constant)
        and (called_name(node) or getattr(node, "attr", None)) not in delta.helpers
    )
    names = [{node.id for at, node in nodes if at == side and isinstance(node, ast.Name)} for side in Side]
    is_even = all(operations[Side.OLD, kind] == operations[Side.NEW, kind] for _, kind in operations)
    return is_even and bool(delta.helpers or names[0] != names[1])


def crossed(statement: Statement) -> list[tuple[Statement, str]]:
    """The blocks that hold a moved statement on its own side, and don't hold its counterpart."""
    theirs = set(statement.counterpart.homes()) if statement.counterpart else set()
    return [(home, block) for home, block in statement.homes() if (home.counterpart, block) not in theirs]


def _reordered(delta: Delta) -> Found:
    siblings: dict[object, list[tuple[Statement, Statement]]] = defaultdict(list)
    for new in delta.new:
        if old := new.counterpart:
            siblings[new.parent or new.path, new.block, old.parent or old.path, old.block].append((new, old))
    for pairs in siblings.values():
        if any(first[1].order > second[1].order for first, second in pairwise(pairs)):
            for (first, was_first), (second, was_second) in combinations(pairs, 2):
                if was_first.order > was_second.order and not _independent(first, second):
                    yield first, f"nothing shows that {first.place} may run before {second.place}"
                    break


def _independent(one: Statement, other: Statement) -> bool:
    nodes = [s.nodes if isinstance(s.node, FunctionNode) else list(ast.walk(s.node)) for s in (one, other)]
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
        return found | {n.name for n in nodes if isinstance(n, FunctionNode | ast.ClassDef)}

    return bool(names(one, True) & names(other, False) or names(other, True) & names(one, False))


def _across_blocks(delta: Delta) -> Found:
    for statement in delta.moved:
        can_fail = any(isinstance(node, _CAN_FAIL) for node in statement.nodes)
        way = "into" if statement.side is Side.NEW else "out of"
        for home, block in crossed(statement):
            match home.node, block:
                case ast.Try() | ast.TryStar(), "body" if can_fail:
                    what = "a `try`"
                case ast.With(items) | ast.AsyncWith(items), _ if any(
                    called_name(i.context_expr) != "open" for i in items
                ):
                    what = "a `with`"
                case _, "finalbody":
                    what = "a `finally`"
                case node, "orelse" if not isinstance(node, ast.If):
                    what = "the `else` of a loop or a `try`"
                case _:
                    continue
            yield statement, f"{statement.place} moved {way} {what}, which matters only on a rare way out"
            break


def _respelt(delta: Delta) -> Found:
    """One string went, and one like it came. Two patterns may differ on few inputs, though both matter on many."""
    old, new = ([each for s in delta.changed if s.side == side for each in _strings(s)] for side in Side)

    def lacking(ours: list[_String], theirs: list[_String]) -> dict[str, Statement]:
        """Text may be cut into other pieces, as from a template to an f-string."""
        return {
            text: statement
            for text, role, statement in ours
            if role != "template" and text not in (other for other, _, _ in theirs)
            if role == "whole"
            or not any(text in other or (other and other in text) for other, _, _ in theirs)
        }

    lost = sorted(lacking(old, new))
    for text, statement in lacking(new, old).items():
        if alike := get_close_matches(text, lost, 1, 0.5):
            was, now = (quote(ast.Constant(each)) for each in (alike[0], text))
            yield statement, f"nothing tells {now} from the old {was} on {statement.place}"


def _strings(statement: Statement) -> Iterator[_String]:
    roles: dict[ast.AST, str] = {}
    for node in statement.nodes:
        match node:
            case ast.BinOp(template, ast.Mod()) | ast.Attribute(template, "format" | "join"):
                roles[template] = "template"
            case ast.JoinedStr() | ast.BinOp():
                roles |= dict.fromkeys(children(node), "piece")
            case ast.Constant(str(text)):
                yield text, roles.get(node, "whole"), statement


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
