"""The bot as a step of a GitHub or Gitea workflow."""

import json
import re
import traceback
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gatekeeper.core.codec import from_public
from gatekeeper.core.encoding import for_display
from gatekeeper.core.limits import REPLY_BYTES
from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.results import ReviewResult
from gatekeeper.core.verdict import GapWaiver, GatekeeperError, Status, Verdict
from gatekeeper.forge import bot
from gatekeeper.forge.client import Client, Forge
from gatekeeper.forge.events import (
    WAIVER,
    MergeGroup,
    Pull,
    WaiveComment,
    read_merge_group,
    read_pull_event,
    read_waive_comment,
    well_formed,
)
from gatekeeper.workflows.review import review
from gatekeeper.workspace.git import Repo

_BASE = "refs/gatekeeper/base"
_MOST_FILES = 3000  # GitHub lists no more, so a change to a workflow could hide behind them
_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")
_NO_TOKEN = "GITHUB_TOKEN is not set, so no comment or status was left."
_USER_PART = re.compile(r"://[^/\s]*@")  # of a URL; git quotes a token that stands as the user's name


@dataclass(frozen=True)
class Job:
    forge: Forge
    event_name: str
    event: Any
    link: str | None


def read_job(env: Mapping[str, str]) -> Job:
    if not env.get("GITHUB_EVENT_PATH"):
        message = (
            "GITHUB_EVENT_PATH is not set, so this is not a GitHub or Gitea workflow. "
            "Anywhere else, run: gatekeeper verify --base REF"
        )
        raise GatekeeperError(Status.USAGE, Reason.NO_EVENT, message)
    url = (env.get("GITHUB_SERVER_URL") or "https://github.com").rstrip("/")
    api = (env.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
    run = env.get("GITHUB_RUN_NUMBER" if api.endswith("/api/v1") else "GITHUB_RUN_ID")
    return Job(
        Forge(url, api, env.get("GITHUB_TOKEN", "").strip() or None),
        env.get("GITHUB_EVENT_NAME", "pull_request"),
        _read_json(Path(env["GITHUB_EVENT_PATH"])),
        f"{url}/{env.get('GITHUB_REPOSITORY')}/actions/runs/{run}" if run else None,
    )


def judge(job: Job, start: Path, progress: Progress, allow_unproven: bool) -> ReviewResult:
    if job.event_name == "pull_request_target":
        message = (
            "under pull_request_target, a fork's code would run beside the repo's secrets. "
            "Run this on pull_request, and post with `gatekeeper ci --post` on workflow_run."
        )
        raise GatekeeperError(Status.USAGE, Reason.UNSAFE_EVENT, message)
    event = group = comment = None
    with well_formed("the event"):
        if "pull_request" in job.event:
            event = read_pull_event(job.event)
        elif "merge_group" in job.event:
            group = read_merge_group(job.event)
        elif "comment" in job.event and "issue" in job.event:
            comment = read_waive_comment(job.event)
    run = _Run(job, start, progress, allow_unproven)
    if group:
        with closing(Client(job.forge, group.repo)) as client:
            return run.judge_queued(client, group)
    if comment:
        with closing(Client(job.forge, comment.repo)) as client:
            return run.judge_again(client, comment)
    if not event:
        message = f"a {job.event_name} event has no pull request to judge."
        return ReviewResult(Verdict(Status.OK, Reason.NO_REQUEST, message))
    if not event.pull.is_open:
        return ReviewResult(
            Verdict(Status.OK, Reason.NO_REQUEST, "the pull request is closed, so it was not judged.")
        )
    with closing(Client(job.forge, event.pull.repo)) as client:
        return run.judge_pull(client, event.pull, event.labeller)


@dataclass(frozen=True)
class _Run:
    job: Job
    start: Path
    progress: Progress
    allow_unproven: bool

    def judge_pull(self, client: Client, pull: Pull, labeller: str | None) -> ReviewResult:
        job = self.job
        if job.forge.token:
            with suppress(GatekeeperError):  # posting the verdict tells of a forge that fails
                now = client.pull(pull.number)
                if now.head == pull.head:
                    pull = now  # an event may be old, as when a job is run again
                if pull.marked and not pull.from_fork:
                    bot.announce(client, pull.head, job.link)  # so that a killed job leaves no earlier pass
        result, waived_by = self._review(client, pull, labeller, f"refs/heads/{pull.base_branch}", pull)
        result = bot.for_pull(result, pull, waived_by)
        if pull.from_fork:
            advice = _without_artifacts(job.forge) or "`gatekeeper ci --post` does, on workflow_run."
            return _warned(result, f"a fork's job can't post. {advice}")
        if not job.forge.token:
            return _warned(result, _NO_TOKEN)
        try:
            if not bot.publish(client, pull, result, job.link):
                return _warned(
                    result, "the pull request has changed since, so its comment was left as it is."
                )
        except GatekeeperError as error:
            return _unposted(result, error.verdict)
        return result

    def judge_again(self, client: Client, comment: WaiveComment) -> ReviewResult:
        """After a comment that waives a gap. Such a job has the repo's secrets, so it runs no code of a fork."""
        pull = client.pull(comment.number)
        if not pull.is_open:
            return ReviewResult(bot.SUPERSEDED)
        if not client.can_write(comment.author):
            return ReviewResult(bot.no_access(comment.author, comment.repo))
        if not pull.from_fork:
            return self.judge_pull(client, pull, None)
        message = (
            "the waiver is noted. For a fork, it takes effect when the pull request's own job is run again."
        )
        bot.answer(client, pull.number, f"for comment {comment.id}", f"Gatekeeper: {message}\n")
        return ReviewResult(Verdict(Status.OK, Reason.POSTED, message))

    def judge_queued(self, client: Client, group: MergeGroup) -> ReviewResult:
        """The queue's commit is judged against its parent, so by the oracle that the pull request will land on."""
        link = self.job.link
        try:
            pull = client.pull(group.number)
        except GatekeeperError as error:
            with suppress(GatekeeperError):  # or the queue would wait for its timeout
                bot.set_status(client, group.head, error.verdict, link)
            raise
        result, waived_by = self._review(client, pull, None, group.base, group)
        result = bot.for_pull(result, replace(pull, head=group.head), waived_by)
        if not self.job.forge.token:
            return _warned(result, _NO_TOKEN)
        try:
            bot.publish_queued(client, pull, group.head, result, link)
        except GatekeeperError as error:
            return _unposted(result, error.verdict)
        return result

    def _review(
        self, client: Client, pull: Pull, labeller: str | None, base_ref: str, ends: Pull | MergeGroup
    ) -> tuple[ReviewResult, str | None]:
        """With who has waived `unproven`. A failure is a verdict too, so that it gets posted."""
        if not pull.marked:
            return ReviewResult(bot.NOT_MARKED), None
        waived_by = None
        try:
            waived_by = _waiver(client, pull, labeller)
            base = self._fetch(base_ref, ends.base, ends.head)
            allow_unproven = self.allow_unproven or bool(waived_by)
            waivers = _gap_waivers(client, pull)
            return review(
                self.start, base, ends.head, self.progress, allow_unproven, waivers=waivers
            ), waived_by
        except GatekeeperError as error:
            return ReviewResult(error.verdict), waived_by
        except Exception as error:  # noqa: BLE001
            # Its text goes to the log alone, where the runner masks secrets.
            for line in traceback.format_exc().splitlines():
                self.progress(line)
            reason = Reason.SYSTEM_ERROR if isinstance(error, OSError) else Reason.BUG
            message = "the job stopped unexpectedly, and nothing is known. Its log says why."
            return ReviewResult(Verdict(Status.FAILED, reason, message)), waived_by

    def _fetch(self, base_ref: str, base: str, head: str) -> str:
        """Bring in both ends with their history, and name the base. The event's `base` may be out of date."""
        repo = Repo.find(self.start)
        shallow = (repo.common_dir / "shallow").exists()
        self.progress("deepening the shallow clone" if shallow else "fetching the base and the head")
        options = ["--quiet", "--no-tags", "--no-recurse-submodules", *(["--unshallow"] if shallow else [])]
        env = self.job.forge.git_environment()
        done = repo.attempt("fetch", *options, "origin", f"+{base_ref}:{_BASE}", head, env=env)
        if not done.returncode:
            return _BASE
        if not shallow and not repo.attempt("merge-base", base, head).returncode:
            return base
        said = _USER_PART.sub("://", for_display(done.stderr).strip())
        message = (
            f"this clone {'is shallow' if shallow else 'lacks the commits'}, and git could not fetch more:\n"
            f"{said}\nCheck out with `fetch-depth: 0`, or give this step a GITHUB_TOKEN that may read the repo."
        )
        raise GatekeeperError(Status.USAGE, Reason.NO_MERGE_BASE, message)


def post(job: Job, file: Path) -> ReviewResult:
    """Publish the verdict of a fork's job. Which commit it is for comes from the event, not from the file."""
    if job.event_name != "workflow_run":
        raise GatekeeperError(
            Status.USAGE, Reason.BAD_EVENT, "--post needs a workflow_run event. Drop the flag."
        )
    with well_formed("the event"):
        run = job.event["workflow_run"]
        repo = job.event["repository"]["full_name"]
        source = (run["head_sha"], run["head_repository"]["full_name"], run["head_branch"])
    with closing(Client(job.forge, repo)) as client:
        unreadable = None
        try:
            result = _read_result(file)
        except GatekeeperError as error:
            unreadable = error.verdict
            advice = _without_artifacts(job.forge) or "See its log, and run it again."
            message = f"the job that judges this pull request left no verdict. {advice}"
            result = ReviewResult(Verdict(Status.FAILED, Reason.NO_VERDICT, message))
        pulls = client.open_pulls() if result.number is None else [client.pull(result.number)]
        pulls = [pull for pull in pulls if (pull.head, pull.head_repo, pull.head_branch) == source]
        if not pulls:
            return ReviewResult(bot.SUPERSEDED)
        for pull in pulls:
            objection = _objection(client, pull, result)
            posted = ReviewResult(objection) if objection else result
            bot.publish(client, pull, replace(posted, head=pull.head), job.link)
    message = f'the verdict "{posted.verdict.word}" is on pull request {pull.number}.'
    return ReviewResult(unreadable or Verdict(Status.OK, Reason.POSTED, message))


def _read_result(file: Path) -> ReviewResult:
    with suppress(ValueError):
        result = from_public(_read_json(file), ReviewResult)
        if result.number is not None:
            return result
    message = f"{file} holds no verdict on a pull request. Give what `gatekeeper ci --output` wrote."
    raise GatekeeperError(Status.USAGE, Reason.BAD_VERDICT, message)


def _waiver(client: Client, pull: Pull, labeller: str | None) -> str | None:
    try:
        return bot.waiver(client, pull, labeller)
    except GatekeeperError as error:
        if pull.from_fork and error.verdict.reason == Reason.FORGE_DENIED and not client.forge.is_gitea:
            return labeller  # its token may not ask who can write; the job that posts does
        raise


def _gap_waivers(client: Client, pull: Pull) -> dict[str, GapWaiver]:
    if not client.forge.token:
        return {}
    try:
        return bot.gap_waivers(client, pull.number)
    except GatekeeperError as error:
        if error.verdict.reason != Reason.FORGE_DENIED or not pull.from_fork:
            return {}  # its gaps then stay open, and posting the verdict says what is amiss
    with suppress(GatekeeperError):  # a fork's token may not ask who can write; the job that posts does
        return bot.gap_waivers(client, pull.number, lambda comment: comment.association in _INSIDERS)
    return {}


def _objection(client: Client, pull: Pull, result: ReviewResult) -> Verdict | None:
    """What to post instead, if the result of a fork's job does not stand.

    That job runs the fork's own workflow files, so it can be trusted only if they are the base's.
    """
    if not pull.marked:
        return bot.NOT_MARKED
    paths = client.changed_paths(pull.number)
    if len(paths) >= _MOST_FILES or any(path.startswith((".github/", ".gitea/")) for path in paths):
        message = "the pull request may change the workflow that judges it. Split it: change that in one of its own."
        return Verdict(Status.REFUSED, Reason.PROTECTED, message)
    who = result.waived_by
    is_retargeted = result.base_branch not in (None, pull.base_branch)
    if result.verdict.reason == Reason.NOT_MARKED or is_retargeted or (who and WAIVER not in pull.labels):
        return Verdict(
            Status.FAILED,
            Reason.STALE_VERDICT,
            "the pull request has changed since it was judged. Push again.",
        )
    if who and not client.forge.is_gitea and not client.can_write(who):
        message = f'{who} may not waive this. A maintainer can take off and put back the label "{WAIVER}".'
        return Verdict(Status.FAILED, Reason.STALE_VERDICT, message)
    waived = {gap.id for file in result.verdict.files for gap in file.gaps if gap.waiver}
    if waived and not waived <= bot.gap_waivers(client, pull.number).keys():
        message = (
            "a gap was waived by a comment that is gone, or by someone who may not write. Run the job again."
        )
        return Verdict(Status.FAILED, Reason.STALE_VERDICT, message)
    return None


def _unposted(result: ReviewResult, failure: Verdict) -> ReviewResult:
    # A read-only token, as Dependabot has, is not an error.
    if failure.reason == Reason.FORGE_DENIED or not result.verdict.ok:
        return _warned(result, f"the verdict was not posted: {failure.message}")
    return result.with_verdict(bot.not_posted(result.verdict, failure))


def _without_artifacts(forge: Forge) -> str | None:
    """Advice for a forge that the artifact actions refuse to work with."""
    if forge.is_gitea or forge.is_enterprise_server:
        return (
            "On Gitea and GitHub Enterprise Server, have `gatekeeper serve` judge pull requests from forks."
        )
    return None


def _read_json(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            return json.loads(file.read(8 * REPLY_BYTES))
    except (OSError, ValueError, RecursionError) as error:
        message = f"{path} can't be read as JSON ({error}). Check the step that wrote it."
        raise GatekeeperError(Status.USAGE, Reason.BAD_FILE, message) from None


def _warned(result: ReviewResult, warning: str) -> ReviewResult:
    return result.with_verdict(result.verdict.with_warnings(warning))
