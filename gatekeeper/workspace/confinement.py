"""Running a repo that the machine's owner does not trust, as the service does."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gatekeeper.workspace import files

_SETUPS_KEPT = 3  # each may be a whole install, so more would fill the disk


@dataclass(frozen=True)
class Confinement:
    """Under it, only `setup` has a network, and nothing in the repo can widen what the sandbox shows."""

    private: Path  # hidden, even if it lies in a folder that has to be shown
    setup_cache: Path  # its name must stand for all that `setup` reads, the baseline's source included

    @property
    def setup_tree(self) -> str:
        return str(self.setup_cache / "tree")

    def cached_setup(self) -> list[str] | None:
        """The paths that `setup` wrote or deleted. What it left at them is in `setup_tree`."""
        try:
            paths: list[str] = json.loads((self.setup_cache / "paths.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        os.utime(self.setup_cache)
        return paths

    def cache_setup(self, tree: str, paths: Sequence[str]) -> None:
        files.remove(str(self.setup_cache))
        os.makedirs(self.setup_tree)
        for top in paths:
            os.makedirs(os.path.dirname(os.path.join(self.setup_tree, top)), exist_ok=True)
            for path, found in files.walk(tree, top):
                files.copy_one(os.path.join(tree, path), os.path.join(self.setup_tree, path), found)
        (self.setup_cache / "paths.json").write_text(json.dumps(paths))  # last, since it marks the whole
        for old in sorted(self.setup_cache.parent.iterdir(), key=os.path.getmtime)[:-_SETUPS_KEPT]:
            files.remove(str(old))
