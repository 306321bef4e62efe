"""Private globals, methods and attributes that were renamed throughout a module.

Pairing an old name with a new one is a guess. A wrong guess is safe: the versions then fail to match.
Locals need no pairing, as `lockstep` follows values and not names.
"""

from __future__ import annotations

import ast

from gatekeeper.languages.python.proof.module import (
    NAME_FIELD,
    FunctionNode,
    Module,
    ProofFailed,
    is_private,
    last_name,
    parameters,
)
from gatekeeper.languages.python.proof.visibility import METHOD_KINDS, Visibility

_NAME_BLIND_DECORATORS = METHOD_KINDS | {"property", "setter", "cache", "lru_cache", "contextmanager"}
_NAME_BLIND_CALLEES = frozenset(
    {"partial", "reduce", "map", "filter", "sorted", "sort", "min", "max", "groupby", "sub", "subn"}
)


def find(old: Module, new: Module, visibility: Visibility) -> dict[str, str]:
    """Map each private name that went to the name that took its place."""
    came = [name for name in new.uses if name not in old.uses and _is_outer(new, name)]
    renamed = {}
    for was in old.uses:
        if was in new.uses or not is_private(was) or not _is_outer(old, was):
            continue
        now = next((name for name in came if _shape(new, name) == _shape(old, was)), None)
        if now is not None:
            came.remove(now)
            _require_unobserved(was, now, visibility)
            renamed[was] = now
    return renamed


def apply(source: Module, renamed: dict[str, str]) -> Module:
    """Rename in the tree of `source`, which is spent by this."""
    for was, now in renamed.items():
        for node in source.uses[was]:
            if isinstance(node, ast.Global | ast.Nonlocal):
                node.names = [now if name == was else name for name in node.names]
            else:
                setattr(node, NAME_FIELD[type(node)], now)
    return Module(source.tree, source.launch_comments)


def _is_outer(source: Module, name: str) -> bool:
    return name in source.globals or any(isinstance(node, ast.Attribute) for node in source.uses[name])


def _shape(source: Module, name: str) -> list[tuple[str, int]]:
    return sorted(
        (type(node).__name__, len(parameters(node.args)) if isinstance(node, FunctionNode) else 0)
        for node in source.uses[name]
    )


def _require_unobserved(was: str, now: str, visibility: Visibility) -> None:
    new = visibility.new
    uses = new.uses[now]
    if not all(isinstance(node, ast.Name | ast.Attribute | ast.Global | FunctionNode) for node in uses):
        raise ProofFailed(f"{was} names a class, an import or a keyword, which others can see")
    if any(isinstance(node, FunctionNode) for node in uses):
        _require_name_unread(was, uses, new)
    members = [node for node in uses if isinstance(node, ast.Attribute) or _in_class_body(new, node)]
    if now in new.globals:
        if members:
            raise ProofFailed(f"{was} is both a global and an attribute")
        visibility.require_free_global(was)
        visibility.require_free_global(now)
        return
    if not any(not isinstance(getattr(node, "ctx", None), ast.Load) for node in members):
        raise ProofFailed(f"{was} is not defined in this file")
    if any(isinstance(node, ast.Name) and node not in members for node in uses):
        raise ProofFailed(f"{was} is both a variable and an attribute")
    data = any(isinstance(getattr(node, "ctx", None), ast.Store) for node in members)
    for owner in dict.fromkeys(_owner(was, node, new) for node in members):
        visibility.require_free_member(was, owner, data=data)
        visibility.require_free_member(now, owner, data=data)


def _in_class_body(source: Module, node: ast.AST) -> bool:
    """Whether `node` binds a member, or is the `name` of `@name.setter`."""
    if isinstance(getattr(node, "ctx", None), ast.Load):
        return last_name(source.parent[node]) == "setter"
    return isinstance(source.scope_of(node), ast.ClassDef)


def _owner(was: str, node: ast.AST, source: Module) -> ast.ClassDef:
    """The class whose member `node` defines or uses."""
    owner = next((above for above in source.ancestors(node) if isinstance(above, ast.ClassDef)), None)
    receiver = node.value if isinstance(node, ast.Attribute) else None
    if isinstance(receiver, ast.Name):
        match source.globals.get(receiver.id):
            case [ast.ClassDef() as named]:
                return named
    own = not receiver or ast.unparse(receiver) in ("self", "cls", "super()", "type(self)", "self.__class__")
    if owner is None or not own:
        raise ProofFailed(f"{was} is used on an object of unknown class")
    return owner


def _require_name_unread(was: str, uses: list[ast.AST], source: Module) -> None:
    """A function carries its name: argparse, for one, prints that of a `type=`."""
    reads_names = any(
        isinstance(node, ast.Attribute)
        and last_name(node.value) not in ("type", "__class__")  # a class's name, not a function's
        for word in ("__name__", "__qualname__")
        for node in source.uses.get(word, ())
    )
    decorators = {
        last_name(d) for node in uses if isinstance(node, FunctionNode) for d in node.decorator_list
    }
    if decorators - _NAME_BLIND_DECORATORS:
        raise ProofFailed(f"a decorator could read the name of {was}")
    for node in uses:
        if isinstance(node, FunctionNode) or source.call_of(node) or "property" in decorators:
            continue
        user = source.parent[node]
        user = source.parent[user] if isinstance(user, ast.keyword) else user
        known = last_name(user) in _NAME_BLIND_CALLEES or _is_record(source, last_name(user))
        if reads_names or isinstance(user, ast.FormattedValue) or (isinstance(user, ast.Call) and not known):
            raise ProofFailed(f"{was} is handed to code that could read its name")


def _is_record(source: Module, name: str) -> bool:
    """Whether `name` is a named tuple made in this file, which only stores what it is given."""
    statements = [source.parent[node] for node in source.globals.get(name, ())]
    return bool(statements) and all(
        isinstance(statement, ast.Assign) and last_name(statement.value) == "namedtuple"
        for statement in statements
    )
