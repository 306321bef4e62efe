"""Many steps: propose, judge, commit on the loop's own branch, again."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gatekeeper import gate
from gatekeeper.core.change import FileChange
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.core.wording import count
from gatekeeper.history.branch import Branch
from gatekeeper.patch.refusal import Refusal
from gatekeeper.patch.step import longest_function, subject
from gatekeeper.workflows.propose import Proposer, size_lines
from gatekeeper.workspace import signals

Approve = Callable[[Verdict], bool | None]  # None ends the loop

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
    def __init__(
        self, proposer: Proposer, branch: Branch, budget: Budget, approve: Approve | None = None
    ) -> None:
        self._proposer, self._branch, self._budget, self._approve = proposer, branch, budget, approve
        self._started = time.monotonic()
        self._landed: list[dict[str, object]] = []
        self._last: Verdict | None = None

    def run(self, targets: Sequence[str], goal: str | None = None) -> Verdict:
        self._resume()
        before = self._sizes(targets)
        try:
            stop = self._steps(targets, goal)
        except GatekeeperError as error:
            stop, self._last = "error", error.verdict
        except KeyboardInterrupt:
            stop, self._last = (
                "interrupted",
                Verdict(Status.INTERRUPTED, Reason.INTERRUPTED, "stopped before the end."),
            )
        return self._summary(stop, before, self._sizes(targets))

    def _resume(self) -> None:
        """Earlier steps become part of the baseline, if they still fit the program as it is today."""
        if not (earlier := self._branch.unmerged()):
            return
        self._proposer.progress(f"going on from the steps on {self._branch.name}")
        # Each was weighed when it landed. Taken together they need only give the same results.
        if not (verdict := gate.judge(earlier, self._proposer.baseline, allow_unproven=True)).ok:
            raise self._branch.diverged(f"no longer fits your working tree ({verdict.word})")
        self._proposer.baseline.advance(earlier)
        for file in earlier:
            self._proposer.rule_out(file.path, file.old, _GOES_BACK)

    def _steps(self, targets: Sequence[str], goal: str | None) -> str:
        waiting, declined = deque(dict.fromkeys(targets)), Counter[str]()
        while waiting and len(self._landed) < self._budget.steps:
            target = waiting.popleft()
            step = self._proposer.propose(
                self._proposer.task(target, goal), self._budget.attempts, self._spent
            )
            self._last = step.verdict
            approved = self._approve(step.verdict) if step.change and self._approve else True
            if step.change and not approved:
                self._proposer.rule_out(target, step.change.new, _DECLINED)
                self._last = Verdict(Status.REFUSED, _DECLINED.reason, f"{_DECLINED.message}.")
                declined[target] += 1
                if approved is None:
                    return "review"
            elif step.change:
                self._land(step.change, step.verdict)
                declined[target] = 0
            if step.change and declined[target] < self._budget.attempts:
                waiting.append(target)
            if len(self._landed) < self._budget.steps and (spent := self._spent()):
                return spent
        return "steps" if len(self._landed) == self._budget.steps else "nothing-left"

    def _land(self, change: FileChange, verdict: Verdict) -> None:
        commit, what = self._branch.write_commit(change, verdict), subject(change)
        receipt = verdict.details.get("receipt")
        # The summary must tell of every step that is on the branch.
        with signals.held_back() as received:
            self._branch.move_to(commit)
            self._landed.append(
                {"commit": commit, "subject": what, "target": change.path, "receipt": receipt}
            )
            self._proposer.progress(f"step {len(self._landed)} of {self._budget.steps}: {commit[:8]} {what}")
            self._proposer.rule_out(change.path, change.old, _GOES_BACK)
            self._proposer.baseline.advance((change,))
        if received:
            raise KeyboardInterrupt

    def _spent(self) -> str | None:
        if time.monotonic() - self._started >= self._budget.seconds:
            return "time"
        tokens = self._proposer.prompt_tokens + self._proposer.reply_tokens
        return "tokens" if tokens >= self._budget.tokens else None

    def _sizes(self, targets: Sequence[str]) -> dict[str, dict[str, object] | None]:
        return {path: longest_function(path, self._proposer.baseline.read(path) or b"") for path in targets}

    def _summary(
        self,
        stop: str,
        before: dict[str, dict[str, object] | None],
        after: dict[str, dict[str, object] | None],
    ) -> Verdict:
        proposer, name, seconds = self._proposer, self._branch.name, time.monotonic() - self._started
        words = Counter(verdict.word for verdict in proposer.history)
        tokens = proposer.prompt_tokens + proposer.reply_tokens
        listing = [f"{str(step['commit'])[:8]} {step['subject']}" for step in self._landed]
        for path in dict.fromkeys(str(step["target"]) for step in self._landed):
            listing += [f"{path}: {line}" for line in size_lines(before[path], after[path])]
        listing.append(
            f"drafts by {proposer.drafter.name}: {words['accepted']} accepted, {words['refused']} refused, "
            f"{words['drift']} drifted, {words['unproven']} unproven; {tokens:,} tokens, {seconds:.0f} s"
        )
        details = {
            **proposer.totals(),
            "branch": name,
            "steps": self._landed,
            "stopped": stop,
            "seconds": round(seconds, 3),
            "longest_function": {path: {"before": before[path], "after": after[path]} for path in before},
        }
        assert self._last, "there is always one attempt"
        last = replace(self._last, details=details, listing=tuple(listing))
        if not self._landed and stop in ("error", "interrupted"):
            return replace(last, message=f"{last.message}\nNo step landed.")
        if not self._landed:
            return replace(
                last, message=f"no step landed, and {_STOPS[stop]}. The last attempt:\n{last.message}"
            )
        message = (
            f"{count(len(self._landed), 'step')} landed on {name}, and {_STOPS[stop]}.\n"
            f"Read them with `git log -p HEAD..{name}`, and take them with `git merge {name}`."
        )
        if stop == "interrupted":
            return replace(last, message=message)
        warnings = (last.message,) if stop == "error" else ()
        sandbox = next(verdict.sandbox for verdict in proposer.history if verdict.ok)
        # An empty diff makes the word "accepted": patches were judged, and the branch holds them.
        return replace(
            last,
            status=Status.OK,
            reason=Reason.STEPS_LANDED,
            message=message,
            diff=b"",
            drift=(),
            evidence=None,
            sandbox=sandbox,
            warnings=warnings,
        )
