"""The workspace of one run: a snapshot of the repo, and scratch trees to work in side by side."""

import os
import queue
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from gatekeeper.core.limits import MIB
from gatekeeper.workspace import files, sandbox
from gatekeeper.workspace.caps import Caps
from gatekeeper.workspace.confinement import Confinement
from gatekeeper.workspace.environment import scenario_environment
from gatekeeper.workspace.git import Repo
from gatekeeper.workspace.installs import Installs, find_installs
from gatekeeper.workspace.process import Supervisor
from gatekeeper.workspace.sandbox.bubblewrap import mounted_objects
from gatekeeper.workspace.sandbox.view import View
from gatekeeper.workspace.scratch import Overlay, Scratch, ScratchConfig
from gatekeeper.workspace.snapshot import Listing, Snapshot, list_tree
from gatekeeper.workspace.store import Store, open_store

Item = TypeVar("Item")
Done = TypeVar("Done")

_SMALL_REPO = 2000  # entries; a further copy of so few costs next to nothing
# The fewest trees keep a waiting program from holding up the rest. The most bound the use of disk.
_TREES_OF_A_SMALL_REPO = (4, 8)
_TREES_OF_A_LARGE_REPO = (2, 4)
# Past these, a lent path is never copied, since every scratch tree would hold it.
_MOST_COPIED_ENTRIES = 50_000
_MOST_COPIED_BYTES = 500 * MIB


@dataclass(frozen=True)
class WorkspaceSettings:
    sandbox_mode: str
    sandbox_paths: tuple[str, ...]  # more folders for the sandbox to show, as the user wrote them
    caps: Caps
    # Gatekeeper's own folders, which no judged program may see.
    cache_folder: Path
    config_folder: Path


class Workspace:
    """Lets programs run side by side, without one seeing what another wrote.

    Each borrows a scratch tree from a small pool. The trees are kept between runs of Gatekeeper, and only
    the paths that changed are copied again, so a large repo is copied once.
    """

    def __init__(self, store: Store, config: ScratchConfig, consent: bool, large: Sequence[str]) -> None:
        self._store = store
        self.config = config
        self.snapshot = config.snapshot
        self.sandbox = config.sandbox.name
        self.confines = config.sandbox.abilities.confines
        self.has_consent = consent  # the user has switched the sandbox off
        self.large = list(large)  # the ignored paths that are lent read-only for their size
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        small = len(self.snapshot.manifest) < _SMALL_REPO
        fewest, most = _TREES_OF_A_SMALL_REPO if small else _TREES_OF_A_LARGE_REPO
        self._size = min(max(cores, fewest), most)
        self._open: dict[int, Scratch] = {}
        self._free: queue.PriorityQueue[int] = queue.PriorityQueue()
        for number in range(self._size):
            self._free.put(number)
        # One pool for the whole run: a sandbox dies with the thread that started it.
        self._threads = ThreadPoolExecutor(self._size)

    @contextmanager
    def scratch(self) -> Iterator[Scratch]:
        """A scratch tree for the caller alone."""
        number = self._free.get()
        try:
            if number not in self._open:
                stale = self._store.stale.pop(number, None)
                self._open[number] = Scratch(str(self._store.folder / str(number)), self.config, stale)
            yield self._open[number]
        finally:
            self._free.put(number)

    def map(self, work: Callable[[Item, Scratch], Done], items: Iterable[Item]) -> list[Done]:
        def in_scratch(item: Item) -> Done:
            with self.scratch() as scratch:
                return work(item, scratch)

        return self.at_once(in_scratch, items)

    def at_once(self, work: Callable[[Item], Done], items: Iterable[Item]) -> list[Done]:
        return list(self._threads.map(work, items))

    @contextmanager
    def stopping_on_error(self) -> Iterator[None]:
        """On Ctrl-C or an error, end all work before what it uses is closed."""
        try:
            yield
        except BaseException:
            self._stop()
            raise

    def _stop(self) -> None:
        self.config.supervisor.stop()
        self._threads.shutdown(cancel_futures=True)

    def rebase(self, overlay: Overlay) -> None:
        """Make `overlay` part of the snapshot."""
        self._spread(self.snapshot.put(overlay))

    def keep(self, scratch: Scratch) -> list[str]:
        """Make what a command has written in `scratch` part of the snapshot, and say where it wrote."""
        touched = [path for path in scratch.touched() if path.partition("/")[0] != ".git"]
        self.take(scratch.tree, touched)
        scratch.reset()
        return touched

    def take(self, tree: str, paths: Sequence[str]) -> None:
        self.snapshot.take(tree, paths)
        self._spread(set(paths))

    def copy_large_paths(self) -> bool:
        """Copy what was lent for its size, as far as that is affordable, so that programs can write there."""
        top = self.config.top
        entries = 0
        size = 0
        chosen = []
        for path in self.large:
            sizes = [
                found.st_size for _, found in islice(files.walk(str(top), path), _MOST_COPIED_ENTRIES + 1)
            ]
            if entries + len(sizes) <= _MOST_COPIED_ENTRIES and size + sum(sizes) <= _MOST_COPIED_BYTES:
                entries += len(sizes)
                size += sum(sizes)
                chosen.append(path)
        for path in chosen:
            self.large.remove(path)
            self.config.view.lent.remove(top / path)
        self.snapshot.take(str(top), chosen, skip_secrets=True)
        self._spread(set(chosen))
        return bool(chosen)

    def _spread(self, changed: set[str]) -> None:
        for stale in self._store.stale.values():
            stale |= changed
        for scratch in self._open.values():
            scratch.refresh(changed)

    def close(self, *, tidy: bool) -> None:
        self._stop()
        for number, scratch in self._open.items():
            scratch.close()
            self._store.stale[number] = set()
        if tidy:
            self._store.manifest = self.snapshot.manifest
            self._store.save()


