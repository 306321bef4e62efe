"""Reading a batch: a folder with one TOML file for each library. benchmarks/README.md gives the format.

Nothing here imports Gatekeeper, so that a batch's author can use it without seeing the gate.
"""

from __future__ import annotations

import contextlib
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.cleanups.batch import Patch
from benchmarks.releases import release


@dataclass(frozen=True)
class Library:
    name: str
    patches: list[Patch]
    version: str
    sha256: str  # of the sdist, which holds the tests
    requires: list[str]  # pinned: pytest, and whatever else the tests import
    exerciser: str  # the author's own script of random calls, which only `check` runs
    remove: list[str] = field(default_factory=list)  # files of the sdist that are left out

    @classmethod
    def read(cls, path: Path) -> Library:
        data = tomllib.loads(path.read_text("utf-8"))
        patches = [Patch(**each) for each in data.pop("patch", [])]
        return cls(path.stem, patches, **data)

    def write(self, root: Path) -> Path:
        """Unpack it as a developer has it: installed, editable, in its own `.venv`. Gives that Python."""
        python = root / ".venv/bin/python"
        if not root.exists():
            shutil.copytree(release(self.name, self.version, self.sha256), root)
            for path in self.remove:
                (root / path).unlink()
            subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / ".venv"], check=True)
            pip = [sys.executable, "-m", "pip", "--python", str(python), "install", "--quiet"]
            subprocess.run([*pip, *self.requires, "--editable", root], check=True)
        return python


@contextlib.contextmanager
def applied(patch: Patch, root: Path) -> Iterator[None]:
    changed = patch.changed_files(root)
    before = {path: (root / path).read_bytes() for path in changed}
    try:
        for path, data in changed.items():
            (root / path).write_bytes(data)
        yield
    finally:
        for path, data in before.items():
            (root / path).write_bytes(data)


def read_batch(folder: Path) -> list[Library]:
    return [Library.read(path) for path in sorted(folder.glob("*.toml"))]
