"""From a webhook's body to an order, and the key that makes a second delivery the same run."""

import json
from urllib.parse import parse_qs

from gatekeeper.forge.events import read_comment, read_merge_group, read_pull_event, well_formed
from gatekeeper.service.orders import CommentCommand, Review


def order_in(event_name: str, body: bytes) -> tuple[Review | CommentCommand, str] | None:
    """None for an event that asks nothing of us. A replay has a new delivery id, so that is no part of the key."""
    if event_name not in ("pull_request", "issue_comment", "merge_group"):
        return None
    with well_formed("the webhook's body"):
        # Both forges can be set to send a form, and on GitHub that is the default.
        data = json.loads(parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body)
        if event_name == "issue_comment":
            if not (comment := read_comment(data)):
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
        if event_name == "merge_group":
            if not (group := read_merge_group(data)):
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
        event = read_pull_event(data)
        if not (event.matters and (pull := event.pull).is_open):
            return None
        review = Review(
            kind="review", repo=pull.repo, number=pull.number, head=pull.head, labeller=event.labeller
        )
        return review, f"pull {review!r} {pull.base_branch} {pull.marked} {pull.labels!r} {event.time}"
