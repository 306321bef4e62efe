"""From a webhook's body to an order, and the key that makes a second delivery the same run."""

import json
from urllib.parse import parse_qs

from gatekeeper.forge.events import (
    read_comment,
    read_merge_group,
    read_pull_event,
    read_waive_comment,
    well_formed,
)
from gatekeeper.service.orders import CommentCommand, Review

_KeyedOrder = tuple[Review | CommentCommand, str]


def order_in(event_name: str, body: bytes) -> _KeyedOrder | None:
    """None for an event that asks nothing of us. A replay has a new delivery id, so the key does not use that."""
    readers = {"pull_request": _from_pull, "issue_comment": _from_comment, "merge_group": _from_merge_group}
    if event_name not in readers:
        return None
    with well_formed("the webhook's body"):
        # Both forges can be set to send a form, and on GitHub that is the default.
        payload = parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body
        return readers[event_name](json.loads(payload))


def _from_pull(data: object) -> _KeyedOrder | None:
    event = read_pull_event(data)
    pull = event.pull
    if not (event.matters and pull.is_open):
        return None
    review = Review(
        kind="review", repo=pull.repo, number=pull.number, head=pull.head, labeller=event.labeller
    )
    return review, f"pull {review!r} {pull.base_branch} {pull.marked} {pull.labels!r} {event.time}"


def _from_comment(data: object) -> _KeyedOrder | None:
    if waiver := read_waive_comment(data):
        review = Review(
            kind="review",
            repo=waiver.repo,
            number=waiver.number,
            head="",
            labeller=None,
            commenter=waiver.author,
        )
        return review, f"comment {waiver.repo} {waiver.id}"
    comment = read_comment(data)
    if not comment:
        return None
    command = CommentCommand(
        kind="command",
        repo=comment.repo,
        number=comment.number,
        on_pull=comment.on_pull,
        author=comment.author,
        target=comment.target,
        goal=comment.goal,
    )
    return command, f"comment {comment.repo} {comment.id}"


def _from_merge_group(data: object) -> _KeyedOrder | None:
    group = read_merge_group(data)
    if not group:
        return None
    review = Review(
        kind="review",
        repo=group.repo,
        number=group.number,
        head=group.head,
        labeller=None,
        queue_base=group.base,
    )
    return review, f"queue {group.repo} {group.head}"
