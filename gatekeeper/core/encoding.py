"""Reading a text file however an editor saved it."""

import codecs
from pathlib import Path

from gatekeeper.core.limits import MIB, SCENARIO_FILE_BYTES
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark is a prefix of this one
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def bad_file(place: str, problem: str) -> GatekeeperError:
    return GatekeeperError(Status.USAGE, Reason.BAD_FILE, f"{place}: {problem}")


def read_bytes(path: Path, shown: str) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(SCENARIO_FILE_BYTES + 1)
    except OSError as error:
        raise bad_file(shown, f"can't be read ({error.strerror}). Fix the path or the file.") from None
    if len(data) > SCENARIO_FILE_BYTES:
        raise bad_file(shown, f"is over the limit of {SCENARIO_FILE_BYTES // MIB} MiB. Make it smaller.")
    return data


def read_text(path: Path, shown: str) -> str:
    return decode(read_bytes(path, shown), shown)


def decode(data: bytes, shown: str) -> str:
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise bad_file(f"{shown}, line {line}", "is not valid UTF-8. Save the file as UTF-8.") from None
