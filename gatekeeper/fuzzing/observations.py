"""What a run logged in the coverage map.

An entry is UTF-8 fields, parted by the byte FE and ended by FF. The first field is its kind:

    sleep SECONDS                       process WORD...
    read|wrote|listed|looked PATH NAME  variable NAME, or * for all
    compared SITE ONE OTHER...          value SITE WORD...
    flag COMMAND NAME ARITY VALUE...    command PARENT NAME
    started FOLDER WORD...              environment NAME=VALUE...
    matched TEXT FLAGS PATTERN

The first line is logged in every run, and the rest only in one that is observed. Judged code can write
anything there, so an entry that does not fit is passed over.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from gatekeeper.languages.protocol import Start


class Access(NamedTuple):
    how: str  # "read", "wrote", "listed" or "looked"
    path: str  # from the project root, or from `~/`
    is_absolute: bool  # as the program gave it


class Comparison(NamedTuple):
    site: str
    one: str
    other: str


class PatternUse(NamedTuple):
    text: str
    flags: int
    pattern: str


class SeenFlag(NamedTuple):
    command: str
    name: str  # empty for an operand
    arity: int
    values: tuple[str, ...]


@dataclass
class Observations:
    seconds_slept: float = 0
    processes: list[list[str]] = field(default_factory=list)
    accesses: list[Access] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    patterns: list[PatternUse] = field(default_factory=list)
    values: dict[str, list[str]] = field(default_factory=dict)  # that the changed code handled, by site
    flags: list[SeenFlag] = field(default_factory=list)
    commands: list[tuple[str, str]] = field(default_factory=list)
    start: Start | None = None

    @classmethod
    def read(cls, log: bytes, project_path: Callable[[str], str | None]) -> "Observations":
        """`project_path` turns a path that the program saw into ours, or into None if it is not the project's."""
        seen = cls()
        for entry in log.split(b"\xff")[:-1]:
            try:
                seen._add(
                    [part.decode("utf-8", "surrogatepass") for part in entry.split(b"\xfe")], project_path
                )
            except ValueError:
                continue
        return seen

    def _add(self, fields: list[str], project_path: Callable[[str], str | None]) -> None:
        match fields:
            case ["compared", site, one, *others]:
                self.comparisons += [Comparison(site, one, other) for other in others]
            case ["matched", text, flags, pattern]:
                self.patterns.append(PatternUse(text, int(flags), pattern))
            case ["value", site, *words]:
                self.values.setdefault(site, []).extend(words)
            case ["read" | "wrote" | "listed" | "looked" as how, seen, name]:
                if (path := project_path(seen)) and "\0" not in path:
                    self.accesses.append(Access(how, path, name.startswith("/")))
            case ["sleep", seconds]:
                self.seconds_slept += float(seconds)
            case ["process", *words]:
                self.processes.append(words)
            case ["variable", name]:
                self.variables.append(name)
            case ["flag", command, name, arity, *values]:
                self.flags.append(SeenFlag(command, name, min(int(arity), 4), tuple(values)))
            case ["command", parent, name]:
                self.commands.append((parent, name))
            case ["started", cwd, *argv] if not self.start:
                self.start = Start(tuple(argv), cwd, {})
            case ["environment", *pairs] if self.start and not self.start.env:
                env = dict(pair.split("=", 1) for pair in pairs)
                self.start = Start(self.start.argv, self.start.cwd, env)
