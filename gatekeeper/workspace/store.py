"""The folder in the user's cache where a repo's snapshot and scratch trees wait between runs."""

import marshal
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.workspace import files
from gatekeeper.workspace.locks import claim, claim_free
from gatekeeper.workspace.snapshot import Manifest

_LAYOUT = "trees-1"  # a new layout gets a new name, and so starts afresh
_UNUSED_SECONDS = 14 * 24 * 3600  # keeps the copies of forgotten repos from filling the cache


@dataclass
class Store:
    """`stale` lists, for each scratch tree that is fit to reuse, where it differs from the snapshot."""

    folder: Path
    manifest: Manifest = field(default_factory=dict)
    stale: dict[int, set[str]] = field(default_factory=dict)

    def save(self) -> None:
        (self.folder / "state.new").write_bytes(marshal.dumps((self.manifest, self.stale)))
        (self.folder / "state.new").replace(self.folder / "state")


@contextmanager
def open_store(cache: Path, top: Path, kind: str) -> Iterator[Store]:
    """Claim a folder that no other run is using. It counts as spoilt until `save` says otherwise."""
    trees = cache.resolve() / _LAYOUT
    try:
        trees.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder, lock = claim_free(trees, f"{kind}:{top}")
    except OSError as error:
        message = f"can't write to {trees} ({error.strerror}). Point XDG_CACHE_HOME at a writable folder."
        raise GatekeeperError(Status.FAILED, Reason.NO_CACHE, message) from None
    try:
        store = Store(folder)
        try:
            store.manifest, store.stale = marshal.loads((folder / "state").read_bytes())
            (folder / "state").unlink()
        except (OSError, EOFError, ValueError, TypeError):
            files.remove(str(folder))
            folder.mkdir()
            (folder / "repo").symlink_to(top)
            _sweep(trees)
        yield store
    finally:
        os.close(lock)


def _sweep(trees: Path) -> None:
    """Remove the folders of repos that are gone or long unused, and those that a killed run left."""
    for folder in (path.with_suffix("") for path in trees.glob("*.lock")):
        if (lock := claim(folder)) is not None:
            state = files.lstat(str(folder / "state"))
            if not (state and time.time() - state.st_mtime < _UNUSED_SECONDS and (folder / "repo").exists()):
                files.remove(str(folder))
                folder.with_suffix(".lock").unlink()
            os.close(lock)
