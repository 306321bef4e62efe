"""What the bot does before and after a request is judged, in CI and in the service alike."""

from dataclasses import replace

from gatekeeper.forge.client import Client
from gatekeeper.forge.events import MARK, WAIVER, Pull
from gatekeeper.report.markdown import as_markdown
from gatekeeper.verdict import Status, Verdict

CONTEXT = "gatekeeper"
_WAIVED = "gatekeeper/waiver"  # a status belongs to one commit, so it is where a waiver is remembered
_BY = "unproven is waived by "
_JUDGED = (Status.DRIFT, Status.REFUSED, Status.UNPROVEN)

NOT_MARKED = Verdict(
    Status.OK,
    "not-marked",
    "this request is not marked as a refactor, so it was not judged. "
    f'To have it judged, add the label "{MARK}", or start its title with that word.',
)
SUPERSEDED = Verdict(
    Status.OK, "superseded", "the request has since been pushed to or closed, so this was dropped."
)


def waiver(client: Client, pull: Pull, labeller: str | None) -> str | None:
    """The maintainer who has waived `unproven` for this very head, if one has."""
    if WAIVER not in pull.labels:
        return None
    if labeller and client.forge.is_gitea:  # where labelling itself takes write access
        if who := client.labelled_since_push(pull.number, WAIVER):
            return who
    elif labeller and client.can_write(labeller):
        return labeller
    recorded = client.passed_status(pull.head, _WAIVED)
    return recorded.removeprefix(_BY) if recorded else None


def concluded(verdict: Verdict, pull: Pull, waived_by: str | None = None) -> Verdict:
    """The gate's verdict, in a request's terms."""
    message = verdict.message
    if verdict.status is Status.UNPROVEN:
        how = "take off and put back" if WAIVER in pull.labels else "add"
        message = message.partition(" To accept on identical bytes alone")[0]
        message += f' To waive this for the present head, a maintainer can {how} the label "{WAIVER}".'
    elif verdict.reason == "allowed-unproven" and waived_by:
        message += f" Waived by {waived_by}, for this head only."
    details = {**verdict.details, "number": pull.number, "head": pull.head, "waived_by": waived_by}
    return replace(verdict, message=message, details=details)


def is_current(judged: Pull, now: Pull) -> bool:
    return now.is_open and (now.head, now.base_branch) == (judged.head, judged.base_branch)


def announce(client: Client, pull: Pull, link: str | None = None) -> None:
    client.set_status(pull.head, CONTEXT, "pending", "judging", link)


def publish(client: Client, pull: Pull, verdict: Verdict, link: str | None = None) -> bool:
    """Set the commit's status, and the comment too unless the request has moved on. Says whether it has not."""
    if waived_by := verdict.details.get("waived_by"):
        client.set_status(pull.head, _WAIVED, "success", f"{_BY}{waived_by}", None)
    if current := is_current(pull, client.pull(pull.number)):
        client.keep_comment(pull.number, CONTEXT, as_markdown(verdict), verdict.reason != NOT_MARKED.reason)
    state = "success" if verdict.ok else "failure" if verdict.status in _JUDGED else "error"
    client.set_status(pull.head, CONTEXT, state, f"{verdict.word}: {verdict.message}", link)
    return current
