"""Which files a command may reach. It errs towards too many: to name a file anywhere is to reach it."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from gatekeeper.core.encoding import for_display
from gatekeeper.core.limits import TARGET_BYTES
from gatekeeper.core.reading import head
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.toolchain.callgraph.scripts import Toolchain

_NAME = re.compile(r"[\w.+@-]+")
# Variables by which a program is told to load code that its source doesn't name.
_HOOKS = ("BASH_ENV", "ENV", "PYTHONSTARTUP", "PYTHONBREAKPOINT", "PYTHONWARNINGS")


def is_loaded_unasked(path: str) -> bool:
    """Whether Python may import it though no script of the project does."""
    return path.endswith(".py") and _module(path) in {
        *sys.stdlib_module_names,
        "sitecustomize",
        "usercustomize",
    }


def _module(path: str) -> str:
    return Path(path).parent.name if path.endswith("/__init__.py") else Path(path).stem


class Reach:
    def __init__(self, root: Path, toolchain: Toolchain, files: list[str]) -> None:
        self._root, self._toolchain, self._files = root, toolchain, set(files)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for name, path in (*((path, path) for path in files), *toolchain.aliases.items()):
            self._by_name[os.path.basename(name)].add(path)
        self._odd_names = [name for name in self._by_name if not _NAME.fullmatch(name)]
        self._next: dict[str, set[str]] = {}

    def of(self, scenario: Scenario) -> set[str] | None:
        """None if it may reach any file."""
        start = self._toolchain.started_by(scenario.argv, scenario.cwd)
        if start.has_dynamic_access or not scenario.env.keys().isdisjoint(_HOOKS):
            return None
        given = "\n".join([*scenario.argv, *scenario.env.values(), for_display(scenario.stdin)])
        reached, waiting = set(), [*start.targets, *self._named_in(given)]
        while waiting:
            if (path := waiting.pop()) not in reached:
                reached.add(path)
                script = self._toolchain.scripts.get(path)
                if script.has_dynamic_access if script else (self._root / path).stat().st_size > TARGET_BYTES:
                    return None
                waiting += self._following(path)
        scripts = [self._toolchain.scripts[path] for path in reached if path in self._toolchain.scripts]
        borrowed = {name for script in scripts for name in script.borrows}
        return None if borrowed.difference(*(script.defines for script in scripts)) else reached

    def _following(self, path: str) -> set[str]:
        if path not in self._next:
            script = self._toolchain.scripts.get(path)
            found = {target for call in script.calls for target in call.targets} if script else set()
            # Which of two files with one name is meant may hang on a search path, or on the current folder.
            found.update(
                twin for twin in self._by_name[os.path.basename(path)] if _module(twin) == _module(path)
            )
            if path.endswith(".py"):
                found.update(
                    self._files.intersection(f"{folder}/__init__.py" for folder in Path(path).parents)
                )
            text = head(self._root / path, TARGET_BYTES)
            self._next[path] = found.union(
                self._named_in(re.sub(r"(?m)^\s*#.*", "", text) if script else text)
            )
        return self._next[path]

    def _named_in(self, text: str) -> Iterator[str]:
        words = {form for word in _NAME.findall(text) for form in (word, word.strip(".@-"), word[2:])}
        for name in words.union(name for name in self._odd_names if name in text):
            yield from self._by_name.get(name, ())
