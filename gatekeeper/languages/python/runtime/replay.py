"""Running a script of calls, and printing what a caller can see of it, as a list of facts.

The script comes on stdin as JSON. A fact is a piece of Python, a kind and a text: `v1[0]`, "is", "3". Whatever is
done to look at a value is a fact too, so that a test can be written from the list. fuzzing/calls/facts.py reads it.
"""

from __future__ import annotations

import collections.abc
import functools
import itertools
import json
import opcode
import operator
import random
import sys
import time
import types
import warnings
import zlib
from collections.abc import Callable
from typing import Any

from gatekeeper.languages.python.runtime.observer import is_from_library

FACTS_MARK = "\nfacts: "
SCRIPT_FILE = "<script>"
MOST_ITEMS = 30  # of an iterator, which may never end
MOST_FACTS_A_VALUE = 150
DEEPEST_LOOK = 3
LONGEST_TEXT = 5000
WRITTEN_WHOLE = frozenset("datetime decimal fractions pathlib pathlib._local uuid re".split())
LITERALS = (int, float, complex, bool, str, bytes, bytearray, range, slice, type(None), type(...))
MUTABLE = (list, dict, set, bytearray)
LIST_ITERATOR: type = type(iter([]))
RAISE = opcode.opmap["RAISE_VARARGS"]

# The clock moves by a second with each call, and not otherwise. A library binds these as it is imported.
NOW = [0.0]
NOON = time.time() // 86400 * 86400 + 43200
time.time = lambda: NOON + NOW[0]
time.monotonic = time.perf_counter = lambda: 1000 + NOW[0]


@functools.lru_cache(maxsize=2000)
def compiled(code: str) -> types.CodeType:
    return compile(code, SCRIPT_FILE, "exec", dont_inherit=True)


def plain_text(value: Any, depth: int = 0) -> str | None:
    """Its `repr`, with sets in order; None if it holds anything whose `repr` may not say all."""
    kind = type(value)
    if kind is int and value.bit_length() > 4 * LONGEST_TEXT:
        return hex(value)
    if kind in LITERALS or kind.__module__ in WRITTEN_WHOLE:
        return repr(value) if kind.__name__ != "Match" else f"{value!r} {value.groups()!r}"
    if kind not in (list, tuple, dict, set, frozenset) or depth > 20:
        return None
    texts = []
    for item in itertools.chain.from_iterable(value.items()) if kind is dict else value:
        text = plain_text(item, depth + 1)
        if text is None:
            return None
        texts.append(text)
    if kind is dict:
        return "{" + ", ".join([f"{key}: {item}" for key, item in zip(texts[::2], texts[1::2])]) + "}"
    if kind is list:
        return f"[{', '.join(texts)}]"
    if kind is tuple:
        return f"({', '.join(texts)}{',' * (len(texts) == 1)})"
    listed = f"{{{', '.join(sorted(texts))}}}" if texts else ""
    return listed if listed and kind is set else f"{kind.__name__}({listed})"


