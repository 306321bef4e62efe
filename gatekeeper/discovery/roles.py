"""Files that stand beside a program: its tests, its docs, and the settings of CI and of linters."""

import configparser
import posixpath
import tomllib
from collections.abc import Mapping
from enum import StrEnum

from gatekeeper.discovery.globs import matches


class Role(StrEnum):
    TEST = "a test"
    DOC = "documentation"
    TOOL = "settings of CI, a linter or a test runner"


_GLOBS = {
    Role.TEST: """**/test **/tests testing **/test_*.py **/*_test.py **/conftest.py **/test_*.sh **/*_test.sh **/*.bats
        benchmark benchmarks""",
    Role.DOC: """**/doc **/docs documentation examples **/*.md **/*.rst **/*.adoc **/*.diff **/*.patch **/*.log README*
        CHANGE* NEWS* HISTORY* AUTHORS* CONTRIBUT* LICEN[SC]E* COPYING* mkdocs.yml .readthedocs.y*ml""",
    Role.TOOL: """.github .gitea .circleci .gitlab-ci.yml .travis.yml azure-pipelines.yml *appveyor.yml *codecov.yml
        .pre-commit-config.yaml .flake8 *ruff.toml *mypy.ini *pylintrc .isort.cfg .editorconfig .coveragerc tox.ini
        pytest.ini noxfile.py pyrightconfig.json **/.gitignore .git-blame-ignore-revs .mailmap **/py.typed **/*.pyi""",
}
_TOOLS = frozenset(
    """black codespell coverage flake8 isort mypy pycodestyle pydocstyle pylint pyright pytest ruff tox ty pep8
    bandit yapf""".split()
)


def role_of(path: str) -> Role | None:
    """Going by its name alone."""
    for role, globs in _GLOBS.items():
        if any(matches(path, glob) for glob in globs.split()):
            return role
    return None


def tools_reconfigured(path: str, old: bytes, new: bytes) -> list[str] | None:
    """For a packaging file in which nothing else differs: the linters and test runners whose settings do."""
    try:
        before, after = _tables(path, old), _tables(path, new)
    except (ValueError, AttributeError, RecursionError, configparser.Error):
        return None
    changed = {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
    tools = {name.removeprefix("tool:").partition(":")[0].partition("-")[0] for name in changed}
    return sorted(tools) if tools <= _TOOLS else None


def _tables(path: str, data: bytes) -> Mapping[str, object]:
    match posixpath.basename(path):
        case "pyproject.toml":
            tables = tomllib.loads(data.decode())
            tools = {f"tool:{name}": table for name, table in tables.pop("tool", {}).items()}
            return tables | tools
        case "setup.cfg":
            parser = configparser.RawConfigParser()
            parser.read_string(data.decode())
            return {name: dict(section) for name, section in parser.items()}
    raise ValueError(path)
