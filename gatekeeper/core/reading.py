"""Reading a file from disk, within a limit on its size."""

from pathlib import Path

from gatekeeper.core.encoding import bad_file, decode_lossless, decode_user_file
from gatekeeper.core.limits import MIB, SCENARIO_FILE_BYTES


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
    return decode_user_file(read_bytes(path, shown), shown)


def head(path: Path, size: int = 8192) -> str:
    """The first `size` bytes of a file that we only look at for hints. It is empty if the file can't be read."""
    try:
        with path.open("rb") as file:
            return decode_lossless(file.read(size))
    except (OSError, ValueError):
        return ""
