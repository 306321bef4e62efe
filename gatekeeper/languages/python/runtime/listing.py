"""Writing a library's API down as data, with example values for each parameter from its annotation."""

from __future__ import annotations

import collections.abc
import contextlib
import datetime
import decimal
import enum
import fractions
import inspect
import json
import os
import pathlib
import sys
import types
import typing
import zlib
from typing import Any

from gatekeeper.languages.python.runtime.api import Api, parameters_of
from gatekeeper.languages.python.runtime.spelling import Speller

EXAMPLES: dict[object, list[str]] = {
    int: ["3", "0"],
    float: ["2.5", "3"],
    bool: ["True", "False"],
    str: ["'ab c'"],
    bytes: ["b'ab'"],
    type(None): ["None"],
    datetime.date: ["datetime.date(2020, 2, 29)"],
    datetime.time: ["datetime.time(12, 30, 0)"],
    datetime.datetime: ["datetime.datetime(2020, 2, 29, 12, 30, 0)"],
    datetime.timedelta: ["datetime.timedelta(days=1, seconds=90, microseconds=0)"],
    decimal.Decimal: ["decimal.Decimal('2.5')"],
    fractions.Fraction: ["fractions.Fraction(5, 2)"],
    pathlib.Path: ["pathlib.Path('a.txt')"],
}
ANY_VALUE = ["3", "'ab c'", "None"]
# How a collection of two items is written, for each of the types that it is an instance of.
COLLECTIONS: list[tuple[type, str]] = [
    (list, "[{0}, {0}]"),
    (tuple, "({0}, {0})"),
    (set, "{{{0}}}"),
    (frozenset, "frozenset([{0}])"),
    (type(iter([])), "iter([{0}, {0}])"),
]
UNIONS = (typing.Union, getattr(types, "UnionType", typing.Union))
DEEPEST_HINT = 4  # an alias may refer to itself


class Listing:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._speller = Speller(api)

    def as_data(self) -> dict[str, Any]:
        """fuzzing/calls/api.py reads this."""
        api = self._api
        entries: dict[str, Any] = {}
        aliases = {}
        for path, value in api.values.items():
            aliases[path] = api.paths[id(value)] if callable(value) else path
            if aliases[path] == path:
                entries[path] = self._entry(value, path in api.public)
        public = {path: aliases[path] for path in sorted(api.public)}
        imports = sorted(
            {*api.modules, *self._speller.modules, "datetime", "decimal", "fractions", "pathlib"}
        )
        return {"modules": sorted(api.modules), "imports": imports, "public": public, "entries": entries}

    def _entry(self, value: Any, is_public: bool) -> dict[str, Any]:
        entry: dict[str, Any] = {"kind": "function" if callable(value) else "value", "is_public": is_public}
        if not callable(value):
            return entry
        entry["module"] = str(getattr(value, "__module__", ""))
        if isinstance(value, type):
            entry["kind"] = "class"
            entry["members"] = {
                name: self._member(member, is_public) for name, member in self._api.members(value).items()
            }
        entry["parameters"] = self._parameters(value, False)
        return entry

    def _member(self, member: Any, is_public: bool) -> dict[str, Any]:
        function = getattr(member, "__func__", member)
        if not callable(function) or isinstance(function, type):
            return {"kind": "value", "is_public": is_public}
        is_static = isinstance(member, staticmethod)
        return {
            "kind": "function" if is_static or isinstance(member, classmethod) else "method",
            "is_public": is_public,
            "module": str(getattr(function, "__module__", "")),
            "parameters": self._parameters(function, not is_static),
        }

    def _parameters(self, function: Any, is_bound: bool) -> list[dict[str, Any]] | None:
        parameters = parameters_of(function, is_bound)
        if parameters is None:
            return None
        module = sys.modules.get(str(getattr(function, "__module__", "")))
        # A name that is imported only for a type checker is most likely one of these.
        names = {"datetime": datetime, **vars(typing), **vars(collections.abc), "Decimal": decimal.Decimal}
        names.update(vars(module) if module else {})
        return [self._parameter(parameter, names) for parameter in parameters]

    def _parameter(self, parameter: inspect.Parameter, names: dict[str, Any]) -> dict[str, Any]:
        has_default = parameter.default is not parameter.empty
        examples = [] if parameter.annotation is parameter.empty else self._of(parameter.annotation, names, 0)
        if has_default:
            with contextlib.suppress(Exception):  # such as a sentinel, which a caller leaves out
                examples.append(self._speller.alone(parameter.default))
        return {
            "name": parameter.name,
            "kind": parameter.kind.name.lower(),
            "has_default": has_default,
            "is_annotated": parameter.annotation is not parameter.empty,
            "examples": list(dict.fromkeys(examples)),
        }

    def _of(self, hint: Any, names: dict[str, Any], depth: int) -> list[str]:
        """Expressions of that type. `<NAME>` stands for an instance of one of the library's classes."""
        hint = getattr(hint, "__forward_arg__", hint)
        if depth > DEEPEST_HINT:
            return []
        if isinstance(hint, str):
            return self._of_text(hint, names, depth)
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if origin in UNIONS:
            return [example for each in arguments for example in self._of(each, names, depth + 1)]
        if origin is typing.Literal:
            return [repr(each) for each in arguments if isinstance(each, (str, int, bytes))]
        if hint is Any or hint is object:
            return list(ANY_VALUE)
        kind = origin or (type(None) if hint is None else hint)
        if not isinstance(kind, type):
            return []
        if kind in EXAMPLES:
            return list(EXAMPLES[kind])
        if path := self._api.paths.get(id(kind)):
            return [f"{path}.{each.name}" for each in kind] if issubclass(kind, enum.Enum) else [f"<{path}>"]
        items = [self._of(each, names, depth + 1) for each in arguments if each is not ...]
        return of_collection(kind, [each or ["3"] for each in items], is_fixed=... not in arguments)

    def _of_text(self, text: str, names: dict[str, Any], depth: int) -> list[str]:
        try:
            return self._of(eval(text, names), names, depth + 1)
        except Exception:  # noqa: BLE001 - one part of a union may be unknown, or too new for this Python
            parts = text.split("|")
            if len(parts) == 1:
                return []
            return [example for part in parts for example in self._of(part.strip(), names, depth + 1)]


def of_collection(kind: type, items: list[list[str]], is_fixed: bool) -> list[str]:
    if kind.__module__ not in ("builtins", "collections.abc"):
        return []
    items = [[each for each in examples if not each.startswith("<")] for examples in items]
    if not all(items):
        return []
    if kind is tuple and items and is_fixed:
        return ["(" + "".join(f"{examples[0]}, " for examples in items) + ")"]
    if issubclass(kind, collections.abc.Mapping):
        keys, values = items if len(items) == 2 else (["'a'"], ["3"])
        return [f"{{{keys[0]}: {value}}}" for value in values[:3]] if issubclass(dict, kind) else []
    if not issubclass(kind, collections.abc.Iterable):
        return []
    forms = [form for concrete, form in COLLECTIONS if issubclass(concrete, kind)]
    return [form.format(item) for form in forms for item in (items[0] if items else ["3"])[:3]]


def print_listing() -> None:
    """The modules come on stdin. What they print as they are imported goes to stderr."""
    with open(os.dup(1), "wb") as output:
        os.dup2(2, 1)
        listing = Listing(Api(json.loads(sys.stdin.buffer.read())))
        output.write(zlib.compress(json.dumps(listing.as_data()).encode()))
