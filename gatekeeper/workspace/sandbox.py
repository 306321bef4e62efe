"""bubblewrap: no network, no home folder, a read-only system, and the scratch tree at the repo's own path."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from gatekeeper.setting_sources import cache_folder, config_folder
from gatekeeper.verdict import GatekeeperError, Status
from gatekeeper.workspace.git import Repo
from gatekeeper.workspace.installs import Installs
from gatekeeper.workspace.snapshot import holds_secrets

RUN = "/run/gatekeeper"  # where a program finds its own empty home and temporary folders
OBJECTS = "/run/gatekeeper-objects"
NO_SANDBOX = "Install bubblewrap; or, if the program can do no harm here, set GATEKEEPER_SANDBOX=off."

_ISOLATION = ("--unshare-all", "--die-with-parent", "--clearenv", "--cap-drop", "ALL")
_BASICS = ("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# The rest of /etc is where a machine keeps its own credentials.
_ETC = "alternatives group hosts ld.so.cache mime.types os-release passwd".split()
_ETC_FOR_NETWORK = "ca-certificates nsswitch.conf pki/ca-trust pki/tls/certs resolv.conf ssl/certs".split()


def find_bubblewrap() -> tuple[str | None, str]:
    """The path of a bubblewrap that works here; or None, and why not."""
    if not (program := shutil.which("bwrap")):
        return None, "bubblewrap (`bwrap`) is not on PATH"
    trial = [program, *_ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", "/bin/sh", "-c", ":"]
    done = subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        return None, f"bubblewrap can't start here ({done.stderr.decode(errors='replace').strip()})"
    return program, ""


def choose(mode: str) -> str | None:
    """The bubblewrap to use under a value of GATEKEEPER_SANDBOX."""
    if mode not in ("auto", "require", "off"):
        message = f"GATEKEEPER_SANDBOX is {mode!r}. Set it to auto, require or off."
        raise GatekeeperError(Status.USAGE, "bad-setting", message)
    if mode == "off":
        return None
    program, why_not = find_bubblewrap()
    if not program and mode == "require":
        message = f"GATEKEEPER_SANDBOX is require, but {why_not}. Install it, or change the setting."
        raise GatekeeperError(Status.USAGE, "no-sandbox", message)
    return program


class Sandbox:
    def __init__(
        self,
        program: str,
        repo: Repo,
        installs: Installs,
        lent: Sequence[str],
        extra: Sequence[Path],
        private: Sequence[Path] = (),
    ) -> None:
        self.program = program
        self._repo, self._twins, self._private = repo, installs.twins, private
        self._lent = [repo.top / path for path in lent]
        home = Path.home()
        wanted = [path for path in installs.needed if not home.is_relative_to(path)] + list(extra)
        self._shown = _to_bind(wanted, repo.top)
        self._system = [*_system(), *_BASICS, *_read_only(self._shown), *self._hide(self._shown)]

    def options(self, tree: str, run: str, network: bool) -> list[str]:
        """bubblewrap's options for a scratch tree and the folder that goes with it."""
        top = self._repo.top
        options = [*_ISOLATION, *self._system, "--bind", tree, str(top), "--bind", run, RUN]
        options += [*_read_only(self._lent), *self._hide(self._lent)]
        options += ["--ro-bind", str(self._repo.common_dir / "objects"), OBJECTS]
        for source, copy in self._twins:
            ours = os.path.join(tree, source.relative_to(top))
            if os.path.realpath(ours) == ours:  # bubblewrap would follow a patch's link to any folder outside
                options += ["--bind-try", ours, os.path.realpath(copy)]
        if network:
            options += ["--share-net", *_read_only(Path("/etc", name) for name in _ETC_FOR_NETWORK)]
        return [*options, "--remount-ro", "/"]

    def _hide(self, shown: Sequence[Path]) -> Iterator[str]:
        """Cover what is private within folders that have to be shown."""
        private = {config_folder(), cache_folder(), self._repo.common_dir, *self._private}
        for folder in filter(Path.is_dir, shown):
            names = os.listdir(folder) if os.access(folder, os.R_OK) else []
            private.update(folder / name for name in names if name == ".git" or holds_secrets(name))
        for path in sorted(private):
            if not path.is_symlink() and any(path.is_relative_to(folder) for folder in shown):
                if path.is_dir():
                    yield from ("--tmpfs", str(path))
                elif path.exists():
                    yield from ("--ro-bind", os.devnull, str(path))


def _to_bind(wanted: Iterable[Path], top: Path) -> list[Path]:
    """The fewest folders that show all of `wanted`, both by the names given and by their real ones."""
    existing = {os.path.normpath(path) for path in wanted if os.path.exists(path)}
    covered = [*_SYSTEM, str(top), "/proc", "/dev"]
    chosen = []
    for path in sorted(existing | set(map(os.path.realpath, existing))):
        if path not in ("/", "/tmp") and not any(f"{path}/".startswith(f"{done}/") for done in covered):
            covered.append(path)
            chosen.append(Path(path))
    return chosen


def _read_only(paths: Iterable[Path]) -> Iterator[str]:
    for path in paths:
        yield from ("--ro-bind-try", str(path), str(path))


def _system() -> Iterator[str]:
    for path in _SYSTEM:
        if os.path.islink(path):
            yield from ("--symlink", os.readlink(path), path)
        else:
            yield from _read_only([Path(path)])
    yield from _read_only(Path("/etc", name) for name in _ETC)
