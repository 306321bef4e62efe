"""Finding the names that a change replaced throughout."""

import ast
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher

from gatekeeper.languages.python.astdiff.statements import NAME, FunctionNode, Key, Statement

Statements = Sequence[Statement]


def aligned(old: Sequence[Key], new: Sequence[Key]) -> Iterator[tuple[int, int]]:
    """The places of a long common subsequence."""
    for start, other, size in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks():
        yield from zip(range(start, start + size), range(other, other + size), strict=True)


def _identifiers(statements: Statements) -> set[str]:
    return {word[1:] for statement in statements for word in statement.key if word[0] == NAME}


def _keys_that_hold(names: set[str], statements: Statements) -> tuple[list[Key], list[Key]]:
    """The keys that hold one of the names, and the same keys with those names blanked out."""
    words = {NAME + name for name in names}
    keys = [statement.key for statement in statements if words.intersection(statement.key)]
    blanks = []
    for key in keys:
        blanks.append(tuple(NAME if word in words else word for word in key))
    return keys, blanks


def _replacements(old: Statements, new: Statements) -> dict[str, str]:
    """Names that are gone, each with the one new name that stands in its place."""
    before = _identifiers(old)
    after = _identifiers(new)
    gone = before - after
    fresh = after - before

    old_keys, old_blanks = _keys_that_hold(gone, old)
    new_keys, new_blanks = _keys_that_hold(fresh, new)
    pairs = set()
    for at, other in aligned(old_blanks, new_blanks):
        for was, now in zip(old_keys[at], new_keys[other], strict=True):
            if was != now:
                pairs.add((was[1:], now[1:]))
    names = [name for pair in pairs for name in pair]
    return {was: now for was, now in pairs if names.count(was) == names.count(now) == 1}


def _bound_names(statements: Statements) -> set[str]:
    found = set()
    for node in (node for statement in statements for node in statement.nodes):
        if isinstance(node, FunctionNode | ast.ClassDef | ast.ExceptHandler):
            found.add(node.name or "")
        elif isinstance(getattr(node, "ctx", None), ast.Store) or isinstance(node, ast.arg | ast.alias):
            found.update(getattr(node, field, None) or "" for field in ("id", "attr", "arg", "asname"))
    return found


def shared_renames(old: Statements, new: Statements, mentioned: Callable[[str], bool]) -> dict[str, str]:
    """Renames of what the changed files define, where no string and no other file still has the old name."""
    if not (found := _replacements(old, new)):
        return {}
    bound = _bound_names(old)
    quoted = {word for statement in new for word in statement.written}
    return {
        was: now
        for was, now in found.items()
        if was in bound and ascii(was) not in quoted and not mentioned(was)
    }


def local_renames(old: Statements, new: Statements, by_keyword: Callable[[str], bool]) -> dict[str, str]:
    """Renames within one function. `by_keyword` says whether a caller may still pass that name."""
    nodes = [node for statement in old for node in statement.nodes]
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    variables = {name for statement in old for name in statement.variables(ast.Store)} | parameters
    variables.update(node.name for node in nodes if isinstance(node, ast.ExceptHandler) and node.name)
    variables -= {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return {
        was: now
        for was, now in _replacements(old, new).items()
        if was in variables and not (was in parameters and by_keyword(was))
    }
