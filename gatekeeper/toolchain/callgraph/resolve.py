"""Which of the repo's scripts a command or an import means."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import takewhile
from operator import eq

from gatekeeper.core.argv import commands_in
from gatekeeper.toolchain.callgraph.facts import UNKNOWN, Way, Word

SHELL = re.compile(r"(ba|da|z|k|a)?sh")
_INTERPRETER = re.compile(rf"{SHELL.pattern}|(python|pypy|node|ruby|perl|php|lua)[\d.]*|source|\.")
_LAUNCHERS = frozenset(
    "builtin command env exec ionice nice nohup setsid stdbuf sudo systemd-nspawn systemd-run time timeout "
    "xargs".split()
)
_RUNNERS = frozenset("hatch pdm pipenv poetry uv".split())
_LAUNCHER_WORD = re.compile(r"-.*|\w+=.*|[\d.]+[smh]?|\{\}", re.S)
_OPTIONS_WITH_A_VALUE = {"sudo": "-u -g", "env": "-u -C", "timeout": "-s -k", "xargs": "-I -d"}
# After these words comes a command for that program to run.
_HANDS_OVER = {
    "find": "-exec -execdir",
    "tmux": "run run-shell if-shell",
    **dict.fromkeys(("flock", "runuser", "script", "sg", "su"), "-c --command"),
}
# These run nothing, and read no file that they aren't given by name.
CONTAINED = frozenset(
    ": [ basename break cat cd cmp comm continue cut date declare dirname echo exit export expr false fold "
    "getopts grep head hostname id jq kill let local md5sum mkdir mktemp nl od paste popd printenv printf "
    "pushd pwd read readarray readlink readonly realpath return rev rm rmdir sed seq set sha1sum sha256sum "
    "shift shopt sleep sort tac tail tee test touch tr true type umask uname uniq unset wait wc".split()
)
SYSTEM = CONTAINED | {*"awk cp diff eval find git install ln ls make mv patch sync tar trap".split()}

_PROGRAM_FOLDERS = ("", "bin", "sbin", "libexec", "script", "scripts", "tools")


@dataclass(frozen=True)
class Start:
    """What a command starts. One that `has_dynamic_access` may also run or read files that it doesn't name."""

    targets: tuple[str, ...] = ()
    has_dynamic_access: bool = False
    computed: bool = False  # the name of the program is put together as the script runs
    way: Way = "named"


