"""One version of a project's Python files, and which file each import means. Files are parsed as they are needed."""

from __future__ import annotations

import ast
import posixpath
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from gatekeeper.languages.python.proof.module import Module, ProofFailed

INIT = "__init__.py"


class Index:
    def __init__(
        self,
        sources: Mapping[str, bytes],
        is_program: Callable[[str], bool],
        parsed: dict[bytes, Module | None],
    ) -> None:
        """`parsed` is shared with other indexes, so that a file that they all hold is parsed once."""
        self.sources = sources
        self.is_program = is_program
        self._parsed = parsed
        self._replaced: dict[str, Module] = {}

    def with_modules(self, modules: Mapping[str, Module]) -> Index:
        index = Index(self.sources, self.is_program, self._parsed)
        index._replaced = dict(modules)
        return index

    def module(self, path: str) -> Module:
        """An empty one for a file that is not there or can't be read. `is_readable` tells them from the rest."""
        return self._replaced.get(path) or self._parse(path) or Module(ast.Module([], []), b"")

    def is_readable(self, path: str) -> bool:
        return path in self.sources and self._parse(path) is not None

    def _parse(self, path: str) -> Module | None:
        data = self.sources.get(path, b"")
        if data not in self._parsed:
            try:
                self._parsed[data] = Module.parse(data)
            except ProofFailed:
                self._parsed[data] = None
        return self._parsed[data]

    def holding(self, *words: str, with_tests: bool = False) -> Iterator[tuple[str, Module]]:
        """The program's files in whose text one of the words stands, perhaps as part of another."""
        # A private name is mangled in the tree, and one that is not ASCII is normalised there.
        wanted = [(word if word.endswith("__") else word.rpartition("__")[2]).encode() for word in words]
        is_ascii = all(word.isascii() for word in words)
        for path, data in self.sources.items():
            if (with_tests or self.is_program(path)) and (
                any(word in data for word in wanted) or not (is_ascii or data.isascii())
            ):
                yield path, self.module(path)

    def uses(self, *words: str) -> str | None:
        """One of these that the program has as a name or in a string."""
        for word in words:
            if any(word in module.uses or word in module.quoted for _, module in self.holding(word)):
                return word
        return None

    def root_of(self, path: str) -> str:
        """The folder from which it is imported."""
        folder = posixpath.dirname(path)
        while folder not in ("", "..") and posixpath.join(folder, INIT) in self.sources:
            folder = posixpath.dirname(folder)
        return folder

    def name_of(self, path: str) -> str:
        """The dotted name by which it is imported."""
        return dotted(path.removeprefix(self.root_of(path)).lstrip("/"))

    def packages_of(self, path: str) -> list[str]:
        """The `__init__.py` files that run before it, outermost first."""
        found = []
        folder, root = posixpath.dirname(path), self.root_of(path)
        while folder != root:
            found.append(posixpath.join(folder, INIT))
            folder = posixpath.dirname(folder)
        return [each for each in reversed(found) if each != path]

    def find(self, importer: str, name: str, level: int = 0) -> str | None:
        """The project's file for an import. A package with no `__init__.py` gets the path that one would have."""
        if level:
            folder = posixpath.normpath(posixpath.join(importer, *[".."] * level))
            return self._below("" if folder == "." else folder, name)
        own_root = self.root_of(importer)
        if name.partition(".")[0] in sys.stdlib_module_names:
            is_script = posixpath.dirname(importer) == own_root
            found = self._below(own_root, name) if is_script else None
            return found if found in self.sources else None
        candidates = [self._below(root, name) for root in (own_root, "", "src", *self._roots)]
        # As in Python, a folder with no `__init__.py` counts only if there is nothing else of that name.
        return next(
            (path for path in candidates if path in self.sources), next(filter(None, candidates), None)
        )

    def submodule(self, package: str, name: str) -> str | None:
        return self._below(posixpath.dirname(package), name) if posixpath.basename(package) == INIT else None

    def _below(self, folder: str, name: str) -> str | None:
        stem = posixpath.join(folder, *name.split(".")).rstrip("/")
        package = posixpath.join(stem, INIT)
        if package in self.sources:
            return package
        if f"{stem}.py" in self.sources:
            return f"{stem}.py"
        return package if stem in self._folders else None

    @cached_property
    def _folders(self) -> set[str]:
        return {path[:at] for path in self.sources for at, char in enumerate(path) if char == "/"}

    @cached_property
    def _roots(self) -> list[str]:
        return sorted({self.root_of(path) for path in self.sources if self.is_program(path)})


def dotted(path: str) -> str:
    return path.removesuffix(".py").replace("/", ".").removesuffix(".__init__")


def unmangled(name: str) -> str:
    """`__x` for `_Class__x`."""
    at = name.find("__", 1)
    return name[at:] if name.startswith("_") and at > 1 and not name.endswith("__") else name
