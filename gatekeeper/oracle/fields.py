"""Reading a table that a user wrote, with errors that name the place and the cause."""

import json
import os
from collections.abc import Collection
from typing import Any

from gatekeeper.core.encoding import bad_file
from gatekeeper.core.verdict import GatekeeperError

_MOST_SECONDS = 24 * 3600


class Fields:
    def __init__(self, table: object, place: str, known: Collection[str]) -> None:
        self.place = place
        if not isinstance(table, dict):
            raise self.error(f"must be a table of keys and values, not {_kind(table)}.")
        self._table: dict[str, Any] = {key: value for key, value in table.items() if value is not None}
        for key in table:
            if key not in known:
                import difflib

                close = difflib.get_close_matches(key.strip().lower(), known, 1)
                advice = f'Did you mean "{close[0]}"?' if close else f"The keys are {', '.join(known)}."
                raise self.error(f'has the unknown key "{key}". {advice}')

    def __contains__(self, key: str) -> bool:
        return key in self._table

    def error(self, problem: str) -> GatekeeperError:
        return bad_file(self.place, problem)

    def get(self, key: str, kind: type, wanted: str, default: Any = ...) -> Any:
        if key not in self._table:
            if default is ...:
                raise self.error(f'needs "{key}": {wanted}.')
            return default
        if not isinstance(value := self._table[key], kind):
            raise self.error(f'"{key}" must be {wanted}, not {_kind(value)}.')
        return value

    def text(self, key: str, default: Any = ...) -> str:
        value: str = self.get(key, str, "a string", default)
        if default is ... and not value.strip():
            raise self.error(f'"{key}" is empty. Fill it in.')
        return value

    def flag(self, key: str) -> bool:
        return bool(self.get(key, bool, "true or false", False))

    def word(self, key: str, value: object) -> str:
        """A string that can be handed to a process."""
        if not isinstance(value, str):
            raise self.error(f'"{key}" holds {_kind(value)} where a string belongs. Put it in quotes.')
        try:
            if b"\0" not in os.fsencode(value):
                return value
        except UnicodeError:
            pass
        raise self.error(f'"{key}" holds a NUL or half a surrogate pair, which no process can be given.')

    def words(self, key: str) -> tuple[str, ...]:
        return tuple(self.word(key, item) for item in self.get(key, list, "a list of strings", []))

    def argv(self, key: str) -> tuple[str, ...]:
        self.get(key, list, 'a list such as ["python", "tool.py", "--help"] (no shell reads it)')
        if not (argv := self.words(key)) or not argv[0]:
            raise self.error(f'"{key}" names no program. Start it with the program to run.')
        return argv

    def seconds(self, key: str, default: float) -> float:
        value = self._table.get(key, default)
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= _MOST_SECONDS:
            raise self.error(f'"{key}" must be a number of seconds, above 0 and at most {_MOST_SECONDS}.')
        return value

    def tables(self, key: str, known: Collection[str]) -> list["Fields"]:
        found = self.get(key, list, f"a list of tables, each headed [[{key}]]", [])
        return [Fields(table, f"{self.place}, [[{key}]] {n}", known) for n, table in enumerate(found, 1)]


def _kind(value: object) -> str:
    kinds = {bool: "true or false", str: "a string", list: "a list", dict: "a table", type(None): "null"}
    return "a number" if type(value) in (int, float) else kinds.get(type(value), "a date")


def parse_json(text: str, shown: str) -> Any:

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        table = dict(pairs)
        if len(table) < len(pairs):
            keys = [key for key, _ in pairs]
            twice = next(key for key in table if keys.count(key) > 1)
            raise bad_file(shown, f'has the key "{twice}" twice in one object. Remove one.')
        return table

    try:
        return json.loads(text, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        before, rest = text[: error.pos].rstrip(), text[error.pos :]
        cause = error.msg[0].lower() + error.msg[1:]
        if not text.strip():
            cause = "the file is empty"
        elif (before.endswith(",") and rest[:1] in ("]", "}")) or "trailing comma" in cause:
            cause = "a trailing comma"
        elif rest.startswith(("//", "/*", "#")):
            cause = "a comment"
        elif rest.startswith(("<<<<<<<", "=======")):
            cause = "a merge conflict's marker"
        place = f"{shown}, line {error.lineno}, column {error.colno}"
        raise bad_file(place, f"not valid JSON: {cause}. Fix it there.") from None
    except (RecursionError, ValueError):
        raise bad_file(shown, "is nested too deeply, or holds too long a number. Simplify it.") from None
