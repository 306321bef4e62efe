"""Checking a table that a user wrote against a msgspec struct, with errors that name the place and the cause.

A struct declares the keys and their types. The `description` of a type completes the sentence "it must be".
A rule that no type can state goes in the struct's `__post_init__`, which raises ValueError with the message.
"""

import json
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, TypeVar, get_args

import msgspec
from msgspec import Meta, Struct

from gatekeeper.core.encoding import bad_file

_Shape = TypeVar("_Shape", bound=Struct)

# A longer timeout is a mistake, such as milliseconds written for seconds.
_MOST_SECONDS = 24 * 3600
_IN_RANGE = Meta(gt=0, le=_MOST_SECONDS)
# \udc80 to \udcff are allowed: they stand for bytes that are not UTF-8.
_FIT_FOR_A_PROCESS = r"[^\x00\ud800-\udc7f\udd00-\udfff]*\Z"

String = Annotated[str, Meta(description="a string")]
Text = Annotated[String, Meta(pattern=r"\S")]
Word = Annotated[String, Meta(pattern=rf"\A{_FIT_FOR_A_PROCESS}")]
FilledWord = Annotated[String, Meta(pattern=rf"\A(?=\s*\S){_FIT_FOR_A_PROCESS}")]
Words = Annotated[tuple[Word, ...], Meta(description="a list of strings")]
Argv = Annotated[
    tuple[Word, ...], Meta(description='a list such as ["python", "tool.py", "--help"] (no shell reads it)')
]
Variables = Annotated[dict[Word, Word], Meta(description='a table such as {"MODE": "fast"}')]
Flag = Annotated[bool, Meta(description="true or false")]
Number = Annotated[int, Meta(description="a whole number")]
Count = Annotated[int, Meta(ge=1, description="a whole number, 1 or more")]
Seconds = Annotated[
    Annotated[int, _IN_RANGE] | Annotated[float, _IN_RANGE],
    Meta(description=f"a number of seconds, above 0 and at most {_MOST_SECONDS}"),
]
AnyTable = Annotated[dict[str, Any], Meta(description="a table")]

_KINDS = {
    bool: "true or false",
    int: "a number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "a table",
    type(None): "null",
}


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    """A table that a person writes, in which an unknown key is most likely a typing mistake."""


def read_table(table: object, shape: type[_Shape], place: str) -> _Shape:
    """A key whose value is null counts as absent."""
    if not isinstance(table, dict):
        raise bad_file(place, f"must be a table of keys and values, not {_kind(table)}.")
    known = shape.__struct_fields__
    for key in table:
        if key not in known and issubclass(shape, Table):
            raise bad_file(place, f'has the unknown key "{key}". {_advice(key, known)}')
    given = {key: table[key] for key in known if table.get(key) is not None}
    try:
        return msgspec.convert(given, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise bad_file(place, _first_mistake(given, shape) or str(error)) from None


def read_tables(tables: object, shape: type[_Shape], file: str, key: str) -> tuple[_Shape, ...]:
    """TOML's `[[key]]` tables."""
    if not isinstance(tables, list | tuple):
        raise bad_file(file, f'"{key}" must be a list of tables, each headed [[{key}]], not {_kind(tables)}.')
    return tuple(read_table(table, shape, f"{file}, [[{key}]] {n}") for n, table in enumerate(tables, 1))


def require_names(env: Iterable[str]) -> None:
    for name in env:
        if not name or "=" in name:
            raise ValueError(f'"env" has the name "{name}", which no variable can have.')


def require_program(key: str, argv: Sequence[str]) -> None:
    if not argv or not argv[0]:
        raise ValueError(f'"{key}" names no program. Start it with the program to run.')


def _advice(key: str, known: Sequence[str]) -> str:
    import difflib

    if close := difflib.get_close_matches(key.strip().lower(), known, 1):
        return f'Did you mean "{close[0]}"?'
    return f"The keys are {', '.join(known)}."


def _first_mistake(given: dict[str, object], shape: type[Struct]) -> str | None:
    """Ask msgspec about each key alone, since its own message speaks of Python's types."""
    for field in msgspec.structs.fields(shape):
        if field.name not in given:
            if field.required:
                return f'needs "{field.name}": {_description(field.type)}.'
        elif not _fits(given[field.name], field.type):
            return _mistake(field.name, given[field.name], field.type)
    return None


def _mistake(key: str, value: object, wanted: object) -> str:
    if isinstance(value, str) and _fits("word", wanted):
        if not value.strip():
            return f'"{key}" is empty. Fill it in.'
        return _bad_word(key, value)
    if isinstance(value, list) and _fits([], wanted):
        return _bad_word(key, next(item for item in value if not _fits([item], wanted)))
    if isinstance(value, dict) and _fits({}, wanted):
        name = next(name for name in value if not _fits({name: value[name]}, wanted))
        return _bad_word(f"{key}.{name}", value[name])
    found = value if type(value) in (int, float) else _kind(value)
    return f'"{key}" must be {_description(wanted)}, not {found}.'


def _bad_word(key: str, value: object) -> str:
    if isinstance(value, str):
        return f'"{key}" holds a NUL or half a surrogate pair, which no process can be given.'
    return f'"{key}" holds {_kind(value)} where a string belongs. Put it in quotes.'


def _fits(value: object, wanted: object) -> bool:
    try:
        msgspec.convert(value, wanted)
    except (msgspec.ValidationError, UnicodeError):
        return False
    return True


def _description(wanted: object) -> str:
    for meta in getattr(wanted, "__metadata__", ()):
        if meta.description:
            return str(meta.description)
    return _description(get_args(wanted)[0])  # of `X | None`


def _kind(value: object) -> str:
    return _KINDS.get(type(value), "a date")


def parse_json(text: str, shown: str) -> Any:
    """Strict JSON. A key that is given twice is an error, since one of its values would be lost."""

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
        before = text[: error.pos].rstrip()
        rest = text[error.pos :]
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
