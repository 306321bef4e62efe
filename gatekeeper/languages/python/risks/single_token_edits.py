"""Edits that look like a fault: one operator, literal, name or argument swapped, added or dropped.

The old code is then itself a small fault of the new. If no input tells the two apart, that fault survived.
"""

import ast
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from gatekeeper.core.change import Side
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Gap
from gatekeeper.languages.python.astdiff.matching import Delta
from gatekeeper.languages.python.astdiff.shared_expressions import SharedExpressions, quote, shared_by_side
from gatekeeper.languages.python.astdiff.statements import (
    NAME,
    FunctionNode,
    Key,
    Statement,
    called_name,
    children,
    own_nodes,
    parts,
)
from gatekeeper.languages.python.risks.hazards import only_reroutes
from gatekeeper.languages.python.risks.idioms import plain, plain_test

_ALIKE = 0.6
_ATOM = ast.Name | ast.Constant | ast.Attribute
_DISPLAY = ast.List | ast.Tuple | ast.Set | ast.Dict
_UNCOMPARED = frozenset({"ctx", "kind", "type_comment", "annotation", "returns"})


def single_token_edits(delta: Delta) -> Iterator[tuple[str, Gap]]:
    shared = shared_by_side(delta.changed)
    # In a rewrite, many statements look a little like others, and only two literals are sure to differ.
    is_rewrite = len(delta.changed) > 2 and not only_reroutes(delta)
    between_files = any(s.counterpart and s.path != s.counterpart.path for s in delta.moved)
    for old, new in _similar(delta.changed):
        if between_files and isinstance(new.node, ast.ImportFrom):  # it follows what has moved
            continue
        sides = (
            _Version(old, shared[Side.OLD], _own_names(delta, old)),
            _Version(new, shared[Side.NEW], _own_names(delta, new)),
        )
        for was, now in _Comparison(*sides, delta.helpers).slips(old.head, new.head):
            if is_rewrite and not _are_alike_literals(was, now):
                continue
            message = f"nothing tells {quote(now)} from the old {quote(was)} on {new.place}"
            yield new.path, Gap(Reason.FAULT_SURVIVED, message, new.line)
            break


def swapped_imports(whole: Delta, rebound: Mapping[str, Collection[str]]) -> Iterator[tuple[str, Gap]]:
    """As from `import floor` to `import ceil as floor`, which swaps one name wherever it is read."""
    imported: dict[tuple[Side, str, str], tuple[str, Statement]] = {}
    for statement in whole.changed:
        for alias in statement.node.names if isinstance(statement.node, ast.ImportFrom) else ():
            imported[statement.side, statement.path, alias.asname or alias.name] = alias.name, statement
    for (side, path, name), (now, statement) in imported.items():
        was, _ = imported.get((Side.OLD, path, name), (now, statement))
        if side is Side.NEW and was != now and name in rebound.get(path, ()):
            message = f"nothing tells `{now}` from the old `{was}`, as `{name}` on {statement.place}"
            yield path, Gap(Reason.FAULT_SURVIVED, message, statement.line)


def _are_alike_literals(was: ast.AST, now: ast.AST) -> bool:
    return (
        isinstance(was, ast.Constant) and isinstance(now, ast.Constant) and type(was.value) is type(now.value)
    )


def _similar(changed: Sequence[Statement]) -> Iterator[tuple[Statement, Statement]]:
    scored = [
        (-SequenceMatcher(None, old.key, new.key, autojunk=False).ratio(), old.order, new.order, old, new)
        for old in changed
        for new in changed
        if (old.side, new.side) == (Side.OLD, Side.NEW)
        and old.scope == new.scope
        and type(old.head) is type(new.head)
    ]
    taken: set[Statement] = set()
    for score, _, _, old, new in sorted(scored):
        same_role = _targets(old) == _targets(new) and (_targets(new) or _in_the_same_spot(old, new))
        if (-score >= _ALIKE or same_role) and taken.isdisjoint((old, new)):
            taken.update((old, new))
            yield old, new


def _targets(statement: Statement) -> list[Key]:
    return [statement.key_of(target) for target in getattr(statement.head, "targets", ())]


def _in_the_same_spot(old: Statement, new: Statement) -> bool:
    return old.block == new.block and (old.parent.counterpart if old.parent else None) is new.parent


def _own_names(delta: Delta, statement: Statement) -> dict[str, ast.expr | None]:
    """Variables that only this side has, each with its value if it is given just one."""
    near = {statement.scope, (), statement.scope[:1]}
    others = delta.side(statement.side.other)
    theirs = {word[1:] for s in others if s.scope in near for word in s.key if word[0] == NAME}
    ours = [s for s in delta.side(statement.side) if s.scope in near]
    stores = Counter(name for s in ours for name in s.variables(ast.Store))
    if statement.call and statement.function:
        stores.update(node.arg for node in ast.walk(statement.function.args) if isinstance(node, ast.arg))
    values: dict[str, ast.expr | None] = dict.fromkeys(stores.keys() - theirs)
    for each in ours:
        match each.head:
            case ast.Assign([ast.Name(name)], value) if name in values and stores[name] == 1:
                values[name] = None if name in each.variables(ast.Load) else value
    return values


