"""A project: its root, its oracle, and its files as the baseline has them."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from gatekeeper.core.encoding import bad_file, decode_user_file
from gatekeeper.core.reading import read_bytes
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.core.wording import listed
from gatekeeper.discovery.inventory import CLASSIC_SCRIPT
from gatekeeper.languages.python.syntax.newer_parser import NewerParser
from gatekeeper.languages.python.syntax.parsing import fall_back_on
from gatekeeper.oracle.config import CONFIG, Check, Config, parse_config
from gatekeeper.oracle.masks import Masks
from gatekeeper.oracle.protection import Protection
from gatekeeper.oracle.scenario import SCENARIOS, Scenario
from gatekeeper.oracle.scenario_file import parse_scenarios
from gatekeeper.workspace import files
from gatekeeper.workspace.confinement import Confinement
from gatekeeper.workspace.git import Repo
from gatekeeper.workspace.interpreters import Interpreter, find_interpreters
from gatekeeper.workspace.snapshot import holds_secrets
from gatekeeper.workspace.transaction import recover


@dataclass(frozen=True)
class Project:
    """`earlier` holds, by path from git's root, the files in which the baseline is not the working tree."""

    root: Path
    repo: Repo
    earlier: Mapping[str, files.Content | None] = field(default_factory=dict)
    confinement: Confinement | None = None

    @classmethod
    def find(
        cls,
        start: Path,
        earlier: Mapping[str, files.Content | None] | None = None,
        confinement: Confinement | None = None,
    ) -> Project:
        start = start.resolve()
        repo = Repo.find(start)
        recover(repo)
        for folder in (start, *start.parents):
            if folder.is_relative_to(repo.top):
                project = cls(folder, repo, earlier or {}, confinement)
                if project.read(SCENARIOS) is not None or project.read(CONFIG) is not None:
                    project._check_folders()
                    project.lend_parser()
                    return project
        where = "the base has" if earlier else f"{start} and the folders above it have"
        raise GatekeeperError(
            Status.NO_ORACLE,
            Reason.NO_SCENARIOS,
            f"{where} no {SCENARIOS}. Run `gatekeeper init`, or write one, such as\n"
            '  [{"name": "help", "argv": ["python", "tool.py", "--help"]}]\n'
            "then run `gatekeeper record`, and commit oracles/.",
        )

    def lend_parser(self) -> None:
        """Let the project's own Python parse what ours can't."""

        def interpreters() -> list[Interpreter]:
            programs = [(self.root / step.cwd, step.argv[0]) for step in self.steps]
            programs += [(self.root, check.argv[0]) for check in self.checks if check.runner]
            return find_interpreters(self.repo, self.root, programs, is_trusted=not self.confinement)

        fall_back_on(NewerParser(interpreters))

    def _check_folders(self) -> None:
        for scenario in self.scenarios:
            if (folder := self.from_top(scenario.cwd)).partition("/")[0] == "..":
                problem = "lies outside the repo"
            elif self.config.setup or self.earlier or (self.repo.top / folder).is_dir():
                continue
            else:
                problem = "is no folder"
            raise bad_file(
                f'{SCENARIOS}, scenario "{scenario.name}"',
                f'"cwd" {problem}: {scenario.cwd}. Name a folder of the repo, from the project root.',
            )

    @cached_property
    def scenarios(self) -> tuple[Scenario, ...]:
        text = self.text(SCENARIOS)
        return () if text is None else parse_scenarios(text, self.read)

    @cached_property
    def steps(self) -> tuple[Scenario, ...]:
        """Each scenario, once at each of its steps."""
        return tuple(step for scenario in self.scenarios for step in scenario.each_step())

    @cached_property
    def config(self) -> Config:
        config = parse_config(text) if (text := self.text(CONFIG)) else Config()
        return replace(config, network=False) if self.confinement else config

    @cached_property
    def masks(self) -> Masks:
        return Masks(self.config.volatile)

    @cached_property
    def classic_script(self) -> Path | None:
        return None if self.read(CLASSIC_SCRIPT) is None else self.root / CLASSIC_SCRIPT

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        if not self.classic_script:
            return self.config.checks
        return (*self.config.checks, Check(CLASSIC_SCRIPT, ("python3", CLASSIC_SCRIPT, "check")))

    @cached_property
    def _protection(self) -> Protection:
        return self._protection_under(self.config)

    @cached_property
    def _protection_of_inputs(self) -> Protection:
        return self._protection_under(replace(self.config, checks=()))

    def _protection_under(self, config: Config) -> Protection:
        altered = {self.from_root(path) for path, content in self.earlier.items() if content}
        return Protection(self.root, self.steps, config, altered)

    def is_input(self, path: str) -> bool:
        """Whether it is protected for another reason than that it stands behind a check."""
        return bool(self._protection_of_inputs.why(path))

    def protects(self, path: str) -> str | None:
        """Why a patch may not change `path`, if it may not."""
        return self._protection.why(path)

    def refuse_protected(self, paths: Iterable[str], advice: str) -> Verdict | None:
        """The refusal of a patch that changes these paths, if it may not change one of them."""
        protected = [path for path in paths if self.protects(path)]
        if not protected:
            return None
        first, *others = protected
        message = f"{first} judges patches, so no patch may change it: {self.protects(first)}."
        if others:
            message += f" The same goes for {listed(others, 3)}."
        return Verdict(Status.REFUSED, Reason.PROTECTED, f"{message} {advice}")

    def select(self, names: Sequence[str]) -> tuple[Scenario, ...]:
        """The scenarios with these names; all of them if no name is given."""
        if not self.scenarios and not any(check.runner for check in self.checks):
            message = (
                f"{SCENARIOS} is empty or missing, and no [[check]] runs pytest or unittest, so nothing can be "
                "judged. Run `gatekeeper init`, or add a scenario and record it."
            )
            raise GatekeeperError(Status.NO_ORACLE, Reason.NO_SCENARIOS, message)
        known = [scenario.name for scenario in self.scenarios]
        if unknown := [name for name in names if name not in known]:
            message = f'there is no scenario "{unknown[0]}". Choose from {listed(known, 20)}.'
            raise GatekeeperError(Status.USAGE, Reason.UNKNOWN_SCENARIO, message)
        return tuple(scenario for scenario in self.scenarios if not names or scenario.name in names)

    def from_top(self, path: str) -> str:
        return os.path.relpath(self.root / path, self.repo.top)

    def from_root(self, path: str) -> str:
        return os.path.relpath(self.repo.top / path, self.root)

    def relative(self, typed: str | os.PathLike[str]) -> str:
        """A path as the user typed it, from the project root and with links followed."""
        real = Path(os.path.realpath(typed))
        if not real.is_relative_to(self.root):
            message = f"{typed} is outside the project at {self.root}. Name a file within it."
            raise GatekeeperError(Status.USAGE, Reason.BAD_TARGET, message)
        return real.relative_to(self.root).as_posix()

    def read(self, path: str) -> bytes | None:
        """A file of the baseline. Nothing outside the repo counts as one, nor `.env`, nor git's own."""
        key = self.from_top(path)
        if key in self.earlier:
            content = self.earlier[key]
            return content.data if content else None
        real = Path(os.path.realpath(self.root / path))
        if not real.is_relative_to(self.repo.top) or not os.path.isfile(real):
            return None
        private = holds_secrets(real.name) or real.is_relative_to(self.repo.git_dir)
        return None if private else read_bytes(real, path)

    def text(self, path: str) -> str | None:
        data = self.read(path)
        return None if data is None else decode_user_file(data, path)

    def below(self, folder: str) -> list[str]:
        """The baseline's files below a folder."""
        top = self.from_top(folder)
        found = {
            path for path, _ in files.walk(str(self.repo.top), top) if os.path.isfile(self.repo.top / path)
        }
        found.update(path for path in self.earlier if path.startswith(f"{top}/"))
        kept = (path for path in found if self.earlier.get(path, True) and "__pycache__" not in path)
        return sorted(map(self.from_root, kept))

    def oracle_paths(self) -> list[str]:
        paths = set(self.below("oracles"))
        paths.update(step.stdin_file for step in self.steps if step.stdin_file)
        if self.classic_script:
            paths.add(CLASSIC_SCRIPT)
        return sorted(paths)

    def digest(self) -> str:
        whole = hashlib.sha256()
        for path in self.oracle_paths():
            whole.update(os.fsencode(path) + b"\0" + hashlib.sha256(self.read(path) or b"").digest())
        return whole.hexdigest()
