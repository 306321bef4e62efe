"""What the bot does before and after a pull request is judged, in CI and in the service alike."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from gatekeeper.core.reasons import Reason
from gatekeeper.core.results import ReviewResult
from gatekeeper.core.verdict import GapWaiver, Status, Verdict
from gatekeeper.forge.client import Client, Comment
from gatekeeper.forge.events import MARK, WAIVER, Pull, waivers_in
from gatekeeper.report.markdown import as_markdown
from gatekeeper.report.text import conclusion

CONTEXT = "gatekeeper"
_WAIVED = "gatekeeper/waiver"  # a status belongs to one commit, so it is where a waiver is remembered
_BY = "unproven is waived by "

NOT_MARKED = Verdict(
    Status.OK,
    Reason.NOT_MARKED,
    "this pull request is not marked as a refactor, so it was not judged. "
    f'To have it judged, add the label "{MARK}", or start its title with that word.',
)
SUPERSEDED = Verdict(
    Status.OK, Reason.SUPERSEDED, "the pull request has since been pushed to or closed, so this was dropped."
)


def no_access(author: str, repo: str) -> Verdict:
    return Verdict(
        Status.REFUSED, Reason.NO_ACCESS, f"{author} may not write to {repo}. Ask someone who may."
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
    recorded = client.find_status(pull.head, _WAIVED, "success")
    return recorded.removeprefix(_BY) if recorded else None


def gap_waivers(
    client: Client, number: int, may_waive: Callable[[Comment], bool] | None = None
) -> dict[str, GapWaiver]:
    """What the comments of people with write access waive. A gap's id changes with its code, which ends its waiver."""
    can_write = cache(client.can_write)
    found: dict[str, GapWaiver] = {}
    for comment in client.comments(number):
        reasons = waivers_in(comment.text)
        if reasons and (may_waive(comment) if may_waive else can_write(comment.author)):
            found |= {gap: GapWaiver(reason, comment.author) for gap, reason in reasons.items()}
    return found


def for_pull(result: ReviewResult, pull: Pull, waived_by: str | None = None) -> ReviewResult:
    """The gate's result, with what it means for this pull request."""
    verdict = result.verdict
    if verdict.status is Status.UNPROVEN:
        how = "take off and put back" if WAIVER in pull.labels else "add"
        hint = (
            "To waive one gap, a maintainer can comment: /gatekeeper waive ID REASON. "
            f'To waive all for the present head, they can {how} the label "{WAIVER}".'
        )
        verdict = replace(verdict, hint=hint)
    elif verdict.reason == Reason.ALLOWED_UNPROVEN and waived_by:
        verdict = verdict.with_text(f" Waived by {waived_by}, for this head only.")
    return replace(
        result,
        verdict=verdict,
        number=pull.number,
        head=pull.head,
        base_branch=pull.base_branch,
        waived_by=waived_by,
    )


def not_posted(verdict: Verdict, failure: Verdict) -> Verdict:
    message = f"the verdict is {verdict.word}, but it was not posted: {failure.message}"
    return verdict.overruled_by(replace(failure, message=message))


def announce(client: Client, commit: str, link: str | None = None) -> None:
    client.set_status(commit, CONTEXT, "pending", "judging", link)


def publish(client: Client, pull: Pull, result: ReviewResult, link: str | None = None) -> bool:
    """Set the commit's status, and the comment too if the pull request is as it was judged. Says whether it is."""
    verdict = result.verdict
    if result.waived_by:
        client.set_status(pull.head, _WAIVED, "success", f"{_BY}{result.waived_by}", None)
    now = client.pull(pull.number)
    if now.head == pull.head and _is_overtaken(client, pull, now, result):
        return False
    is_current = now.is_open and now.head == pull.head and now.base_branch == pull.base_branch
    try:
        if is_current:
            client.keep_comment(
                pull.number, CONTEXT, as_markdown(result), create=verdict.reason != Reason.NOT_MARKED
            )
    finally:
        rival = _failed_rival(client, pull) if verdict.ok else None
        if not rival:
            set_status(client, pull.head, verdict, link)
        elif pull.marked:
            text = f"#{rival} has the same head, and it has failed there or here. Close one, and push again."
            client.set_status(pull.head, CONTEXT, "failure", text, link)
    return is_current


def publish_queued(client: Client, pull: Pull, commit: str, result: ReviewResult, link: str | None) -> None:
    """For a merge queue's commit. A failure takes the pull request out of the queue, so a comment says why."""
    text = f"In the merge queue:\n\n{as_markdown(result)}"
    try:
        client.keep_comment(pull.number, f"{CONTEXT} queue", text, create=not result.verdict.ok)
    finally:
        set_status(client, commit, result.verdict, link)


def answer(client: Client, number: int, run: str, text: str) -> None:
    """Reply to a comment's command. A run has one reply, however often it gives it."""
    client.keep_comment(number, f"gatekeeper run {run}", text)


def set_status(client: Client, commit: str, verdict: Verdict, link: str | None) -> None:
    if verdict.ok:
        state = "success"
    elif verdict.rejects:
        state = "failure"
    else:
        state = "error"
    client.set_status(commit, CONTEXT, state, conclusion(verdict), link)


def _is_overtaken(client: Client, pull: Pull, now: Pull, result: ReviewResult) -> bool:
    """Whether the same head has since been asked about with another base or other labels, so another run decides."""
    verdict = result.verdict
    if not now.marked:
        return False
    if verdict.ok:
        is_withdrawn = (
            verdict.reason == Reason.ALLOWED_UNPROVEN and WAIVER in pull.labels and WAIVER not in now.labels
        )
        return is_withdrawn or not pull.marked or now.base_branch != pull.base_branch
    if verdict.status is Status.UNPROVEN and not result.waived_by:
        # The run that grants a waiver does not wait for the others, and may have ended first.
        open_gaps = {gap.id for file in verdict.files for gap in file.open_gaps}
        is_each_waived = bool(open_gaps) and open_gaps <= gap_waivers(client, now.number).keys()
        return bool(waiver(client, now, None)) or (is_each_waived and not now.from_fork)
    return False


def _failed_rival(client: Client, pull: Pull) -> int | None:
    """Another marked pull request, whose failure a pass would overwrite: a status belongs to the commit."""
    if client.find_status(pull.head, CONTEXT, "failure", "error") is not None:
        for other in client.open_pulls():
            if other.head == pull.head and other.number != pull.number and other.marked:
                return other.number
    return None