def kind_of_failure(error: BaseException) -> str:
    """The wording of an error that the interpreter or the standard library raises is no part of a contract."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    code = trace.tb_frame.f_code if trace else compiled("")
    is_ours = code.co_filename == SCRIPT_FILE or not is_from_library(code.co_filename)
    if trace and is_ours and code.co_code[trace.tb_lasti] == RAISE:
        return "raises"
    if isinstance(error, (TypeError, AttributeError, RecursionError, MemoryError)):
        return "is ill-typed"
    return "raises" if isinstance(error, KeyError) else "fails"


def attributes_of(value: Any) -> list[str]:
    names = set(getattr(value, "__dict__", ()))
    for base in type(value).__mro__[:-1]:
        if base.__module__ != "builtins":
            for name, member in vars(base).items():
                if hasattr(member, "__set__") or isinstance(member, functools.cached_property):
                    names.add(name)
    return sorted([name for name in names if type(name) is str and name.isidentifier() and name[0] != "_"])


class IllTyped(Exception):
    """A call was outside the contract, so what follows would say nothing."""


class Replay:
    def __init__(self, caught: list[warnings.WarningMessage]) -> None:
        self.facts: list[tuple[str, str, str]] = []
        self._names: dict[str, Any] = {"__name__": "script"}
        self._warnings = caught
        self._inputs: list[str] = []  # the variables that hold an iterator over a list
        self._seen: dict[int, tuple[Any, str]] = {}  # results that can be changed, by id
        self._hashes: list[str] = []  # the variables that hold one
        self._last_fact = 0
        self._numbers = itertools.count(1)

    def import_all(self, modules: list[str]) -> None:
        for module in modules:
            exec(compiled(f"import {module}"), self._names)

    def run(self, steps: list[list[Any]]) -> None:
        """A step's role is "set-up", "kept" if a later step uses its result, or else "last"."""
        kept = []
        for code, name, uses, role in steps:
            if not all(each in self._names for each in uses):
                continue
            NOW[0] += role != "set-up"
            is_done, _ = self._do(code, functools.partial(exec, compiled(code), self._names), is_step=True)
            if role != "set-up":
                self._note_progress()
            if not is_done or name not in self._names:
                continue
            value = self._names[name]
            if type(value) is LIST_ITERATOR and role == "set-up":
                self._inputs.append(name)
                continue
            if code.startswith(f"{name} = hash("):
                self._note_hash(name)
                continue
            self._note_sharing(name, value)
            if role == "last":
                self._look_at_all(name, value)
            else:
                kept.append(name)
        for name in reversed(kept):
            self._look_at_all(name, self._names[name])

    def _do(self, code: str, action: Callable[[], Any], is_step: bool = False) -> tuple[bool, Any]:
        """Whether it returned, and what. One that is no step gets a fact only if it raises."""
        try:
            result = action()
        except (Exception, SystemExit) as error:  # noqa: BLE001 - it is the result
            kind = kind_of_failure(error)
            base = next(each for each in type(error).__mro__ if not each.__name__.startswith("_"))
            self.facts.append((code, kind, f"{base.__name__}: {error}"[:LONGEST_TEXT]))
            if kind == "is ill-typed" and is_step:
                raise IllTyped from None
            for name in attributes_of(error):
                if (text := plain_text(getattr(error, name, None))) is not None:
                    self._is(f"caught.value.{name}", text)
            return False, None
        finally:
            while self._warnings:
                each = self._warnings.pop(0)
                said = each.category.__name__, str(each.message), each.filename == SCRIPT_FILE
                if each.category is not ResourceWarning:
                    self.facts.append((code, "warns", repr(said)))
        if is_step:
            self.facts.append((code, "returns", ""))
        return True, result

    def _is(self, expression: str, text: str, kind: str = "is") -> None:
        if len(text) > LONGEST_TEXT:
            text = f"{text[:LONGEST_TEXT]}... {zlib.crc32(text.encode(errors='backslashreplace'))}"
        self.facts.append((expression, kind, text))

    def _note_progress(self) -> None:
        for name in self._inputs:
            self._is(f"operator.length_hint({name})", str(operator.length_hint(self._names[name])))

    def _note_hash(self, name: str) -> None:
        """The number often comes from an address. A caller depends only on which hashes are equal."""
        for earlier in self._hashes:
            self._is(f"({name} == {earlier})", str(self._names[name] == self._names[earlier]))
        self._hashes.append(name)

    def _note_sharing(self, expression: str, value: Any) -> None:
        """Whether a caller who changes this value changes an earlier one too."""
        if id(value) in self._seen:
            self._is(f"{expression} is {self._seen[id(value)][1]}", "True", "is shared")
        elif type(value) in MUTABLE or (hasattr(value, "__setitem__") and not isinstance(value, type)):
            self._seen[id(value)] = value, expression

    def _look_at_all(self, expression: str, value: Any) -> None:
        self._last_fact = len(self.facts) + MOST_FACTS_A_VALUE
        self._look(expression, value, 0)

    def _look_at(self, expression: str, action: Callable[[], Any], depth: int) -> None:
        if len(self.facts) < self._last_fact:
            is_done, value = self._do(expression, action)
            if is_done:
                self._look(expression, value, depth)

    def _look(self, expression: str, value: Any, depth: int) -> None:
        text = plain_text(value)
        kind = type(value)
        if text is not None:
            self._is(expression, text)
        elif isinstance(value, type):
            self._is(f"{expression}.__name__", repr(value.__name__))
        elif isinstance(value, types.CoroutineType):
            name = f"result{next(self._numbers)}"
            run = __import__("asyncio").run
            self._look_at_step(f"{name} = asyncio.run({expression})", name, lambda: run(value), depth)
        elif hasattr(kind, "__next__") and kind.__module__ in ("builtins", "itertools", "_collections"):
            self._drain(expression, value, depth)
        elif isinstance(value, FUNCTIONS):
            self._is(f"callable({expression})", "True")
            if hasattr(value, "__wrapped__"):
                self._is(f"{expression}.__name__", repr(getattr(value, "__name__", None)))
            self._look_at_attributes(expression, value, depth)
        elif depth <= DEEPEST_LOOK:
            self._look_into(expression, value, depth)

    def _look_into(self, expression: str, value: Any, depth: int) -> None:
        kind = type(value)
        if not kind.__name__.startswith("_"):
            self._is(f"type({expression}).__name__", repr(kind.__name__))
        known = len(self.facts)
        self._look_at_attributes(expression, value, depth)
        if kind in (list, tuple):
            self._is(f"len({expression})", str(len(value)))
            for at, item in enumerate(value[:MOST_ITEMS]):
                self._look_at(f"{expression}[{at}]", lambda item=item: item, depth + (depth > 1))  # type: ignore[misc]
        elif kind in (set, frozenset):
            self._look_at(f"sorted(map(repr, {expression}))", lambda: sorted(map(repr, value)), depth)
        elif hasattr(value, "getvalue"):
            self._look_at(f"{expression}.getvalue()", value.getvalue, depth + 1)
        elif hasattr(kind, "__next__"):
            self._drain(expression, value, depth)
        elif hasattr(kind, "__iter__") and not isinstance(value, (str, bytes)):
            self._look_at_items(expression, value, depth)
        if kind not in (list, tuple, dict, set, frozenset):
            for builtin, method in ((repr, "__repr__"), (str, "__str__")):
                if getattr(kind, method) is not getattr(object, method):
                    self._look_at(
                        f"{builtin.__name__}({expression})", functools.partial(builtin, value), depth
                    )
        # The state of the library's own objects shows in later calls. Nothing calls a stranger's.
        file = getattr(sys.modules.get(kind.__module__), "__file__", None) or "<built in>"
        is_stranger = kind.__module__ != "script" and (is_from_library(file) or "-packages" in file)
        if len(self.facts) == known < self._last_fact and is_stranger and kind is not object:
            self._is(expression, f"an instance of `{kind.__name__}`", "is opaque")

    def _look_at_attributes(self, expression: str, value: Any, depth: int) -> None:
        if depth < DEEPEST_LOOK and type(value).__module__ != "contextlib":
            for name in attributes_of(value):
                self._look_at(f"{expression}.{name}", functools.partial(getattr, value, name), depth + 1)

    def _look_at_items(self, expression: str, value: Any, depth: int) -> None:
        if hasattr(type(value), "__len__"):
            self._look_at(f"len({expression})", lambda: len(value), depth)
        is_mapping = isinstance(value, collections.abc.Mapping)
        code = f"list(itertools.islice({expression}{'.items()' * is_mapping}, {MOST_ITEMS}))"
        self._look_at(
            code,
            lambda: list(itertools.islice(value.items() if is_mapping else value, MOST_ITEMS)),
            depth + 1,
        )

    def _drain(self, expression: str, iterator: Any, depth: int) -> None:
        """An iterator of the library's own class may go on after an error, as a generator never does."""
        errors_left = 0 if type(iterator).__module__ in ("builtins", "itertools") else 1
        for _ in range(MOST_ITEMS):
            name = f"item{next(self._numbers)}"
            if len(self.facts) >= self._last_fact:
                return
            known = len(self.facts)
            if not self._look_at_step(f"{name} = next({expression})", name, iterator.__next__, depth):
                if not errors_left or self.facts[known][2].startswith("StopIteration:"):
                    return
                errors_left -= 1

    def _look_at_step(self, code: str, name: str, action: Callable[[], Any], depth: int) -> bool:
        is_done, value = self._do(code, action, is_step=True)
        self._note_progress()
        if is_done:
            self._note_sharing(name, value)
            self._look(name, value, depth + 1)
        return is_done


FUNCTIONS = (types.FunctionType, types.BuiltinFunctionType, types.MethodType, functools.partial)


def replay() -> None:
    script = json.loads(sys.stdin.buffer.read())
    NOW[0] = 0
    random.seed(0)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        run = Replay(caught)
        run.import_all(script["imports"])
        warnings.simplefilter("always")
        try:
            run.run(script["steps"])
        finally:
            sys.stdout.write(FACTS_MARK + json.dumps(run.facts))
