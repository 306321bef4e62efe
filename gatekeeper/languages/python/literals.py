"""The values that Python code writes out, as words to make inputs from."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from random import Random

from gatekeeper.languages.python.astdiff.matching import Delta
from gatekeeper.languages.python.astdiff.statements import Statement, is_bare_constant
from gatekeeper.languages.regex_samples import looks_like_pattern, samples
from gatekeeper.languages.words import Words, boundaries

_USE_THE_TIME_ZONE = frozenset(
    "$now $today $utcnow $localtime $gmtime $mktime $timegm $fromtimestamp $utcfromtimestamp"
    " $timestamp $astimezone".split()
)


def words_near(delta: Delta) -> Words:
    everything = [*delta.new, *delta.old]
    near = [statement for statement in everything if statement.scope in delta.scopes]
    return Words(
        changed=tuple(literals([*delta.changed, *delta.moved], everything)),
        near=tuple(literals(near, everything)),
        others=tuple(literals(delta.new)),
        families=tuple(families(delta.new)),
        modules=tuple(sorted({PurePath(statement.path).stem for statement in near})),
        variables=tuple(dict.fromkeys(_variables_read(near))),
    )


def literals(statements: Sequence[Statement], everything: Sequence[Statement] = ()) -> Iterator[str]:
    """The values written in `statements`, and in the constants among `everything` that they use."""
    random = Random(0)
    used = set()
    for statement in statements:
        for node in statement.nodes:
            used.add(getattr(node, "id", None) or getattr(node, "attr", None))
    constants = [each for each in everything if not each.function and used & each.variables(ast.Store)]
    for statement in (*statements, *constants):
        for node in statement.nodes:
            match node:
                case ast.Constant(str(text)) if is_bare_constant(statement.node):
                    yield from filter(None, map(str.strip, text.splitlines()))
                case ast.Constant(str(text)):
                    if looks_like_pattern(text):
                        yield from samples(text, random)
                    yield text
                case ast.Constant(bytes(data)):
                    yield data.decode("latin-1")
                case ast.Constant(int(number) | float(number)) if not isinstance(number, bool):
                    yield from boundaries(number)
                case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
                    yield from boundaries(-number)
                case ast.BinOp(ast.Constant(int(one)), ast.Mult(), ast.Constant(int(other))):
                    yield from boundaries(one * other)


def families(statements: Iterable[Statement]) -> Iterator[tuple[str, ...]]:
    """The strings of each list, tuple or set, and the keys of each dict."""
    for statement in statements:
        for node in statement.nodes:
            items = node.keys if isinstance(node, ast.Dict) else getattr(node, "elts", ())
            if words := tuple(_strings(items)):
                yield words


def _variables_read(statements: Iterable[Statement]) -> Iterator[str]:
    for statement in statements:
        if "$environ" in statement.key or "$getenv" in statement.key:
            for text in _strings(statement.nodes):
                if re.fullmatch(r"[A-Z][A-Z0-9_]+", text):
                    yield text
        if not statement.counterpart and not _USE_THE_TIME_ZONE.isdisjoint(statement.key):
            yield "TZ"


def _strings(nodes: Iterable[ast.AST | None]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
