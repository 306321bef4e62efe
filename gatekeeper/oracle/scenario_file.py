"""Reading `oracles/scenarios.json`."""

import base64
import os
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

from msgspec import Meta

from gatekeeper.core.encoding import bad_file
from gatekeeper.oracle.exchanges import Replay, exchanges_path, load_replay, read_exchanges
from gatekeeper.oracle.scenario import DEFAULT_TIMEOUT, SCENARIOS, Scenario, Step, seconds_of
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

Read = Callable[[str], bytes | None]

_STDIN_KEYS = ("stdin", "stdin_file", "stdin_base64")
# With ".json" it must stay under the 255 bytes that a file name may have.
_LONGEST_NAME = 200
_NAME = re.compile(r"(?![.\s])[^/\\\x00-\x1f\x7f-\x9f\ud800-\udfff]+")
_MOST_STEPS = 50
_LAST_SECOND = 7_258_118_400  # the year 2200; Python's own clock ends in 2262


class _StepEntry(Table, frozen=True):
    argv: Argv
    stdin: String | None = None
    stdin_file: FilledWord | None = None
    stdin_base64: String | None = None
    env: Variables = {}  # noqa: RUF012 (msgspec copies it)

    def __post_init__(self) -> None:
        _check_command(self)


class _ScenarioEntry(Table, frozen=True):
    name: Text
    argv: Argv | None = None
    steps: Any = None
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
    clock: String | None = None
    seed: Annotated[int, Meta(ge=-(2**63), lt=2**63 - 1, description="a whole number")] | None = None
    http: Any = None
    description: Any = None  # for people only

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name) or len(self.name.encode()) > _LONGEST_NAME:
            raise ValueError(
                f'"name" becomes a file name: at most {_LONGEST_NAME} bytes, with no slash, backslash or control '
                "character, and no dot or space in front."
            )
        if self.steps is None:
            _check_command(self)
        else:
            self._check_steps()
        for glob in self.files:
            if not glob or os.path.isabs(glob):
                raise ValueError(
                    f'"files" has "{glob}". Write each glob from the folder that the scenario runs in, or from ~/.'
                )
        if unknown := set(self.ignore) - {"stderr", "frames"}:
            raise ValueError(f'"ignore" has "{min(unknown)}". It takes "stderr" and "frames".')
        if self.ignore and not self.reason.strip():
            raise ValueError('"ignore" weakens the oracle, so it needs a "reason" beside it.')
        if self.clock is not None and not _is_time(self.clock):
            raise ValueError('"clock" must be an ISO time from 1970 to 2199, such as "2024-03-05T09:30:00".')
        if self.http not in (None, "replay") and not isinstance(self.http, list):
            raise ValueError('"http" must be "replay", or a list of replies.')

    def _check_steps(self) -> None:
        if not isinstance(self.steps, list) or not 0 < len(self.steps) <= _MOST_STEPS:
            example = '[{"argv": ["tool", "add", "x"]}, {"argv": ["tool", "list"]}]'
            raise ValueError(f'"steps" must be a list of 1 to {_MOST_STEPS} steps, such as {example}.')
        for key in ("argv", *_STDIN_KEYS):
            if getattr(self, key) is not None:
                raise ValueError(f'has both "steps" and "{key}". Move "{key}" into a step.')
        require_names(self.env)


def _check_command(entry: _StepEntry | _ScenarioEntry) -> None:
    if entry.argv is None:
        raise ValueError('needs "argv": a list such as ["python", "tool.py", "--help"] (no shell reads it).')
    require_program("argv", entry.argv)
    given = [key for key in _STDIN_KEYS if getattr(entry, key) is not None]
    if len(given) > 1:
        raise ValueError(f'has both "{given[0]}" and "{given[1]}". Keep one.')
    require_names(entry.env)


def _is_time(clock: str) -> bool:
    with suppress(ValueError, OverflowError):
        return 0 <= seconds_of(clock) < _LAST_SECOND
    return False


def parse_scenarios(text: str, read: Read) -> tuple[Scenario, ...]:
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


def _scenario(entry: _ScenarioEntry, place: str, read: Read) -> Scenario:
    commands: dict[str, _StepEntry | _ScenarioEntry] = {}
    for number, table in enumerate(entry.steps or (), 1):
        its_place = f"{place}, step {number}"
        commands[its_place] = read_table(table, _StepEntry, its_place)
    steps = []
    for its_place, command in (commands or {place: entry}).items():
        stdin_file, stdin = _stdin(command, entry.cwd, its_place, read)
        steps.append(Step(command.argv or (), stdin, tuple((entry.env | command.env).items()), stdin_file))
    return Scenario(
        name=entry.name,
        argv=(),
        cwd=os.path.normpath(entry.cwd),
        timeout_sec=entry.timeout_sec,
        files=entry.files,
        ignore=entry.ignore,
        reason=entry.reason,
        hidden=entry.hidden,
        clock=entry.clock,
        seed=entry.seed,
        http=_replay(entry, place, read),
    ).with_steps(steps)


def _replay(entry: _ScenarioEntry, place: str, read: Read) -> Replay | None:
    if entry.http is None:
        return None
    if entry.http != "replay":
        return Replay(read_exchanges(entry.http, place), is_inline=True)
    path = exchanges_path(entry.name)
    data = read(path)
    return Replay() if data is None else load_replay(data, path)


def _stdin(entry: _StepEntry | _ScenarioEntry, cwd: str, place: str, read: Read) -> tuple[str | None, bytes]:
    """The file that it comes from, if any, and its bytes."""
    if named := entry.stdin_file:
        for path in map(os.path.normpath, (named, os.path.join(cwd, named))):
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
