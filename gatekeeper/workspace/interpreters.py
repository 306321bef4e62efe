"""The Python interpreters that a project's commands run on, asked about source code outside any sandbox."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gatekeeper.core.reading import head
from gatekeeper.core.shebang import read_shebang
from gatekeeper.workspace.environment import scenario_environment
from gatekeeper.workspace.git import Repo

_PYTHON = re.compile(r"python[\d.]*")
_BEHIND_A_WRAPPER = (
    ".venv/bin/python",
    "python3",
    "python",
    *(f"python3.{minor}" for minor in range(12, 20)),
)
_PATIENCE = 60  # seconds


@dataclass(frozen=True)
class Interpreter:
    path: str
    folder: Path  # where it is started, since pyenv picks a version by that
    version: tuple[int, ...] = ()

    def run(self, script: str, stdin: bytes = b"") -> bytes | None:
        """What a script of ours prints; None if it fails. Nothing of the project or its packages is loaded."""
        argv = [self.path, "-I", "-S", "-W", "ignore", "-c", script]
        env = {**scenario_environment(()), "HOME": str(Path.home())}
        try:
            done = subprocess.run(
                argv,
                input=stdin,
                capture_output=True,
                cwd=self.folder,
                env=env,
                timeout=_PATIENCE,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            return None
        return done.stdout


def find_interpreters(
    repo: Repo, root: Path, programs: Iterable[tuple[Path, str]], *, is_trusted: bool
) -> list[Interpreter]:
    """`programs` are the first words of the project's commands, each with the folder that it runs in.

    A file that git tracks is judged code, and is never run here. A repo that is not trusted can pick only
    among the interpreters on our own PATH.
    """
    named = list(_named_by(programs))
    if not named:
        named = [(root, word) for word in _BEHIND_A_WRAPPER]
    found = []
    for folder, word in dict.fromkeys(named):
        if "/" not in word:
            path = shutil.which(word)
        elif is_trusted:
            path = shutil.which(folder / word)
        else:
            path = shutil.which(os.path.basename(word))
        if not path or _is_tracked(repo, Path(path).resolve()):
            continue
        interpreter = Interpreter(os.path.abspath(path), folder if is_trusted else Path("/"))
        if version := interpreter.run("import sys; sys.stdout.buffer.write(bytes(sys.version_info[:2]))"):
            found.append(replace(interpreter, version=tuple(version)))
    return found


def _named_by(programs: Iterable[tuple[Path, str]]) -> Iterator[tuple[Path, str]]:
    for folder, program in programs:
        words: Sequence[str] = [program]
        script = folder / program if "/" in program else shutil.which(program)
        if script and not _PYTHON.fullmatch(os.path.basename(program)):
            shebang = read_shebang(head(Path(script)))
            words = shebang.command if shebang else ()
        for word in words:
            if _PYTHON.fullmatch(os.path.basename(word)):
                yield folder, word


def _is_tracked(repo: Repo, path: Path) -> bool:
    return path.is_relative_to(repo.top) and bool(repo.paths("ls-files", "-z", "--", str(path)))
