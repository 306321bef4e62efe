"""A library's modules as a caller sees them: their names, and what each callable takes."""

from __future__ import annotations

import ast
import importlib
import inspect
import sys
import types
from typing import Any

# The special methods that callers reach through an operator or a builtin.
OPERATORS = frozenset(
    f"__{name}__"
    for name in """call len iter next reversed contains getitem setitem delitem bool hash str repr format int float
    eq ne lt le gt ge add sub mul truediv floordiv mod and or xor radd rsub rmul iadd isub ior iand ixor neg pos abs
    invert enter exit copy""".split()
)


def is_private_name(name: str) -> bool:
    return name.startswith("_") and name not in OPERATORS


def imported_names(module: types.ModuleType) -> set[str]:
    try:
        tree = ast.parse(inspect.getsource(module))
    except (OSError, SyntaxError, TypeError):
        return set()
    return {node.asname or node.name for node in ast.walk(tree) if isinstance(node, ast.alias)}


class Api:
    """Imports the modules, and gives each thing in them the dotted name that a caller would most likely use."""

    def __init__(self, is_public: dict[str, bool]) -> None:
        self.modules: dict[str, types.ModuleType] = {}
        for name in is_public:
            try:
                self.modules[name] = importlib.import_module(name)
            except (Exception, SystemExit):  # noqa: BLE001 - such as a module for another system
                continue
        self.files = {getattr(module, "__file__", None) for module in self.modules.values()}
        self.values: dict[str, Any] = {}
        self.public: set[str] = set()
        for name, module in self.modules.items():
            if self._is_reachable(name):
                offered = self._offered_by(module) if is_public[name] else set()
                for attribute in sorted({*vars(module), *offered}):
                    if attribute in offered or self.is_own(vars(module)[attribute]):
                        self.values[f"{name}.{attribute}"] = getattr(module, attribute)
                self.public.update(f"{name}.{attribute}" for attribute in offered)
        self.paths: dict[int, str] = {}  # by the id of the value
        for path in sorted(self.values, key=self._rank):
            self.paths.setdefault(id(self.values[path]), path)

    def _rank(self, path: str) -> tuple[bool, bool, int, str]:
        """Public, in the package that defines it, and short."""
        value = self.values[path]
        is_at_home = self.is_own(value) and value.__module__.partition(".")[0] == path.partition(".")[0]
        return path not in self.public, not is_at_home, path.count("."), path

    def _is_reachable(self, name: str) -> bool:
        """A package may bind a function to the name of its own submodule."""
        first, *rest = name.split(".")
        found: Any = sys.modules.get(first)
        for part in rest:
            found = getattr(found, part, None)
        return found is self.modules[name]

    def is_own(self, value: object) -> bool:
        try:
            return getattr(value, "__module__", None) in self.modules
        except Exception:  # noqa: BLE001 - a proxy may raise anything
            return False

    def _offered_by(self, module: types.ModuleType) -> set[str]:
        if hasattr(module, "__all__"):
            return {name for name in module.__all__ if hasattr(module, name)}
        imported = imported_names(module)
        is_package = hasattr(module, "__path__")
        offered = set()
        for name, value in vars(module).items():
            if name.startswith("_") or isinstance(value, types.ModuleType):
                continue
            if type(value).__module__ in ("typing", "typing_extensions", "logging", "__future__"):
                continue
            if callable(value) and name not in imported and not self.is_own(value):
                if not isinstance(value, (type, types.FunctionType, types.BuiltinFunctionType)):
                    offered.add(name)  # such as a partial
            elif name not in imported or (is_package and self.is_own(value)):
                offered.add(name)
        return offered

    def members(self, owner: type) -> dict[str, Any]:
        """Its attributes as the classes hold them, less the special methods that it has from `object`."""
        found: dict[str, Any] = {}
        for base in reversed(owner.__mro__[:-1]):
            found.update(vars(base))
        return {name: member for name, member in found.items() if not is_private_name(name)}


def parameters_of(function: Any, is_bound: bool = False) -> list[inspect.Parameter] | None:
    """None if it has no signature. With `is_bound`, the first parameter is left out."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return None
    if is_bound and parameters and parameters[0].kind is not inspect.Parameter.VAR_POSITIONAL:
        return parameters[1:]
    return parameters
