"""Writing a value as a Python expression that makes it again.

A value that takes statements to make, such as a function from a test file, becomes a variable. The `Statement`s
that it needs are collected beside the expression.
"""

from __future__ import annotations

import ast
import builtins
import datetime
import enum
import functools
import io
import itertools
import linecache
import math
import os
import re
import sys
import types
import unittest
from typing import Any

from gatekeeper.languages.python.runtime.api import Api
from gatekeeper.languages.python.runtime.observer import is_from_library

LONGEST_EXPRESSION = 4000
DEEPEST_VALUE = 12
KNOWN_BY_REPR = ("decimal.Decimal", "fractions.Fraction", "uuid.UUID", "builtins.range", "builtins.complex")
C_MODULES = {"_operator": "operator", "_functools": "functools", "_collections": "collections", "_io": "io"}
STATEMENT_NUMBERS = itertools.count(1)


class Unspellable(Exception):
    """Its argument says what the value is, in words."""


class Statement:
    """One line of a test, as we would write it. `key` is the dotted name of what it calls in the library."""

    def __init__(self, code: str, needs: list[Statement], key: str = "", is_private: bool = False) -> None:
        self.number = next(STATEMENT_NUMBERS)
        self.code, self.needs, self.key, self.is_private = code, needs, key, is_private
        self.gives = ""  # the dotted name of its result's class, if that is the library's
        # The statements that share objects with this one. All of them hold the same list.
        self.history: list[Statement] = [self]