class Resolver:
    def __init__(
        self,
        scripts: Collection[str],
        aliases: Mapping[str, str],
        numbers: Mapping[str, str] | None = None,
        on_path: Collection[str] = (),
    ) -> None:
        """`aliases` are further paths that lead to a script: links, and the names of console scripts."""
        self.numbers = numbers or {}  # the constants that the shell scripts share
        self._on_path = on_path  # the folders that one of their own scripts puts on PATH
        self._paths = {**aliases, **{path: path for path in scripts}}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._matched: dict[str, list[str]] = {}
        for path in self._paths:
            self._by_name[os.path.basename(path)].append(path)

    def start(self, words: Sequence[Word], folder: str) -> Start:
        """`folder` is the caller's own."""
        if not words:
            return Start()
        first, rest = words[0], words[1:]
        name, following = os.path.basename(first[0]), rest[0][0] if rest else ""
        if name == "command" and following in ("-v", "-V"):
            return Start()
        if name in _LAUNCHERS or (name in _RUNNERS and following == "run"):
            rest = rest[name in _RUNNERS :]
            while rest and _LAUNCHER_WORD.fullmatch(rest[0][0]):
                rest = rest[2 if rest[0][0] in _OPTIONS_WITH_A_VALUE.get(name, "").split() else 1 :]
            started = self.start(rest, folder)
            return replace(started, has_dynamic_access=started.has_dynamic_access or name == "xargs")
        for at, word in enumerate(rest[:-1]):
            if word[0] in _HANDS_OVER.get(name, "").split():
                handed = " ".join(each[0] for each in rest[at + 1 :])
                return Start(self.line(handed, folder).targets, True, way="relayed")
        if _INTERPRETER.fullmatch(name):
            return self._interpreted(name, rest, folder)
        found = self._file(first, folder)
        is_path = re.search(r"[/.\0]", first[0])
        if found.targets and (is_path or self._is_on_path(name, found.targets, folder)):
            subcommand = self._file((f"{name}-{following}",), folder) if following.isascii() else Start()
            is_meant = subcommand.targets and not subcommand.computed and found.way == "named"
            return subcommand if is_meant else found
        if UNKNOWN in name:  # it may stand for an interpreter, as "$PYTHON" does
            is_script = following == "-m" or following.endswith((".py", ".sh"))
            return Start(self._interpreted("python", rest, folder).targets if is_script else (), True, True)
        if re.fullmatch(r"\w[\w-]*", following) and f"{name}-{following}" in self._by_name:
            return Start(self._nearest(f"{name}-{following}", folder), True)  # as `git x` runs git-x
        recursive = any(re.fullmatch(r"-[a-zA-Z]*[rR][a-zA-Z]*|--recursive", word[0]) for word in rest)
        return Start(
            has_dynamic_access=name not in CONTAINED or len(first) > 1 or (name == "grep" and recursive)
        )

    def line(self, text: str, folder: str) -> Start:
        """What a line of shell starts, as well as a rough split can tell."""
        commands = commands_in(["sh", "-c", re.sub(r"\$\{?\w+\}?", UNKNOWN, text)])[:-1]
        starts = [self.start([(word,) for word in ["env", *command]], folder) for command in commands]
        targets = tuple(target for start in starts for target in start.targets)
        has_dynamic_access = any(start.has_dynamic_access for start in starts) or bool(
            re.search(r"[*?`$\0]", text)
        )
        ways = [start.way for start in starts if start.targets and start.way != "named"]
        return Start(
            targets, has_dynamic_access, any(start.computed for start in starts), ways[0] if ways else "named"
        )

    def module(self, dotted: str, folder: str, *, relative: bool = False) -> tuple[str, ...]:
        """The files that an import runs: the packages on the way, and last the module."""
        roots = [folder]
        while not relative and roots[-1]:
            roots.append(os.path.dirname(roots[-1]))
        parts = dotted.split(".") if dotted else []
        if not relative:
            is_standard = parts[:1] and parts[0] in sys.stdlib_module_names
            roots = [
                root
                for root in roots
                if os.path.join(root, "__init__.py") not in self._paths
                or (root == folder and not is_standard)
            ]
            roots = [root for root in roots if root == folder] if is_standard else [*roots, "src", "lib"]
            if parts and not is_standard:  # the script may have put any folder on its path
                loose = map(os.path.dirname, self._by_name.get(f"{parts[0]}.py", ()))
                roots += [root for root in loose if os.path.join(root, "__init__.py") not in self._paths]
                packages = map(os.path.dirname, self._by_name.get("__init__.py", ()))
                above = (os.path.dirname(p) for p in packages if os.path.basename(p) == parts[0])
                roots += [root for root in above if os.path.join(root, "__init__.py") not in self._paths]
        for root in roots:
            base = os.path.join(root, *parts)
            for last in (os.path.join(base, "__init__.py"), f"{base}.py"):
                if last in self._paths:
                    way = (os.path.join(root, *parts[:end], "__init__.py") for end in range(1, len(parts)))
                    return tuple(self._paths[path] for path in (*way, last) if path in self._paths)
        return ()

    def _is_on_path(self, name: str, paths: Sequence[str], folder: str) -> bool:
        """Whether a bare name means these files, and not a program of the system that is called the same."""
        folders = {os.path.basename(os.path.dirname(path)) for path in (*paths, *self._by_name.get(name, ()))}
        is_beside = folder in self._on_path and os.path.join(folder, name) in self._paths
        return name not in SYSTEM and (is_beside or not folders.isdisjoint(_PROGRAM_FOLDERS))

    def _interpreted(self, name: str, words: Sequence[Word], folder: str) -> Start:
        for at, word in enumerate(words):
            before = words[at - 1][0] if at else ""
            if before == "-m":
                found = self.module(f"{word[0]}.__main__", folder) or self.module(word[0], folder)
                return Start(found, not found or UNKNOWN in word[0], UNKNOWN in word[0])
            if re.fullmatch(r"-\w*c", before):
                return self.line(word[0], folder) if SHELL.fullmatch(name) else Start(has_dynamic_access=True)
            if word[0] == "-" or (word[0] == "-n" and SHELL.fullmatch(name)):
                break
            if not word[0].startswith("-") and not re.fullmatch(r"-[WX]|-\w*o", before):
                return self._file(word, folder)
        return Start(has_dynamic_access=True)

    def _file(self, word: Word, folder: str) -> Start:
        found: list[str] = []
        has_dynamic_access = computed = False
        way: Way = "named"
        for text in word:
            name = os.path.basename(text)
            if UNKNOWN in name or "*" in name:
                has_dynamic_access = computed = True
                pattern = re.sub(r"^(.*\0/)?(\.\.?/)*", "", text.replace("**/", "")).replace(UNKNOWN, "*")
                if text.startswith("/"):
                    pattern, way = _own_part(pattern), "installed"
                if re.search(r"\w", re.sub(r"\.\w+$", "", pattern)):
                    found += self._matching(pattern)
            elif text.startswith("/"):
                found += self._installed(text)
                has_dynamic_access, way = True, "installed"
            elif nearest := self._nearest(text, folder):
                found += nearest
                has_dynamic_access |= len(self._by_name[name]) > 1 and len(nearest) > 1
            else:
                has_dynamic_access = True
                if text.startswith(("~/", f"{UNKNOWN}/")) and (copies := self._installed(text, folders=1)):
                    found += copies  # the path leads through the folder that the project is installed in
                    way = "installed"
        return Start(tuple(dict.fromkeys(found)), has_dynamic_access, computed, way)

    def _matching(self, pattern: str) -> list[str]:
        if pattern not in self._matched:
            paths = self._paths.items()
            self._matched[pattern] = [to for path, to in paths if fnmatchcase(f"/{path}", f"*/{pattern}")]
        return self._matched[pattern]

    def _installed(self, text: str, folders: int = 0) -> tuple[str, ...]:
        """The scripts of which the file at an absolute path is likely to be a copy.

        The two paths must end in at least that many `folders` of the same names.
        """
        parts = text.split("/")[::-1]
        name, home = parts[0], parts[1]
        shared = {
            path: sum(takewhile(bool, map(eq, parts, path.split("/")[::-1])))
            for path in self._by_name.get(name, ())
        }
        if (
            max(shared.values(), default=0) <= folders
            or name in SYSTEM
            or text.startswith(("/tmp/", "/var/tmp/"))
        ):
            return ()
        best = tuple(path for path in shared if shared[path] == max(shared.values()))
        stem, suffix = os.path.splitext(name)
        if home in _PROGRAM_FOLDERS:  # one plain word among the system's programs is likely to be one of them
            is_copy = not re.fullmatch(r"(/usr)?/s?bin/[^\W_]+", text)
        else:  # a package of someone else's keeps its script in a folder of that name, or among the profiles
            is_foreign = home.lstrip(".") in (stem, name, "profile.d")
            is_copy = shared[best[0]] > 1 or (suffix in (".sh", ".bash", ".py") and not is_foreign)
        return tuple(self._paths[path] for path in best) if is_copy else ()

    def _nearest(self, text: str, folder: str) -> tuple[str, ...]:
        tail = os.path.normpath(text.rpartition(f"{UNKNOWN}/")[2].rpartition(UNKNOWN)[2].lstrip("/"))
        for base in (folder, "") if UNKNOWN in text else ("", folder):
            if (path := os.path.normpath(os.path.join(base, tail))) in self._paths:
                return (self._paths[path],)
        ending = "/" + re.sub(r"^(\.\./)+", "", tail)
        alike = [
            path for path in self._by_name.get(os.path.basename(tail), ()) if f"/{path}".endswith(ending)
        ]
        shared = {path: len(os.path.commonpath([folder, path])) for path in alike}
        return tuple(self._paths[path] for path in alike if shared[path] == max(shared.values()))


def _own_part(pattern: str) -> str:
    """The end of an absolute pattern that may also be found in the project: its last folder and its name."""
    home, name = ["", *pattern.split("/")][-2:]
    if home not in _PROGRAM_FOLDERS:
        return f"{home}/{name}"
    return name if re.search(r"[-_.]", name) else ""  # one plain word, as in /bin/python*, is the system's
