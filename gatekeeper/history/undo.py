"""Taking back the last applied step. An undo is a step too, so the next one takes it back."""

import base64
import json
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from gatekeeper.core.change import FileChange
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.core.wording import count
from gatekeeper.history import commits
from gatekeeper.patch.diff import unified_diff
from gatekeeper.workspace.git import Repo
from gatekeeper.workspace.transaction import FileStep, Transaction, open_transaction, recover
from gatekeeper.workspace.writing import read_if_there, replace_file

FORMAT = 1


@dataclass(frozen=True)
class Applied:
    path: str  # from git's root
    before: bytes | None
    after: bytes | None
    head: str | None  # the commit that was checked out once it was done
    what: str
    mode: int
    is_undo: bool = False


def record_step(repo: Repo, step: Applied) -> FileStep:
    """Writing the record from which `undo` takes this step back."""
    data: dict[str, object] = {"format": FORMAT}
    for name, value in asdict(step).items():
        data[name] = base64.b64encode(value).decode() if isinstance(value, bytes) else value
    return FileStep.to(_record(repo), json.dumps(data).encode(), 0o600)


def undo(repo: Repo, *, dry_run: bool = False, force: bool = False) -> Verdict:
    recover(repo)
    if dry_run or not _record(repo).exists():
        return _undo(repo, None, force)
    with open_transaction(repo) as transaction:
        return _undo(repo, transaction, force)


def _undo(repo: Repo, transaction: Transaction | None, force: bool) -> Verdict:
    """With no transaction, this is a dry run."""
    step = _last(repo)
    file = repo.top / step.path
    current, later = _look(repo, step)
    edited = current != step.after
    listing = [f"commit since: {line}" for line in later]
    if edited:
        diff = unified_diff((FileChange(step.path, step.after, current),)).decode(errors="surrogateescape")
        listing += ["edits since:", diff.rstrip("\n")]
    details = {"path": step.path, "edited": edited, "commits": later, "restored": False, "saved": None}
    what = f'{"the undo of " * step.is_undo}"{step.what}"'
    if listing and not force:
        since = " and ".join(["edits"] * edited + [count(len(later), "commit")] * bool(later))
        message = (
            f"{step.path} has had {since} since {what}, so it was left alone. "
            "`gatekeeper undo --force` saves it, and then restores the earlier file."
        )
        return Verdict(
            Status.FINDINGS, Reason.ACTIVITY_SINCE, message, details=details, listing=tuple(listing)
        )
    if not transaction:
        message = f"`undo` would take back {what} in {step.path}. Nothing was written."
        return Verdict(Status.OK, Reason.WOULD_UNDO, message, details=details, listing=tuple(listing))
    message = f"took back {what} in {step.path}. Another `gatekeeper undo` brings it back."
    if (
        edited and current is not None
    ):  # the next step overwrites the record, and these edits are nowhere else
        saved = repo.state_folder / "discarded" / f"{time.time_ns()}-{file.name}"
        replace_file(saved, current)
        details["saved"] = str(saved)
        message += f"\nThe file as it was is saved in {saved}."
    now = commits.head(repo)
    reverse = Applied(step.path, current, step.before, now, step.what, step.mode, not step.is_undo)
    transaction.run([record_step(repo, reverse), FileStep(str(file), current, step.before, step.mode)])
    if (
        now
        and current != step.before
        and commits.filters_for(repo, commits.entry_in(repo, now, step.path), current)
    ):
        message += "\nNo commit was touched, so this is now an uncommitted change."
    return Verdict(
        Status.OK, Reason.UNDONE, message, details={**details, "restored": True}, listing=tuple(listing)
    )


def _record(repo: Repo) -> Path:
    return repo.state_folder / "applied.json"


def _last(repo: Repo) -> Applied:
    try:
        data = json.loads(_record(repo).read_bytes())
        if data.pop("format") != FORMAT:
            raise ValueError("it is from a later version")
        data |= {side: base64.b64decode(data[side]) for side in ("before", "after") if data[side] is not None}
        return Applied(**data)
    except FileNotFoundError:
        message = "no step has been applied here. To drop the steps of `loop`, delete its branch."
        raise GatekeeperError(Status.USAGE, Reason.NOTHING_TO_UNDO, message) from None
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise _cannot_check(f"{_record(repo)} can't be read ({error})") from None


def _look(repo: Repo, step: Applied) -> tuple[bytes | None, list[str]]:
    """The file now, and the commits of it since. Not being able to tell is never taken for quiet."""
    file = repo.top / step.path
    if file.resolve() != file:
        raise _cannot_check(f"{step.path} has become a link")
    try:
        current = read_if_there(file)
    except OSError as error:
        raise _cannot_check(f"{step.path} can't be read ({error.strerror})") from None
    if not step.head and not commits.head(repo):
        return current, []
    span = f"{step.head}...HEAD" if step.head else "HEAD"
    done = repo.attempt("rev-list", "--abbrev-commit", "--format=oneline", span, "--", step.path)
    if done.returncode:
        raise _cannot_check(
            f"git can't list the commits since ({done.stderr.decode(errors='replace').strip()})"
        )
    return current, done.stdout.decode(errors="replace").splitlines()


def _cannot_check(why: str) -> GatekeeperError:
    return GatekeeperError(
        Status.FAILED,
        Reason.CHECK_FAILED,
        f"can't tell what an undo would discard: {why}. Nothing was changed.\n"
        "Fix that, or reverse the diff that `gatekeeper show` prints.",
    )
