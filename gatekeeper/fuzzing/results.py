"""Turning what a run did into a result that can be compared with another version's."""

import os
import re
import shlex
import stat
from collections.abc import Mapping

from gatekeeper.discovery.globs import matches
from gatekeeper.fuzzing.observations import Observations
from gatekeeper.languages.table import LANGUAGES
from gatekeeper.oracle.masks import without
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.runner import is_declared
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.workspace.effects import HOME, PLAIN_FILE, Written
from gatekeeper.workspace.stream import Stream

PROCESSES = ("process", "the programs that it starts")
SLEEP = ("sleep", "the time that it sleeps")
_CACHE = re.compile(r"(^|/)(__pycache__|\.git|\.cache|\.\w+_cache|\.local/state)(/|$)|^~/\.local$")


def comparable(result: Result) -> Result:
    """The result without a traceback's frames, or other text that an interpreter words by itself."""
    if result.crashed:
        result = without(("frames",), result)
    stdout, stderr = result.stdout, result.stderr
    out, err = stdout.data, stderr.data
    for language in LANGUAGES:
        out, err = language.without_own_wording(out, err)
    if out == stdout.data and err == stderr.data:
        return result
    stdout = Stream(out, stdout.digest, stdout.masked_digest)
    stderr = Stream(err, stderr.digest, stderr.masked_digest)
    return Result(result.exit_code, stdout, stderr, result.files, result.ending, result.modes, result.effects)


def declared_files(
    project: Project, scenario: Scenario, written: Mapping[str, Written]
) -> dict[str, Stream | None]:
    """As gold has them."""
    found = {}
    for name, file in written.items():
        if not name.startswith(HOME) and not stat.S_ISDIR(file.mode) and is_declared(project, scenario, name):
            found[project.from_root(name)] = _content(file)
    return found


def all_effects(
    project: Project, written: Mapping[str, Written], seen: Observations | None
) -> tuple[dict[str, Stream | None], dict[str, int], dict[tuple[str, str], Stream]]:
    """Every file that changed, its unusual modes, and its child processes and sleeps."""
    files: dict[str, Stream | None] = {}
    modes: dict[str, int] = {}
    effects: dict[tuple[str, str], Stream] = {}
    for name, file in written.items():
        if not file.is_changed or _CACHE.search(name):
            continue
        path = name if name.startswith(HOME) else project.from_root(name)
        if any(matches(path, glob) for glob in project.config.ignore_files):
            continue
        if not stat.S_ISDIR(file.mode):
            files[path] = _content(file)
        if file.mode not in (0, PLAIN_FILE, stat.S_IFLNK):
            modes[path] = file.mode
    if seen and seen.processes:
        effects[PROCESSES] = Stream(b"".join(map(_command_line, seen.processes)))
    if seen and round(seen.seconds_slept, 3):
        effects[SLEEP] = Stream(b"%.3f s\n" % seen.seconds_slept)
    return files, modes, effects


def _content(file: Written) -> Stream | None:
    if not file.mode:
        return None
    return Stream(b"link to " + file.content.data) if stat.S_ISLNK(file.mode) else file.content


def _command_line(words: list[str]) -> bytes:
    """The same whether the command is given to a shell or as a list, and by its name or by its path."""
    if len(words) == 3 and os.path.basename(words[0]) == "sh" and words[1] == "-c":
        try:
            words = shlex.split(words[2])
        except ValueError:
            words = words[2:]
    if words:
        words = [os.path.basename(words[0]), *words[1:]]
    return shlex.join(words).encode(errors="backslashreplace") + b"\n"
