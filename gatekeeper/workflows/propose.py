"""One step: draft it, judge it, and if it fails, say why and ask again."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from gatekeeper import gate
from gatekeeper.bundle.scope import is_unreached
from gatekeeper.bundle.task import Task
from gatekeeper.core.change import FileChange
from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.receipt import Receipt
from gatekeeper.core.results import (
    Attempt,
    DraftCounts,
    Judgement,
    LongestFunction,
    PromptResult,
    ProposeResult,
    Tokens,
)
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.drafters.draft import Draft, Drafter
from gatekeeper.evidence.reached_lines import reached_lines
from gatekeeper.history.receipts import keep
from gatekeeper.languages.python.functions import functions_in
from gatekeeper.oracle.baseline import Baseline, open_baseline
from gatekeeper.oracle.project import Project
from gatekeeper.patch.diff import unified_diff
from gatekeeper.patch.refusal import Refusal
from gatekeeper.patch.step import longest_function, not_one_step, subject
from gatekeeper.workflows.target import check_target, source_of


@dataclass(frozen=True)
class Proposal:
    """`change` is set only if the verdict accepts it."""

    judgement: Judgement
    change: FileChange | None = None


@dataclass
class Proposer:
    """Drafts against one baseline, and keeps the count of a whole run."""

    baseline: Baseline
    drafter: Drafter
    progress: Progress
    allow_unproven: bool = False
    command: str = "propose"
    needs_progress: bool = False  # refuse a safe draft that makes nothing better, where nobody is watching
    history: list[Judgement] = field(default_factory=list)
    tokens: Tokens = field(default_factory=Tokens)
    _ruled_out: dict[tuple[str, bytes | None], Verdict] = field(default_factory=dict)

    def task(self, target: str, goal: str | None = None, function: str | None = None) -> Task:
        return Task(target, source_of(self.baseline, target), goal, function)

    def propose(self, task: Task, attempts: int = 3, spent: Callable[[], object] = bool) -> Proposal:
        """The first accepted draft, or else the last verdict. `spent` may end it between two rounds."""
        failed: list[Judgement] = []  # in the last round
        made = 0
        while made < attempts:
            count = min(self.drafter.at_once, attempts - made)
            numbers = f"attempt {made + 1}" if count == 1 else f"attempts {made + 1} to {made + count}"
            self.progress(f"drafting with {self.drafter.name}, {numbers} of {attempts}")
            made += count
            started = time.monotonic()
            drafts = self.drafter.draft(task, self.baseline, [each.verdict for each in failed], count)
            if isinstance(drafts, Verdict):  # the drafter has nothing more to offer
                return Proposal(failed[-1] if failed else Judgement(drafts))
            for draft in drafts:  # each was paid for, judged or not
                self.tokens = Tokens(
                    self.tokens.prompt + draft.prompt_tokens, self.tokens.reply + draft.reply_tokens
                )
            failed = []
            for draft in drafts:
                judgement = self._keep(task, draft, self._judge(task, draft), started)
                verdict = judgement.verdict
                if verdict.ok and isinstance(draft.outcome, FileChange):
                    return Proposal(judgement, draft.outcome)
                self.progress(f"{verdict.word}: {verdict.full_message.splitlines()[0]}")
                receipt = f"; see it with: gatekeeper show {judgement.receipt}" if judgement.receipt else ""
                number = made - count + len(failed) + 1
                self.baseline.session.settled.add(
                    f"attempt {number}: {verdict.word} ({verdict.reason}){receipt}"
                )
                if not verdict.rejects:
                    return Proposal(judgement)
                failed.append(judgement)
                started = time.monotonic()
            if spent():
                break
        return Proposal(failed[-1])

    def propose_once(self, task: Task, attempts: int) -> tuple[ProposeResult, FileChange | None]:
        """A whole run of `propose`: its result, and the change if one is accepted."""
        proposal = self.propose(task, attempts)
        last = proposal.judgement
        result = ProposeResult(
            last.verdict,
            target=task.target,
            drafter=self.drafter.name,
            subject=last.subject,
            longest_function=last.longest_function,
            receipt=last.receipt,
            drafts=self.count_drafts(),
            tokens=self.tokens,
            attempts=tuple(
                Attempt(each.verdict.word, each.verdict.reason, each.receipt) for each in self.history
            ),
        )
        return result, proposal.change

    def rule_out(self, path: str, content: bytes | None, why: Refusal) -> None:
        """Refuse any later draft that would leave the file like this."""
        self._ruled_out[path, content] = _refused(why)

    def count_drafts(self) -> DraftCounts:
        words = Counter(each.verdict.word for each in self.history)
        return DraftCounts(words["accepted"], words["refused"], words["drift"], words["unproven"])

    def _judge(self, task: Task, draft: Draft) -> Verdict:
        change = draft.outcome
        if isinstance(change, Refusal):
            return _refused(change)
        if known := self._ruled_out.get((change.path, change.new)):
            self.progress("that draft has been seen before, and is not judged again")
            return replace(known, diff=unified_diff((change,)))
        flaw = None if task.goal else not_one_step(change, task.function)
        if flaw and (flaw.reason != Reason.NO_PROGRESS or self.needs_progress):
            return replace(_refused(flaw), diff=unified_diff((change,)))
        self.progress(f"judging: {subject(change)}")
        verdict = gate.judge((change,), self.baseline, self.allow_unproven)
        if not verdict.ok:
            self._ruled_out[change.path, change.new] = verdict
            return verdict
        if flaw:
            return verdict.with_warnings(f"this may not be progress: {flaw.message}.")
        return verdict

    def _keep(self, task: Task, draft: Draft, verdict: Verdict, started: float) -> Judgement:
        """Write the draft's receipt, and add it to the run's count."""
        judgement = Judgement(
            verdict.with_warnings(*draft.warnings), target=task.target, drafter=self.drafter.name
        )
        change = draft.outcome
        if verdict.ok and isinstance(change, FileChange):
            before = longest_function(task.target, task.source)
            after = longest_function(task.target, change.new or b"")
            judgement = replace(
                judgement, subject=subject(change), longest_function=LongestFunction(before, after)
            )
        receipt = Receipt(
            judgement,
            self.command,
            task.target,
            round(time.monotonic() - started, 3),
            drafter=self.drafter.name,
            goal=task.goal,
            prompt=draft.prompt,
            reply=draft.reply,
            prompt_tokens=draft.prompt_tokens,
            reply_tokens=draft.reply_tokens,
            target_digest=hashlib.sha256(task.source).hexdigest(),
        )
        self.history.append(keep(self.baseline.project, receipt))
        return self.history[-1]


def preview(
    project: Project,
    target: str,
    goal: str | None,
    function: str | None,
    max_bytes: int,
    progress: Progress,
) -> PromptResult:
    """The first prompt that a model would get. The scenarios run, since it says what they reach."""
    from gatekeeper.bundle.prompt import Bundler

    check_target(project, target, function)
    with open_baseline(project, progress) as baseline:
        task = Task(target, source_of(baseline, target), goal, function)
        reached = reached_lines(baseline, target)
        prompt = Bundler(project, max_bytes).edit(task, reached)
    warnings: tuple[str, ...] = ()
    if reached is not None and is_unreached(task, functions_in(target, task.source), reached):
        warnings = (
            f"no scenario or test runs {function}, so a rewrite of it will be unproven. Add one that does.",
        )
    size = len(prompt.encode())
    message = f"the prompt is {size:,} bytes, and no secret was found in it. Nothing was sent."
    return PromptResult(Verdict(Status.OK, Reason.NOT_SENT, message, warnings=warnings), target, prompt, size)


def _refused(refusal: Refusal) -> Verdict:
    return Verdict(Status.REFUSED, refusal.reason, f"{refusal.message}.")