@dataclass(frozen=True)
class _Version:
    statement: Statement
    shared: SharedExpressions
    own: dict[str, ast.expr | None]

    def plain(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            node = self.own.get(node.id) or node
        return plain(node)

    def key(self, node: ast.AST) -> Key:
        return self.statement.key_of(node)

    def is_own(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Name) and node.id in self.own

    def regroups(self, outer: ast.AST, inner: Key) -> bool:
        """Whether all that `outer` adds round `inner` comes from other changed statements."""
        if self.key(outer) == inner or self.shared.condition(self.statement, outer) or self.is_own(outer):
            return True
        if isinstance(outer, ast.Name | ast.Constant):
            return False
        joins = isinstance(outer, ast.BoolOp | ast.IfExp) or not isinstance(outer, ast.expr)
        return (joins or self.shared.in_outline(outer)) and all(
            self.regroups(c, inner) for c in children(outer)
        )


@dataclass(frozen=True)
class _Comparison:
    old: _Version
    new: _Version
    helpers: frozenset[str]

    def slips(self, was: ast.AST, now: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        if self.old.key(was) == self.new.key(now):
            return
        if isinstance(was, ast.Name) and isinstance(now, ast.Name) and isinstance(now.ctx, ast.Store):
            # Unless both names are new to the other side, some variable is now set where it wasn't, or isn't.
            yield from () if self.old.is_own(was) and self.new.is_own(now) else [(was, now)]
            return
        was, now = self.old.plain(was), self.new.plain(now)
        if self.old.key(was) == self.new.key(now) or self.old.is_own(was) or self.new.is_own(now):
            return
        if self.helpers & {called_name(was), called_name(now)} or (
            isinstance(now, FunctionNode) and now.name in self.helpers
        ):
            return
        for side, outer, inner in ((self.old, was, self.new.key(now)), (self.new, now, self.old.key(was))):
            if any(side.key(node) == inner for node in own_nodes(outer)):
                yield from () if side.regroups(outer, inner) else [(was, now)]
                return
        if type(was) is not type(now):
            yield from [(was, now)] if isinstance(was, _ATOM) and isinstance(now, _ATOM) else ()
        elif not self._rewritten(was, now):
            yield from self._slips_within(was, now)

    def _rewritten(self, was: ast.AST, now: ast.AST) -> bool:
        """Whether both the operation and what it works on differ, as from `n * 2` to `n + n`."""
        if isinstance(was, ast.BinOp) and isinstance(now, ast.BinOp):
            operands = self._keys(self.old, [was.left, was.right])
            is_regrouped = (type(was.left), type(was.right)) != (type(now.left), type(now.right))
            if is_regrouped and set(operands).isdisjoint(self._keys(self.new, [now.left, now.right])):
                return True
        differs = {
            name in ("op", "ops", "func", "target", "targets")
            for (name, before), (_, after) in zip(parts(was), parts(now), strict=True)
            if self._keys(self.old, before) != self._keys(self.new, after)
        }
        return differs == {True, False}

    def _slips_within(self, was: ast.AST, now: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        for (name, before), (_, after) in zip(parts(was), parts(now), strict=True):
            olds, news = self._keys(self.old, before), self._keys(self.new, after)
            if name in _UNCOMPARED or olds == news:
                continue
            if name == "test" and isinstance(before, ast.expr) and isinstance(after, ast.expr):
                before, after = plain_test(before), plain_test(after)
            pairs = list(zip(_listed(before), _listed(after), strict=False))
            if len(olds) != len(news) or sorted(olds) == sorted(news):
                yield from [(was, now)] if self._is_slip_in_list(now, before, after) else ()
            elif all(isinstance(a, ast.AST) and isinstance(b, ast.AST) and a._fields for a, b in pairs):
                yield from (slip for a, b in pairs for slip in self.slips(a, b))  # type: ignore[arg-type]
            elif not (isinstance(now, ast.Attribute) and self.old.key(was.value) != self.new.key(now.value)):  # type: ignore[attr-defined]
                yield was, now

    def _is_slip_in_list(self, parent: ast.AST, before: object, after: object) -> bool:
        """Items were added, dropped or put in another order."""
        olds, news = self._keys(self.old, before), self._keys(self.new, after)
        if sorted(olds) == sorted(news):
            return not isinstance(_listed(after)[0], ast.keyword | ast.alias)
        if isinstance(parent, ast.Import | ast.ImportFrom):  # a name that is lost is missed where it is used
            return False
        side, longer, shorter = (self.old, before, news) if len(olds) > len(news) else (self.new, after, olds)
        extra = [item for item in _listed(longer) if self._keys(side, item)[0] not in shorter]
        if isinstance(parent, ast.BoolOp | ast.comprehension):
            return not all(isinstance(item, ast.AST) and side.regroups(item, ()) for item in extra)
        return isinstance(parent, _DISPLAY) or len(extra) <= abs(len(olds) - len(news))

    @staticmethod
    def _keys(side: _Version, value: object) -> list[Key]:
        names = side.statement.names
        return [
            side.key(item)
            if isinstance(item, ast.AST)
            else (ascii(names.get(item, item) if isinstance(item, str) else item),)
            for item in _listed(value)
        ]


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]
