"""Reading the parts of `oracles/gatekeeper.toml` that speak of a toolchain: triggers, exit codes, waivers."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from gatekeeper.core.verdict import GatekeeperError
from gatekeeper.oracle.fields import Fields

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


@contextmanager
def _showing(example: str) -> Iterator[None]:
    try:
        yield
    except GatekeeperError as error:
        message = f"{error} For example:" + "".join(f"\n  {line}" for line in example.splitlines())
        raise GatekeeperError(error.verdict.status, error.verdict.reason, message) from None


def triggers(config: Fields, timeout: float) -> tuple[Trigger, ...]:
    with _showing(_TRIGGER):
        tables = config.tables("trigger", ("path", "argv", "glob", "count", "name", "timeout_sec"))
        return tuple(_trigger(fields, timeout) for fields in tables)


def _trigger(fields: Fields, timeout: float) -> Trigger:
    on_volume = "glob" in fields or "count" in fields
    several = isinstance(fields.get("path", object, "", ""), list)
    written = fields.words("path") if several else (fields.text("path"),) if "path" in fields else ()
    if not written and not on_volume:
        raise fields.error('needs "path": the file or glob that it covers.')
    paths = tuple(_within(fields, path) for path in written)
    glob = _within(fields, fields.text("glob")) if on_volume else ""
    return Trigger(
        name=fields.text("name", "") or ", ".join(paths) or glob,
        argv=fields.argv("argv"),
        paths=paths,
        glob=glob,
        volume=_positive(fields, "count") if on_volume else 0,
        timeout_sec=fields.seconds("timeout_sec", timeout),
    )


def exit_codes(config: Fields) -> ExitCodes | None:
    if "exit_codes" not in config:
        return None
    with _showing(_EXIT_CODES):
        found: dict[str, dict[int, str]] = {}
        for script, codes in config.get("exit_codes", dict, "one table, headed [exit_codes]").items():
            if not isinstance(codes, dict):
                raise config.error(
                    f'[exit_codes] must give "{script}" a table of numbers and their meanings.'
                )
            for code, meaning in codes.items():
                if not (code.isdecimal() and len(code) < 4 and int(code) < 256):
                    problem = (
                        f'has "{code}" where a number up to 255 belongs. Put the script\'s path in quotes.'
                    )
                    raise config.error(f'[exit_codes] "{script}" {problem}')
                if not isinstance(meaning, str) or not meaning.strip():
                    raise config.error(f'[exit_codes] "{script}" must say in a string what {code} means.')
            found.setdefault(_within(config, script), {}).update((int(n), codes[n]) for n in codes)
        return found


def waivers(config: Fields) -> tuple[Waiver, ...]:
    with _showing(_WAIVER):
        return tuple(map(_waiver, config.tables("waiver", ("rule", "path", "line", "reason"))))


def _waiver(fields: Fields) -> Waiver:
    if (rule := fields.text("rule")) not in RULES:
        raise fields.error(f'"rule" is "{rule}". The rules are {", ".join(RULES)}.')
    line = _positive(fields, "line") if "line" in fields else None
    return Waiver(rule, _within(fields, fields.text("path")), line, fields.text("reason"))


def _positive(fields: Fields, key: str) -> int:
    number: int = fields.get(key, int, "a whole number")
    if isinstance(number, bool) or number < 1:
        raise fields.error(f'"{key}" must be a whole number, 1 or more.')
    return number


def _within(fields: Fields, written: str) -> str:
    path = os.path.normpath(fields.word("path", written).strip().replace("\\", "/"))
    if os.path.isabs(path) or path.partition("/")[0] == "..":
        raise fields.error(f'"{written}" lies outside the project. Write it from the project root.')
    return path
