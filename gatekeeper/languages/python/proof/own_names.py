"""A function or a class carries its name, and can show it: argparse, for one, prints that of a `type=`."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from gatekeeper.languages.python.proof import frames
from gatekeeper.languages.python.proof.index import Index
from gatekeeper.languages.python.proof.module import FunctionNode, Module, ProofFailed, last_name
from gatekeeper.languages.python.proof.reach import Reach
from gatekeeper.languages.python.proof.symbols import Symbol, binding_statement

_BLIND_DECORATORS = frozenset(
    "staticmethod classmethod property setter cache lru_cache contextmanager".split()
)
_BLIND_CALLEES = frozenset(
    "partial reduce map filter sorted sort min max groupby sub subn isinstance".split()
)


def require_name_unread(reach: Reach, symbol: Symbol, definition: FunctionNode | ast.ClassDef) -> None:
    index = reach.index
    if isinstance(definition, FunctionNode):
        require_function_name_unread(index, definition, reach.uses_of(symbol))
    elif definition.bases or definition.keywords or definition.decorator_list:
        raise ProofFailed(f"a base or a decorator of {symbol.name} could print its name")
    elif any(map(_reads_names, _modules(index))) or index.uses("__class__", "pickle", "type"):
        raise ProofFailed(f"the program could print the name of the class {symbol.name}")


def require_function_name_unread(
    index: Index, function: FunctionNode, uses: Iterable[tuple[Module, ast.AST]]
) -> None:
    name = function.name
    if frames.log_calls(function) and frames.logs_field(index, "funcName"):
        raise ProofFailed(f"a log format with funcName could print {name}")
    if word := index.uses("co_name", "co_qualname"):
        raise ProofFailed(f"{word} could print {name}")
    decorators = set(map(last_name, function.decorator_list))
    if decorators - _BLIND_DECORATORS:
        raise ProofFailed(f"a decorator could read the name of {name}")
    for module, node in uses:
        if isinstance(node, FunctionNode | ast.alias) or module.call_of(node) or "property" in decorators:
            continue
        user = module.parent[node]
        user = module.parent[user] if isinstance(user, ast.keyword) else user
        is_blind = last_name(user) in _BLIND_CALLEES or _is_record(module, last_name(user))
        is_handed_on = isinstance(user, ast.FormattedValue) or (isinstance(user, ast.Call) and not is_blind)
        if (
            is_handed_on
            or _computes_a_converter(index)
            or any(_reads_names(each, of_classes=False) for each in _modules(index))
        ):
            raise ProofFailed(f"{name} is handed to code that could read its name")


def prints_a_type(index: Index) -> bool:
    for _, module in index.holding("type(", "__class__"):
        for node in (*map(module.call_of, module.uses.get("type", ())), *module.uses.get("__class__", ())):
            user = module.parent.get(node) if node else None
            is_formatted = isinstance(user, ast.FormattedValue | ast.BinOp | ast.Tuple)
            if is_formatted or (
                isinstance(user, ast.Call) and last_name(user) in ("print", "str", "repr", "format")
            ):
                return True
    return False


def _computes_a_converter(index: Index) -> bool:
    """As `add_argument(name, type=table[name])` does, so that any stored function may get there."""
    for _, module in index.holding("type="):
        for node in module.uses.get("type", ()):
            if isinstance(node, ast.keyword) and last_name(module.parent[node]) == "add_argument":
                name = getattr(node.value, "id", "")
                is_variable = (
                    bool(name) and not module.is_builtin(name) and not binding_statement(module, name)
                )
                if is_variable or isinstance(node.value, ast.Subscript):
                    return True
    return False


def _modules(index: Index) -> list[Module]:
    return [module for _, module in index.holding("__name__", "__qualname__")]


def _reads_names(module: Module, of_classes: bool = True) -> bool:
    for node in (*module.uses.get("__name__", ()), *module.uses.get("__qualname__", ())):
        if isinstance(node, ast.Attribute) and (
            of_classes or last_name(node.value) not in ("type", "__class__")
        ):
            return True
    return False


def _is_record(module: Module, name: str) -> bool:
    """Whether `name` is a named tuple made in this file, which only stores what it is given."""
    statements = [module.parent[node] for node in module.globals.get(name, ())]
    return bool(statements) and all(
        isinstance(statement, ast.Assign) and last_name(statement.value) == "namedtuple"
        for statement in statements
    )
