"""Receipts: one JSON file for each judged draft, under git's folder."""

from __future__ import annotations

import json
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gatekeeper.core import limits
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import (
    Difference,
    Drift,
    Evidence,
    FileEvidence,
    Gap,
    GatekeeperError,
    Status,
    Verdict,
)
from gatekeeper.history.commits import head
from gatekeeper.oracle.project import Project
from gatekeeper.secrets.own import secrets_near
from gatekeeper.secrets.redaction import DIFF_REDACTED, Redactor
from gatekeeper.workspace.git import Repo
from gatekeeper.workspace.writing import replace_file

FORMAT = 1
DIFF_WITHHELD = "the diff holds a secret, so the receipt does not keep it."


@dataclass(frozen=True)
class Receipt:
    verdict: Verdict
    command: str
    target: str | None  # None where commits were judged
    seconds: float
    drafter: str | None = None
    goal: str | None = None
    prompt: str | None = None
    reply: str | None = None
    prompt_tokens: int = 0
    reply_tokens: int = 0
    baseline: str | None = None  # the commit that the working tree stood on, or the merge base
    target_digest: str | None = None  # SHA-256 of the target before the change
    oracle_digest: str = ""
    project: str = "."  # its folder, from git's root
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    time: str = field(default_factory=lambda: datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))

    def facts(self) -> dict[str, Any]:
        """All but the verdict."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.name != "verdict"}


def keep(project: Project, receipt: Receipt) -> Verdict:
    """Store the receipt, and give its verdict with the id. A full disk costs the receipt, not the verdict."""
    verdict, folder = receipt.verdict, _folder(project.repo)
    receipt = replace(
        receipt,
        baseline=receipt.baseline or head(project.repo),
        oracle_digest=project.digest(),
        project=project.from_top("."),
    )
    receipt = _without_secrets(receipt, Redactor(secrets_near(project.root), project.config.allowed_secrets))
    data = {"format": FORMAT, **receipt.facts(), "verdict": _packed(receipt.verdict)}
    try:
        replace_file(folder / f"{time.time_ns():020}-{receipt.id}.json", json.dumps(data).encode())
        _trim(folder)
    except OSError as error:
        return replace(
            verdict, warnings=(*verdict.warnings, f"no receipt was kept in {folder}: {error.strerror}")
        )
    return replace(verdict, details={**verdict.details, "receipt": receipt.id})


def _without_secrets(receipt: Receipt, redactor: Redactor) -> Receipt:
    """The prompt is left as it is: it passed the scan, or there is none."""
    verdict = redactor.for_storage(receipt.verdict)
    if verdict.diff != receipt.verdict.diff:
        # With a mark in it, it is another patch, and `verify` would replay that one.
        warnings = [warning for warning in verdict.warnings if warning != DIFF_REDACTED]
        verdict = replace(verdict, diff=b"", warnings=(*warnings, DIFF_WITHHELD))
    goal, reply = receipt.goal, receipt.reply
    return replace(
        receipt, verdict=verdict, goal=goal and redactor.text(goal), reply=reply and redactor.text(reply)
    )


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
    found = paths[:1] if wanted is None else [p for p in paths if p.stem.partition("-")[2].startswith(wanted)]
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
    return sorted(
        (path for path in folder.glob("*.json") if re.fullmatch(r"\d+-\w+", path.stem)), reverse=True
    )


def _trim(folder: Path) -> None:
    """The oldest go first. The newest always stays."""
    total = 0
    for position, path in enumerate(_paths(folder)):
        with suppress(FileNotFoundError):  # another run is trimming too
            total += max(path.stat().st_size, 4096)
            if position and total > limits.RECEIPTS_BYTES:
                path.with_name(f"{path.stem.partition('-')[2]}.html").unlink(missing_ok=True)
                path.unlink()


def _packed(verdict: Verdict) -> dict[str, Any]:
    # JSON keeps a lone surrogate as an escape, so a diff that is not UTF-8 comes back exactly.
    diff = None if verdict.diff is None else verdict.diff.decode(errors="surrogateescape")
    return {**asdict(verdict), "status": int(verdict.status), "diff": diff}


def _read(path: Path) -> Receipt:
    try:
        data = json.loads(path.read_bytes())
        if data["format"] != FORMAT:
            message = f"{path} is of format {data['format']}, and this version reads {FORMAT}. Upgrade it."
            raise GatekeeperError(Status.USAGE, Reason.BAD_RECEIPT, message)
        return Receipt(**_known(Receipt, data, verdict=_unpacked(data["verdict"])))
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        message = f"{path} can't be read ({error!r}). Delete it, or choose another from `gatekeeper log`."
        raise GatekeeperError(Status.USAGE, Reason.BAD_RECEIPT, message) from None


def _known(kind: type, data: dict[str, Any], **more: object) -> dict[str, Any]:
    """A later version may add fields within a format."""
    names = {each.name for each in fields(kind)}
    return {
        name: tuple(v) if isinstance(v, list) else v for name, v in (data | more).items() if name in names
    }


def _unpacked(data: dict[str, Any]) -> Verdict:
    def each(kind: type, items: list[dict[str, Any]]) -> list[Any]:
        return [kind(**_known(kind, item)) for item in items]

    drift = [{**item, "differences": each(Difference, item["differences"])} for item in data["drift"]]
    if evidence := data["evidence"]:
        files = [{**item, "gaps": each(Gap, item["gaps"])} for item in evidence["files"]]
        evidence = Evidence(**_known(Evidence, evidence, files=each(FileEvidence, files)))
    diff = None if data["diff"] is None else data["diff"].encode(errors="surrogateescape")
    status = Status(data["status"])
    data = {**data, "reason": Reason(data["reason"])}
    return Verdict(
        **_known(Verdict, data, status=status, diff=diff, drift=each(Drift, drift), evidence=evidence)
    )
