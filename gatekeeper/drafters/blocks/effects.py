"""What statements do besides assigning variables, as far as their spelling tells."""

import ast
import re
from collections.abc import Container
from dataclasses import dataclass

_COMPLAINT = re.compile(r"err|warn|log|debug|exit|fail|fatal|die|abort|usage", re.IGNORECASE)
_OUTPUT = frozenset(("print", "write", "writelines", "writerow", "echo"))
_EXISTING = (ast.Name, ast.Attribute, ast.Subscript)
_TAKES_FROM = frozenset(("pop", "popleft", "popitem", "setdefault"))  # they also give a value


@dataclass(frozen=True)
class Effects:
    alters: frozenset[str] = frozenset()  # objects that are changed in place: "rows", "self.rows"
    prints: frozenset[str] = frozenset()  # the names of the calls that make output
    calls: frozenset[str] = frozenset()  # other functions that are called for what they do
    makes: frozenset[str] = frozenset()  # variables that get a new object, and not one that was there

    def __or__(self, other: "Effects") -> "Effects":
        return Effects(
            self.alters | other.alters,
            self.prints | other.prints,
            self.calls | other.calls,
            self.makes | other.makes,
        )


def effects_of(statement: ast.stmt, variables: Container[str]) -> Effects:
    """`variables` are the function's own. A method of anything else, such as a module, counts as a call."""
    found = Effects()
    for node in ast.walk(statement):
        match node:
            case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                found |= Effects(alters=frozenset([place_of(node)]))
            case ast.Call(ast.Attribute(owner, method)) if method in _TAKES_FROM:
                found |= Effects(alters=frozenset([place_of(owner)]))
            case ast.Expr(ast.Call() as call):
                found |= _of_call(call, variables)
            case ast.Assign(value=value) | ast.AnnAssign(value=value) if isinstance(value, _EXISTING):
                pass
            case (
                ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)) | ast.withitem(_, ast.Name(name))
            ):
                found |= Effects(makes=frozenset([name]))
    return found


def _of_call(call: ast.Call, variables: Container[str]) -> Effects:
    name = called_name(call)
    streams = [each.value for each in call.keywords if each.arg == "file"]
    words = [getattr(node, "id", None) or getattr(node, "attr", "") for node in (call.func, *streams)]
    owner = getattr(call.func, "value", None)
    place = place_of(owner) if owner else ""
    is_variable = place.partition(".")[0] in variables and place not in ("self", "cls")
    if name in ("append", "add", "extend"):
        return Effects(alters=frozenset([place]))
    if any(map(_COMPLAINT.search, [*words, getattr(owner, "attr", place)])):
        return Effects()  # an error or a warning is part of any job
    if name in _OUTPUT:
        return Effects(prints=frozenset([name]))
    if is_variable:
        return Effects(alters=frozenset([place]))
    return Effects(calls=frozenset([name]))


def called_name(call: ast.Call) -> str:
    name: str = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
    return name


def place_of(node: ast.expr) -> str:
    """The variable, or the attribute of `self`, that an expression reaches into."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(ast.Name("self" | "cls" as owner), name):
            return f"{owner}.{name}"
        case ast.Attribute(inner) | ast.Subscript(inner) | ast.Call(inner):
            return place_of(inner)
    return ""
