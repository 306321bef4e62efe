"""The baseline: a frozen copy of the tree, on which the oracle is known to be green and steady."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from gatekeeper.core.change import Change
from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Difference, Drift, GatekeeperError, Status, Verdict
from gatekeeper.core.wording import count
from gatekeeper.oracle.checking import (
    FIX_THE_CAUSE,
    explain,
    failed_baseline_checks,
    quoted_names,
    run_baseline,
    stale_gold_verdict,
)
from gatekeeper.oracle.compare import masked_differences
from gatekeeper.oracle.config import Check
from gatekeeper.oracle.expected import RECORD_AGAIN, Expected, load_expected
from gatekeeper.oracle.library import public_globs
from gatekeeper.oracle.mask_breadth import broad_mask_warnings
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.session import Session, open_session
from gatekeeper.oracle.shell_errors import without_line_numbers
from gatekeeper.oracle.suite import Suite, open_suite
from gatekeeper.oracle.tally import tally
from gatekeeper.workspace.files import Content
from gatekeeper.workspace.scratch import Overlay

_MASKED = "a mask covers this, but it is the same in every run of the baseline"


@dataclass
class Baseline:
    """The unpatched program, checked to pass its scenarios twice. `loop` advances it with each accepted step."""

    session: Session
    expected: tuple[Expected, ...]
    # The raw results of each scenario. A later run is added when a mask needs one.
    runs: tuple[list[Result], ...]
    suites: tuple[Suite, ...] = ()
    commits: tuple[str, str | None] | None = None  # the merge base and the head, where commits are judged
    has_advanced: bool = False

    @property
    def of_commits(self) -> bool:
        return bool(self.commits)

    @property
    def project(self) -> Project:
        return self.session.project

    @property
    def plain_checks(self) -> list[Check]:
        """Those that are judged by their exit status alone."""
        return [check for check in self.project.checks if all(check != suite.check for suite in self.suites)]

    @cached_property
    def public_globs(self) -> tuple[str, ...] | None:
        return public_globs(self.project)

    def read(self, path: str) -> bytes | None:
        return self.session.snapshot.read(self.project.from_top(path))

    def known_results(self) -> list[tuple[Scenario, Result]]:
        return [(each.scenario, runs[0]) for each, runs in zip(self.expected, self.runs, strict=True)]

    def has_masked_output(self) -> bool:
        return any(self.project.masks.masked(runs[0]) != runs[0] for runs in self.runs)

    def mask_warnings(self) -> tuple[str, ...]:
        if not self.project.config.volatile:
            return ()
        return broad_mask_warnings((each.scenario.name, each.gold.result) for each in self.expected)

    def overlay(self, change: Change) -> Overlay:
        return {
            self.project.from_top(file.path): None if file.new is None else Content(file.new, file.new_mode)
            for file in change
        }

    def advance(self, change: Change) -> None:
        """Make an accepted change part of the baseline. Its results are the same, so they stand."""
        self.session.workspace.rebase(self.overlay(change))
        self.has_advanced = True

    def drift_of(self, change: Change) -> tuple[Drift, ...]:
        """Run the scenarios on the patched tree: against gold, and raw against the baseline."""
        overlay = self.overlay(change)
        if self.expected:
            self.session.progress(f"running {count(len(self.expected), 'scenario')} on the patched tree")
        finished = tally(self.session, self.expected, "the patched tree")
        results = self.session.run([each.scenario for each in self.expected], overlay, finished)
        drift = tuple(
            Drift(each.scenario.name, found, hidden=each.scenario.hidden)
            for each, result in zip(self.expected, results, strict=True)
            if (found := each.differences(result))
        )
        return drift or self._masked_drift(results)

    def _masked_drift(self, results: Sequence[Result]) -> tuple[Drift, ...]:
        def hidden_by_masks(at: int) -> tuple[Difference, ...]:
            scenario = self.expected[at].scenario
            *olds, new = (
                without_line_numbers(self.project, scenario, run) for run in (*self.runs[at], results[at])
            )
            return masked_differences(self.project.masks, olds, new)

        doubted = [at for at in range(len(results)) if hidden_by_masks(at)]
        if doubted:
            again = self.session.run_later([self.expected[at].scenario for at in doubted])
            for at, result in zip(doubted, again, strict=True):
                self.runs[at].append(result)
        drift = []
        for at in doubted:
            scenario = self.expected[at].scenario
            if found := hidden_by_masks(at):
                drift.append(Drift(scenario.name, found, hidden=scenario.hidden, cause=_MASKED))
        return tuple(drift)


@contextmanager
def open_baseline(project: Project, progress: Progress) -> Iterator[Baseline]:
    expected = load_expected(project)
    if edited := stale_gold_verdict(expected):
        raise GatekeeperError.of(edited)
    with open_session(project, progress) as session:
        if expected:
            progress(f"running {count(len(expected), 'scenario')} on the baseline, twice")
        expected, results = run_baseline(session, expected, times=2)
        runs = tuple(results[at :: len(expected)] for at in range(len(expected)))
        suites = [open_suite(session, check) for check in project.checks if check.runner]
        baseline = Baseline(session, expected, runs, tuple(filter(None, suites)))
        if problem := _unfit_to_judge(baseline):
            raise GatekeeperError.of(replace(problem, sandbox=session.sandbox))
        yield baseline


def _unfit_to_judge(baseline: Baseline) -> Verdict | None:
    session, expected, runs = baseline.session, baseline.expected, baseline.runs
    worst = []
    for each, (first, second) in zip(expected, runs, strict=True):
        worst.append(second if each.differences(second) else first)
    explanation = explain(session, expected, worst)
    drift = explanation.drift or failed_baseline_checks(session, baseline.plain_checks)
    if not drift and not expected and not baseline.suites:
        message = "no test passes, and there is no scenario, so nothing can be judged. Run the check by hand."
        return Verdict(Status.NO_ORACLE, Reason.NO_SCENARIOS, message)
    if not drift:
        return None
    masked = session.project.masks.masked
    if not explanation.is_obstructed and any(masked(first) != masked(second) for first, second in runs):
        advice = (
            'Give the scenario a "seed" or a "clock", or mask what varies with [[volatile]] in '
            "oracles/gatekeeper.toml."
        )
        message = f"two runs of the baseline differ, so nothing can be judged. {advice}"
        return Verdict(Status.NO_ORACLE, Reason.FLAKY_BASELINE, message, drift=drift)
    advice = f"Fix that first; if the new behaviour is meant, accept it with {RECORD_AGAIN}."
    if not explanation.drift:
        advice = "Fix that first. Run it by hand to see more."
    if explanation.is_obstructed:
        advice = FIX_THE_CAUSE
    return Verdict(
        Status.NO_ORACLE,
        Reason.RED_BASELINE,
        f"{quoted_names(drift)} fails before any patch. {advice}",
        drift=drift,
    )
