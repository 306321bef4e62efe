"""A scenario, and reading `oracles/scenarios.json`."""

import base64
import os
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from gatekeeper.core.encoding import bad_file
from gatekeeper.oracle.fields import Fields, parse_json
from gatekeeper.workspace.scratch import UMASK

SCENARIOS = "oracles/scenarios.json"
DEFAULT_TIMEOUT = 15
_STDIN_KEYS = ("stdin", "stdin_file", "stdin_base64")
_KEYS = ("name", "argv", *_STDIN_KEYS, *"env cwd timeout_sec files ignore reason hidden description".split())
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
        written = {
            "name": self.name,
            "argv": list(self.argv),
            **({"stdin_file": self.stdin_file} if self.stdin_file else _stdin_as_json(self.stdin)),
            "env": dict(self.env),
            "cwd": self.cwd != "." and self.cwd,
            "timeout_sec": self.timeout_sec != DEFAULT_TIMEOUT and self.timeout_sec,
            "files": list(self.files),
            "ignore": list(self.ignore),
            "reason": self.reason,
            "hidden": self.hidden,
        }
        return {key: value for key, value in written.items() if value}


def _stdin_as_json(stdin: bytes) -> dict[str, str]:
    try:
        return {"stdin": stdin.decode()}
    except UnicodeDecodeError:
        return {"stdin_base64": base64.b64encode(stdin).decode()}


def parse_scenarios(text: str, read: Callable[[str], bytes | None]) -> tuple[Scenario, ...]:
    """`read` gives the bytes of a file of the project."""
    entries = parse_json(text, SCENARIOS)
    if not isinstance(entries, list):
        raise bad_file(SCENARIOS, 'must be a list, such as [{"name": "help", "argv": ["tool", "--help"]}].')
    scenarios: dict[str, Scenario] = {}
    for number, entry in enumerate(entries, 1):
        name = entry.get("name") if isinstance(entry, dict) else None
        place = f"{SCENARIOS}, scenario {number}" + (f' ("{name}")' if isinstance(name, str) else "")
        scenario = _scenario(Fields(entry, place, _KEYS), read)
        file_name = unicodedata.normalize("NFC", scenario.name).casefold()  # as some file systems see it
        if twin := scenarios.get(file_name):
            raise bad_file(place, f'has the same name as "{twin.name}", letter case aside. Rename one.')
        scenarios[file_name] = scenario
    return tuple(scenarios.values())


def _scenario(fields: Fields, read: Callable[[str], bytes | None]) -> Scenario:
    name = fields.text("name")
    if not _NAME.fullmatch(name) or len(name.encode()) > 200:
        raise fields.error(
            '"name" becomes a file name: at most 200 bytes, with no slash, backslash or control '
            "character, and no dot or space in front."
        )
    cwd = os.path.normpath(fields.word("cwd", fields.text("cwd", ".")))
    stdin_file, stdin = _stdin(fields, cwd, read)
    return Scenario(
        name=name,
        argv=fields.argv("argv"),
        stdin=stdin,
        stdin_file=stdin_file,
        env=_env(fields),
        cwd=cwd,
        timeout_sec=fields.seconds("timeout_sec", DEFAULT_TIMEOUT),
        files=_files(fields),
        ignore=_ignore(fields),
        reason=fields.text("reason", ""),
        hidden=fields.flag("hidden"),
    )


def _stdin(fields: Fields, cwd: str, read: Callable[[str], bytes | None]) -> tuple[str | None, bytes]:
    if len(given := [key for key in _STDIN_KEYS if key in fields]) > 1:
        raise fields.error(f'has both "{given[0]}" and "{given[1]}". Keep one.')
    if "stdin_file" in fields:
        named = fields.word("stdin_file", fields.text("stdin_file"))
        for path in map(os.path.normpath, (named, os.path.join(cwd, named))):
            if (data := read(path)) is not None:
                return path, data
        raise fields.error(f'"stdin_file" names {named}, which is not a file of the project. Fix the path.')
    try:
        if "stdin_base64" in fields:
            return None, base64.b64decode("".join(fields.text("stdin_base64", "").split()), validate=True)
        return None, fields.text("stdin", "").encode()
    except ValueError as error:
        raise fields.error(f'"{given[0]}" can\'t be turned into bytes ({error}). Fix it.') from None


def _env(fields: Fields) -> dict[str, str]:
    env = fields.get("env", dict, 'a table such as {"MODE": "fast"}', {})
    for name in env:
        if not name or "=" in fields.word("env", name):
            raise fields.error(f'"env" has the name "{name}", which no variable can have.')
    return {name: fields.word(f"env.{name}", value) for name, value in env.items()}


def _files(fields: Fields) -> tuple[str, ...]:
    for glob in (globs := fields.words("files")):
        if not glob or os.path.isabs(glob):
            raise fields.error(
                f'"files" has "{glob}". Write each glob from the folder that the scenario runs in.'
            )
    return globs


def _ignore(fields: Fields) -> tuple[str, ...]:
    ignore = fields.words("ignore")
    if unknown := set(ignore) - {"stderr", "frames"}:
        raise fields.error(f'"ignore" has "{min(unknown)}". It takes "stderr" and "frames".')
    if ignore and not fields.text("reason", "").strip():
        raise fields.error('"ignore" weakens the oracle, so it needs a "reason" beside it.')
    return ignore
