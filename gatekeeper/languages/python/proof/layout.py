"""Which of the old version's globals have moved to another module or have another name in the new one.

Pairing two is a guess. A wrong guess is safe: their definitions then fail to match.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from gatekeeper.core.change import Side
from gatekeeper.languages.python.proof import frames, own_names
from gatekeeper.languages.python.proof.effects import is_immutable
from gatekeeper.languages.python.proof.module import (
    NAME_FIELD,
    FunctionNode,
    Module,
    ProofFailed,
    is_literal,
    last_name,
)
from gatekeeper.languages.python.proof.reach import Reach
from gatekeeper.languages.python.proof.symbols import Symbol, Symbols

_TIED_TO_A_MODULE = frozenset({"globals", "eval", "exec", "warn"})
_ALIKE = 0.6  # the share of names that a function keeps if it is renamed and edited at once


@dataclass
class Layout:
    successors: dict[Symbol, Symbol] = field(default_factory=dict)
    # New functions that only one other module calls, each with a name there, so that its callers can inline it.
    guests: dict[Symbol, Symbol] = field(default_factory=dict)
    # Constants that only one version has, with the value that stands for them.
    values: dict[Side, dict[Symbol, ast.expr]] = field(default_factory=lambda: {side: {} for side in Side})
    members: dict[str, str] = field(default_factory=dict)  # renamed methods and attributes
    member_values: dict[Side, dict[str, ast.expr]] = field(
        default_factory=lambda: {side: {} for side in Side}
    )
    obstacles: dict[tuple[Side, Symbol], str] = field(default_factory=dict)

    def in_new(self, side: Side, symbol: Symbol) -> Symbol:
        """Where it stands once both versions are linked."""
        return self.moves(side).get(symbol, symbol)

    def moves(self, side: Side) -> Mapping[Symbol, Symbol]:
        return self.successors if side is Side.OLD else self.guests


def find_layout(reach: Mapping[Side, Reach], paths: Collection[str]) -> Layout:
    old, new = reach[Side.OLD].symbols, reach[Side.NEW].symbols
    before, after = list(own_globals(old, paths)), list(own_globals(new, paths))
    gone = [symbol for symbol in before if symbol not in after]
    came = [symbol for symbol in after if symbol not in before]
    layout = Layout()
    for was, now in _guesses(old, new, gone, came):
        if now.home not in paths:  # its definition would not be compared
            continue
        try:
            _require_unnoticed(reach, was, now)
            layout.successors[was] = now
        except ProofFailed as obstacle:
            layout.obstacles[Side.OLD, was] = layout.obstacles[Side.NEW, now] = str(obstacle)
    paired = {*layout.successors, *layout.successors.values()}
    for side, symbols in ((Side.OLD, gone), (Side.NEW, came)):
        for symbol in symbols:
            match reach[side].symbols.definition(symbol):
                case ast.Assign(value=value) if symbol not in paired and is_literal(value):
                    layout.values[side][symbol] = value
    layout.guests = _guests(old, new, paths, [symbol for symbol in came if symbol not in paired])
    return layout


def _guests(old: Symbols, new: Symbols, paths: Collection[str], came: list[Symbol]) -> dict[Symbol, Symbol]:
    functions = {}
    for symbol in came:
        node = new.definition(symbol)
        if isinstance(node, FunctionNode) and not node.decorator_list and not _is_tied_to_its_module(node):
            functions[symbol] = node
    callers: dict[Symbol, set[str | Symbol]] = {
        symbol: set() for symbol in functions
    }  # modules, or others of these
    for path in paths:
        module = new.index.module(path)
        for use, symbol in new.references(path):
            if symbol in functions and not isinstance(use, ast.alias):
                inside = [each for each, function in functions.items() if function in module.ancestors(use)]
                callers[symbol].update(inside or [path])
    guests = {}
    for symbol in functions:
        reached: list[str | Symbol] = [symbol]
        for each in reached:  # the list grows as we go
            reached += (
                [caller for caller in callers.get(each, ()) if caller not in reached]
                if isinstance(each, Symbol)
                else []
            )
        match [each for each in reached if isinstance(each, str)]:
            case [host] if host != symbol.home and host in old.index.sources:
                guests[symbol] = Symbol(
                    host, f"{new.index.name_of(symbol.home).rpartition('.')[2]}:{symbol.name}"
                )
    return guests


def _is_tied_to_its_module(definition: ast.stmt) -> bool:
    return any(
        isinstance(node, ast.Global) or last_name(node) in _TIED_TO_A_MODULE for node in ast.walk(definition)
    )


def own_globals(symbols: Symbols, paths: Collection[str]) -> Iterator[Symbol]:
    for path in paths:
        for name in symbols.index.module(path).globals:
            if name != "*" and not symbols.is_followed(path, name):
                yield Symbol(path, name)


def _guesses(
    old: Symbols, new: Symbols, gone: list[Symbol], came: list[Symbol]
) -> Iterator[tuple[Symbol, Symbol]]:
    left = []
    taken: set[Symbol] = set()
    for was in gone:
        definition = old.definition(was)
        namesakes = [new.resolve(*was), *(symbol for symbol in came if symbol.name == was.name)]
        now = next(
            (symbol for symbol in namesakes if new.definition(symbol) and symbol.name == was.name), None
        )
        if definition and now and (_may_be_shared(definition) or (now in came and now not in taken)):
            taken.add(now)
            yield was, now
        else:
            left.append(was)
    changing = {symbol.name for symbol in (*gone, *came)}
    for is_same in (_is_same_but_for_names, _is_alike):
        for was in list(left):
            fitting = [now for now in came if now not in taken and is_same(old, was, new, now, changing)]
            if fitting:
                left.remove(was)
                taken.add(fitting[0])
                yield was, fitting[0]


def _may_be_shared(definition: ast.stmt) -> bool:
    """Two copies may become one only if nobody can tell one object from two."""
    if isinstance(definition, FunctionNode):
        defaults = filter(None, (*definition.args.defaults, *definition.args.kw_defaults))
        return not definition.decorator_list and all(map(is_immutable, defaults))
    return isinstance(definition, ast.Assign) and is_immutable(definition.value)


def _is_same_but_for_names(old: Symbols, was: Symbol, new: Symbols, now: Symbol, changing: set[str]) -> bool:
    before, after = old.definition(was), new.definition(now)
    if before and after:
        return _words(before, changing) == _words(after, changing)
    if before or after or was.home != now.home:
        return False
    kinds = [
        [type(use) for use in symbols.index.module(each.home).uses[each.name]]
        for symbols, each in ((old, was), (new, now))
    ]
    return kinds[0] == kinds[1] and ast.alias not in kinds[0]


def _is_alike(old: Symbols, was: Symbol, new: Symbols, now: Symbol, changing: set[str]) -> bool:
    before, after = old.definition(was), new.definition(now)
    if not before or not after or type(before) is not type(after) or isinstance(before, ast.Assign):
        return False
    ones, others = set(_words(before, changing)), set(_words(after, changing))
    is_used_alike = _uses(old.index.module(was.home), was.name) == _uses(new.index.module(now.home), now.name)
    return is_used_alike and len(ones & others) >= _ALIKE * len(ones | others)


def _uses(module: Module, name: str) -> int:
    return len(module.uses[name])


def _words(definition: ast.stmt, changing: set[str]) -> list[str]:
    words = []
    for node in ast.walk(definition):
        name = getattr(node, NAME_FIELD.get(type(node), ""), None)
        words.append(ascii(node.value) if isinstance(node, ast.Constant) else type(node).__name__)
        if name and name not in changing:
            words.append(name)
    return words


def _require_unnoticed(reach: Mapping[Side, Reach], was: Symbol, now: Symbol) -> None:
    old, new = reach[Side.OLD], reach[Side.NEW]
    if new.symbols.resolve(*was) != now:  # or else its old module still offers it
        old.require_may_go(*was)
    if old.symbols.resolve(*now) not in (was, now):
        new.require_may_come(*now)
    definition = new.symbols.definition(now)
    bindings = new.index.module(now.home).globals[now.name]
    if was.name != now.name and any(isinstance(each, FunctionNode | ast.ClassDef) for each in bindings):
        if not isinstance(definition, FunctionNode | ast.ClassDef):
            raise ProofFailed(f"{now.name} is bound more than once")
        own_names.require_name_unread(new, now, definition)
    if was.home != now.home and definition:
        if word := next(
            (name for name in map(last_name, ast.walk(definition)) if name in _TIED_TO_A_MODULE), None
        ):
            raise ProofFailed(f"{now.name} uses {word}, which depends on the module that it is in")
        if isinstance(definition, ast.ClassDef) and own_names.prints_a_type(new.index):
            raise ProofFailed(f"the program prints a type, and so could tell which module {now.name} is in")
    if was.home != now.home and isinstance(definition, FunctionNode | ast.ClassDef):
        if word := new.index.uses("__module__", "pickle", "shelve", "getmodule", "getfile"):
            raise ProofFailed(f"{word} could tell which module {now.name} is in")
        field_name = frames.log_calls(definition) and frames.logs_field(
            new.index, "module", "filename", "pathname"
        )
        if field_name:
            raise ProofFailed(f"a log format with {field_name} could tell which module {now.name} is in")
