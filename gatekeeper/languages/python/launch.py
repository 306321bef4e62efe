"""How a command starts Python."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from gatekeeper.core.argv import program_words
from gatekeeper.core.reading import head
from gatekeeper.core.shebang import LONGEST_LINE, read_shebang
from gatekeeper.languages.protocol import Start
from gatekeeper.workspace.scratch import Command, Scratch

_PYTHON = re.compile(r"python[\d.]*")
_PLAIN_FLAGS = re.compile(r"-[BbEIOPSsu]+|-[WX].+")


@dataclass(frozen=True)
class Launch:
    interpreter: tuple[str, ...]
    kind: str  # "script", "-m" or "-c"
    target: str
    words: int  # how many words of the command's argv say all this; the rest are the program's arguments
    added: tuple[str, ...] = ()  # arguments that a wrapper puts before those
    env: Mapping[str, str] = field(default_factory=dict)  # variables that a wrapper sets


def launch_of(command: Command, scratch: Scratch) -> Launch | None:
    argv, _, env = scratch.localise(command)
    folder = os.path.join(scratch.tree, command.cwd)
    if not _PYTHON.fullmatch(os.path.basename(argv[0])):
        return _by_shebang(argv[0], folder, env.get("PATH", ""))
    launch = _by_arguments(argv)
    if launch and launch.kind == "script" and not os.path.isfile(os.path.join(folder, launch.target)):
        return None
    return launch


def launch_behind_wrapper(command: Command, scratch: Scratch, seen: Start) -> Launch | None:
    """For a wrapper that hands its arguments on. Whether it does no more than that, the scenarios must show."""
    argv, cwd, env = scratch.localise(command)
    words = max(program_words(argv)) + 1
    launch = _by_arguments(seen.argv)
    if not launch or seen.cwd != cwd:
        return None
    arguments = list(seen.argv[launch.words :])
    added = len(arguments) - len(argv[words:])
    if added < 0 or arguments[added:] != argv[words:]:
        return None
    set_by_wrapper = {name: value for name, value in seen.env.items() if env.get(name) != value}
    return replace(launch, words=words, added=tuple(arguments[:added]), env=set_by_wrapper)


def _by_arguments(argv: Sequence[str]) -> Launch | None:
    at = 1
    while at < len(argv) and _PLAIN_FLAGS.fullmatch(argv[at]):
        at += 1
    match argv[at : at + 2]:
        case ["-m" | "-c" as kind, target]:
            return Launch(tuple(argv[:at]), kind, target, at + 2)
        case [script, *_] if not script.startswith("-"):
            return Launch(tuple(argv[:at]), "script", script, at + 1)
    return None


def _by_shebang(program: str, folder: str, search: str) -> Launch | None:
    script = program if "/" in program else shutil.which(program, path=search)
    shebang = read_shebang(head(Path(folder, script), LONGEST_LINE)) if script else None
    if script and shebang and _PYTHON.fullmatch(shebang.names[0]):
        return Launch(shebang.command, "script", script, 1)
    return None
