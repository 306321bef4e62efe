"""Reading the parts of `oracles/gatekeeper.toml` that speak of a toolchain: triggers, exit codes, waivers."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from gatekeeper.core.encoding import bad_file
from gatekeeper.core.limits import CHECK_SECONDS
from gatekeeper.core.verdict import GatekeeperError
from gatekeeper.oracle.schema import (
    Argv,
    Count,
    FilledWord,
    Seconds,
    String,
    Table,
    Text,
    Words,
    read_tables,
    require_program,
)

RULES = {
    "prose-coupling": "A decision hangs on another script's human-readable output or commit messages.",
    "exit-code-clash": "An exit code has two meanings, or is not declared.",
    "folded-failure": "A caller tests for particular statuses, and takes a crash for a good answer.",
    "unparsed": "The file can't be parsed, so nothing is known of it.",
}
_TRIGGER = """[[trigger]]
path = "scripts/measure.sh"  # a file or a glob; an edit of it makes the trigger due
argv = ["sh", "scripts/measure.sh", "--self-test"]
# To be due on volume instead, add: glob = "logs/*.json" and count = 100"""
_EXIT_CODES = '[exit_codes]\n"scripts/guard.sh" = { 2 = "bad usage", 3 = "the tree is dirty" }'
_WAIVER = '[[waiver]]\nrule = "prose-coupling"\npath = "scripts/report.sh"\nreason = "why this is safe"'

ExitCodes = Mapping[str, Mapping[int, str]]


class Trigger(NamedTuple):
    """A command that is due on an edit of `paths`, or else once the files matching `glob` reach `count`."""

    name: str
    argv: tuple[str, ...]
    paths: tuple[str, ...]
    glob: str
    volume: int
    timeout_sec: float


class Waiver(NamedTuple):
    rule: str
    path: str
    line: int | None
    reason: str


class _TriggerTable(Table, frozen=True):
    argv: Argv
    path: FilledWord | Words = ()
    glob: FilledWord | None = None
    count: Count | None = None
    name: String = ""
    timeout_sec: Seconds = CHECK_SECONDS

    def __post_init__(self) -> None:
        require_program("argv", self.argv)
        if self.glob and not self.count:
            raise ValueError('needs "count": how many files of "glob" make it due.')
        if self.count and not self.glob:
            raise ValueError('needs "glob": the files that "count" counts.')
        if not self.path and not self.glob:
            raise ValueError('needs "path": the file or glob that it covers.')
        self.as_trigger()  # a path may lie outside the project

    def as_trigger(self) -> Trigger:
        written = (self.path,) if isinstance(self.path, str) else self.path
        paths = tuple(map(_project_path, written))
        glob = _project_path(self.glob) if self.glob else ""
        name = self.name or ", ".join(paths) or glob
        return Trigger(name, self.argv, paths, glob, self.count or 0, self.timeout_sec)


class _WaiverTable(Table, frozen=True):
    rule: Text
    path: FilledWord
    reason: Text
    line: Count | None = None

    def __post_init__(self) -> None:
        if self.rule not in RULES:
            raise ValueError(f'"rule" is "{self.rule}". The rules are {", ".join(RULES)}.')
        _project_path(self.path)

    def as_waiver(self) -> Waiver:
        return Waiver(self.rule, _project_path(self.path), self.line, self.reason)


@contextmanager
def _showing(example: str) -> Iterator[None]:
    try:
        yield
    except GatekeeperError as error:
        message = f"{error} For example:" + "".join(f"\n  {line}" for line in example.splitlines())
        raise GatekeeperError(error.verdict.status, error.verdict.reason, message) from None


def read_triggers(tables: object, file: str) -> tuple[Trigger, ...]:
    with _showing(_TRIGGER):
        return tuple(table.as_trigger() for table in read_tables(tables, _TriggerTable, file, "trigger"))


def read_waivers(tables: object, file: str) -> tuple[Waiver, ...]:
    with _showing(_WAIVER):
        return tuple(table.as_waiver() for table in read_tables(tables, _WaiverTable, file, "waiver"))


def read_exit_codes(table: object, file: str) -> ExitCodes | None:
    """Its keys are the user's own, so no struct can declare them."""
    if table is None:
        return None
    found: dict[str, dict[int, str]] = {}
    with _showing(_EXIT_CODES):
        if not isinstance(table, dict):
            raise bad_file(file, '"exit_codes" must be one table, headed [exit_codes].')
        try:
            for script, codes in table.items():
                found.setdefault(_project_path(script), {}).update(_meanings(script, codes))
        except ValueError as error:
            raise bad_file(file, f"[exit_codes] {error}") from None
    return found


def _meanings(script: str, codes: object) -> dict[int, str]:
    if not isinstance(codes, dict):
        raise ValueError(f'must give "{script}" a table of numbers and their meanings.')
    for code, meaning in codes.items():
        if not (code.isdecimal() and len(code) < 4 and int(code) < 256):
            raise ValueError(
                f'"{script}" has "{code}" where a number up to 255 belongs. Put the script\'s path in quotes.'
            )
        if not isinstance(meaning, str) or not meaning.strip():
            raise ValueError(f'"{script}" must say in a string what {code} means.')
    return {int(code): meaning for code, meaning in codes.items()}


def _project_path(written: str) -> str:
    path = os.path.normpath(written.strip().replace("\\", "/"))
    if os.path.isabs(path) or path.partition("/")[0] == "..":
        raise ValueError(f'"{written}" lies outside the project. Write it from the project root.')
    return path
