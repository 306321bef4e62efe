"""Finding a project's scripts, and reading each in its language."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from gatekeeper.core.limits import MIB, TARGET_BYTES
from gatekeeper.core.reading import head
from gatekeeper.core.shebang import read_shebang
from gatekeeper.discovery import inventory
from gatekeeper.discovery.entrypoints import find_entry_points
from gatekeeper.toolchain.callgraph.facts import Script, Text
from gatekeeper.toolchain.callgraph.foreign import foreign_calls
from gatekeeper.toolchain.callgraph.indirect_calls import with_relayed_calls
from gatekeeper.toolchain.callgraph.python.reader import read_python
from gatekeeper.toolchain.callgraph.resolve import SHELL, Resolver, Start
from gatekeeper.toolchain.callgraph.shell.constants import shared_numbers
from gatekeeper.toolchain.callgraph.shell.reader import read_shell
from gatekeeper.toolchain.callgraph.shell.search_path import puts_own_folder_on_path
from gatekeeper.workspace.git import Repo

Language = Literal["shell", "python", "other"]

_SUFFIXES: dict[str, Language] = {".py": "python", ".pyw": "python", ".sh": "shell", ".bash": "shell"}
_SOURCED = re.compile(r"""(?m)^[^#\n]*?(?<![^\s;&|])(?:\.|source)[ \t]+((?:"[^"\n]*"|[^\s;&|"])+)""")
# A list of packages may share its name with a file that is sourced, but has no such line.
_SHELL_LINE = re.compile(
    r"(?m)^[ \t]*(\w+(\[.*\])?\+?=|[\w:.-]+ ?\(\)|(fi|done|esac)\b|[^#\n]*(\$[\w{]|\.(sh|py)\b)|[./]*/\w"
    r"|(\.|alias|cd|declare|echo|export|function|printf|readonly|set|shopt|trap|umask|unset) +[^\s#])"
)


@dataclass(frozen=True)
class Toolchain:
    scripts: Mapping[str, Script]
    names: Resolver
    aliases: Mapping[str, str]

    def started_by(self, argv: Sequence[str], cwd: str = ".") -> Start:
        return self.names.start([(word,) for word in argv], "" if cwd == "." else cwd)


def load_toolchain(repo: Repo, root: Path) -> Toolchain:
    files = inventory.program_files(repo, root)
    languages = {path: language for path in files if (language := _language(root, path))}
    languages |= dict.fromkeys(_sourced(root, files, languages), "shell")
    aliases = _aliases(repo, root, files, languages)
    shell = {path: head(root / path, TARGET_BYTES) for path in languages if languages[path] == "shell"}
    on_path = {os.path.dirname(path) for path, source in shell.items() if puts_own_folder_on_path(source)}
    names = Resolver(languages, aliases, shared_numbers(shell.values()), on_path)
    scripts = {path: _read(root, path, languages[path], names) for path in sorted(languages)}
    return Toolchain(with_relayed_calls(scripts, names), names, aliases)


def _language(root: Path, path: str) -> Language | None:
    shebang = read_shebang(head(root / path))
    by_suffix = _SUFFIXES.get(Path(path).suffix)
    if not shebang:
        return by_suffix
    if shebang.starts_python:
        return "python"
    if any(map(SHELL.fullmatch, shebang.names)):
        return "shell"
    return by_suffix or ("other" if os.path.isabs(shebang.words[0]) else None)


def _sourced(root: Path, files: list[str], known: Mapping[str, Language]) -> Iterator[str]:
    """The files with no shebang or telling suffix that a shell script sources."""
    sources = (head(root / path, TARGET_BYTES) for path, language in known.items() if language == "shell")
    names = (word.rpartition("/")[2].strip("\"'") for source in sources for word in _SOURCED.findall(source))
    globs = {glob for name in names if re.search(r"\w{3}", glob := re.sub(r"\$\{?\w+\}?", "*", name))}
    for path in files:
        is_bare = path not in known and Path(path).suffix in ("", ".inc", ".lib")
        is_named = is_bare and any(fnmatchcase(os.path.basename(path), glob) for glob in globs)
        if is_named and _SHELL_LINE.search(head(root / path, TARGET_BYTES)):
            yield path


def _aliases(repo: Repo, root: Path, files: list[str], scripts: Mapping[str, Language]) -> dict[str, str]:
    listed = repo.paths("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    links = (repo.top / path for path in listed if os.path.islink(repo.top / path))
    found = {os.path.relpath(link, root): os.path.relpath(os.path.realpath(link), root) for link in links}
    entries = find_entry_points(root, files)[0]
    found |= {entry.name: entry.path for entry in entries if entry.kind == "console script"}
    found |= _npm_programs(root)
    return {alias: path for alias, path in found.items() if path in scripts}


def _npm_programs(root: Path) -> dict[str, str]:
    """The names under which `package.json` installs scripts."""
    try:
        programs = json.loads((root / "package.json").read_bytes())["bin"].items()
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}
    return {name: os.path.normpath(path) for name, path in programs if isinstance(path, str)}


def _read(root: Path, path: str, language: Language, names: Resolver) -> Script:
    try:
        with (root / path).open("rb") as file:
            source = file.read(TARGET_BYTES + 1)
    except OSError as error:
        return Script(path, language, b"", problem=Text(1, f"it can't be opened: {error.strerror}"))
    bare = Script(path, language, source)
    if language == "other":
        return replace(bare, calls=tuple(foreign_calls(path, source, names)))
    if len(source) > TARGET_BYTES:
        return replace(bare, source=b"", problem=Text(1, f"it is over {TARGET_BYTES // MIB} MiB"))
    if b"\0" in source:
        return replace(bare, source=b"", problem=Text(1, "it holds NUL bytes, as UTF-16 does"))
    if language == "shell" and b"\r" in source and b"\n" not in source:
        return replace(bare, source=b"", problem=Text(1, "its lines end in CR alone"))
    try:
        return (read_shell if language == "shell" else read_python)(path, source, names)
    except RecursionError:
        return replace(bare, problem=Text(1, "it is nested too deeply"))
