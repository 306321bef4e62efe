"""Which of the files that a program was seen to use are its input, and what they hold."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from gatekeeper.discovery.globs import matches
from gatekeeper.fuzzing.inputs.input import LARGEST_FIXTURE, Input
from gatekeeper.fuzzing.observations import Access
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.workspace.effects import HOME

_MOST_ACCESSES = 24  # of one run; a program that walks a tree makes thousands
_MOST_FIXTURES = 12
_RANK = {"looked": 0, "wrote": 1, "read": 2, "listed": 3}


@dataclass(frozen=True)
class ReadableFiles:
    baseline: Baseline
    code: Collection[str]  # the changed files, and those that have probes

    def worth_varying(self, given: Input, accesses: Sequence[Access]) -> dict[str, str]:
        """Each path, with the most telling way in which it was used."""
        found: dict[str, str] = {}
        for how, path, is_absolute in accesses:
            if len(found) < _MOST_ACCESSES and self._is_input(given, path, how, is_absolute):
                found[path] = max(how, found.get(path, how), key=_RANK.__getitem__)
        return found

    def _is_input(self, given: Input, path: str, how: str, is_absolute: bool) -> bool:
        """The program's own code, and the data in its package, are nothing that a user would change."""
        if path.startswith("..") or len(path) > 200 or {".git", "__pycache__"} & set(path.split("/")):
            return False
        if any(matches(path, glob) for glob in self.baseline.project.config.ignore_files):
            return False
        if path in (".", HOME):
            return how == "listed"
        if any(f"{file}/".startswith(f"{path}/") for file in self.code):
            return False
        if is_absolute and not any(given.path_of(word) == path for word in given.arguments):
            folders = [os.path.dirname(path), os.path.dirname(os.path.dirname(path))]
            is_in_package = any(self._read(os.path.join(each, "__init__.py")) is not None for each in folders)
            return not is_in_package and not path.endswith(".py")
        return True

    def with_contents(self, given: Input, accesses: dict[str, str]) -> Input:
        """With the files that were read, and those in listed folders, as fixtures."""
        paths = [path for path, how in accesses.items() if how == "read"]
        for folder in (path for path, how in accesses.items() if how == "listed"):
            paths += [path for path in self._files_in(folder) if not path.endswith(".py")]
        for path in paths:
            if len(given.fixtures) < _MOST_FIXTURES and not _is_set(given, path):
                data = self._read(path)
                if data is not None and len(data) <= LARGEST_FIXTURE:
                    given = given.with_text(path, data)
        return given

    def exists(self, given: Input, path: str) -> bool:
        special = dict(given.special_files)
        if path in special:
            return special[path] is not None
        return path in dict(given.fixtures) or self._read(path) is not None or bool(self._files_in(path))

    def _read(self, path: str) -> bytes | None:
        return None if path.startswith(HOME) else self.baseline.read(path)

    def _files_in(self, folder: str) -> list[str]:
        full = os.path.join(self.baseline.session.snapshot.path, self.baseline.project.from_top(folder))
        if (
            folder.startswith(HOME)
            or os.path.realpath(full) != os.path.normpath(full)
            or not os.path.isdir(full)
        ):
            return []
        paths = [os.path.normpath(os.path.join(folder, name)) for name in sorted(os.listdir(full))]
        return [path for path in paths if path not in self.code][:_MOST_FIXTURES]


def _is_set(given: Input, path: str) -> bool:
    """Whether the input already says what is at that path."""
    return any(f"{path}/".startswith(f"{each}/") for each, _ in (*given.fixtures, *given.special_files))
