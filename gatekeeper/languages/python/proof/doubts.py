"""What a change may break outside the lines that it touches."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Mapping

from gatekeeper.core.change import Side
from gatekeeper.languages.python.proof import frames, members, reflection
from gatekeeper.languages.python.proof.index import INIT
from gatekeeper.languages.python.proof.layout import Layout
from gatekeeper.languages.python.proof.module import ProofFailed, bindings, is_private
from gatekeeper.languages.python.proof.parts import Doubt
from gatekeeper.languages.python.proof.reach import Reach
from gatekeeper.languages.python.proof.symbols import UNBOUND, Symbol


def rebound_names(reach: Mapping[Side, Reach], layout: Layout, path: str) -> frozenset[str]:
    """The module's names that refer to something else than before, or are bound in one version alone."""
    old, new = reach[Side.OLD].symbols, reach[Side.NEW].symbols
    names = {*old.index.module(path).globals, *new.index.module(path).globals}
    for symbols in (old, new):
        names.update(symbols.names_from_stars(path))
    names.update(node.id for node in old.names_in(path) if isinstance(node, ast.Name))
    return frozenset(
        name for name in names if layout.in_new(Side.OLD, old.resolve(path, name)) != new.resolve(path, name)
    )


def of_names(
    reach: Mapping[Side, Reach], layout: Layout, paths: Collection[str], path: str, rebound: Collection[str]
) -> Iterator[Doubt]:
    """A name of the module is gone or means something else, and code that did not change may use it."""
    old, new = reach[Side.OLD], reach[Side.NEW]
    before = old.index.module(path).globals
    listed = [side.index.module(path).exported or frozenset() for side in (old, new)]
    for name in sorted({*rebound, *(listed[0] ^ listed[1])}):
        line = getattr(before[name][0], "lineno", None) if name in before else None
        is_defined = (
            name in before
            and not old.symbols.is_followed(path, name)
            and not isinstance(before[name][0], ast.alias)
        )
        is_gone = name in before and name not in new.index.module(path).globals
        if user := _stale_user(reach, layout, paths, name):
            yield Doubt(
                path, f"`{name}` is gone or is something else now, and {user} still uses it", line, Side.OLD
            )
        elif old.is_api(path, name) and (name in rebound or not new.is_api(path, name)):
            yield Doubt(
                path,
                f"`{name}` is gone or is something else now, and is part of the public API",
                line,
                Side.OLD,
            )
        elif is_gone and is_defined:
            try:
                old.require_may_go(path, name)
            except ProofFailed as obstacle:
                yield Doubt(path, f"`{name}` is gone from this module, and {obstacle}", line, Side.OLD)
        elif _is_imported(old, path, name) and (way := old.way_to_import(path, name, is_going=True)):
            yield Doubt(
                path, f"the import of `{name}` is gone or changed, and {way} could reach it", line, Side.OLD
            )
        elif _is_imported(new, path, name) and (way := new.way_to_import(path, name, is_going=False)):
            yield Doubt(path, f"`{name}` is newly imported, and {way} could reach it")


def _is_imported(reach: Reach, path: str, name: str) -> bool:
    return any(isinstance(node, ast.alias) for node in reach.index.module(path).globals.get(name, ()))


def _stale_user(reach: Mapping[Side, Reach], layout: Layout, paths: Collection[str], name: str) -> str | None:
    old, new = reach[Side.OLD].symbols, reach[Side.NEW].symbols
    for other, _ in new.index.holding(name, "import *", with_tests=True):
        if other not in paths:
            is_rebound = layout.in_new(Side.OLD, old.resolve(other, name)) != new.resolve(other, name)
            if is_rebound and reach[Side.OLD].is_api(other, name):
                return f"the public API of {other}"
            now = dict(new.references(other))
            for node, was in old.references(other):
                is_about_it = name in (
                    was.name,
                    getattr(node, "name", ""),
                    getattr(node, "id", ""),
                    getattr(node, "attr", ""),
                )
                was_there = was.home not in (UNBOUND, other) and (
                    not was.home or was.home in old.index.sources
                )
                if is_about_it and was_there and now.get(node) != layout.in_new(Side.OLD, was):
                    return other
    return None


def of_members(reach: Mapping[Side, Reach], layout: Layout, path: str) -> Iterator[Doubt]:
    """A class of the public API has lost a public member."""
    old, new = reach[Side.OLD], reach[Side.NEW]
    for was in old.index.module(path).classes:
        symbol = Symbol(path, was.name)
        successor = layout.in_new(Side.OLD, symbol)
        now = new.symbols.definition(successor)
        if not isinstance(now, ast.ClassDef):
            continue
        lost = [
            name
            for name in bindings(was.body).keys() - bindings(now.body).keys()
            if not is_private(name) and not name.endswith("__")
        ]
        if lost and old.offers(symbol):
            family = members.family_of(new, successor.home, now)
            for name in sorted(lost):
                if not any(name in bindings(each.body) for each in family):
                    yield Doubt(
                        path,
                        f"`{was.name}.{name}` is gone, and is part of the public API",
                        was.lineno,
                        Side.OLD,
                    )


def of_file(reach: Mapping[Side, Reach], path: str) -> Iterator[Doubt]:
    """For the files as they are written, with their comments and lines."""
    old, new = reach[Side.OLD].index, reach[Side.NEW].index
    if path not in new.sources:
        yield from _of_deleted(reach, path)
    elif path in old.sources:
        before, after = old.module(path), new.module(path)
        if before.launch_comments != after.launch_comments:
            yield Doubt(path, "the #! line or the script metadata changed")
        if how := reflection.how_it_reads_its_source(after):
            yield Doubt(path, f"{how}, so even a comment may show in its output")
        lines = [[call.lineno for call in frames.log_calls(module.tree)] for module in (before, after)]
        if lines[0] != lines[1] and frames.logs_field(new, "lineno"):
            yield Doubt(path, "a log format prints line numbers, and calls that log have moved")


def _of_deleted(reach: Mapping[Side, Reach], path: str) -> Iterator[Doubt]:
    old, new = reach[Side.OLD].index, reach[Side.NEW].index
    name = old.name_of(path)
    if new.find(path, name) in new.sources:
        return  # a module has become a package, or the reverse
    if path.endswith(INIT) and any(other.startswith(path.removesuffix(INIT)) for other in new.sources):
        yield Doubt(path, "its folder is no package any more, which changes what is installed")
    stem = name.rpartition(".")[2]
    holders = [
        other
        for other, module in new.holding(name, with_tests=True)
        if any(name in str(each.value).split(":") for each in module.strings)
    ]
    for other, module in new.holding(stem, with_tests=True):
        if other in old.sources and any(
            Symbol(path) in reach[Side.OLD].symbols.modules_of(other, each) for each in module.imports
        ):
            holders.append(other)
    if (
        holder := next(iter(holders), None)
        or reach[Side.OLD].other_holder(path.rpartition("/")[2])
        or reach[Side.OLD].other_holder(name)
    ):
        yield Doubt(path, f"it is gone, and {holder} still names it")
