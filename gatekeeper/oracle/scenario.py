"""A scenario, and reading `oracles/scenarios.json`."""

import base64
import os
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gatekeeper.core.encoding import bad_file
from gatekeeper.oracle.schema import (
    Argv,
    FilledWord,
    Flag,
    Seconds,
    String,
    Table,
    Text,
    Variables,
    Word,
    Words,
    parse_json,
    read_table,
    require_names,
    require_program,
)
from gatekeeper.workspace.scratch import UMASK

SCENARIOS = "oracles/scenarios.json"
DEFAULT_TIMEOUT = 15
_STDIN_KEYS = ("stdin", "stdin_file", "stdin_base64")
# With ".json" it must stay under the 255 bytes that a file name may have.
_LONGEST_NAME = 200
_NAME = re.compile(r"(?![.\s])[^/\\\x00-\x1f\x7f-\x9f\ud800-\udfff]+")


@dataclass(frozen=True)
class Scenario:
    name: str
    argv: tuple[str, ...]
    stdin: bytes = b""
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: str = "."
    timeout_sec: float = DEFAULT_TIMEOUT
    files: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    reason: str = ""
    hidden: bool = False
    stdin_file: str | None = None  # from the project root; `stdin` holds its bytes
    umask: int = UMASK  # no key of the file: it differs only for gold that was recorded under another

    def as_json(self) -> dict[str, object]:
        """The scenario as a user would write it."""
        written: dict[str, object] = {"name": self.name, "argv": list(self.argv)}
        if self.stdin_file:
            written["stdin_file"] = self.stdin_file
        else:
            written |= _stdin_as_json(self.stdin)
        written["env"] = dict(self.env)
        if self.cwd != ".":
            written["cwd"] = self.cwd
        if self.timeout_sec != DEFAULT_TIMEOUT:
            written["timeout_sec"] = self.timeout_sec
        written["files"] = list(self.files)
        written["ignore"] = list(self.ignore)
        written["reason"] = self.reason
        written["hidden"] = self.hidden
        return {key: value for key, value in written.items() if value}


def _stdin_as_json(stdin: bytes) -> dict[str, str]:
    try:
        return {"stdin": stdin.decode()}
    except UnicodeDecodeError:
        return {"stdin_base64": base64.b64encode(stdin).decode()}


class _ScenarioEntry(Table, frozen=True):
    name: Text
    argv: Argv
    stdin: String | None = None
    stdin_file: FilledWord | None = None
    stdin_base64: String | None = None
    env: Variables = {}  # noqa: RUF012 (msgspec copies it)
    cwd: Word = "."
    timeout_sec: Seconds = DEFAULT_TIMEOUT
    files: Words = ()
    ignore: Words = ()
    reason: String = ""
    hidden: Flag = False
    description: Any = None  # for people only

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name) or len(self.name.encode()) > _LONGEST_NAME:
            raise ValueError(
                f'"name" becomes a file name: at most {_LONGEST_NAME} bytes, with no slash, backslash or control '
                "character, and no dot or space in front."
            )
        require_program("argv", self.argv)
        given = [key for key in _STDIN_KEYS if getattr(self, key) is not None]
        if len(given) > 1:
            raise ValueError(f'has both "{given[0]}" and "{given[1]}". Keep one.')
        require_names(self.env)
        for glob in self.files:
            if not glob or os.path.isabs(glob):
                raise ValueError(
                    f'"files" has "{glob}". Write each glob from the folder that the scenario runs in.'
                )
        if unknown := set(self.ignore) - {"stderr", "frames"}:
            raise ValueError(f'"ignore" has "{min(unknown)}". It takes "stderr" and "frames".')
        if self.ignore and not self.reason.strip():
            raise ValueError('"ignore" weakens the oracle, so it needs a "reason" beside it.')


def parse_scenarios(text: str, read: Callable[[str], bytes | None]) -> tuple[Scenario, ...]:
    """`read` gives the bytes of a file of the project."""
    entries = parse_json(text, SCENARIOS)
    if not isinstance(entries, list):
        raise bad_file(SCENARIOS, 'must be a list, such as [{"name": "help", "argv": ["tool", "--help"]}].')
    scenarios: dict[str, Scenario] = {}
    for number, entry in enumerate(entries, 1):
        place = f"{SCENARIOS}, scenario {number}"
        if isinstance(entry, dict) and isinstance(entry.get("name"), str):
            place += f' ("{entry["name"]}")'
        scenario = _scenario(read_table(entry, _ScenarioEntry, place), place, read)
        file_name = unicodedata.normalize("NFC", scenario.name).casefold()  # as some file systems see it
        if twin := scenarios.get(file_name):
            raise bad_file(place, f'has the same name as "{twin.name}", letter case aside. Rename one.')
        scenarios[file_name] = scenario
    return tuple(scenarios.values())


def _scenario(entry: _ScenarioEntry, place: str, read: Callable[[str], bytes | None]) -> Scenario:
    stdin_file, stdin = _stdin(entry, place, read)
    return Scenario(
        name=entry.name,
        argv=entry.argv,
        stdin=stdin,
        stdin_file=stdin_file,
        env=entry.env,
        cwd=os.path.normpath(entry.cwd),
        timeout_sec=entry.timeout_sec,
        files=entry.files,
        ignore=entry.ignore,
        reason=entry.reason,
        hidden=entry.hidden,
    )


def _stdin(
    entry: _ScenarioEntry, place: str, read: Callable[[str], bytes | None]
) -> tuple[str | None, bytes]:
    """The file that it comes from, if any, and its bytes."""
    if named := entry.stdin_file:
        for path in map(os.path.normpath, (named, os.path.join(entry.cwd, named))):
            if (data := read(path)) is not None:
                return path, data
        raise bad_file(
            place, f'"stdin_file" names {named}, which is not a file of the project. Fix the path.'
        )
    try:
        if entry.stdin_base64:
            return None, base64.b64decode("".join(entry.stdin_base64.split()), validate=True)
        return None, (entry.stdin or "").encode()
    except ValueError as error:
        key = "stdin_base64" if entry.stdin_base64 else "stdin"
        raise bad_file(place, f'"{key}" can\'t be turned into bytes ({error}). Fix it.') from None
