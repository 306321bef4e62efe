"""Reading a batch: a folder with one TOML file for each program. benchmarks/README.md gives the format.

Nothing here imports Gatekeeper, so that a batch's author can use it without seeing the gate.
"""

from __future__ import annotations

import shutil
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.releases import release


@dataclass(frozen=True)
class Patch:
    id: str
    label: str  # "right" or "wrong"
    what: str
    edits: list[list[Any]]  # each is [path, old text, new text], or [path, first line, last line, new text]
    witness: dict[str, Any] | None = None  # argv, and maybe stdin, env and files
    verdict: str | None = None  # what the gate is known to say, in a regression set

    def changed_files(self, root: Path) -> dict[str, bytes]:
        """The new bytes of each file that it edits in the unpatched program at `root`."""
        texts: dict[str, str] = {}
        for path, *place, new in self.edits:
            if path not in texts:
                texts[path] = (root / path).read_bytes().decode()
            if len(place) == 2:
                lines = texts[path].splitlines(keepends=True)
                lines[place[0] - 1 : place[1]] = [new]
                texts[path] = "".join(lines)
            elif texts[path].count(place[0]) == 1:
                texts[path] = texts[path].replace(place[0], new)
            else:
                raise ValueError(f"{self.id}: {path} does not hold this exactly once: {place[0]!r}")
        return {path: text.encode() for path, text in texts.items()}


@dataclass(frozen=True)
class Program:
    name: str
    scenarios: list[dict[str, Any]]
    patches: list[Patch]
    files: Mapping[str, str] = field(default_factory=dict)
    download: Mapping[str, Any] | None = (
        None  # the name and version of a wheel, and the paths to take from it
    )
    generator: str = ""  # the author's own maker of inputs, which only `check` runs

    @classmethod
    def read(cls, path: Path) -> Program:
        data = tomllib.loads(path.read_text("utf-8"))
        patches = [Patch(**each) for each in data.pop("patch")]
        return cls(path.stem, data.pop("scenario"), patches, **data)

    def write(self, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        if self.download:
            wheel = release(self.download["name"], self.download["version"])
            for path in self.download["paths"]:
                if (wheel / path).is_dir():
                    shutil.copytree(wheel / path, root / path)
                else:
                    shutil.copyfile(wheel / path, root / path)
        for path, text in self.files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(text.encode())


def read_batch(folder: Path) -> list[Program]:
    return [Program.read(path) for path in sorted(folder.glob("*.toml"))]
