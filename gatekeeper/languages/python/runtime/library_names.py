"""Exits with 0 if libraries make no use of a name: `class NAME DOTTED_CLASS`, or `modules NAME MODULE...`."""

from __future__ import annotations

import abc
import contextlib
import importlib
import inspect
import pkgutil
import re
import sys
import types
from collections.abc import Iterator

LIST_MEMBERS = frozenset(("dir", "getmembers"))
HOOKS = ("__init_subclass__", "__getattribute__", "__getattr__")


def code_in(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from code_in(constant)


def code_of(owner: type) -> Iterator[types.CodeType]:
    for member in vars(owner).values():
        function = member.__func__ if type(member) in (staticmethod, classmethod) else member
        if type(function) is types.FunctionType:
            yield from code_in(function.__code__)


def could_build(code: types.CodeType, name: str) -> bool:
    """As `getattr(self, "do_" + command)` does."""
    texts = [constant for constant in code.co_consts if isinstance(constant, str)]
    prefixes = [re.split(r"%s|\{", text)[0] for text in texts]
    return name in texts or any(
        len(each) > 2 and each.endswith("_") and name.startswith(each) for each in prefixes
    )


def is_known_to_class(name: str, dotted: str) -> bool:
    base = pkgutil.resolve_name(dotted)
    if type(base) not in (type, abc.ABCMeta) or hasattr(base, name):
        return True
    for ancestor in base.__mro__:
        module = sys.modules[ancestor.__module__]
        if ancestor.__module__ == "typing" or not getattr(module, "__file__", "").endswith(".py"):
            continue
        if any(hook in vars(ancestor) for hook in HOOKS):
            return True
        if not name.startswith("_") and any(
            LIST_MEMBERS.intersection(code.co_names) for code in code_of(ancestor)
        ):
            return True
        # The functions beside a class often call its hooks.
        for code in code_in(compile(inspect.getsource(module), dotted, "exec")):
            if name in code.co_names or could_build(code, name):
                return True
    return False


def is_known_to_modules(name: str, modules: list[str]) -> bool:
    for each in modules:
        with contextlib.suppress(ImportError):  # an optional one, whose objects then can't turn up here
            importlib.import_module(each)
    if any(
        name in vars(module) for module in list(sys.modules.values()) if isinstance(module, types.ModuleType)
    ):
        return True
    classes = [object]
    for owner in classes:  # the list grows as we go
        if name in vars(owner) or any(
            name in code.co_names or name in code.co_consts for code in code_of(owner)
        ):
            return True
        classes += [each for each in type.__subclasses__(owner) if each.__base__ is owner]
    return False


if __name__ == "__main__":
    question, asked, *subjects = sys.argv[1:]
    sys.exit(
        is_known_to_class(asked, subjects[0]) if question == "class" else is_known_to_modules(asked, subjects)
    )
