"""Many steps: propose, judge, commit on the loop's own branch, again."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gatekeeper import gate
from gatekeeper.core.change import FileChange
from gatekeeper.core.reasons import Reason
from gatekeeper.core.results import FunctionSize, Judgement, LandedStep, LongestFunction, LoopResult
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.core.wording import count
from gatekeeper.history.branch import Branch
from gatekeeper.patch.refusal import Refusal
from gatekeeper.patch.step import longest_function, subject
from gatekeeper.workflows.propose import Proposer
from gatekeeper.workspace import signals

Approve = Callable[[Judgement], bool | None]  # None ends the loop

_GOES_BACK = Refusal(Reason.NO_PROGRESS, "the draft takes back an earlier step")
_DECLINED = Refusal(Reason.DECLINED, "the step was declined in review")
_STOPS = {
    "steps": "the step budget is spent",
    "time": "the time budget is spent",
    "tokens": "the token budget is spent",
    "nothing-left": "no further step was found",
    "interrupted": "it was interrupted",
    "review": "you ended the review",
    "error": "it could not go on",
}


@dataclass(frozen=True)
class Budget:
    """Time and tokens are looked at between attempts, so the last attempt may run over."""

    steps: int
    attempts: int  # failures in a row, after which a target is given up
    seconds: float = math.inf
    tokens: float = math.inf


class Loop:
    """Takes the targets in turn, one step each, until a budget is spent or no target has a step left.

    Each step that lands becomes part of the baseline, so the next is judged on top of it. A version of a file
    that was left behind or declined is ruled out, so that the drafter can't go round in circles.
    """

    def __init__(
        self, proposer: Proposer, branch: Branch, budget: Budget, approve: Approve | None = None
    ) -> None:
        self._proposer = proposer
        self._branch = branch
        self._budget = budget
        self._approve = approve
        self._started = time.monotonic()
        self._landed: list[LandedStep] = []
        self._last: Verdict | None = None

    def run(self, targets: Sequence[str], goal: str | None = None) -> LoopResult:
        self._resume()
        before = {target: self._longest_function(target) for target in targets}
        try:
            stop = self._take_steps(targets, goal)
        except GatekeeperError as error:
            stop = "error"
            self._last = error.verdict
        except KeyboardInterrupt:
            stop = "interrupted"
            self._last = Verdict(Status.INTERRUPTED, Reason.INTERRUPTED, "stopped before the end.")
        sizes = {
            target: LongestFunction(before[target], self._longest_function(target)) for target in targets
        }
        return LoopResult(
            self._conclude(stop),
            drafter=self._proposer.drafter.name,
            drafts=self._proposer.count_drafts(),
            tokens=self._proposer.tokens,
            branch=self._branch.name,
            steps=tuple(self._landed),
            stopped=stop,
            seconds=round(time.monotonic() - self._started, 3),
            longest_function=sizes,
        )

    def _resume(self) -> None:
        """Earlier steps become part of the baseline, if they still fit the program as it is today."""
        earlier = self._branch.unmerged()
        if not earlier:
            return
        self._proposer.progress(f"going on from the steps on {self._branch.name}")
        # Each was judged when it landed. Taken together they need only give the same results.
        verdict = gate.judge(earlier, self._proposer.baseline, allow_unproven=True)
        if not verdict.ok:
            raise self._branch.diverged(f"no longer fits your working tree ({verdict.word})")
        self._proposer.baseline.advance(earlier)
        for file in earlier:
            self._proposer.rule_out(file.path, file.old, _GOES_BACK)

    def _take_steps(self, targets: Sequence[str], goal: str | None) -> str:
        """Returns why it stopped, as a key of _STOPS."""
        waiting = deque(dict.fromkeys(targets))
        declined_in_a_row = Counter[str]()
        while waiting:
            target = waiting.popleft()
            task = self._proposer.task(target, goal)
            step = self._proposer.propose(task, self._budget.attempts, self._spent_budget)
            self._last = step.judgement.verdict
            if step.change:
                approved = self._approve(step.judgement) if self._approve else True
                if approved:
                    self._land(step.change, step.judgement)
                    declined_in_a_row[target] = 0
                else:
                    self._proposer.rule_out(target, step.change.new, _DECLINED)
                    self._last = Verdict(Status.REFUSED, _DECLINED.reason, f"{_DECLINED.message}.")
                    declined_in_a_row[target] += 1
                if approved is None:
                    return "review"
                if declined_in_a_row[target] < self._budget.attempts:
                    waiting.append(target)
            if len(self._landed) == self._budget.steps:
                return "steps"
            if spent := self._spent_budget():
                return spent
        return "nothing-left"

    def _land(self, change: FileChange, judgement: Judgement) -> None:
        commit = self._branch.write_commit(change, judgement)
        step = LandedStep(commit, subject(change), change.path, judgement.receipt)
        # The summary must tell of every step that is on the branch.
        with signals.held_back() as received:
            self._branch.move_to(commit)
            self._landed.append(step)
            self._proposer.progress(
                f"step {len(self._landed)} of {self._budget.steps}: {commit[:8]} {step.subject}"
            )
            self._proposer.rule_out(change.path, change.old, _GOES_BACK)
            self._proposer.baseline.advance((change,))
        if received:
            raise KeyboardInterrupt

    def _spent_budget(self) -> str | None:
        if time.monotonic() - self._started >= self._budget.seconds:
            return "time"
        if self._proposer.tokens.total >= self._budget.tokens:
            return "tokens"
        return None

    def _longest_function(self, target: str) -> FunctionSize | None:
        return longest_function(target, self._proposer.baseline.read(target) or b"")

    def _conclude(self, stop: str) -> Verdict:
        """The verdict of the whole run."""
        last = self._last
        assert last, "there is always one attempt"
        if not self._landed:
            if stop in ("error", "interrupted"):
                return last.with_text("\nNo step landed.")
            return replace(
                last, message=f"no step landed, and {_STOPS[stop]}. The last attempt:\n{last.message}"
            )
        name = self._branch.name
        message = (
            f"{count(len(self._landed), 'step')} landed on {name}, and {_STOPS[stop]}.\n"
            f"Read them with `git log -p HEAD..{name}`, and take them with `git merge {name}`."
        )
        if stop == "interrupted":
            return replace(last, message=message)
        accepted = next(each.verdict for each in self._proposer.history if each.verdict.ok)
        return Verdict(
            Status.OK,
            Reason.STEPS_LANDED,
            message,
            diff=b"",  # patches were judged, so the word is "accepted"; the branch holds them
            sandbox=accepted.sandbox,
            warnings=(last.full_message,) if stop == "error" else (),
        )
