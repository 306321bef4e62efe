"""Spotting a run that takes the program's own source as its input, as `lint .` does.

It makes a bad scenario: a right refactor changes its input, and so its output.
"""

import os
import re
from collections.abc import Collection

from gatekeeper.discovery.globs import matches
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.oracle.result import Result
from gatekeeper.strength.project_harness import ProjectHarness
from gatekeeper.workspace.files import Content

_DEAD = b"\nif False :  import os,sys ; undefined # TODO \n"  # something for any kind of checker to remark on
_REMARK = b"\nif false ;then  echo $x `y` ;fi # TODO \n"  # likewise, in shell


def naming_source(harness: ProjectHarness, given: Input) -> list[str]:
    """The arguments that name a measured file, or a folder that holds one. An empty word may mean `.`."""
    named = {word: os.path.join(given.scenario.cwd, word.rpartition("=")[2]) for word in given.arguments}
    return [word for word, name in named.items() if any(matches(path, name) for path in harness.plan.files)]


def reads_source(harness: ProjectHarness, given: Input) -> bool:
    """A name alone is not enough, since a subcommand may be called as a folder is."""
    paths = naming_source(harness, given)
    return (bool(paths) and _takes_as_paths(harness, given, paths)) or _minds_an_addition(harness, given)


def _takes_as_paths(harness: ProjectHarness, given: Input, paths: Collection[str]) -> bool:
    """It runs the same code with `./` before them. This spots a linter that has nothing to say of its source."""
    respelt = (re.sub("^(.*=)?", r"\1./", word) if word in paths else word for word in given.arguments)
    one, other = harness.run([given, given.with_arguments(*respelt)])
    is_same_way = harness.coverage_of([one]) == harness.coverage_of([other])
    return is_same_way and one.result.exit_code == other.result.exit_code


def _minds_an_addition(harness: ProjectHarness, given: Input) -> bool:
    """A steady part of its result becomes another when each source file gets a last line that never runs."""
    first, project = harness.first, harness.session.project
    longer = {
        project.from_top(path): Content(
            (project.read(path) or b"") + (_DEAD if path in harness.program.plan.files else _REMARK)
        )
        for path in harness.plan.files
    }
    results = (_parts(project.masks.masked(first.run_plain(given, laid))) for laid in ({}, longer, {}))
    plain = next(results)
    lost = plain - next(results)
    return bool(lost and lost & next(results))


def _parts(result: Result) -> set[object]:
    """Each counts by itself, since another may vary anyway, as git's index does."""
    return {result.exit_code, tuple(result.files), *result.streams().items()}
