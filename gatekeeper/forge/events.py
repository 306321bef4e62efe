"""What a forge's events say. Pure: bytes and headers in, values out."""

import hashlib
import hmac
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status

MARK = "refactor"
WAIVER = "allow-unproven"

_COMMAND = re.compile(r"/gatekeeper[ \t]+propose[ \t]+(`[^`]+`|\S+)(.*)")
_WAIVE = re.compile(r"^/gatekeeper[ \t]+waive[ \t]+`?([0-9a-f]{16})`?:?[ \t]+(\S.*)$", re.MULTILINE)
_LONGEST_REASON = 500
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_QUEUE_BRANCH = re.compile(r"(?:refs/heads/)?gh-readonly-queue/.+/pr-([0-9]+)-[0-9a-f]+")
# GitHub's names, then Gitea's.
_MOVES = ("opened", "reopened", "synchronize", "synchronized", "label_updated", "label_cleared")


@dataclass(frozen=True)
class Pull:
    repo: str
    number: int
    title: str
    labels: tuple[str, ...]
    is_open: bool
    base_branch: str
    base: str
    head_branch: str
    head: str
    head_repo: str | None  # None if the fork is gone

    @property
    def marked(self) -> bool:
        return MARK in self.labels or self.title.lstrip().lower().startswith(MARK)

    @property
    def from_fork(self) -> bool:
        return self.head_repo != self.repo


@dataclass(frozen=True)
class PullEvent:
    pull: Pull
    matters: bool  # whether the verdict may now be different
    labeller: str | None  # who may just have put the waiver's label on this head
    time: str


@dataclass(frozen=True)
class MergeGroup:
    """A pull request in a merge queue. `base` holds the pull requests ahead of it, and `head` adds this one."""

    repo: str
    number: int
    base: str
    head: str


@dataclass(frozen=True)
class ProposeComment:
    repo: str
    number: int
    id: int
    author: str
    on_pull: bool
    target: str
    goal: str | None


@dataclass(frozen=True)
class WaiveComment:
    repo: str
    number: int
    id: int
    author: str


def waivers_in(comment: str) -> dict[str, str]:
    """The reasons, by the gaps' ids. A comment must start with the command, so that quoting one waives nothing."""
    text = comment.strip().replace("\r", "")
    found = _WAIVE.findall(text) if _WAIVE.match(text) else ()
    return {gap: reason.strip()[:_LONGEST_REASON] for gap, reason in found}


def read_waive_comment(data: Any) -> WaiveComment | None:
    """None unless a new comment on a pull request waives a gap."""
    comment, issue = data["comment"], data["issue"]
    if data["action"] != "created" or not issue.get("pull_request") or not waivers_in(comment["body"]):
        return None
    repo = data["repository"]["full_name"].strip()
    return WaiveComment(repo, int(issue["number"]), int(comment["id"]), comment["user"]["login"].strip())


def is_signed(body: bytes, headers: Mapping[str, str], secret: str | None) -> bool:
    """With no secret, nothing is."""
    given = headers.get("x-hub-signature-256") or f"sha256={headers.get('x-gitea-signature', '')}"
    expected = "sha256=" + hmac.new((secret or "").encode(), body, hashlib.sha256).hexdigest()
    return bool(secret) and hmac.compare_digest(given.encode(errors="replace"), expected.encode())


@contextmanager
def well_formed(what: str, status: Status = Status.USAGE) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        message = (
            f"{what} is not in the form that GitHub and Gitea use ({error!r:.200}). Check where it came from."
        )
        raise GatekeeperError(status, Reason.BAD_EVENT, message) from None


def read_pull(data: Any) -> Pull:
    base = data["base"]
    head = data["head"]
    return Pull(
        repo=base["repo"]["full_name"].strip(),
        number=int(data["number"]),
        title=data["title"].strip(),
        labels=tuple(label["name"].lower() for label in data.get("labels") or ()),
        is_open=data["state"] == "open",
        base_branch=_branch(base["ref"]),
        base=_commit(base["sha"]),
        head_branch=_branch(head["ref"]),
        head=_commit(head["sha"]),
        head_repo=(head.get("repo") or {}).get("full_name"),
    )


def read_pull_event(data: Any) -> PullEvent:
    action = data.get("action")
    label = (data.get("label") or {}).get("name", "").lower()
    matters = (
        action in _MOVES
        or (action in ("labeled", "unlabeled") and label in (MARK, WAIVER))
        or (action == "edited" and not {"title", "base", "ref"}.isdisjoint(data.get("changes") or ()))
    )
    labelled = action == "label_updated" or (action == "labeled" and label == WAIVER)
    return PullEvent(
        read_pull(data["pull_request"]),
        matters,
        data["sender"]["login"] if labelled else None,
        str(data["pull_request"].get("updated_at")),
    )


def read_merge_group(data: Any) -> MergeGroup | None:
    """None unless checks are asked for. Only the name of the queue's branch says which pull request it is for."""
    if data["action"] != "checks_requested":
        return None
    group = data["merge_group"]
    found = _QUEUE_BRANCH.fullmatch(group["head_ref"])
    if not found:
        raise ValueError(f"{group['head_ref']} is not a branch of a merge queue")
    repo = data["repository"]["full_name"].strip()
    return MergeGroup(repo, int(found[1]), _commit(group["base_sha"]), _commit(group["head_sha"]))


def read_comment(data: Any) -> ProposeComment | None:
    """None unless a new comment starts with the command."""
    comment = data["comment"]
    issue = data["issue"]
    if data["action"] != "created":
        return None
    found = _COMMAND.match(comment["body"].strip())
    if not found:
        return None
    return ProposeComment(
        repo=data["repository"]["full_name"].strip(),
        number=int(issue["number"]),
        id=int(comment["id"]),
        author=comment["user"]["login"].strip(),
        on_pull=bool(issue.get("pull_request")),
        target=found[1].strip("`"),
        goal=found[2].strip() or None,
    )


def _branch(value: object) -> str:
    """As it is: git lets a name start or end with a space that is not ASCII."""
    if not isinstance(value, str):
        raise TypeError(f"{value} is not a branch name")
    return value


def _commit(value: str) -> str:
    if not _COMMIT.fullmatch(value):
        raise ValueError(f"{value} is not a commit id")
    return value
