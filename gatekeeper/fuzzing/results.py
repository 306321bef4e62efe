"""Turning what a run did into a result that can be compared with another version's."""

import os
import re
import shlex
import stat
from collections.abc import Mapping
from dataclasses import replace

from gatekeeper.discovery.globs import matches
from gatekeeper.fuzzing.observations import Observations
from gatekeeper.languages.table import LANGUAGES
from gatekeeper.oracle.databases import with_rows
from gatekeeper.oracle.masks import without
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.result import PROCESSES, SLEEP, Result, time_slept
from gatekeeper.oracle.runner import is_declared
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.shell_errors import without_line_numbers
from gatekeeper.workspace.effects import HOME, PLAIN_FILE, Written
from gatekeeper.workspace.stream import Stream

_CACHE = re.compile(r"(^|/)(__pycache__|\.git|\.cache|\.\w+_cache|\.local/state)(/|$)|^~/\.local$")


def is_cache(path: str) -> bool:
    return bool(_CACHE.search(path))


def comparable(project: Project, scenario: Scenario, result: Result) -> Result:
    """The result without a traceback's frames, or other text that an interpreter words by itself."""
    return without_line_numbers(project, scenario, without(scenario.ignore, result)).with_each_step(_of_step)


def _of_step(result: Result) -> Result:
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
    return replace(result, stdout=stdout, stderr=stderr)


def declared_files(
    project: Project, scenario: Scenario, written: Mapping[str, Written]
) -> dict[str, Stream | None]:
    """As gold has them."""
    found = {}
    for name, file in written.items():
        if not stat.S_ISDIR(file.mode) and is_declared(project, scenario, name):
            found[name if name.startswith(HOME) else project.from_root(name)] = _content(file)
    return with_rows(found)


def all_files(
    project: Project, written: Mapping[str, Written]
) -> tuple[dict[str, Stream | None], dict[str, int]]:
    """Every file that changed, and the unusual modes."""
    files: dict[str, Stream | None] = {}
    modes: dict[str, int] = {}
    for name, file in written.items():
        if not file.is_changed or is_cache(name):
            continue
        path = name if name.startswith(HOME) else project.from_root(name)
        if any(matches(path, glob) for glob in project.config.ignore_files):
            continue
        if not stat.S_ISDIR(file.mode):
            files[path] = _content(file)
        if file.mode not in (0, PLAIN_FILE, stat.S_IFLNK):
            modes[path] = file.mode
    return with_rows(files), modes


def observed_effects(
    seen: Observations, also_slept: float, with_processes: bool
) -> dict[tuple[str, str], Stream]:
    effects = {}
    if seen.processes and with_processes:
        effects[PROCESSES] = Stream(b"".join(map(_command_line, seen.processes)))
    if slept := time_slept(seen.seconds_slept + also_slept):
        effects[SLEEP] = slept
    return effects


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
