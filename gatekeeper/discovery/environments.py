"""The Python environments that a project may have been installed in. They are found by their files alone."""

import base64
import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from gatekeeper.core.reading import head


def pythons_of(root: Path, top: Path) -> list[str]:
    """Commands that start their interpreters, the likeliest first. One within the repo counts from `root`."""
    folders = [
        root / os.environ.get("UV_PROJECT_ENVIRONMENT", ".venv"),
        root / "venv",
        root / "env",
        top / ".venv",
    ]
    folders += [Path(os.environ[name]) for name in ("VIRTUAL_ENV",) if os.environ.get(name)]
    folders += [*_of_poetry(root), *_of_conda(root)]
    on_path = {
        os.path.dirname(found): name for name in ("python3", "python") if (found := shutil.which(name))
    }
    commands = []
    for folder in folders:
        python = folder / "bin/python"
        if python.is_relative_to(top) and python.exists():
            commands.append(os.path.relpath(python, root))
        elif python.exists():
            commands.append(on_path.get(str(python.parent), str(python)))
    return list(dict.fromkeys([*commands, *on_path.values()]))


def _of_poetry(root: Path) -> list[Path]:
    """Poetry names an environment for the project, a digest of its folder, and the version of Python."""
    cache = os.environ.get("POETRY_CACHE_DIR") or Path(
        os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pypoetry"
    )
    home = Path(os.environ.get("POETRY_VIRTUALENVS_PATH") or Path(cache, "virtualenvs"))
    digest = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(root)).digest()).decode()[:8]
    return sorted(home.glob(f"*-{digest}-py*"), reverse=True)


def _of_conda(root: Path) -> Iterator[Path]:
    """The one that the project's file names, among those that conda has on record."""
    declared = head(root / "environment.yml") + head(root / "environment.yaml")
    if name := re.search(r"""^name:\s*["']?([\w.-]+)""", declared, re.MULTILINE):
        for line in head(Path.home() / ".conda/environments.txt", 1 << 16).splitlines():
            if Path(line).name == name[1]:
                yield Path(line)
