"""An SQLite file as text: its schema and its rows. Its bytes also depend on SQLite's version and on free pages."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import lru_cache
from typing import TYPE_CHECKING

from gatekeeper.core.limits import KEPT_OUTPUT_BYTES
from gatekeeper.workspace.stream import Capture, Stream

if TYPE_CHECKING:
    from sqlite3 import Connection

JOURNAL = "-wal"
_HEADER = b"SQLite format 3\0"
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|\[[^\]]*\]|`[^`]*`|[\w.]+|[<>=!|]+|\S""")
# Judged code wrote the file, and its generated columns could compute without end.
_MOST_INSTRUCTIONS = 50_000_000
_MOST_TEXT = 16 * KEPT_OUTPUT_BYTES


def is_database(stream: Stream | None) -> bool:
    return bool(stream and stream.data.startswith(_HEADER))


def with_rows(files: Mapping[str, Stream | None]) -> dict[str, Stream | None]:
    """A database that is too large to hold, or that SQLite can't read, stays as its bytes."""
    shown = dict(files)
    for path, stream in files.items():
        if not stream or not is_database(stream):
            continue
        journal = files.get(path + JOURNAL) or Stream(b"")
        if not stream.digest and not journal.digest and (rows := _read(stream.data, journal.data)):
            shown[path] = rows
            shown.pop(path + JOURNAL, None)
            shown.pop(f"{path}-shm", None)
    return shown


@lru_cache(32)
def _read(database: bytes, journal: bytes) -> Stream | None:
    import sqlite3
    import tempfile

    capture = Capture()
    with tempfile.TemporaryDirectory(prefix="gatekeeper-") as folder:
        path = os.path.join(folder, "copy")
        with open(path, "wb") as file, open(path + JOURNAL, "wb") as journal_file:
            file.write(database)
            journal_file.write(journal)
        try:
            with closing(sqlite3.connect(path)) as connection:
                connection.text_factory = lambda data: data.decode(errors="surrogateescape")
                connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MOST_TEXT)
                connection.set_progress_handler(lambda: 1, _MOST_INSTRUCTIONS)
                connection.execute("PRAGMA trusted_schema = OFF")
                for line in _lines(connection):
                    capture.add(f"{line}\n".encode(errors="backslashreplace"))
                    if capture.size > _MOST_TEXT:
                        return None
        except (sqlite3.Error, ValueError):
            return None
    return capture.finish()


def _lines(connection: "Connection") -> Iterator[str]:
    yield "an SQLite database"
    for setting, default in (("user_version", 0), ("application_id", 0), ("journal_mode", "delete")):
        [value] = connection.execute(f"PRAGMA {setting}").fetchone()
        if value != default:
            yield f"{setting} = {value}"
    schema = connection.execute(
        "SELECT name, type, rootpage, sql FROM sqlite_master ORDER BY name"
    ).fetchall()
    for name, kind, page, sql in schema:
        if sql:
            yield " ".join(_TOKEN.findall(str(sql)))
        if kind == "table" and page:  # a virtual table has no page, and keeps its rows in other tables
            quoted = str(name).replace('"', '""')
            for row in connection.execute(f'SELECT * FROM "{quoted}" NOT INDEXED'):
                yield f"{name}: ({', '.join(map(_literal, row))})"


def _literal(value: object) -> str:
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    return "NULL" if value is None else repr(value)