@contextmanager
def open_workspace(
    repo: Repo,
    root: Path,
    settings: WorkspaceSettings,
    commands: Sequence[Sequence[str]],
    pass_env: Sequence[str],
    installs_itself: bool,
    confinement: Confinement | None = None,
) -> Iterator[Workspace]:
    """`commands` are those that will run. `installs_itself` says that one will write into ignored folders."""
    mode = settings.sandbox_mode
    if confinement and mode in ("auto", "off"):
        mode = "require"
    box = sandbox.choose(mode)
    private = [settings.cache_folder, settings.config_folder]
    env = scenario_environment(pass_env)
    # The repo's files and commands name folders for the sandbox to show, so a confined one is not asked.
    nowhere = Path(os.devnull)
    installs = (
        find_installs(nowhere, nowhere, (), env)
        if confinement
        else find_installs(repo.top, root, commands, env)
    )
    with open_store(settings.cache_folder, repo.top, box.name) as store:
        listing = list_tree(
            repo,
            lend_installs=not installs_itself,
            lend_ignored=box.abilities.confines and not installs_itself,
            avoid={str(folder.resolve()) for folder in private},
        )
        _add_built_files(listing, repo, installs)
        snapshot = Snapshot(str(store.folder / "snapshot"), store.manifest)
        changed = snapshot.update(listing, link_lent=not box.abilities.mounts_tree)
        if ".git" in changed:
            objects = [str(folder) for folder in repo.object_folders()]
            if box.abilities.mounts_tree:
                objects = [mounted_objects(number) for number in range(len(objects))]
            snapshot.add_git(repo, objects)
        for stale in store.stale.values():
            stale |= changed
        extra = [root / Path(path).expanduser() for path in settings.sandbox_paths]
        if confinement:
            private.append(confinement.private)
        view = View.of(repo, installs, listing.lent, extra, private)
        config = ScratchConfig(
            repo.top, snapshot, box, view, settings.caps, Supervisor(), env, installs.import_roots
        )
        workspace = Workspace(store, config, consent=mode == "off", large=listing.large)
        tidy = True
        try:
            yield workspace
        except (KeyboardInterrupt, OSError):
            tidy = False  # it may have struck in the middle of a copy
            raise
        finally:
            workspace.close(tidy=tidy)


def _add_built_files(listing: Listing, repo: Repo, installs: Installs) -> None:
    """The repo's package stands in for a wheel's copy, so it needs the files that only the build made."""
    for source, copy in installs.twins:
        package = source.relative_to(repo.top).as_posix()
        built = {}
        for path, _ in files.walk(str(copy)):
            if "__pycache__" not in path and f"{package}/{path}" not in listing.manifest:
                built[f"{package}/{path}"] = str(copy / path)
        deleted = set(repo.paths("ls-files", "-z", "--", package)) if built else set()
        for path, file in built.items():
            if path not in deleted:
                listing.borrow(path, file)
