"""Pairing each statement of the old code with the same statement of the new."""

import ast
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from gatekeeper.core.change import Side
from gatekeeper.languages.python.astdiff.renames import aligned, local_renames, shared_renames
from gatekeeper.languages.python.astdiff.statements import (
    NAME,
    FunctionNode,
    Statement,
    flatten,
    is_bare_constant,
)

Trees = Mapping[str, ast.Module]
Mentioned = Callable[[str], bool]

_READ_DOCSTRINGS = ("__doc__", "getdoc", "argh", "Cmd", "defopt", "fire", "typer")
_ACT_ON_IMPORT = frozenset({"__future__", "antigravity", "readline", "rlcompleter", "site", "this"})


@dataclass(frozen=True)
class Delta:
    """Both versions' statements, less those that do nothing. A statement with no counterpart was really changed."""

    old: Sequence[Statement]
    new: Sequence[Statement]
    helpers: frozenset[str]  # functions that only one side has
    # What the static proof has shown is not open, and counts as neither changed nor moved.
    is_open: Callable[[Statement], bool] = lambda statement: True

    @cached_property
    def changed(self) -> list[Statement]:
        return [
            statement
            for statement in (*self.new, *self.old)
            if not statement.counterpart and self.is_open(statement)
        ]

    @cached_property
    def moved(self) -> list[Statement]:
        """Statements of either side that are the same but for where they stand or a renamed name."""
        return [
            s
            for s in (*self.new, *self.old)
            if s.counterpart and _has_moved(s, s.counterpart) and self.is_open(s)
        ]

    @cached_property
    def scopes(self) -> set[tuple[str, ...]]:
        return {statement.scope for statement in (*self.changed, *self.moved)}

    def side(self, name: Side) -> Sequence[Statement]:
        return self.new if name is Side.NEW else self.old


def _has_moved(one: Statement, other: Statement) -> bool:
    home = (one.parent.counterpart or one.parent) if one.parent else None
    same_place = home is other.parent and one.block == other.block and bool(one.call) == bool(other.call)
    return not (same_place and one.path == other.path and one.written == other.written)


def compare(old_trees: Trees, new_trees: Trees, mentioned: Mentioned) -> Delta:
    old = flatten(old_trees, Side.OLD)
    new = flatten(new_trees, Side.NEW)
    names = shared_renames(old, new, mentioned)
    before = {names.get(s.node.name, s.node.name) for s in old if isinstance(s.node, FunctionNode)}
    after = {s.node.name for s in new if isinstance(s.node, FunctionNode)}
    if names or before != after:
        old = flatten(old_trees, Side.OLD, before - after, names)
        new = flatten(new_trees, Side.NEW, after - before)
    old_docs = [(s.scope, s.written) for s in old if is_bare_constant(s.node)]
    new_docs = [(s.scope, s.written) for s in new if is_bare_constant(s.node)]
    words = {word[1:] for statement in new for word in statement.written if word[0] == NAME}
    reads_docs = old_docs != new_docs and any(word in words or mentioned(word) for word in _READ_DOCSTRINGS)
    old = _that_act(old, before ^ after, reads_docs)
    new = _that_act(new, before ^ after, reads_docs)
    keywords = {node.arg for s in new for node in s.nodes if isinstance(node, ast.keyword)}

    def by_keyword(function: str, name: str) -> bool:
        return name in keywords or (mentioned(function) and mentioned(name))

    olds = _group_by(old, _unit)
    news = _group_by(new, _unit)
    for unit in olds.keys() & news.keys():
        was = olds[unit]
        now = news[unit]
        if any(s.function for s in was) and [s.key for s in was] != [s.key for s in now]:
            local = local_renames(was, now, partial(by_keyword, was[-1].scope[-1] if was[-1].scope else ""))
            for statement in was:
                statement.names = {**local, **{k: local.get(v, v) for k, v in statement.names.items()}}
        for at, other in aligned([s.key for s in was], [s.key for s in now]):
            _pair(was[at], now[other])
    _pair_leftovers(old, new, lambda statement: (_unit(statement), statement.key))
    # A whole function may move. A lone statement that turns up in another function is a change in both.
    _pair_leftovers(
        [s for s in old if _unit(s) not in news], [s for s in new if _unit(s) not in olds], lambda s: s.key
    )
    return Delta(old, new, frozenset(before ^ after))


def _unit(statement: Statement) -> Hashable:
    """The function that a statement belongs to, its `def` line included; or else its class or module."""
    node = statement.node
    scope = statement.scope
    if isinstance(node, FunctionNode) and not statement.function:
        scope = (*scope, statement.names.get(node.name, node.name))
    while statement.call:
        statement = statement.call
    return statement.path, scope


def _group_by(
    statements: Iterable[Statement], by: Callable[[Statement], Hashable]
) -> dict[Hashable, list[Statement]]:
    groups = defaultdict(list)
    for statement in statements:
        groups[by(statement)].append(statement)
    return groups


def _pair(old: Statement, new: Statement) -> None:
    old.counterpart = new
    new.counterpart = old


def _pair_leftovers(
    old: Sequence[Statement], new: Sequence[Statement], by: Callable[[Statement], Hashable]
) -> None:
    waiting = _group_by((statement for statement in old if not statement.counterpart), by)
    for statement in new:
        if not statement.counterpart and (same := waiting.get(by(statement))):
            _pair(same.pop(0), statement)


def _that_act(statements: list[Statement], helpers: set[str], reads_docs: bool) -> list[Statement]:
    used = {
        word[1:]
        for s in statements
        if not isinstance(s.node, ast.Import)
        for word in s.written
        if word[0] == NAME
    }
    quoted = {word for statement in statements for word in statement.written}

    def does_nothing(statement: Statement) -> bool:
        node = statement.node
        function = statement.function
        if is_bare_constant(node):
            owner = statement.parent.node if statement.parent else None
            return bool(function and function.name in helpers) or not (
                reads_docs or getattr(owner, "decorator_list", False)
            )
        if isinstance(node, ast.Import):
            return all(
                alias.name in sys.stdlib_module_names - _ACT_ON_IMPORT
                and (name := alias.asname or alias.name) not in used
                and ascii(name) not in quoted
                for alias in node.names
            )
        return isinstance(node, ast.Pass) or bool(
            isinstance(node, ast.AnnAssign) and function and not node.value
        )

    return [statement for statement in statements if not does_nothing(statement)]
