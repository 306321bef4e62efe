"""Finding the command that runs a project's tests, and writing it into the config."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import msgspec

from gatekeeper.core.reading import read_text
from gatekeeper.core.wording import count, listed
from gatekeeper.discovery.entrypoints import EntryPoint
from gatekeeper.discovery.environments import pythons_of
from gatekeeper.discovery.inventory import is_set_aside
from gatekeeper.oracle.adding import free_name
from gatekeeper.oracle.checking import failed_checks
from gatekeeper.oracle.config import CONFIG, Check
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.session import Session
from gatekeeper.oracle.suite import failing_tests, open_suite

_TEST_FILE = re.compile(r"(^|/)(test[^/]*|[^/]*_test)\.py$")
_PACKAGED = re.compile(rb"^\[(project|tool\.poetry|tool\.flit\.metadata|metadata)\]|\bsetup\(", re.MULTILINE)


@dataclass(frozen=True)
class FoundSuite:
    check: Check | None
    summary: str = ""
    warnings: tuple[str, ...] = ()


def possible_checks(project: Project, files: Sequence[str]) -> list[Check]:
    """Commands that may run the tests, the likeliest first. There are none if the config has one."""
    tests = [path for path in files if _TEST_FILE.search(path) and not path.startswith("oracles/")]
    if not tests or any(check.runner for check in project.checks):
        return []
    name = free_name("tests", [check.name for check in project.checks])
    has_src = any(path.startswith("src/") for path in files) and "src/__init__.py" not in files
    envs: list[dict[str, str]] = [{}, {"PYTHONPATH": "src"}] if has_src else [{}]
    pythons = pythons_of(project.root, project.repo.top)
    return [
        Check(name, (python, "-m", *runner), env=env)
        for python in pythons
        for runner in _runners(project, tests)
        for env in envs
    ]


def _runners(project: Project, tests: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """pytest runs unittest's tests too. The reverse would silently leave tests out."""
    yield ("pytest",)
    if not any(re.search(rb"(?m)^(def test|import pytest)", project.read(path) or b"") for path in tests):
        folder = str(PurePosixPath(min(tests, key=lambda path: path.count("/"))).parent)
        is_found_from_root = folder == "." or project.read(f"{folder}/__init__.py") is not None
        yield ("unittest", "discover") if is_found_from_root else ("unittest", "discover", "-s", folder)


def try_checks(session: Session, checks: Sequence[Check]) -> FoundSuite:
    """The first under which a test passes and the project's own code is loaded."""
    for check in checks:
        suite = open_suite(session, check)
        if suite and not all(map(is_set_aside, suite.report.modules.values())):
            warnings = list(failing_tests(suite.report))
            if os.path.isabs(check.argv[0]):
                warnings.append(
                    f"{CONFIG} names a Python of this machine. For CI, give it a `setup`; see docs/libraries.md."
                )
            return FoundSuite(
                msgspec.structs.replace(check, known_failures=tuple(suite.report.having("failed"))),
                count(len(suite.report.having("passed")), "test passes", "tests pass"),
                tuple(warnings),
            )
    said = [line for drift in failed_checks(session, checks[:1]) for line in drift.differences[0].lines]
    pythons = listed(list(dict.fromkeys(check.argv[0] for check in checks)))
    problem = (
        f"the tests do not run with {pythons}. Install the project's test requirements, and run this again."
    )
    return FoundSuite(None, warnings=("\n  ".join([problem, *said]),))


def is_command(entry: EntryPoint) -> bool:
    """As against a file that can merely be run."""
    return entry.kind == "console script" or entry.path.endswith("__main__.py")


def public_api(project: Project, files: Sequence[str], entries: Sequence[EntryPoint]) -> list[str]:
    """Globs for what is a library: all of a package that has no command, or else the packages that export names."""
    is_packaged = any(
        _PACKAGED.search(project.read(name) or b"") for name in ("pyproject.toml", "setup.cfg", "setup.py")
    )

    if not project.scenarios and (not entries or (is_packaged and not any(map(is_command, entries)))):
        return ["**"]
    tops = [
        path
        for path in files
        if re.fullmatch(r"(src/|lib/)?\w+/__init__\.py", path) and not is_set_aside(path)
    ]
    return [
        os.path.dirname(path) for path in tops if is_packaged and b"__all__" in (project.read(path) or b"")
    ]


def with_check(project: Project, check: Check, globs: Sequence[str]) -> bytes:
    """The config's new content. What is there stays as it is."""
    path = project.root / CONFIG
    text = read_text(path, CONFIG) if path.exists() else ""
    opening = f"public_api = {json.dumps(globs)}\n\n" if globs and project.config.public_api is None else ""
    lines = [
        "[[check]]",
        f"name = {json.dumps(check.name)}",
        f"argv = {json.dumps(check.argv, ensure_ascii=False)}",
    ]
    lines += [f"env = {{ {name} = {json.dumps(value)} }}" for name, value in check.env.items()]
    if check.known_failures:
        lines += [
            "known_failures = [",
            *(f"  {json.dumps(name, ensure_ascii=False)}," for name in check.known_failures),
            "]",
        ]
    closing = "\n\n" * bool(text) + "\n".join(lines) + "\n"
    line_end = "\r\n" if "\r\n" in text else "\n"
    return (opening.replace("\n", line_end) + text.rstrip() + closing.replace("\n", line_end)).encode()
