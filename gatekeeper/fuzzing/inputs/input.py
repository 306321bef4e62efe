"""An input: a scenario's command with other arguments, stdin or fixture files."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

from gatekeeper.core.argv import program_words
from gatekeeper.oracle.scenario import Scenario

STDIN = ""  # stands beside the paths of fixtures, as the name of a text
_LARGEST_FIXTURE = 256 * 1024


@dataclass(frozen=True)
class Input:
    """`scenario` keeps the name of the one that it came from. `fixtures` are by path from the project root."""

    scenario: Scenario
    fixtures: tuple[tuple[str, bytes], ...] = ()

    @classmethod
    def of(cls, scenario: Scenario, read: Callable[[str], bytes | None]) -> Input:
        """With the files that the scenario's arguments name, as far as `read` gives them."""
        named = (word.rpartition("=")[2] for word in cls(scenario).arguments if 0 < len(word) < 250)
        paths = dict.fromkeys(os.path.normpath(os.path.join(scenario.cwd, word)) for word in named)
        found = ((path, read(path)) for path in paths)
        return cls(
            scenario,
            tuple((p, data) for p, data in found if data is not None and len(data) <= _LARGEST_FIXTURE),
        )

    @property
    def program(self) -> tuple[str, ...]:
        return self.scenario.argv[: max(program_words(self.scenario.argv)) + 1]

    @property
    def arguments(self) -> tuple[str, ...]:
        return self.scenario.argv[len(self.program) :]

    @property
    def texts(self) -> dict[str, bytes]:
        """The fixtures, and stdin if the scenario has one or has nothing else."""
        stdin = self.scenario.stdin
        return dict(self.fixtures) | ({STDIN: stdin} if stdin or not self.fixtures else {})

    @property
    def first_text(self) -> bytes:
        return next(iter(self.texts.values()))

    @property
    def size(self) -> int:
        return sum(map(len, (*self.texts.values(), *self.arguments)))

    @property
    def key(self) -> Hashable:
        scenario = self.scenario
        return scenario.argv, scenario.stdin, scenario.cwd, tuple(scenario.env.items()), self.fixtures

    def names_fixture(self, word: str) -> bool:
        return os.path.normpath(os.path.join(self.scenario.cwd, word.rpartition("=")[2])) in dict(
            self.fixtures
        )

    def arguments_with(self, name: str) -> list[str]:
        """The arguments, with `name` in place of each fixture's."""
        return [
            word[: word.rfind("=") + 1] + name if self.names_fixture(word) else word
            for word in self.arguments
        ]

    def with_arguments(self, *arguments: str) -> Input:
        return replace(self, scenario=replace(self.scenario, argv=(*self.program, *arguments)))

    def with_text(self, name: str, data: bytes) -> Input:
        if name == STDIN:
            return replace(self, scenario=replace(self.scenario, stdin=data, stdin_file=None))
        return replace(self, fixtures=tuple((dict(self.fixtures) | {name: data}).items()))

    def with_first_text(self, data: bytes) -> Input:
        return self.with_text(next(iter(self.texts)), data)

    def with_timeout(self, seconds: float) -> Input:
        return replace(self, scenario=replace(self.scenario, timeout_sec=seconds))
