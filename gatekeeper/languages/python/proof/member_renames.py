"""Methods and attributes that were renamed throughout a project. As in layout.py, a wrong guess is safe."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from gatekeeper.core.change import Side
from gatekeeper.languages.python.proof import members, own_names
from gatekeeper.languages.python.proof.index import Index
from gatekeeper.languages.python.proof.module import (
    FunctionNode,
    Module,
    ProofFailed,
    bound_name,
    is_literal,
    last_name,
    parameters,
)
from gatekeeper.languages.python.proof.reach import Reach

_Use = tuple[str, Module, ast.AST]


def find_member_renames(
    reach: Mapping[Side, Reach], paths: Collection[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Each name that went with the one that took its place; and for a name that can't be renamed, why not."""
    old, new = reach[Side.OLD].index, reach[Side.NEW].index
    before, after = _member_names(old, paths), _member_names(new, paths)
    gone = [name for name in before if name not in after and not any(_uses(new, name, with_tests=True))]
    came = [name for name in after if name not in before and not any(_uses(old, name))]
    renamed, obstacles = {}, {}
    for was in gone:
        now = next((name for name in came if _shape(new, name) == _shape(old, was)), None)
        if now:
            came.remove(now)
            try:
                _require_unnoticed(reach[Side.OLD], was, is_going=True)
                _require_unnoticed(reach[Side.NEW], now, is_going=False)
                renamed[was] = now
            except ProofFailed as obstacle:
                obstacles[was] = obstacles[now] = str(obstacle)
    return renamed, obstacles


def find_member_values(
    reach: Mapping[Side, Reach], side: Side, paths: Collection[str]
) -> dict[str, ast.expr]:
    """The constants of classes that only this version has and that nothing can set, with their values."""
    index = reach[side].index
    found = {}
    for name in _member_names(index, paths).keys() - _member_names(reach[side.other].index, paths).keys():
        uses = list(_uses(index, name, with_tests=side is Side.OLD))
        definitions = [use for use in uses if _defines(use[1], use[2])]
        if len(definitions) != 1 or any(_uses(reach[side.other].index, name)):
            continue
        [(path, module, target)] = definitions
        statement, owner = module.parent[target], module.scope_of(target)
        if not isinstance(statement, ast.Assign) or not isinstance(owner, ast.ClassDef):
            continue
        is_read_by_its_class = all(_owner(each, node) is owner for _, each, node in uses)
        if is_literal(statement.value) and module.parent[statement] is owner and is_read_by_its_class:
            with suppress(ProofFailed):
                members.require_may_go(reach[side], path, owner, name, is_data=True)
                found[name] = statement.value
    return found


def is_member(module: Module, node: ast.AST) -> bool:
    """Whether it is an attribute, binds a name in a class, or is the `name` of `@name.setter`."""
    if isinstance(node, ast.Attribute):
        return True
    if not isinstance(node, FunctionNode | ast.Name) or not isinstance(module.scope_of(node), ast.ClassDef):
        return False
    return not isinstance(getattr(node, "ctx", None), ast.Load) or last_name(module.parent[node]) == "setter"


def _defines(module: Module, node: ast.AST) -> bool:
    return is_member(module, node) and not isinstance(getattr(node, "ctx", None), ast.Load)


def _member_names(index: Index, paths: Collection[str]) -> dict[str, None]:
    found: dict[str, None] = {}
    for module in map(index.module, paths):
        found |= {
            name: None for name, uses in module.uses.items() if any(_defines(module, use) for use in uses)
        }
    return found


def _uses(index: Index, name: str, with_tests: bool = False) -> Iterator[_Use]:
    for path, module in index.holding(name, with_tests=with_tests):
        yield from ((path, module, node) for node in module.uses.get(name, ()) if is_member(module, node))


def _shape(index: Index, name: str) -> list[tuple[str, int]]:
    return sorted(
        (type(node).__name__, len(parameters(node.args)) if isinstance(node, FunctionNode) else 0)
        for _, _, node in _uses(index, name)
    )


def _require_unnoticed(reach: Reach, name: str, is_going: bool) -> None:
    uses = list(_uses(reach.index, name))
    definitions = [node for _, module, node in uses if _defines(module, node)]
    is_data = not all(isinstance(node, FunctionNode) for node in definitions)
    for node in definitions:
        if isinstance(node, FunctionNode):
            own_names.require_function_name_unread(reach.index, node, [each[1:] for each in uses])
    owners: dict[ast.ClassDef, str] = {}
    for path, module, node in uses:
        if owner := _owner(module, node):
            owners[owner] = path
        elif _defines(module, node) and not any(
            _owner(each[1], each[2]) for each in uses if each[2] in definitions
        ):
            raise ProofFailed(f"{name} is set on an object of unknown class")
    for _, module in reach.index.holding(name):
        for node in module.uses.get(name, ()):
            is_in_class = isinstance(module.scope_of(node), ast.ClassDef) and isinstance(node, ast.Name)
            if isinstance(node, ast.MatchClass) or (is_in_class and not is_member(module, node)):
                raise ProofFailed(f"line {node.lineno} uses {name} in a way that is not followed")  # type: ignore[attr-defined]
    for owner, path in owners.items():
        require = members.require_may_go if is_going else members.require_may_come
        require(reach, path, owner, name, is_data=is_data)
    if not all(_owner(module, node) for _, module, node in uses):
        _require_no_library_has(reach, name)


def _owner(module: Module, node: ast.AST) -> ast.ClassDef | None:
    """The class whose member `node` is sure to define or use."""
    above = list(module.ancestors(node))
    owner = next((each for each in above if isinstance(each, ast.ClassDef)), None)
    if not isinstance(node, ast.Attribute):
        return owner
    receiver = ast.unparse(node.value).removeprefix("type(").removesuffix(")").removesuffix(".__class__")
    binders = [use for use in module.uses.get(receiver, ()) if bound_name(use)]
    if len(binders) == 1 and isinstance(binders[0], ast.ClassDef):
        return binders[0]
    method = next((each for each in above if owner and module.parent.get(each) is owner), None)
    if not isinstance(method, FunctionNode) or "staticmethod" in map(last_name, method.decorator_list):
        return None
    first = [parameter.arg for parameter in parameters(method.args)[:1]]
    is_rebound = sum(method in module.ancestors(each) for each in binders) > 1
    return owner if receiver == "super(" or (first == [receiver] and not is_rebound) else None


def _require_no_library_has(reach: Reach, name: str) -> None:
    """A use on an object of unknown class may be one of a library's attribute, such as `match.group`."""
    index = reach.index
    for path, module in index.holding(name, name.replace("_", "-")):
        if name in module.globals or any(
            name in str(each.value).replace("-", "_")
            for each in module.strings
            if str(each.value).startswith("-")
        ):
            raise ProofFailed(f"{name} may also be a global or an option of {path}")
        if any(
            isinstance(use, ast.keyword) and not _is_own_call(index, module, use)
            for use in module.uses.get(name, ())
        ):
            raise ProofFailed(f"a keyword in {path} may set {name}")
    if members.is_known_to_libraries(reach, name):
        raise ProofFailed(f"{name} is used on an object of unknown class, which may be a library's")


def _is_own_call(index: Index, module: Module, keyword: ast.keyword) -> bool:
    callee = last_name(module.parent[keyword])
    return any(True for _ in index.holding(f"def {callee}(", f"class {callee}"))
