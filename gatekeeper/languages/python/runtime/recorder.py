"""Writing down the calls that tests make into a library, as short scripts that make them again.

Each function and method of the library is replaced by a wrapper. Calls that share an object go into one script,
in their order, so that a script builds up the state that its last call met.
"""

from __future__ import annotations

import enum
import functools
import itertools
import sys
import threading
import types
from collections.abc import Callable, Iterator
from typing import Any

from gatekeeper.languages.python.runtime.api import OPERATORS, Api, is_private_name
from gatekeeper.languages.python.runtime.observer import is_from_library
from gatekeeper.languages.python.runtime.spelling import Speller, Statement, Unspellable

MOST_CALLS_A_TEST = 200  # a test that makes more does so in a loop, and the rest are much like the first
LONGEST_HISTORY = 24  # after that, a script starts again from the calls that made its objects
MOST_ITEMS_DRAWN = 40  # from a generator that a test passes
MOST_OBJECTS_WATCHED = 8
SCALARS = (int, float, bool, str, bytes, type(None))


class Recorder:
    def __init__(self, api: Api) -> None:
        self._api = api
        self.speller = Speller(api)
        self._thread = threading.get_ident()
        self._is_busy = False
        self._wrappers: dict[int, Any] = {}
        self.begin_test()
        for path, value in api.values.items():
            if isinstance(value, type) and api.paths[id(value)] == path and api.is_own(value):
                self._wrap_class(value, path)
        for path, value in api.values.items():
            is_cached = type(value).__name__ == "_lru_cache_wrapper"
            if (isinstance(value, types.FunctionType) or is_cached) and api.is_own(value):
                module, _, name = path.rpartition(".")
                setattr(api.modules[module], name, self._wrapped_function(value, api.paths[id(value)]))

    def begin_test(self) -> None:
        self.uncaptured = ""  # the first value of this test that could not be written down
        self._tries = 0
        self._calls: list[Statement] = []
        self._finished: list[list[Statement]] = []
        self._attributes: dict[int, dict[str, Any]] = {}  # of the test's objects, after the last call

    def scripts(self) -> Iterator[list[Statement]]:
        """Those of this test. The last has all its first calls, in case that they share a global setting."""
        histories = {id(call.history): call.history for call in self._calls}
        together = self._calls[: LONGEST_HISTORY // 2]
        for history in (*self._finished, *histories.values()):
            yield with_needs(history)
        if len({call.key for call in together}) > 1:
            yield with_needs(together)

    def _wrapped_function(self, function: Any, path: str) -> Any:
        if id(function) not in self._wrappers:
            is_private = path not in self._api.public
            wrapper = self._wrapper(function, path, is_private, lambda args: (path, args))
            self._wrappers[id(function)] = wrapper
            self._api.paths[id(wrapper)] = path
        return self._wrappers[id(function)]

    def _wrap_class(self, owner: type, path: str) -> None:
        for name, member in list(vars(owner).items()):
            is_special = name.endswith("__") and name not in (*OPERATORS, "__init__", "__new__")
            if is_special or (issubclass(owner, enum.Enum) and name.startswith("_")):
                continue
            if wrapped := self._wrapped_member(member, name, path):
                try:
                    setattr(owner, name, wrapped)
                except (AttributeError, TypeError):  # the class is frozen
                    return

    def _wrapped_member(self, member: Any, name: str, path: str) -> Any:
        key = f"{path}.{name}"
        is_private = is_private_name(name)

        def of_first(args: tuple[Any, ...]) -> tuple[str, tuple[Any, ...]]:
            return f"{self.speller.spell(args[0])}.{name}", args[1:]

        if type(member) is property and member.fget:
            return member.getter(self._wrapper(member.fget, key, is_private, of_first, is_call=False))
        function = getattr(member, "__func__", member)
        if not isinstance(function, types.FunctionType):
            return None
        if name in ("__init__", "__new__"):
            wrapper = self._wrapper(function, path, False, self._construction, is_init=name == "__init__")
        elif isinstance(member, staticmethod):
            wrapper = self._wrapper(function, key, is_private, lambda args: (key, args))
        else:
            wrapper = self._wrapper(function, key, is_private, of_first)
        return wrapper if function is member else type(member)(wrapper)

    def _construction(self, args: tuple[Any, ...]) -> tuple[str, tuple[Any, ...]]:
        kind = args[0] if isinstance(args[0], type) else type(args[0])
        own_base = next(base for base in kind.__mro__ if id(base) in self._api.paths)
        if kind.__init__ is not own_base.__init__:  # type: ignore[misc]
            self.uncaptured = self.uncaptured or f"an instance of `{kind.__name__}`"
            kind = own_base
        return self.speller.spell(kind), args[1:]

    def _wrapper(
        self,
        function: Any,
        key: str,
        is_private: bool,
        callee: Callable[[tuple[Any, ...]], tuple[str, tuple[Any, ...]]],
        is_call: bool = True,
        is_init: bool = False,
    ) -> Any:
        """`callee` gives the expression for what is called, and the arguments that are left to write."""

        @functools.wraps(function)
        def wrapper(*args: Any, **keywords: Any) -> Any:
            if self._is_busy or threading.get_ident() != self._thread:
                return function(*args, **keywords)
            is_inner = sys._getframe(1).f_code.co_filename in self._api.files  # a generator has resumed
            is_made = is_init and id(args[0]) in self.speller.known
            self._is_busy = True
            try:
                if is_inner or is_made or self._tries >= MOST_CALLS_A_TEST:
                    return function(*args, **keywords)
                self._tries += 1
                drawn: dict[int, str] = {}
                args = tuple([self._drawn(each, drawn) for each in args])
                statement = self._statement(
                    key, is_private, callee, args, keywords if is_call else None, drawn
                )
                try:
                    result = function(*args, **keywords)
                except (TypeError, AttributeError):  # a script ends at such a call, so it gets one of its own
                    if statement:
                        self._finished.append([statement])
                    raise
                except BaseException:
                    self._add(statement, None)
                    raise
                made = self._add(statement, args[0] if is_init else result)
                return result if is_init else made
            finally:
                self._is_busy = False

        for name in ("cache_info", "cache_clear"):
            if hasattr(function, name):
                setattr(wrapper, name, getattr(function, name))
        return wrapper

    def _drawn(self, value: Any, drawn: dict[int, str]) -> Any:
        """A generator can't be looked into, so its first items are drawn, and a new one yields them again."""
        if not isinstance(value, types.GeneratorType) or id(value) in self.speller.known:
            return value
        items: list[Any] = []
        failure: list[Exception] = []
        try:
            items.extend(itertools.islice(value, MOST_ITEMS_DRAWN))
        except Exception as error:  # noqa: BLE001 - it is raised again below
            failure.append(error)

        def again() -> Iterator[Any]:
            yield from items
            if failure:
                raise failure[0]
            yield from value

        replacement = again()
        if not failure:
            try:
                drawn[id(replacement)] = f"iter({self.speller.alone(items)})"
            except Unspellable:
                return replacement
        return replacement

    def _statement(
        self,
        key: str,
        is_private: bool,
        callee: Callable[[tuple[Any, ...]], tuple[str, tuple[Any, ...]]],
        args: tuple[Any, ...],
        keywords: dict[str, Any] | None,
        drawn: dict[int, str],
    ) -> Statement | None:
        speller = self.speller
        try:
            self._note_assignments()
            speller.needs = []
            code, rest = callee(args)
            if keywords is not None:
                words = [drawn.get(id(each)) or speller.spell(each) for each in rest]
                for name, each in keywords.items():
                    value = speller.spell(each)
                    words.append(f"{name}={value}" if name.isidentifier() else f"**{{{name!r}: {value}}}")
                code += f"({', '.join(words)})"
        except Unspellable as what:
            self.uncaptured = self.uncaptured or str(what)
            return None
        except Exception:  # noqa: BLE001 - a value that breaks our spelling must not break the test
            self.uncaptured = self.uncaptured or f"a value that is passed to `{key}`"
            return None
        statement = Statement("", list(speller.needs), key, is_private)
        statement.code = f"v{statement.number} = {code}"
        return statement

    def _note_assignments(self) -> None:
        """Between two calls, a test may have set an attribute, such as the time of a clock that it made."""
        for number, before in list(self._attributes.items()):
            value, expression, needs = self.speller.known[number]
            for name, held in scalar_attributes(value).items():
                if name not in before or before[name] != held:
                    self._join(Statement(f"{expression}.{name} = {self.speller.alone(held)}", list(needs)))

    def _add(self, statement: Statement | None, result: Any) -> Any:
        """The result, as the test should get it."""
        if not statement:
            return result
        self._calls.append(statement)
        self._join(statement)
        name = f"v{statement.number}"
        is_closure = isinstance(result, types.FunctionType) and result.__code__.co_filename in self._api.files
        if is_closure and id(result) not in self._api.paths:
            key = f"{statement.key}()"
            result = self._wrapper(result, key, False, lambda args: (self.speller.spell(result), args))
        statement.gives = self._api.paths.get(id(type(result)), "")
        self._know(result, name, statement)
        if type(result) in (list, tuple):
            for at, item in enumerate(result[:MOST_OBJECTS_WATCHED]):
                self._know(item, f"{name}[{at}]", statement)
        self._attributes = {}
        for number in itertools.islice(reversed(self.speller.known), MOST_OBJECTS_WATCHED):
            self._attributes[number] = scalar_attributes(self.speller.known[number][0])
        return result

    def _know(self, value: Any, expression: str, statement: Statement) -> None:
        """A value of the standard library is written out each time that it is used, unless it has state."""
        file = getattr(sys.modules.get(type(value).__module__), "__file__", None) or "<built in>"
        has_state = not is_from_library(file) or hasattr(value, "__next__") or callable(value)
        if has_state and id(value) not in self._api.paths and not isinstance(value, (type, enum.Enum)):
            self.speller.known.setdefault(id(value), (value, expression, [statement]))

    def _join(self, statement: Statement) -> None:
        """Put it in one history with the objects that it uses. A function or a class has no history."""
        objects = [each for each in statement.needs if each.code.startswith("v")]
        histories = {id(each.history): each.history for each in objects}
        joined = [each for history in histories.values() for each in history]
        if len(joined) >= LONGEST_HISTORY:
            self._finished.append(joined)
            for each in joined:
                each.history = [each]
            joined = objects
        joined = [*joined, statement]
        for each in joined:
            each.history = joined


def scalar_attributes(value: Any) -> dict[str, Any]:
    try:
        held = object.__getattribute__(value, "__dict__")
    except (AttributeError, TypeError):
        return {}
    return {name: each for name, each in held.items() if type(each) in SCALARS and str(name)[:1].isalpha()}


def with_needs(statements: list[Statement]) -> list[Statement]:
    found = {each.number: each for each in statements}
    waiting = list(statements)
    while waiting:
        for needed in waiting.pop().needs:
            if needed.number not in found:
                found[needed.number] = needed
                waiting.append(needed)
    return [found[number] for number in sorted(found)]
