"""The files that make up a project's programs, as against its tests, docs and packaging."""

import os
import re
from pathlib import Path

from gatekeeper.discovery.globs import matches
from gatekeeper.workspace.git import Repo
from gatekeeper.workspace.snapshot import is_left_out

CLASSIC_SCRIPT = "tools/cli_oracle.py"

_SET_ASIDE = (
    *("**/test", "**/tests", "**/test_*.py", "**/*_test.py", "**/conftest.py"),
    *("**/test_*.sh", "**/*_test.sh", "**/*.bats"),
    *("**/doc", "**/docs", "**/documentation", "**/setup.py", "noxfile.py"),
    *("build", "dist", "oracles", CLASSIC_SCRIPT),
)


def all_files(repo: Repo, root: Path) -> list[str]:
    """The regular files below `root` that git tracks or would offer to, named from `root`."""
    folder = root.relative_to(repo.top).as_posix()
    tracked = repo.paths("ls-files", "-z", "--cached", "--", folder)
    others = repo.paths("ls-files", "-z", "--others", "--exclude-standard", "--", folder)
    offered = [path for path in others if not is_left_out(repo, path)]
    paths = {repo.top / path for path in tracked + offered}
    return sorted(os.path.relpath(path, root) for path in paths if not path.is_symlink() and path.is_file())


def is_set_aside(path: str) -> bool:
    return any(matches(path, glob) for glob in _SET_ASIDE)


def is_sample(path: str) -> bool:
    return bool(re.search(r"(^|/)(samples?|examples?|fixtures?|data|testdata|files|inputs?)/[^.]", path))


def program_files(repo: Repo, root: Path) -> list[str]:
    return [path for path in all_files(repo, root) if not is_set_aside(path)]
