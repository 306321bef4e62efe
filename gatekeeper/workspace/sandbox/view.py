"""Which of the machine's files a sandbox lets a program read. Every sandbox shows the same ones."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gatekeeper.workspace.git import Repo
from gatekeeper.workspace.installs import Installs
from gatekeeper.workspace.snapshot import holds_secrets

SYSTEM = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")))
# The rest of /etc is where a machine keeps its own credentials.
ETC = tuple(
    Path("/etc", name)
    for name in "alternatives group hosts ld.so.cache mime.types os-release passwd protocols services".split()
)
ETC_FOR_NETWORK = tuple(
    Path("/etc", name)
    for name in "ca-certificates nsswitch.conf pki/ca-trust pki/tls/certs resolv.conf ssl/certs".split()
)


@dataclass
class View:
    """All that is shown read-only, besides the system's own folders."""

    top: Path  # the repo, whose place the scratch tree takes
    shown: list[Path]  # installs, and the folders of GATEKEEPER_SANDBOX_PATHS
    lent: list[Path]  # paths of the repo that are too large to copy
    objects: list[Path]  # git's object folders
    twins: Sequence[tuple[Path, Path]]  # a package of the repo, and a wheel's copy of it
    private: list[Path]  # never shown, even within a folder that is

    @classmethod
    def of(
        cls,
        repo: Repo,
        installs: Installs,
        lent: Sequence[str],
        extra: Sequence[Path],
        private: Sequence[Path],
    ) -> "View":
        home = Path.home()
        wanted = [path for path in installs.needed if not home.is_relative_to(path)]
        shown = fewest_folders([*wanted, *extra], repo.top)
        lent_paths = [repo.top / path for path in lent]
        hidden = {repo.common_dir, *private}
        hidden.update(secrets_at_top([*shown, *lent_paths]))
        return cls(repo.top, shown, lent_paths, repo.object_folders(), installs.twins, sorted(hidden))

    def shows(self, path: Path) -> bool:
        """Whether a program can read this real path, or its copy in the scratch tree."""
        own = (self.top, Path("/proc"), Path("/dev"))
        return is_within(path, [*own, *SYSTEM, *ETC, *self.shown])


def is_within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def secrets_at_top(folders: Iterable[Path]) -> list[Path]:
    found = []
    for folder in folders:
        if os.path.isdir(folder) and os.access(folder, os.R_OK):
            found += [folder / name for name in os.listdir(folder) if name == ".git" or holds_secrets(name)]
    return found


def fewest_folders(wanted: Iterable[Path], top: Path) -> list[Path]:
    """The fewest folders that show all of `wanted`, both by the names given and by their real ones."""
    existing = {os.path.normpath(path) for path in wanted if os.path.exists(path)}
    covered = [*map(str, SYSTEM), str(top), "/proc", "/dev"]
    chosen = []
    for path in sorted(existing | set(map(os.path.realpath, existing))):
        if path not in ("/", "/tmp") and not any(f"{path}/".startswith(f"{done}/") for done in covered):
            covered.append(path)
            chosen.append(Path(path))
    return chosen
