"""One run on one worker. Each public method is a step: it gives plain data, and may be done twice."""

import base64
import hashlib
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from functools import cached_property

from gatekeeper.core.change import FileChange
from gatekeeper.core.codec import Data
from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.results import ProposeResult, ReviewResult, as_review
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.drafters.client import Client as Model
from gatekeeper.forge import bot
from gatekeeper.forge.client import Client
from gatekeeper.forge.clone import NO_CONFIG, Clone, claim_clone
from gatekeeper.forge.events import MARK, Pull
from gatekeeper.history.apply import trailers
from gatekeeper.history.commits import write_commit
from gatekeeper.oracle.project import Project
from gatekeeper.report.data import as_data
from gatekeeper.report.markdown import as_markdown
from gatekeeper.service.config import Config, Listed
from gatekeeper.service.judging import Work
from gatekeeper.service.orders import CommentCommand, Order, Propose, Review, Verify
from gatekeeper.service.results import read_result
from gatekeeper.workspace import commits, files
from gatekeeper.workspace.child import Child, Children


def judges_for(config: Config) -> Children:
    return Children("gatekeeper.service.judging", config.job_environment | NO_CONFIG)


class Job:
    """Takes one order from the forge to a posted verdict, in steps that another worker can take over.

    The steps are address, pin, judge and deliver. The repo's code is judged in a child process that has no
    secrets, so when it needs the model, `judge` returns the prompt, and `ask` is a step of its own. After a
    takeover the child starts again, and is given the stored answers.

    Whatever the job opens is closed with `held`. A step that gives a "verdict" ends the judging.
    """

    def __init__(
        self,
        config: Config,
        judges: Children,
        name: str,
        order: Order,
        progress: Progress,
        held: ExitStack,
    ) -> None:
        self._config = config
        self._judges = judges
        self._held = held
        self._name = name
        self._order = order
        self._progress = progress
        self._link = config.link_to(name)
        self._deadline = time.monotonic() + config.job_timeout_sec
        self._child: Child | None = None
        self._answered = 0

    def address(self) -> Data:
        """Ask the forge where the verdict is to go, and whether one is due."""
        order = self._order
        if isinstance(order, Review):
            pull = self._forge.pull(order.number)
            head = order.head or pull.head
            if order.commenter and not self._forge.can_write(order.commenter):
                return {"verdict": as_data(bot.no_access(order.commenter, order.repo))}
            if not order.queue_base and (not pull.is_open or pull.head != head):
                return {"verdict": as_data(bot.SUPERSEDED)}
            if not pull.marked:
                return {"pull": asdict(pull), "verdict": as_data(bot.NOT_MARKED)}
            bot.announce(self._forge, head, self._link)
            waivers = bot.gap_waivers(self._forge, pull.number)
            return {
                "pull": asdict(pull),
                "waived_by": bot.waiver(self._forge, pull, order.labeller),
                "waivers": {gap: asdict(waiver) for gap, waiver in waivers.items()},
            }
        if not isinstance(order, CommentCommand):
            return {}
        if not self._forge.can_write(order.author):
            return {"verdict": as_data(bot.no_access(order.author, order.repo))}
        if not order.on_pull:
            return {"branch": self._forge.default_branch()}
        pull = self._forge.pull(order.number)
        if pull.from_fork:
            message = (
                "a step can't be proposed for a fork's branch. Comment on an issue, for the default branch."
            )
            return {"branch": None, "verdict": as_data(Verdict(Status.USAGE, Reason.FROM_FORK, message))}
        return {"branch": pull.head_branch}

    def pin(self, address: Data) -> Data:
        """Turn refs into commits, so that a worker which takes over judges the same."""
        order = self._order
        clone = self._clone
        self._progress(f"fetching {order.repo}")
        if isinstance(order, Verify):
            base, head = clone.pin(order.base, order.ref)
            merge_base = commits.merge_base(clone.repo, base, head)
            waivers = {gap: {"reason": reason} for gap, reason in order.waivers.items()}
            work = Work(merge_base, head, allow_unproven=order.allow_unproven, waivers=waivers)
        elif isinstance(order, Review):
            if order.queue_base:
                base = order.queue_base
                clone.require(base)
            else:
                base, _ = clone.pin(
                    f"refs/heads/{address['pull']['base_branch']}", f"refs/pull/{order.number}/head"
                )
            head = order.head or address["pull"]["head"]
            clone.require(head)
            merge_base = commits.merge_base(clone.repo, base, head)
            is_waived, waivers = bool(address["waived_by"]), address.get("waivers", {})
            work = Work(merge_base, head, as_request=True, allow_unproven=is_waived, waivers=waivers)
        elif isinstance(order, Propose):
            work = Work(clone.pin(order.ref)[0], **order.model_dump(exclude={"kind", "repo", "ref"}))
        else:
            (base,) = clone.pin(f"refs/heads/{address['branch']}")
            work = Work(base, as_request=True, target=order.target, goal=order.goal)
        return {"work": asdict(work)}

    def judge(self, work: Data, answers: Sequence[Data]) -> Data:
        """Go on up to the verdict, or up to a prompt that `answers` has no answer for."""
        if child := self._child:
            self._answer(child, answers)
        else:
            child = self._child = self._start(Work(**work))
        while message := self._receive(child):
            if "progress" in message:
                self._progress(message["progress"])
            elif "prompt" in message and self._answered < len(answers):  # asked before a worker was lost
                self._answer(child, answers)
            else:
                child.is_idle = "verdict" in message
                return message
        raise GatekeeperError(Status.FAILED, Reason.BUG, "the run's process died. The worker's log says why.")

    def ask(self, question: Data) -> Data:
        return {"answer": asdict(self._model.ask(question["prompt"], question["schema"]))}

    def deliver(self, address: Data, work: Data | None, outcome: Data) -> Data:
        """Post the verdict where it is due."""
        order = self._order
        result = read_result(outcome["verdict"])
        if isinstance(order, Review) and "pull" in address:
            result = self._publish(
                order, Pull(**address["pull"]), as_review(result), address.get("waived_by")
            )
        elif isinstance(order, CommentCommand) and "branch" in address:
            if work and outcome.get("new") and isinstance(result, ProposeResult):
                result = self._open_pull(order, address["branch"], work["base"], result, outcome["new"])
                reply = f"Opened #{result.pull_request} with an accepted step.\n"
            else:
                reply = as_markdown(result, with_diff=True)
            bot.answer(self._forge, order.number, self._name, reply)
        return {"verdict": as_data(result)}

    def _publish(
        self, order: Review, pull: Pull, result: ReviewResult, waived_by: str | None
    ) -> ReviewResult:
        result = bot.for_pull(result, replace(pull, head=order.head or pull.head), waived_by)
        if order.queue_base:
            bot.publish_queued(self._forge, pull, order.head, result, self._link)
        elif not bot.publish(self._forge, pull, result, self._link):
            self._progress("the pull request has changed since, so its comment was left as it is")
        return result

    def _open_pull(
        self, order: CommentCommand, base: str, parent: str, step: ProposeResult, new: Data
    ) -> ProposeResult:
        clone = self._clone
        branch = f"gatekeeper/{self._name[:12]}"
        clone.require(parent)
        clone.check_out(parent)
        old = (clone.repo.top / new["path"]).read_bytes()
        change = FileChange(new["path"], old, base64.b64decode(new["content"]))
        marks = {**trailers(step), "Receipt": None, "Run": self._name}
        commit, _, _ = write_commit(Project(clone.repo.top, clone.repo), parent, change, marks)
        clone.push(commit, branch)
        text = f"Asked for in #{order.number}.\n\n{as_markdown(step)}"
        number = self._forge.open_pull(branch, base, f"{MARK}: {step.subject}"[:200], text)
        return replace(step, commit=commit, pull_request=number)

    def _start(self, work: Work) -> Child:
        clone = self._clone
        config = self._config
        for commit in filter(None, (work.base, work.head)):
            clone.require(commit)
        clone.check_out(work.base)  # the head's files are never outside a scratch tree
        start = (clone.repo.top / self._listed.folder).resolve()
        if not (start.is_dir() and start.is_relative_to(clone.repo.top)):
            message = f"commit {work.base[:10]} has no folder {self._listed.folder}. Fix GATEKEEPER_REPOS."
            raise GatekeeperError(Status.NO_ORACLE, Reason.NO_SCENARIOS, message)
        # Scratch trees are not passed from job to job, as they are from run to run on one's own machine.
        cache = str(clone.folder / "cache")
        self._held.callback(files.remove, cache)
        env = sorted(self._judges.env.items())
        inputs = hashlib.sha256(repr((start, env)).encode(errors="replace")).hexdigest()[:16]
        child = self._held.enter_context(self._judges.one())
        child.send(
            {
                "work": asdict(work),
                "start": str(start),
                "cache": cache,
                "private": str(config.data),
                "setup_cache": str(clone.folder / "setups" / f"{work.base}-{inputs}"),
                "model": config.model.model,
                "max_prompt_bytes": config.model.max_prompt_bytes,
            }
        )
        return child

    def _answer(self, child: Child, answers: Sequence[Data]) -> None:
        child.send(answers[self._answered])
        self._answered += 1

    def _receive(self, child: Child) -> Data | None:
        try:
            message: Data | None = child.receive(self._deadline)
        except TimeoutError:
            text = f"the run took over {self._config.job_timeout_sec:g} s. Raise GATEKEEPER_JOB_TIMEOUT_SEC."
            raise GatekeeperError(Status.FAILED, Reason.JOB_TIMEOUT, text) from None
        return message

    @property
    def _listed(self) -> Listed:
        return self._config.listed(self._order.repo)

    @cached_property
    def _forge(self) -> Client:
        return self._held.enter_context(closing(Client(self._config.forge, self._listed.name)))

    @cached_property
    def _clone(self) -> Clone:
        credentials = self._config.forge.git_environment()
        return self._held.enter_context(
            claim_clone(self._config.data / "clones", self._listed.url, credentials)
        )

    @cached_property
    def _model(self) -> Model:
        endpoint = self._config.model.endpoint()
        assert endpoint, "only a model's drafter asks"
        return Model(endpoint, self._progress)
