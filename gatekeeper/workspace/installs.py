"""Where the programs that scenarios start are installed, and which of their files are the project's own."""

import filecmp
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gatekeeper.core.reading import head
from gatekeeper.core.shebang import read_shebang

_MOST_LINKS = 20  # ends a circle of symbolic links
_SOURCE_FOLDERS = ("", "src", "lib", "python")
_PROGRAM_IN_SCRIPT = re.compile(r"/[\w./+@-]*/bin/[\w.+-]+")
_QUOTED_PATH = re.compile(r"""['"](/[^'"]+)['"]""")
_PROJECT_NAME = re.compile(r"""\bname\s*=\s*['"]?([\w.-]+)""")


@dataclass(frozen=True)
class Installs:
    needed: tuple[Path, ...]  # folders outside the repo that those programs run from
    import_roots: tuple[Path, ...]  # folders in the repo that an install imports from, or was built from
    twins: tuple[tuple[Path, Path], ...]  # a package or module of the repo, and a wheel's copy of it


def find_installs(
    top: Path, root: Path, commands: Iterable[Sequence[str]], env: Mapping[str, str]
) -> Installs:
    """Read the installs from their files. Asking each interpreter would cost more than most scenarios do."""
    search = [Path(folder) for folder in env.get("PATH", "").split(":") if os.path.isabs(folder)]
    named = {word for argv in commands for word in argv[:2] if len(word) < 4096} | {"python", "python3"}
    programs = {link for word in named for link in _programs(word, root, env.get("PATH", ""))}
    bins = dict.fromkeys([*search, *sorted(program.parent for program in programs), root / ".venv/bin"])
    prefixes = dict.fromkeys(prefix for folder in bins for prefix in _prefixes(folder))
    homes = list(prefixes)
    if "PYTHONUSERBASE" in env:
        homes.append(Path(env["PYTHONUSERBASE"]))
    sites = [site for home in homes for site in sorted(home.glob("lib/python3*/*-packages"))]
    linked = [path for site in sites for path in _linked_by(site)]
    twins = [twin for site in sites for twin in _twins(site, root, top)]
    for name in ("PYTHONPATH", "LD_LIBRARY_PATH"):
        sites += [Path(folder) for folder in env.get(name, "").split(":") if os.path.isabs(folder)]
    tools = [part for folder in bins for part in _tool_folders(folder)]
    ours = [path for path in linked if path.is_relative_to(top)] + [source.parent for source, _ in twins]
    return Installs((*prefixes, *tools, *sites, *linked), tuple(dict.fromkeys(ours)), tuple(twins))


def python_version(program: str, root: Path, env: Mapping[str, str]) -> str | None:
    for link in reversed(list(_programs(program, root, env.get("PATH", "")))):
        if version := re.fullmatch(r"python(\d\.\d+)", link.name):
            return version[1]
    return None


def _links(path: Path) -> Iterator[Path]:
    for _ in range(_MOST_LINKS):
        yield path
        if not path.is_symlink():
            return
        path = Path(os.path.normpath(path.parent.resolve() / os.readlink(path)))


def _programs(word: str, root: Path, search: str) -> Iterator[Path]:
    """The file that `word` starts, each link on the way, and the programs that a script names in full."""
    found = root / word if os.path.isfile(root / word) else shutil.which(word, path=search)
    if not found or not os.path.isfile(found):
        return
    yield from _links(Path(found))
    text = head(Path(found))
    if read_shebang(text) or word.endswith(".sh"):
        for named in _PROGRAM_IN_SCRIPT.findall(text):
            if os.path.isfile(named):
                yield from _links(Path(named))


def _prefixes(folder: Path) -> Iterator[Path]:
    """The Python installs that a folder of programs belongs to."""
    parent = folder.parent
    if folder.name == "shims":  # pyenv, asdf, mise
        yield from sorted([*parent.glob("versions/*"), *parent.glob("installs/*/*")])
    elif os.path.isfile(parent / "pyvenv.cfg"):
        yield parent
        yield from (link.parent.parent for link in _links(folder / "python"))
        for home in re.findall(r"^home\s*=\s*(/.*\S)", head(parent / "pyvenv.cfg"), re.M):
            yield Path(home).parent
    elif folder.name == "bin" and any(parent.glob("lib/python3*/os.py")):
        yield parent


def _tool_folders(folder: Path) -> list[Path]:
    if folder.name == "shims":
        return [folder.parent]
    if folder.name == "bin":
        return [folder.with_name(name) for name in ("bin", "lib", "libexec")]
    return [folder]


def _linked_by(site: Path) -> Iterator[Path]:
    """The folders that editable installs import from."""
    for name in _names(site):
        if name.endswith((".pth", ".egg-link")):
            lines = head(site / name).splitlines()
            yield from (Path(line) for line in lines if os.path.isabs(line) and os.path.isdir(line))
        elif "editable" in name and name.endswith(".py"):
            mapped = re.findall(r"^(?:MAPPING|F\.map_module).*", head(site / name, 1 << 16), re.M)
            for path in map(Path, _QUOTED_PATH.findall("".join(mapped))):
                yield path.parent.parent if path.name == "__init__.py" else path.parent


def _names(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _twins(site: Path, root: Path, top: Path) -> Iterator[tuple[Path, Path]]:
    installed = set(_names(site)) - {"__pycache__"}
    for folder in dict.fromkeys(base / name for base in (root, top) for name in _SOURCE_FOLDERS):
        for name in sorted(installed.intersection(_names(folder))):
            source = folder / name
            copy = site / name
            alike = source.is_dir() == copy.is_dir() and not source.is_symlink() and not copy.is_symlink()
            if alike and (_shares_a_file(source, copy) or _is_installed_from(root, site, name)):
                yield source, copy


def _shares_a_file(source: Path, copy: Path) -> bool:
    files = source.rglob("*.py") if source.is_dir() else [source]
    for file in files:
        other = copy / file.relative_to(source)
        with suppress(OSError):
            if file.suffix == ".py" and file.stat().st_size and filecmp.cmp(file, other, shallow=False):
                return True
    return False


def _is_installed_from(root: Path, site: Path, name: str) -> bool:
    """Whether the project's own distribution put `name` there, from an older state of the repo."""
    declared = "".join(head(root / file, 1 << 16) for file in ("pyproject.toml", "setup.cfg", "setup.py"))
    projects = {re.sub(r"[-_.]+", "_", found).lower() for found in _PROJECT_NAME.findall(declared)}
    return any(
        re.search(rf"^{re.escape(name)}[/,]", head(site / info / "RECORD", 1 << 20), re.M)
        for info in _names(site)
        if info.endswith(".dist-info") and info.partition("-")[0].lower().replace(".", "_") in projects
    )
