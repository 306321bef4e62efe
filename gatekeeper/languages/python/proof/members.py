"""Whether anything but the references in sight could notice that a method or an attribute came or went."""

from __future__ import annotations

import ast
import builtins

from gatekeeper.languages.python.proof import libraries, reflection
from gatekeeper.languages.python.proof.module import Module, ProofFailed, bound_name, is_private, last_name
from gatekeeper.languages.python.proof.reach import Reach
from gatekeeper.languages.python.proof.symbols import Symbol

Family = dict[ast.ClassDef, str]  # classes, each with its file

_PLAIN_BASES = frozenset({"abc.ABC", "typing.Generic", "typing.Protocol", "typing.Dict", "typing.List"})
_PLAIN_DECORATORS = frozenset({"dataclass", "total_ordering", "final"})
# What the standard library asks objects for, to decide how to treat them.
_ASKED_FOR = frozenset(
    "keys items read readline write flush close fileno seek tell isatty encoding closed".split()
)
_SERIALISERS = ("pickle", "shelve", "jsonpickle", "yaml")


def require_may_come(
    reach: Reach, path: str, owner: ast.ClassDef, name: str, *, is_data: bool = False
) -> None:
    """`is_data` is for an attribute that is not a method."""
    family = family_of(reach, path, owner)
    _require_unreached(reach, family, name, is_data, everywhere=is_data)


def require_may_go(reach: Reach, path: str, owner: ast.ClassDef, name: str, *, is_data: bool = False) -> None:
    family = family_of(reach, path, owner)
    if not is_private(name):
        for member, home in family.items():
            if reach.offers(Symbol(home, member.name)):
                raise ProofFailed(f"{name} is part of the public API of {member.name}")
    _require_unreached(reach, family, name, is_data, everywhere=True)
    if holder := reach.other_holder(name):
        raise ProofFailed(f"{holder} mentions {name}")
    if not is_private(name) and not is_data and is_known_to_libraries(reach, name):
        raise ProofFailed(f"a library knows the name {name}, and may use it on what it is handed")


def is_known_to_libraries(reach: Reach, name: str) -> bool:
    imported: set[str] = set()
    for path, module in reach.index.holding("import "):
        for statement in module.imports:
            imported.update(symbol.outside for symbol in reach.symbols.modules_of(path, statement))
    return not libraries.is_unknown_to_all(reach.surroundings, imported - {""}, name)


def require_alone(reach: Reach, path: str, owner: ast.ClassDef, name: str) -> None:
    """Nothing in another file overrides the method, hides it, or has asked its family for that name."""
    homes = set(family_of(reach, path, owner).values())
    for other, module in reach.index.holding(name, with_tests=True):
        uses = module.uses.get(name, ()) if other != path else ()
        is_stored = any(isinstance(use, ast.Attribute) and not isinstance(use.ctx, ast.Load) for use in uses)
        if is_stored or (uses and other in homes):
            raise ProofFailed(f"{other} also has the name {name}")


def family_of(reach: Reach, path: str, owner: ast.ClassDef) -> Family:
    """`owner`, its subclasses in the project, and the ancestors in the project of them all."""
    family = {owner: path}
    waiting = [owner]
    for member in waiting:  # the list grows as we go
        for other, module in reach.index.holding(member.name):
            for node in module.classes:
                bases = [_base_of(reach, other, base) for base in node.bases]
                is_child = Symbol(family[member], member.name) in bases or member.name in map(
                    last_name, node.bases
                )
                if is_child and node not in family:
                    family[node] = other
                    waiting.append(node)
    for member in waiting:
        for base in member.bases:
            symbol = _base_of(reach, family[member], base)
            parent = reach.symbols.definition(symbol)
            if symbol and isinstance(parent, ast.ClassDef) and parent not in family:
                family[parent] = symbol.home
                waiting.append(parent)
    return family


def _base_of(reach: Reach, path: str, base: ast.expr) -> Symbol | None:
    bare = base.value if isinstance(base, ast.Subscript) else base
    if isinstance(bare, ast.Attribute) and (library := _base_of(reach, path, bare.value)) and library.outside:
        return Symbol(library.home, f"{library.name}.{bare.attr}")
    return reach.symbols.of(path, bare)


def _require_unreached(reach: Reach, family: Family, name: str, is_data: bool, everywhere: bool) -> None:
    index = reach.index
    modules = {home: index.module(home) for home in family.values()}
    if (
        name.endswith("_")
        or name in _ASKED_FOR
        or any(_defines(module, "__getattribute__") for module in modules.values())
    ):
        raise ProofFailed(f"{name} could be looked up as a hook")
    for member, home in family.items():
        _require_plain_class(reach, home, member, name, is_data)
    for path, module in index.holding(name):
        if reflection.quotes(module, name):
            raise ProofFailed(f"a string in {path} holds {name}")
        if any(_is_required(module, use) for use in module.uses.get(name, ())):
            raise ProofFailed(f"an abstract class or a protocol in {path} asks for {name}")
    if everywhere:
        modules |= index.holding(*reflection.LOOKUPS, *reflection.GETTERS, *reflection.LISTINGS)
    for path, module in modules.items():
        if way := next(reflection.ways_to_member(module, name, family, is_data=is_data), None):
            raise ProofFailed(f"{way} in {path} could reach {name}")
    for cut in (at for at in range(2, len(name) - 1) if name[at] == "_"):
        # A prefix such as `_visit_` is no use but to build a name, or to pick names from a list.
        prefix = name[: cut + 1]
        if any(prefix in module.quoted for _, module in index.holding(prefix)):
            raise ProofFailed(f"a name built from {prefix} could reach {name}")
    if is_data and (word := index.uses(*_SERIALISERS)):
        raise ProofFailed(f"{word} could reach {name}")


def _is_required(module: Module, node: ast.AST) -> bool:
    decorators = [*getattr(node, "decorator_list", ()), *getattr(module.scope_of(node), "decorator_list", ())]
    is_marked = any(
        name.startswith("abstract") or name == "runtime_checkable" for name in map(last_name, decorators)
    )
    return is_marked and bool(bound_name(node))


def _defines(module: Module, name: str) -> bool:
    return any(map(bound_name, module.uses.get(name, ())))


def _require_plain_class(reach: Reach, path: str, member: ast.ClassDef, name: str, is_data: bool) -> None:
    allowed = frozenset() if is_data else _PLAIN_DECORATORS
    if any(last_name(decorator) not in allowed for decorator in member.decorator_list):
        raise ProofFailed(f"the decorator of {member.name} could reach {name}")
    if any(last_name(keyword.value) != "ABCMeta" for keyword in member.keywords):
        raise ProofFailed(f"the metaclass of {member.name} could reach {name}")
    for base in member.bases:
        symbol = _base_of(reach, path, base)
        if isinstance(reach.symbols.definition(symbol), ast.ClassDef):
            continue  # it is in the family
        library = symbol.outside if symbol else ""
        if library in _PLAIN_BASES or library.startswith("builtins."):
            is_clear = not hasattr(getattr(builtins, last_name(base), object), name)
        else:
            is_clear = bool(library) and libraries.is_unknown_to_class(reach.surroundings, library, name)
        if not is_clear:
            raise ProofFailed(
                f"{name} could override something in {ast.unparse(base)}, or be looked up by it"
            )
