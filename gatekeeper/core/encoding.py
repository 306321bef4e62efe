"""The three ways in which bytes become text, and spelling out what a reader could not see."""

import json

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status


def bad_file(place: str, problem: str) -> GatekeeperError:
    return GatekeeperError(Status.USAGE, Reason.BAD_FILE, f"{place}: {problem}")


def decode_user_file(data: bytes, shown: str, errors: str = "strict") -> str:
    """A file that a person saved, in UTF-8, UTF-16 or UTF-32. `shown` is its name in an error."""
    try:
        return data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        problem = f"is not valid {error.encoding.upper()}. Save the file as UTF-8."
        raise bad_file(f"{shown}, line {line}", problem) from None


def decode_lossless(data: bytes) -> str:
    """Text from which `encode(errors="surrogateescape")` gives the same bytes back."""
    return data.decode(errors="surrogateescape")


def for_display(data: bytes | bytearray) -> str:
    """Text to read or to search. A byte that is not UTF-8 is lost."""
    return data.decode(errors="replace")


def spell_out(text: str, keep: str = "") -> str:
    """The text with an escape for each character that doesn't print, other than those in `keep`."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char in keep else _escape(char) for char in text)


def _escape(char: str) -> str:
    if "\udc80" <= char <= "\udcff":  # a byte that was not UTF-8
        return f"\\x{ord(char) - 0xDC00:02x}"
    return char.encode("unicode_escape").decode()
