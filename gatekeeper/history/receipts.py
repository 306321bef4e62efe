"""Receipts: one JSON file for each judged draft, under git's folder."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gatekeeper.core import codec, limits
from gatekeeper.core.reasons import Reason
from gatekeeper.core.receipt import Receipt
from gatekeeper.core.results import Judgement
from gatekeeper.core.verdict import (
    GatekeeperError,
    Status,
)
from gatekeeper.history.commits import head
from gatekeeper.oracle.project import Project
from gatekeeper.secrets.own import secrets_near
from gatekeeper.secrets.redaction import DIFF_REDACTED, Redactor
from gatekeeper.workspace.git import Repo
from gatekeeper.workspace.writing import replace_file

FORMAT = 1
_BLOCK_BYTES = 4096  # the least that a file takes on disk, so that small receipts are bounded too
DIFF_WITHHELD = "the diff holds a secret, so the receipt does not keep it."


def keep(project: Project, receipt: Receipt) -> Judgement:
    """Store the receipt, and give its judgement with the id. A full disk costs the receipt, not the verdict."""
    folder = _folder(project.repo)
    receipt = replace(
        receipt,
        baseline=receipt.baseline or head(project.repo),
        oracle_digest=project.digest(),
        project=project.from_top("."),
    )
    data = _as_stored(receipt, Redactor(secrets_near(project.root), project.config.allowed_secrets))
    try:
        replace_file(folder / f"{time.time_ns():020}-{receipt.id}.json", json.dumps(data).encode())
        _trim(folder)
    except OSError as error:
        warning = f"no receipt was kept in {folder}: {error.strerror}"
        return receipt.judgement.with_verdict(receipt.verdict.with_warnings(warning))
    return replace(receipt.judgement, receipt=receipt.id)


def _as_stored(receipt: Receipt, redactor: Redactor) -> codec.Data:
    """Without secrets. The prompt is left as it is: it passed the scan, or there is none."""
    verdict = redactor.for_storage(receipt.verdict)
    if verdict.diff != receipt.verdict.diff:
        # With a mark in it, it is another patch, and `verify` would replay that one.
        warnings = [warning for warning in verdict.warnings if warning != DIFF_REDACTED]
        verdict = replace(verdict, diff=b"", warnings=(*warnings, DIFF_WITHHELD))
    stored = codec.to_stored(receipt.judgement.with_verdict(verdict))
    stored["details"] = redactor.data(stored["details"])
    # Format 1 has these lines too. Only earlier versions read them.
    sizes = receipt.judgement.longest_function
    stored["listing"] = redactor.data(sizes.as_lines()) if sizes else []
    return {
        "format": FORMAT,
        **receipt.facts(),
        "goal": receipt.goal and redactor.text(receipt.goal),
        "reply": receipt.reply and redactor.text(receipt.reply),
        "verdict": stored,
    }


def keep_page(repo: Repo, receipt: Receipt, page: str) -> Path:
    """Beside its receipt, so that it is dropped with it and never shows in `git status`."""
    path = _folder(repo) / f"{receipt.id}.html"
    replace_file(path, page.encode(), mode=0o644)
    return path


def newest_first(repo: Repo) -> Iterator[Receipt]:
    """Without those that are damaged, or of a later format."""
    for path in _paths(_folder(repo)):
        with suppress(GatekeeperError):
            yield _read(path)


def find(repo: Repo, wanted: str | None) -> Receipt:
    """By the start of its id, or else the newest."""
    paths = _paths(_folder(repo))
    found = paths[:1]
    if wanted is not None:
        found = [path for path in paths if _id_of(path).startswith(wanted)]
    if len(found) == 1:
        return _read(found[0])
    if found:
        problem = f'several receipts start with "{wanted}". Give more of the id'
    elif paths:
        problem = f'no receipt starts with "{wanted}". `gatekeeper log` lists them'
    else:
        problem = "there are no receipts yet. `gatekeeper propose` and `verify` leave them"
    raise GatekeeperError(Status.USAGE, Reason.NO_RECEIPT, f"{problem}.")


def _folder(repo: Repo) -> Path:
    return repo.common_dir / "gatekeeper" / "receipts"


def _paths(folder: Path) -> list[Path]:
    """Newest first. A receipt's name is TIME-ID.json."""
    paths = [path for path in folder.glob("*.json") if re.fullmatch(r"\d+-\w+", path.stem)]
    return sorted(paths, reverse=True)


def _id_of(path: Path) -> str:
    return path.stem.partition("-")[2]


def _trim(folder: Path) -> None:
    """The oldest go first. The newest always stays."""
    total = 0
    for position, path in enumerate(_paths(folder)):
        with suppress(FileNotFoundError):  # another run is trimming too
            total += max(path.stat().st_size, _BLOCK_BYTES)
            if position and total > limits.RECEIPTS_BYTES:
                path.with_name(f"{_id_of(path)}.html").unlink(missing_ok=True)
                path.unlink()


def _read(path: Path) -> Receipt:
    try:
        data = json.loads(path.read_bytes())
        if data["format"] != FORMAT:
            message = f"{path} is of format {data['format']}, and this version reads {FORMAT}. Upgrade it."
            raise GatekeeperError(Status.USAGE, Reason.BAD_RECEIPT, message)
        return codec.validated(Receipt, {**data, "judgement": codec.from_stored(data["verdict"], Judgement)})
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        message = f"{path} can't be read ({error!r}). Delete it, or choose another from `gatekeeper log`."
        raise GatekeeperError(Status.USAGE, Reason.BAD_RECEIPT, message) from None
