"""Which files judge a patch, and so can't be changed by one."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from gatekeeper.core.argv import commands_in, program_words
from gatekeeper.discovery.globs import matches
from gatekeeper.discovery.inventory import CLASSIC_SCRIPT
from gatekeeper.oracle.config import Config
from gatekeeper.oracle.scenario import Scenario

_TEST_RUNNERS = frozenset({"pytest", "py.test", "unittest", "tox", "nox"})
_TEST_FILES = "test tests **/test_*.py **/*_test.py **/conftest.py pytest.ini tox.ini noxfile.py".split()


def _holds_any(path: str, programs: Collection[str]) -> bool:
    return any(matches(program, path) for program in programs)


class Protection:
    """Tells the judge from the judged, given only the commands that the oracle runs.

    A patch that edits a fixture or a test could make itself pass. So each path that a command names is
    protected, unless it is the program that a scenario starts.
    """

    def __init__(
        self, root: Path, scenarios: Sequence[Scenario], config: Config, altered: Collection[str] = ()
    ) -> None:
        """`altered` are files of the baseline that the working tree has changed, or has no more."""
        self._root = root
        self._altered = altered
        self._whole = {"oracles": "it is part of the oracle", CLASSIC_SCRIPT: "it is the oracle script"}
        self._data: dict[str, str] = {}  # named folders, in which only what isn't Python is protected
        programs: set[str] = set()
        for scenario in scenarios:
            why = "a hidden scenario names it" if scenario.hidden else f'scenario "{scenario.name}" names it'
            for path, is_program in self._paths_in(scenario.argv, scenario.cwd):
                if is_program:
                    programs.add(path)
                elif (root / path).is_dir():
                    self._data.setdefault(path, why)
                else:
                    self._whole.setdefault(path, why)
            for value in scenario.env.values():
                if (file := self._path(scenario.cwd, value)) and (root / file).is_file():
                    self._data.setdefault(file, why)
            if scenario.stdin_file:
                self._whole.setdefault(scenario.stdin_file, why)
        for check in config.checks:
            self._protect_check(f'it stands behind the check "{check.name}"', check.argv, programs)
        if config.setup:
            for path, is_program in self._paths_in(config.setup, "."):
                if is_program:
                    self._whole[path] = "`setup` runs it"
        for path in list(self._data):
            if _holds_any(path, programs):
                del self._data[path]

    def _protect_check(self, why: str, argv: Sequence[str], programs: set[str]) -> None:
        words = {os.path.basename(word) for command in commands_in(argv) for word in command}
        self._whole |= dict.fromkeys(_TEST_FILES, why)
        if "make" in words:
            self._whole["Makefile"] = why
        for path, is_program in self._paths_in(argv, "."):
            # A linter's or compiler's arguments are the code under judgement, not the judge.
            if _holds_any(path, programs):
                continue
            if is_program or words & _TEST_RUNNERS:
                self._whole.setdefault(path, why)
            else:
                self._data.setdefault(path, why)

    def _paths_in(self, argv: Sequence[str], cwd: str) -> Iterator[tuple[str, bool]]:
        """Each existing path that the command names, and whether it is run as a program."""
        for command in commands_in(argv):
            programs = program_words(command)
            for at, word in enumerate(command):
                names = [word, word.partition("=")[2], word.removeprefix("@"), word.partition("::")[0]]
                if at and command[at - 1] == "-m":
                    names += [word.replace(".", "/"), word.replace(".", "/") + ".py"]
                for name in names:
                    if path := self._path(cwd, name):
                        yield path, at in programs

    def _path(self, cwd: str, word: str) -> str | None:
        if (typed := os.path.normpath(os.path.join(cwd, word))) in self._altered:
            return typed
        if not word or not os.path.exists(full := self._root / cwd / word):
            return None
        path = os.path.relpath(os.path.realpath(full), self._root)
        return None if set(path.split("/")) <= {".", ".."} else path

    def why(self, path: str) -> str | None:
        guarded = self._whole if path.endswith(".py") else self._data | self._whole
        return next((why for glob, why in guarded.items() if matches(path, glob)), None)
