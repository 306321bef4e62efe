"""What a language's analysis may know of the project around the changed files."""

import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import PurePath

from gatekeeper.core.change import Change, Side
from gatekeeper.core.limits import INDEXED_FILES, TARGET_BYTES
from gatekeeper.discovery.globs import matches
from gatekeeper.evidence.mentions import Mentions
from gatekeeper.languages.protocol import Surroundings
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.suite import with_import_folders
from gatekeeper.workspace.interpreters import find_interpreters

_PACKAGING = ("pyproject.toml", "setup.cfg", "setup.py")
_OLDEST = re.compile(rb"""(?:requires-python|python_requires)\s*=\s*["']?\s*>=\s*3\.(\d{1,2})""")
_SECONDS_TO_IMPORT = 60


def surroundings_of(judged: Change, change: Change, baseline: Baseline, mentions: Mentions) -> Surroundings:
    """`judged` is the part of `change` that is to the program."""
    in_program = {file.path for file in judged}
    globs = baseline.public_globs

    def run_python(side: Side, script: str, arguments: Sequence[str]) -> bool:
        scenario = _python_scenario(baseline, ("-c", script, *arguments))
        if not scenario or (side is Side.NEW and not baseline.session.may_run_generated_inputs):
            return False
        [result] = baseline.session.run([scenario], baseline.overlay(change) if side is Side.NEW else None)
        return result.ending == "exited" and result.exit_code == 0

    return Surroundings(
        _sources(judged, change, baseline, mentions),
        cache(lambda path: path in in_program or mentions.is_program(path)),
        mentions.holders,
        lambda path: None if globs is None else any(matches(path, glob) for glob in globs),
        cache(run_python),
        _oldest_python(baseline),
    )


def _sources(judged: Change, change: Change, baseline: Baseline, mentions: Mentions) -> dict[str, bytes]:
    """Tests are as the change leaves them, since only then can one of them still use a name that is gone."""
    project = baseline.project
    after = {file.path: file.new for file in change if file not in judged}
    root = os.path.join(project.from_top("."), "").removeprefix("./")
    manifest = baseline.session.snapshot.manifest
    paths = sorted(
        path.removeprefix(root) for path in manifest if path.endswith(".py") and path.startswith(root)
    )
    if len(paths) > INDEXED_FILES:
        paths = _nearest(paths, judged, mentions)[:INDEXED_FILES]
    sources = {}
    for path in dict.fromkeys([*paths, *after]):
        data = after[path] if path in after else baseline.read(path)
        if (
            data is not None
            and len(data) <= TARGET_BYTES
            and path.endswith(".py")
            and not project.is_input(path)
        ):
            sources[path] = data
    return sources


def _nearest(paths: list[str], change: Change, mentions: Mentions) -> list[str]:
    """The files that name a changed module, and then those in the same top folder as one."""
    naming = {holder for file in change for holder in mentions.holders(PurePath(file.path).stem)}
    folders = tuple(file.path.partition("/")[0] + "/" for file in change)
    near = [path for path in paths if path in naming or path.startswith(folders) or "/" not in path]
    return sorted(near, key=lambda path: path not in naming and not path.endswith("__init__.py"))


def _python_scenario(baseline: Baseline, arguments: tuple[str, ...]) -> Scenario | None:
    """The interpreter that the scenarios or the tests use, in their environment."""
    project = baseline.project
    for scenario in project.steps:
        if re.fullmatch(r"python[\d.]*", os.path.basename(scenario.argv[0])):
            program, cwd = scenario.argv[0], scenario.cwd
            return Scenario("python", (program, *arguments), b"", scenario.env, cwd, _SECONDS_TO_IMPORT)
    for suite in baseline.suites:
        env = with_import_folders(baseline.session, suite.check, suite.report.import_folders)
        return Scenario("python", (suite.report.python, *arguments), env=env, timeout_sec=_SECONDS_TO_IMPORT)
    programs = [(project.root / scenario.cwd, scenario.argv[0]) for scenario in project.steps]
    for found in find_interpreters(project.repo, project.root, programs, is_trusted=not project.confinement):
        return Scenario("python", (found.path, *arguments), timeout_sec=_SECONDS_TO_IMPORT)
    return None


def _oldest_python(baseline: Baseline) -> tuple[int, int]:
    for name in _PACKAGING:
        if found := _OLDEST.search(baseline.read(name) or b""):
            return 3, int(found[1])
    return 3, 0
