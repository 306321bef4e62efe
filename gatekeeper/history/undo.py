"""Taking back the last applied step. An undo is a step too, so the next one takes it back."""

import base64
import json
import time
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from gatekeeper.core.change import FileChange
from gatekeeper.core.encoding import decode_lossless, for_display
from gatekeeper.core.reasons import Reason
from gatekeeper.core.results import UndoResult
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


def undo(repo: Repo, *, dry_run: bool = False, force: bool = False) -> UndoResult:
    recover(repo)
    if dry_run or not _record(repo).exists():
        return _undo(repo, None, force)
    with open_transaction(repo) as transaction:
        return _undo(repo, transaction, force)


def _undo(repo: Repo, transaction: Transaction | None, force: bool) -> UndoResult:
    """With no transaction, this is a dry run."""
    step = _last_step(repo)
    current, later = _activity_since(repo, step)
    edited = current != step.after
    edits = ""
    if edited:
        edits = decode_lossless(unified_diff((FileChange(step.path, step.after, current),)))
    what = f'the undo of "{step.what}"' if step.is_undo else f'"{step.what}"'
    result = partial(UndoResult, path=step.path, edited=edited, edits=edits, commits=tuple(later))
    if (edited or later) and not force:
        since = ["edits"] if edited else []
        if later:
            since.append(count(len(later), "commit"))
        message = (
            f"{step.path} has had {' and '.join(since)} since {what}, so it was left alone. "
            "`gatekeeper undo --force` saves it, and then restores the earlier file."
        )
        return result(Verdict(Status.FINDINGS, Reason.ACTIVITY_SINCE, message))
    if not transaction:
        message = f"`undo` would take back {what} in {step.path}. Nothing was written."
        return result(Verdict(Status.OK, Reason.WOULD_UNDO, message))

    message = f"took back {what} in {step.path}. Another `gatekeeper undo` brings it back."
    file = repo.top / step.path
    saved = None
    if edited and current is not None:
        # The next step overwrites the record, and these edits are nowhere else.
        saved = str(repo.state_folder / "discarded" / f"{time.time_ns()}-{file.name}")
        replace_file(Path(saved), current)
        message += f"\nThe file as it was is saved in {saved}."
    head = commits.head(repo)
    reverse = Applied(step.path, current, step.before, head, step.what, step.mode, not step.is_undo)
    transaction.run([record_step(repo, reverse), FileStep(str(file), current, step.before, step.mode)])
    was_committed = head and commits.filters_for(repo, commits.entry_in(repo, head, step.path), current)
    if was_committed and current != step.before:
        message += "\nNo commit was touched, so this is now an uncommitted change."
    return result(Verdict(Status.OK, Reason.UNDONE, message), restored=True, saved=saved)


def _record(repo: Repo) -> Path:
    return repo.state_folder / "applied.json"


def _last_step(repo: Repo) -> Applied:
    try:
        data = json.loads(_record(repo).read_bytes())
        if data.pop("format") != FORMAT:
            raise ValueError("it is from a later version")
        for side in ("before", "after"):
            if data[side] is not None:
                data[side] = base64.b64decode(data[side])
        return Applied(**data)
    except FileNotFoundError:
        message = "no step has been applied here. To drop the steps of `loop`, delete its branch."
        raise GatekeeperError(Status.USAGE, Reason.NOTHING_TO_UNDO, message) from None
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise _cannot_check(f"{_record(repo)} can't be read ({error})") from None


def _activity_since(repo: Repo, step: Applied) -> tuple[bytes | None, list[str]]:
    """The file now, and the commits of it since. If that can't be told, it raises."""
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
        raise _cannot_check(f"git can't list the commits since ({for_display(done.stderr).strip()})")
    return current, for_display(done.stdout).splitlines()


def _cannot_check(why: str) -> GatekeeperError:
    return GatekeeperError(
        Status.FAILED,
        Reason.CHECK_FAILED,
        f"can't tell what an undo would discard: {why}. Nothing was changed.\n"
        "Fix that, or reverse the diff that `gatekeeper show` prints.",
    )
