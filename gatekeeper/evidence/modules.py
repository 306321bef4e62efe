"""A project's modules as its tests import them, and running its own interpreter on them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from gatekeeper.core.change import Change
from gatekeeper.discovery.globs import matches
from gatekeeper.discovery.inventory import is_set_aside
from gatekeeper.discovery.roles import role_of
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.suite import Suite, with_import_folders

_SECONDS_TO_IMPORT = 60


@dataclass(frozen=True)
class Modules:
    baseline: Baseline
    suite: Suite
    change: Change

    @cached_property
    def files(self) -> Mapping[str, str]:
        """By name: those that the tests load, and the changed ones of a library. No test is among them."""
        files = dict(self.suite.report.modules)
        for file in self.change:
            if file.path.endswith(".py") and file.path not in files.values() and self._is_declared(file.path):
                files.setdefault(self._name_of(file.path), file.path)
        return {name: path for name, path in files.items() if self._may_import(name, path)}

    @property
    def changed(self) -> list[str]:
        paths = {file.path for file in self.change}
        return [name for name, path in self.files.items() if path in paths]

    @cached_property
    def is_public(self) -> dict[str, bool]:
        found = {}
        for name, path in self.files.items():
            found[name] = self._is_declared(path) and not any(
                part.startswith("_") for part in name.split(".")
            )
        return found

    def python(self, code: str, stdin: bytes = b"", seconds: float = _SECONDS_TO_IMPORT) -> Scenario:
        """A command that runs `code` where the project can be imported."""
        report = self.suite.report
        env = with_import_folders(self.baseline.session, self.suite.check, report.import_folders)
        return Scenario("calls", (report.python, "-c", code), stdin, env, timeout_sec=seconds)

    def _is_declared(self, path: str) -> bool:
        return any(matches(path, glob) for glob in self.baseline.public_globs or ())

    def _may_import(self, name: str, path: str) -> bool:
        is_name = all(part.isidentifier() and part != "__main__" for part in name.split("."))
        return is_name and not (is_set_aside(path) or role_of(path) or self.baseline.project.protects(path))

    def _name_of(self, path: str) -> str:
        """Counted from the nearest folder on the path of imports that is no package."""
        module = PurePosixPath(path.removesuffix(".py").removesuffix("/__init__"))
        for folder in module.parents:
            if (
                str(folder) in self.suite.report.import_folders
                and self.baseline.read(f"{folder}/__init__.py") is None
            ):
                return ".".join(module.relative_to(folder).parts)
        return ".".join(module.parts)