class Speller:
    def __init__(self, api: Api) -> None:
        self.api = api
        self.modules: set[str] = set()  # that the expressions name
        self.needs: list[Statement] = []
        # By id: the value, which is kept so that its id stays its own, its expression, and what that needs.
        self.known: dict[int, tuple[Any, str, list[Statement]]] = {}
        self._definitions: dict[str, list[Any]] = {}  # by file
        self._depth = 0

    def alone(self, value: Any) -> str:
        """An expression that needs no statement."""
        self.needs = []
        text = self.spell(value)
        if self.needs:
            raise Unspellable("a value that needs statements")
        return text

    def spell(self, value: Any) -> str:
        if known := self.known.get(id(value)):
            self.needs += known[2]
            return known[1]
        if self._depth > DEEPEST_VALUE:
            raise Unspellable("a value that holds itself, or is nested very deeply")
        self._depth += 1
        try:
            text = self._of_plain(value) or self._of_standard(value) or self._of_other(value)
        finally:
            self._depth -= 1
        if len(text) > LONGEST_EXPRESSION:
            raise Unspellable(f"a very large `{type(value).__name__}`")
        return text

    def _all(self, values: Any) -> str:
        items = list(itertools.islice(values, LONGEST_EXPRESSION // 3))
        return ", ".join([self.spell(item) for item in items])

    def _of_plain(self, value: Any) -> str | None:
        kind = type(value)
        if kind is float and not math.isfinite(value):
            return f"float('{value}')"
        if kind is int and value.bit_length() > LONGEST_EXPRESSION:
            raise Unspellable("a very large `int`")
        if kind is str:
            return repr(self._with_file(value))
        if kind in (int, float, bool, bytes, bytearray, type(None), type(...)):
            return repr(value)
        if kind is list:
            return f"[{self._all(value)}]"
        if kind is tuple:
            return f"({self._all(value)}{',' * (len(value) == 1)})"
        if kind in (set, frozenset):
            return f"{kind.__name__}([{self._all(value)}])"
        if kind is dict:
            items = itertools.islice(value.items(), LONGEST_EXPRESSION // 3)
            return "{" + ", ".join([f"{self.spell(key)}: {self.spell(item)}" for key, item in items]) + "}"
        if kind is slice:
            return f"slice({self._all((value.start, value.stop, value.step))})"
        return None

    def _with_file(self, text: str) -> str:
        """A path in the temporary folder becomes a short one, and what is there is made again."""
        if not text.startswith(os.environ.get("TMPDIR", "/tmp") + "/") or "\0" in text:
            return text
        name = os.path.basename(text)
        if os.path.isdir(text):
            if os.listdir(text):
                raise Unspellable("a folder with files in it")
            self.needs.append(Statement(f"{self.named(os.makedirs)}({name!r}, exist_ok=True)", []))
        elif os.path.isfile(text):
            self.modules.add("pathlib")
            with open(text, "rb") as file:
                data = self.spell(file.read(LONGEST_EXPRESSION))
            self.needs.append(Statement(f"pathlib.Path({name!r}).write_bytes({data})", []))
        return name

    def _of_standard(self, value: Any) -> str | None:
        kind = type(value)
        if kind is datetime.timedelta:
            parts = f"days={value.days}, seconds={value.seconds}, microseconds={value.microseconds}"
            return f"{self.named(kind)}({parts})"
        if kind in (datetime.date, datetime.datetime, datetime.time):
            names = "year month day hour minute second microsecond".split()
            numbers = self._all([getattr(value, name) for name in names if hasattr(value, name)])
            zone = getattr(value, "tzinfo", None)
            return f"{self.named(kind)}({numbers}{f', tzinfo={self.spell(zone)}' if zone else ''})"
        if f"{kind.__module__}.{kind.__name__}" in KNOWN_BY_REPR:
            return f"{self.named(kind)}({repr(value).rpartition('(')[2].removesuffix(')')})"
        if kind.__module__.startswith("pathlib"):
            self.modules.add("pathlib")
            return f"pathlib.{'Pure' * ('Pure' in kind.__name__)}Path({self.spell(str(value))})"
        if kind is re.Pattern:
            return f"{self.named(re.compile)}({value.pattern!r}, {int(value.flags)})"
        if kind in (io.StringIO, io.BytesIO) and not value.closed:
            return self.variable(value, f"{self.named(kind)}({value.getvalue()!r})", [])
        if kind is object:
            return self.api.paths.get(id(value)) or self.variable(value, "object()", [])
        if kind.__name__ in ("dict_keys", "dict_values", "dict_items"):
            return f"[{self._all(value)}]"
        return None

    def _of_other(self, value: Any) -> str:
        if path := self.api.paths.get(id(value)):
            return path
        if isinstance(value, enum.Enum) and str(value.name).isidentifier():
            return f"{self.spell(type(value))}.{value.name}"
        if isinstance(value, types.ModuleType) and self._may_import(value.__name__):
            self.modules.add(value.__name__)
            return value.__name__
        owner = getattr(value, "__self__", None) if isinstance(value, METHODS) else None
        if isinstance(owner, unittest.TestCase):
            return f"{self.named(functools.partial)}({self._all([value.__func__, owner])})"
        if isinstance(value, unittest.TestCase):
            return self._of_test_case(value)
        if owner is not None and not isinstance(owner, types.ModuleType):
            return f"{self.spell(owner)}.{value.__name__}"
        if isinstance(value, (type, *ROUTINES)):
            return self._of_definition(value)
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return f"{self.spell(type(value))}({self._all(value)})"
        return self._of_instance(value)

    def _may_import(self, name: str) -> bool:
        """The library's own modules, the standard library's and installed ones, but no test file."""
        file = getattr(sys.modules.get(name), "__file__", None) or "<built in>"
        is_outside = is_from_library(file) or "-packages" in file
        return name in self.api.modules or (is_outside and name in sys.modules and "pytest" not in name)

    def named(self, value: Any) -> str:
        """The dotted name of a class or a function that can be imported."""
        owner = getattr(value, "__objclass__", value)
        module = C_MODULES.get(owner.__module__, str(owner.__module__))
        found: Any = sys.modules.get(module)
        for part in value.__qualname__.split("."):
            found = getattr(found, part, None)
        if found is not value or not self._may_import(module):
            raise Unspellable(f"`{value.__qualname__}`")
        if module == "builtins":
            return str(value.__qualname__)
        self.modules.add(module)
        return f"{module}.{value.__qualname__}"

    def variable(self, value: Any, expression: str, needs: list[Statement]) -> str:
        statement = Statement("", needs)
        name = f"v{statement.number}"
        statement.code = f"{name} = {expression}"
        self.known[id(value)] = value, name, [statement]
        self.needs.append(statement)
        return name

    def _of_instance(self, value: Any) -> str:
        kind = type(value)
        what = f"an instance of `{kind.__name__}`"
        if self.api.is_own(kind):
            return self._of_library_instance(value, what)
        try:
            maker, arguments, *rest = value.__reduce_ex__(2)
        except Exception:  # noqa: BLE001 - a class may refuse in any way
            raise Unspellable(what) from None
        state, items, pairs = [*rest, None, None, None][:3]
        if maker is iter and (state is None or type(state) is int):
            return f"iter([{self._all(itertools.islice(iter(*arguments), state or 0, None))}])"
        if kind.__name__ == "partial" and isinstance(state, tuple):
            keywords = "".join([f", {name}={self.spell(each)}" for name, each in (state[2] or {}).items()])
            return f"{self.named(kind)}({self._all([state[0], *state[1]])}{keywords})"
        if maker.__name__ == "__newobj__":
            if self._may_import(kind.__module__) or items or pairs or not isinstance(state or {}, dict):
                raise Unspellable(what)
            return self._of_test_instance(value, arguments[1:], state or {})
        if state:
            raise Unspellable(what)
        if pairs:
            return f"{self.spell(maker)}({self._all([*arguments, dict(pairs)])})"
        if items:
            return f"{self.spell(maker)}({self._all([list(items), *arguments[1:]])})"
        return f"{self.spell(maker)}({self._all(arguments)})"

    def _of_library_instance(self, value: Any, what: str) -> str:
        """One that no recorded call gave: an attribute of one that did, or else what its `repr` says."""
        for holder, expression, needs in itertools.islice(reversed(self.known.values()), 20):
            for name, held in getattr(holder, "__dict__", {}).items():
                if held is value and not name.startswith("_"):
                    self.needs += needs
                    return f"{expression}.{name}"
        kind = type(value)
        if kind.__init__ is object.__init__ and not getattr(value, "__dict__", None):
            return self.variable(value, f"{self.spell(kind)}()", [])
        arguments = repr(value).partition("(")[2]
        try:
            is_same = eval(f"kind({arguments}", {"kind": kind}) == value
        except Exception:  # noqa: BLE001 - most often it is no expression
            is_same = False
        if is_same is not True:
            raise Unspellable(f"{what} that no recorded call made")
        name = self.variable(value, f"{self.spell(kind)}({arguments}", [])
        self.needs[-1].gives = self.api.paths.get(id(kind), "")
        return name

    def _of_test_instance(self, value: Any, arguments: Any, state: dict[str, Any]) -> str:
        before, self.needs = self.needs, []
        owner = self.spell(type(value))
        made = f"{owner}.__new__({self._all([type(value), *arguments])})"
        name = self.variable(value, made, list(self.needs))
        needs = self.known[id(value)][2]
        try:
            for attribute, held in state.items():
                self.needs = list(needs)
                needs.append(Statement(f"{name}.{attribute} = {self.spell(held)}", self.needs))
        except Unspellable:
            del self.known[id(value)]
            raise
        self.needs = before + needs
        return name

    def _of_test_case(self, case: unittest.TestCase) -> str:
        """A function that a test passes may keep a count in `self`. Only such plain attributes are made again."""
        held = {**vars(type(case)), **vars(case)}
        plain = [
            f"{name}={each!r}" for name, each in held.items() if name[0] != "_" and type(each) in (int, str)
        ]
        return self.variable(case, f"{self.named(types.SimpleNamespace)}({', '.join(plain)})", [])

    def _of_definition(self, value: Any) -> str:
        """By its name if it can be imported. One from a test file is written out, after the names that it uses."""
        try:
            return self.named(value)
        except (Unspellable, AttributeError):
            node, names = self._find_source(value)
        before, self.needs = self.needs, []
        own = getattr(node, "name", None)
        self.known[id(value)] = value, own or "None", []  # it may refer to itself
        try:
            for name in sorted(free_names(node) & names.keys() - {own}):
                self._bind(name, names[name])
        finally:
            del self.known[id(value)]
        needs, self.needs = self.needs, before
        if not own:
            return self.variable(value, ast.unparse(node), needs) if needs else f"({ast.unparse(node)})"
        statement = Statement(ast.unparse(node), needs)
        self.known[id(value)] = value, own, [statement]
        self.needs.append(statement)
        return str(own)

    def _bind(self, name: str, value: Any) -> None:
        before, self.needs = self.needs, []
        expression = self.spell(value)
        if expression == name:
            self.needs = before + self.needs
        elif name in self.modules or name in self.api.modules:
            raise Unspellable(f"a function that uses the name `{name}` for something else than the module")
        else:
            self.needs = [*before, Statement(f"{name} = {expression}", self.needs)]

    def _find_source(self, value: Any) -> tuple[ast.AST, dict[str, Any]]:
        """Its definition, and the variables that it can see."""
        members = vars(value).values() if isinstance(value, type) else [value]
        functions = [each for each in members if isinstance(each, types.FunctionType)]
        names = dict(getattr(sys.modules.get(value.__module__), "__dict__", {}))
        file = names.get("__file__", "")
        for function in functions:
            if function.__module__ == value.__module__ and not hasattr(function, "__wrapped__"):
                file = function.__code__.co_filename if function is value else file
                names.update(function.__globals__)
        for function in functions:
            for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
                names[name] = cell.cell_contents
        if file not in self.api.files and not hasattr(value, "__wrapped__"):
            if file.startswith("<") or file not in self._definitions:
                nodes = ast.walk(ast.parse("".join(linecache.getlines(file))))
                self._definitions[file] = [node for node in nodes if isinstance(node, DEFINITIONS)]
            if node := definition_in(self._definitions[file], value, functions):
                return node, names
        raise Unspellable(f"`{getattr(value, '__qualname__', 'a function')}`")


DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Lambda)
METHODS = (types.MethodType, types.BuiltinMethodType, types.MethodWrapperType)
ROUTINES = (
    types.FunctionType,
    types.BuiltinFunctionType,
    types.MethodDescriptorType,
    types.WrapperDescriptorType,
)


def free_names(node: ast.AST) -> set[str]:
    names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
    bound = {each.id for each in names if not isinstance(each.ctx, ast.Load)}
    bound.update(each.arg for each in ast.walk(node) if isinstance(each, ast.arg))
    return {each.id for each in names} - bound - vars(builtins).keys()


def definition_in(nodes: list[ast.AST], value: Any, functions: list[types.FunctionType]) -> ast.AST | None:
    lines = {function.__code__.co_firstlineno for function in functions}
    if isinstance(value, type):
        classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
        named = [node for node in classes if node.name == value.__name__]
        near = [node for node in named if any(node.lineno <= at <= (node.end_lineno or 0) for at in lines)]
        return next(iter(near or named), None)
    code = value.__code__
    for node in nodes:
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name and node.lineno in lines:
            is_alone = not any(isinstance(each, ast.Nonlocal) for each in ast.walk(node))
            return node if is_alone else None
    lambdas = [node for node in nodes if isinstance(node, ast.Lambda) and node.lineno in lines]
    for node in lambdas if len(lambdas) > 1 else ():
        compiled = compile(ast.Expression(node), "", "eval").co_consts
        if any(outline(each) == outline(code) for each in compiled if isinstance(each, types.CodeType)):
            return node
    return lambdas[0] if lambdas else None


def outline(code: types.CodeType) -> object:
    """Enough to tell the lambdas of one line apart."""
    constants = [each for each in code.co_consts if not isinstance(each, types.CodeType)]
    return code.co_varnames, {*code.co_names, *code.co_freevars}, constants, code.co_freevars or code.co_code
