"""The quoted texts of a script that is not parsed, and of the modules that it names."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from gatekeeper.core.limits import TARGET_BYTES
from gatekeeper.core.reading import head
from gatekeeper.discovery import inventory
from gatekeeper.toolchain.audit.phrases import Source
from gatekeeper.toolchain.callgraph.facts import UNKNOWN, Text
from gatekeeper.workspace.git import Repo

_MODULES = (".cjs", ".js", ".lua", ".mjs", ".php", ".pl", ".pm", ".rb")
_LOADS = re.compile(r"(?m)\b(?:require|include|import|use)(?:_\w+)?\b(.*)")
_QUOTED_OR_COMMENT = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`)|(?:#|//).*""")


class Quotes:
    def __init__(self, repo: Repo, root: Path) -> None:
        self._repo, self._root = repo, root

    def of(self, script: str) -> Iterator[Source]:
        loads = " ".join(_LOADS.findall(head(self._root / script, TARGET_BYTES)))
        named = set(re.findall(r"[\w-]+", loads))
        for path in (script, *(module for module in self._modules if Path(module).stem in named)):
            for line, row in enumerate(head(self._root / path, TARGET_BYTES).split("\n"), 1):
                if parts := [part[1:-1] for part in _QUOTED_OR_COMMENT.findall(row) if part]:
                    yield path, Text(line, re.sub(r"\$\{?\w+\}?", UNKNOWN, UNKNOWN.join(parts)), "printed")

    @cached_property
    def _modules(self) -> list[str]:
        return [path for path in inventory.program_files(self._repo, self._root) if path.endswith(_MODULES)]
