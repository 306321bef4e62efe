"""An input: a scenario's command with other arguments, stdin, variables or files."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from gatekeeper.core.argv import program_words
from gatekeeper.oracle.exchanges import Exchange, Replay
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.workspace.effects import FileState

STDIN = ""  # stands beside the paths of fixtures, as the name of a text
_REPLY = "\0reply "  # and so does this, with a number, for the body of an HTTP reply
LARGEST_FIXTURE = 256 * 1024  # a larger file is left as it is, since every input would carry a copy


@dataclass(frozen=True)
class Input:
    """`scenario` keeps the name of the one that it came from. Paths are from the project root, or from `~/`."""

    scenario: Scenario
    fixtures: tuple[tuple[str, bytes], ...] = ()  # plain files that the program reads, changed or not
    # Whatever else is other than in the repo: a file that is gone, a folder, a link, or a file with a mode.
    special_files: tuple[tuple[str, FileState | None], ...] = ()

    @classmethod
    def of(cls, scenario: Scenario, read: Callable[[str], bytes | None]) -> Input:
        """With the files that the scenario's arguments name, as far as `read` gives them."""
        bare = cls(scenario)
        fixtures = {}
        for word in bare.arguments:
            data = read(bare.path_of(word)) if 0 < len(word) < 250 else None
            if data is not None and len(data) <= LARGEST_FIXTURE:
                fixtures[bare.path_of(word)] = data
        return cls(scenario, tuple(fixtures.items()))

    @cached_property
    def program(self) -> tuple[str, ...]:
        return self.scenario.argv[: _program_length(self.scenario.argv)]

    @property
    def arguments(self) -> tuple[str, ...]:
        return self.scenario.argv[len(self.program) :]

    @property
    def texts(self) -> dict[str, bytes]:
        """The fixtures and the HTTP replies, and stdin if the scenario has one or has nothing else."""
        texts = dict(self.fixtures)
        for at, reply in enumerate(self.scenario.http.exchanges[:4] if self.scenario.http else ()):
            if 0 < len(reply.body) <= LARGEST_FIXTURE:
                texts[f"{_REPLY}{at}"] = reply.data
        if self.scenario.stdin or not texts:
            texts[STDIN] = self.scenario.stdin
        return texts

    @property
    def first_text(self) -> bytes:
        return next(iter(self.texts.values()))

    @property
    def size(self) -> int:
        return sum(map(len, self.texts.values())) + sum(map(len, self.arguments))

    @cached_property
    def key(self) -> Hashable:
        scenario = self.scenario
        env = tuple(scenario.env.items())
        key = scenario.argv, scenario.stdin, scenario.cwd, env, self.fixtures, self.special_files
        if scenario.has_steps or scenario.has_conditions:
            return key, scenario.before, scenario.after, scenario.clock, scenario.seed, scenario.http
        return key

    def path_of(self, word: str) -> str:
        """The path that an argument would name, as in `x` or `--file=x`."""
        return os.path.normpath(os.path.join(self.scenario.cwd, word.rpartition("=")[2]))

    def names_fixture(self, word: str) -> bool:
        return any(path == self.path_of(word) for path, _ in self.fixtures)

    def arguments_with(self, name: str) -> list[str]:
        """The arguments, with `name` in place of each fixture's."""
        return [
            word[: word.rfind("=") + 1] + name if self.names_fixture(word) else word
            for word in self.arguments
        ]

    def with_arguments(self, *arguments: str) -> Input:
        return self.with_fields(argv=(*self.program, *arguments))

    def with_argument(self, at: int, *words: str) -> Input:
        """With `words` in place of the argument at `at`."""
        return self.with_arguments(*self.arguments[:at], *words, *self.arguments[at + 1 :])

    def with_env(self, env: Mapping[str, str]) -> Input:
        return self.with_fields(env=env)

    def with_timeout(self, seconds: float) -> Input:
        return self.with_fields(timeout_sec=seconds)

    def with_text(self, name: str, data: bytes) -> Input:
        if name == STDIN:
            return self.with_fields(stdin=data, stdin_file=None)
        if name.startswith(_REPLY) and self.scenario.http:
            replies = enumerate(self.scenario.http.exchanges)
            return self.with_replies(
                [each.with_data(data) if name == f"{_REPLY}{at}" else each for at, each in replies]
            )
        fixtures = dict(self.fixtures) | {name: data}
        others = tuple(each for each in self.special_files if each[0] != name)
        return Input(self.scenario, tuple(fixtures.items()), others)

    def with_replies(self, replies: Sequence[Exchange]) -> Input:
        return self.with_fields(http=replace(self.scenario.http or Replay(), exchanges=tuple(replies)))

    def with_first_text(self, data: bytes) -> Input:
        return self.with_text(next(iter(self.texts)), data)

    def with_special(self, path: str, state: FileState | None) -> Input:
        """With `state` in place of that path, and of all that lies below it."""
        kept = self.without_file(path)
        return Input(self.scenario, kept.fixtures, (*kept.special_files, (path, state)))

    def without_file(self, path: str) -> Input:
        """With that path, and all that lies below it, as the repo has it."""
        below = f"{path}/"
        return Input(
            self.scenario,
            tuple(each for each in self.fixtures if not f"{each[0]}/".startswith(below)),
            tuple(each for each in self.special_files if not f"{each[0]}/".startswith(below)),
        )

    def with_fields(self, **fields: Any) -> Input:
        # This is `dataclasses.replace` at a quarter of the cost, which counts at thousands of inputs a second.
        scenario = object.__new__(Scenario)
        vars(scenario).update(vars(self.scenario), **fields)
        return Input(scenario, self.fixtures, self.special_files)


@lru_cache(4096)
def _program_length(argv: tuple[str, ...]) -> int:
    return max(program_words(argv)) + 1
