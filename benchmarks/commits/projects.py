"""Read the labelled commits in `projects/`, and set up what it takes to run their programs.

Each file there describes one program:

- `set`: "development" or "held-out".
- `launch`, `env`, `requires`: how to start it from the root of its tree, and the pinned requirements
  that it needs, indirect ones too. A commit may replace any of the three, for itself and its parent.
- `[files]`: sample inputs by their paths, all under `samples/`.
- `[[scenario]]`: `name`, `args`, `stdin`, and `files`, the globs of the files that the run writes.
- `[[commit]]`: `id`, `label`, `kind` and, if the label is "wrong", a `witness` on which it differs from
  its parent: `args`, `stdin`, and `files`, a table of further inputs. Neither the scenarios nor the
  exported trees hold anything of a witness.
"""

from __future__ import annotations

import hashlib
import io
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.releases import CACHE

FOLDER = Path(__file__).parent / "projects"


@dataclass(frozen=True)
class Scenario:
    name: str
    args: tuple[str, ...]
    stdin: str | None
    files: tuple[str, ...]


@dataclass(frozen=True)
class Witness:
    args: tuple[str, ...]
    stdin: str | None
    files: Mapping[str, str]


@dataclass(frozen=True)
class Commit:
    """A labelled commit. `launch`, `env` and `requires` are the project's unless it has its own."""

    id: str
    label: str
    kind: str
    witness: Witness | None
    launch: tuple[str, ...]
    env: Mapping[str, str]
    requires: tuple[str, ...]

    @property
    def parent(self) -> str:
        return f"{self.id}^"


@dataclass(frozen=True)
class Project:
    name: str
    set: str
    files: Mapping[str, str]
    scenarios: tuple[Scenario, ...]
    commits: tuple[Commit, ...]

    def scenarios_for(self, commit: Commit) -> list[dict[str, Any]]:
        """The scenarios as whole command lines, to be run at the commit or at its parent."""
        entries = []
        for scenario in self.scenarios:
            entry: dict[str, Any] = {"name": scenario.name, "argv": [*commit.launch, *scenario.args]}
            if scenario.stdin is not None:
                entry["stdin"] = scenario.stdin
            if commit.env:
                entry["env"] = dict(commit.env)
            if scenario.files:
                entry["files"] = list(scenario.files)
            entries.append(entry)
        return entries

    def write_tree(self, clones: Path, revision: str, root: Path) -> None:
        """Export a revision of the clone `clones / name` into `root`, and add the samples."""
        archive = _output_of("git", "-C", str(clones / self.name), "archive", "--format=tar", revision)
        root.mkdir(parents=True, exist_ok=True)
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extractall(root, filter="data")
        write_files(self.files, root)

    def environment_for(self, commit: Commit) -> Path:
        """The folder to put first on PATH, so that `python` has the commit's requirements and no more."""
        requires = sorted(commit.requires)
        digest = hashlib.sha256("\n".join([sys.base_prefix, sys.version, *requires]).encode()).hexdigest()
        folder = CACHE / "commit-environments" / digest[:16]
        if not folder.is_dir():
            _make_environment(folder, requires)
        return folder / "bin"


def read_projects() -> list[Project]:
    return [_read_project(path) for path in sorted(FOLDER.glob("*.toml"))]


def write_files(files: Mapping[str, str], root: Path) -> None:
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def _read_project(path: Path) -> Project:
    table = tomllib.loads(path.read_text(encoding="utf-8"))
    return Project(
        name=path.stem,
        set=table["set"],
        files=table["files"],
        scenarios=tuple(
            Scenario(entry["name"], tuple(entry["args"]), entry.get("stdin"), tuple(entry.get("files", ())))
            for entry in table["scenario"]
        ),
        commits=tuple(_read_commit(entry, table) for entry in table["commit"]),
    )


def _read_commit(entry: dict[str, Any], project: dict[str, Any]) -> Commit:
    settings = project | entry
    witness = None
    if found := entry.get("witness"):
        witness = Witness(tuple(found["args"]), found.get("stdin"), found.get("files", {}))
    return Commit(
        id=entry["id"],
        label=entry["label"],
        kind=entry["kind"],
        witness=witness,
        launch=tuple(settings["launch"]),
        env=settings.get("env", {}),
        requires=tuple(settings["requires"]),
    )


def _make_environment(folder: Path, requires: list[str]) -> None:
    """Build it aside and move it into place, so that an interrupted run leaves no half of one."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as temporary:
        fresh = Path(temporary) / "environment"
        _output_of(sys.executable, "-m", "venv", "--without-pip", str(fresh))
        if requires:
            python = str(fresh / "bin" / "python")
            _output_of(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", *requires)
        if not folder.exists():  # another run may have got there first
            fresh.rename(folder)


def _output_of(*command: str) -> bytes:
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode:
        raise SystemExit(f"`{' '.join(command)}` failed:\n{done.stderr.decode(errors='replace')}")
    return done.stdout
