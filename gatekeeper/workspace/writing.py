"""Writing files so that a crash leaves the old bytes or the new."""

import os
import secrets
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status


def read_if_there(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def replace_file(path: Path, data: bytes | None, mode: int | None = 0o600, fresh: Path | None = None) -> None:
    """None deletes. A file that is there keeps its mode and owner; `mode` is for a new one, or else the umask."""
    if data is None:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    fresh = fresh or path.with_name(f".gatekeeper-{secrets.token_hex(4)}.tmp")
    try:
        first_mode = 0o666 if mode is None else 0o600
        with open(os.open(fresh, os.O_WRONLY | os.O_CREAT | os.O_EXCL, first_mode), "wb") as file:
            with suppress(FileNotFoundError, PermissionError):
                old = path.stat()
                mode = stat.S_IMODE(old.st_mode)
                os.fchown(file.fileno(), old.st_uid, old.st_gid)
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        fresh.replace(path)
    finally:
        fresh.unlink(missing_ok=True)


def write_files(root: Path, contents: Mapping[str, bytes]) -> None:
    for name, data in contents.items():
        try:
            replace_file(root / name, data, mode=None)
        except OSError as error:
            message = f"can't write {name} ({error.strerror}). Fix that, and run this again."
            raise GatekeeperError(Status.FAILED, Reason.CANNOT_WRITE, message) from None
