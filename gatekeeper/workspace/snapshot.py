"""A frozen copy of the working tree: uncommitted, untracked and ignored files included, secrets left out."""

import os
import re
import stat
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from gatekeeper.core.limits import MIB
from gatekeeper.workspace import files
from gatekeeper.workspace.files import Content
from gatekeeper.workspace.git import Repo, grep

Manifest = dict[str, tuple[int, ...]]
"""For each path, facts about its source that change whenever the source does."""

_LEFT_OUT = frozenset({".git", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"})
_SECRETS = re.compile(r"\.envrc|\.env(\.(?!example$|sample$|template$|dist$).+)?")
_GIT_FILES = ("HEAD", "index")
_SHARED_GIT_FILES = ("packed-refs", "refs", "reftable", "shallow", "info/exclude")
_LENT = (-1,)
_UNKNOWN = (-2,)  # equal to no real key, so the path is copied afresh next time
# An ignored folder or file past these is lent, since it would be copied into every scratch tree.
_LARGE_ENTRIES = 5000
_LARGE_FOLDER_BYTES = 200 * MIB
_LARGE_FILE_BYTES = 20 * MIB


def holds_secrets(name: str) -> bool:
    return name.startswith(".env") and bool(_SECRETS.fullmatch(name))


def is_left_out(repo: Repo, path: str) -> bool:
    """Whether an untracked file is a cache, a secret or part of an install, and so no part of the project."""
    parts = path.split("/")
    installed = any(_is_install(str(repo.top / parent)) for parent in files.parents(path))
    return installed or holds_secrets(parts[-1]) or not _LEFT_OUT.isdisjoint(parts)


@dataclass
class Listing:
    """What the working tree holds. A lent path is too large to copy, and is used where it lies."""

    top: str
    manifest: Manifest = field(default_factory=dict)
    lent: list[str] = field(default_factory=list)
    large: list[str] = field(default_factory=list)  # those of `lent` that are no install
    elsewhere: dict[str, str] = field(default_factory=dict)  # paths whose source is not below `top`
    _started: int = field(default_factory=time.time_ns)

    def add(self, path: str, found: os.stat_result) -> None:
        changed = found.st_ctime_ns
        if stat.S_ISDIR(found.st_mode):
            self.manifest[path] = (found.st_mode,)
        elif self._started - changed < (50_000_000 if changed % 1_000_000_000 else 2_000_000_000):
            # A second edit within the file system's clock tick would leave every fact as it is.
            self.manifest[path] = (*_UNKNOWN, self._started)
        else:
            self.manifest[path] = (found.st_mode, found.st_size, found.st_mtime_ns, changed, found.st_ino)

    def lend(self, path: str) -> None:
        self.manifest[path] = _LENT
        self.lent.append(path)

    def borrow(self, path: str, source: str) -> None:
        """Add a file that lies elsewhere, with the folders above it."""
        if path not in self.manifest and (found := files.lstat(source)):
            for parent in files.parents(path):
                if parent not in self.manifest:
                    self.manifest[parent] = (stat.S_IFDIR | 0o755,)
                    self.elsewhere[parent] = self.top
            self.add(path, found)
            self.elsewhere[path] = source


def list_tree(repo: Repo, *, lend_installs: bool, lend_ignored: bool, avoid: Collection[str]) -> Listing:
    listing = Listing(str(repo.top))
    large = _large_ignored_paths(repo) if lend_ignored else set()
    waiting = [""]
    while waiting:
        folder = waiting.pop()
        for entry in _entries(os.path.join(listing.top, folder)):
            path = folder + entry.name
            if entry.name in _LEFT_OUT or entry.path in avoid:
                continue
            is_folder = entry.is_dir(follow_symlinks=False)
            if not is_folder and holds_secrets(entry.name):
                continue
            if is_folder and lend_installs and _is_install(entry.path):
                listing.lend(path)
                continue
            if path in large:
                listing.lend(path)
                listing.large.append(path)
                continue
            if is_folder:
                waiting.append(path + "/")
            try:
                listing.add(path, entry.stat(follow_symlinks=False))
            except FileNotFoundError:  # an editor's swap file, gone since the folder was read
                continue
    for source, names in ((repo.git_dir, _GIT_FILES), (repo.common_dir, _SHARED_GIT_FILES)):
        for name in names:
            for path, _ in files.walk(str(source), name):
                listing.borrow(f".git/{path}", str(source / path))
    return listing


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (PermissionError, FileNotFoundError):
        return []


def _is_install(folder: str) -> bool:
    marks = ("pyvenv.cfg", "conda-meta")
    return folder.endswith("/node_modules") or any(os.access(f"{folder}/{mark}", os.F_OK) for mark in marks)


def _is_private(path: str) -> bool:
    return any(name == ".git" or holds_secrets(name) for name in path.split("/"))


def _large_ignored_paths(repo: Repo) -> set[str]:
    ignored = repo.paths("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    large = set()
    for top in files.outermost(path.removesuffix("/") for path in ignored):
        if _is_install(str(repo.top / top)):
            continue
        sizes = {
            path: found.st_size for path, found in islice(files.walk(str(repo.top), top), _LARGE_ENTRIES)
        }
        if len(sizes) == _LARGE_ENTRIES or sum(sizes.values()) > _LARGE_FOLDER_BYTES:
            large.add(top)
        else:
            large.update(path for path, size in sizes.items() if size > _LARGE_FILE_BYTES)
    return large


def _make_stand_in(source: str, destination: str, as_link: bool) -> None:
    """For a lent path: a link to it, or else something to mount it on."""
    if as_link:
        os.symlink(source, destination)
    elif os.path.isdir(source):
        os.mkdir(destination)
    else:
        Path(destination).touch()


class Snapshot:
    """The copy that scratch trees are made from. Nothing ever runs in it."""

    def __init__(self, path: str, manifest: Manifest) -> None:
        self.path = path
        self.manifest = manifest
        os.makedirs(path, exist_ok=True)

    def update(self, listing: Listing, *, link_lent: bool) -> set[str]:
        """Make the copy match `listing`, and return the paths that changed."""
        old = self.manifest
        new = listing.manifest
        if old == new:
            return set()
        changed = files.outermost(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
        for path in changed:
            files.remove(os.path.join(self.path, path))
        gone = set(changed)
        for path, key in new.items():  # folders come before what they hold
            if path in gone or os.path.dirname(path) in gone:
                gone.add(path)
                source = listing.elsewhere.get(path) or os.path.join(listing.top, path)
                destination = os.path.join(self.path, path)
                if key == _LENT:
                    _make_stand_in(source, destination, link_lent)
                elif found := files.lstat(source):
                    files.copy_one(source, destination, found)
        self.manifest = new
        return set(changed)

    def add_git(self, repo: Repo, objects: Iterable[str]) -> None:
        """Complete a git folder of the copy's own: the repo's history, without its config or hooks."""
        extensions = f"objectformat = {repo.object_format}\n"
        if (repo.common_dir / "reftable").is_dir():
            extensions += "refstorage = reftable\n"
        config = f"[core]\nrepositoryformatversion = 1\n[extensions]\n{extensions}"
        files.put(self.path, ".git/config", Content(config.encode()))
        alternates = b"".join(os.fsencode(folder) + b"\n" for folder in objects)
        files.put(self.path, ".git/objects/info/alternates", Content(alternates))

    def put(self, contents: Mapping[str, Content | None]) -> set[str]:
        """Depart from the working tree until the next update, and return the paths that changed."""
        changed = set()
        for path, content in contents.items():
            changed.add(self.forget(path))
            files.put(self.path, path, content)
        return changed

    def take(self, tree: str, paths: Collection[str], *, skip_secrets: bool = False) -> None:
        """Keep, until the next update, what a command left at these outermost paths of a scratch tree."""
        for top in paths:
            files.remove(os.path.join(self.path, self.forget(top)))
            for path, found in files.walk(tree, top):
                if not (skip_secrets and _is_private(path)):
                    files.copy_one(os.path.join(tree, path), os.path.join(self.path, path), found)

    def forget(self, path: str) -> str:
        """Mark the outermost path that writing `path` will alter, and return it."""
        altered = files.first_missing(self.path, path)
        self.manifest[altered] = _UNKNOWN
        return altered

    def files_with(self, word: str) -> list[str]:
        return grep(Path(self.path), word)

    def read(self, path: str) -> bytes | None:
        """A regular file's bytes. A link, or a path through one, is no file of the project."""
        found = files.lstat(full := os.path.join(self.path, path))
        if not (found and stat.S_ISREG(found.st_mode)) or os.path.realpath(full) != full:
            return None
        with open(full, "rb") as file:
            return file.read()
