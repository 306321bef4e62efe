"""What the tests themselves show of a change: the code that they reach, and the mutants that they kill."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Gap
from gatekeeper.evidence.analyse import StaticAnalysis
from gatekeeper.evidence.fuzz_result import FuzzResult, StopReason
from gatekeeper.evidence.modules import Modules
from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.fuzzing.harness import Execution, Harness, Isolation
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.mutation_run import MutationRun
from gatekeeper.fuzzing.warm_up import warm_up
from gatekeeper.languages.plan import surviving_mutants
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.suite import Report, read_packed, suite_scenario

_MOST_TESTS = 300  # each surviving mutant costs a run of them
_FEWEST_FOR_A_WARM_PROCESS = 4  # mutants; starting one takes as long as three cold runs


@dataclass(frozen=True)
class SuiteEvidence:
    modules: Modules
    analysis: StaticAnalysis
    harnesses: Mapping[Side, Harness]
    deadline: float

    def coverage_alone(self) -> FuzzResult:
        """For where nothing that we make up may run."""
        runs = self._on_both(self._input(self.modules.suite.report.having("passed")))
        return replace(
            FuzzResult(StopReason.NOT_ALLOWED), coverage={side: run.coverage for side, run in runs.items()}
        )

    def beyond(
        self, searched: FuzzResult, reaching: Mapping[str, str], on_import: Mapping[Side, Coverage]
    ) -> FuzzResult:
        """`reaching` are the tests that reach the change, each with a value of it that was not captured."""
        passed = set(self.modules.suite.report.having("passed"))
        names = [name for name in reaching if name in passed][:_MOST_TESTS]
        trial = self._passing(names)
        if not trial:
            return FuzzResult()
        coverage = {side: run.coverage for side, run in trial.runs.items()}
        uncaptured = next(filter(None, map(reaching.get, names)), "")
        replayable = self._passing([name for name in names if not reaching[name]]) if uncaptured else trial
        gaps: list[tuple[str, Gap]] = []
        for side in Side:
            by_replayable = replayable.runs[side].coverage if replayable else Coverage()
            gaps += self._only_tested(
                side, searched.coverage[side], on_import[side], coverage[side], by_replayable, uncaptured
            )
        session = self.modules.baseline.session
        kills = session.at_once(lambda side: self._kill(side, trial, searched.killed[side]), Side)
        return FuzzResult(coverage=coverage, killed=dict(zip(Side, kills, strict=True)), gaps=tuple(gaps))

    def _input(self, names: Sequence[str], stop_early: bool = False) -> Input:
        session, suite = self.modules.baseline.session, self.modules.suite
        scenario = suite_scenario(session, suite.check, only=list(names), stop_early=stop_early)
        return Input(replace(scenario, timeout_sec=min(scenario.timeout_sec, 10 + 5 * suite.seconds)))

    def _on_both(self, given: Input) -> dict[Side, Execution]:
        session = self.modules.baseline.session
        runs = session.at_once(lambda harness: harness.run(given, Isolation.COLD), self.harnesses.values())
        return dict(zip(self.harnesses, runs, strict=True))

    def _passing(self, names: Sequence[str], may_retry: bool = True) -> Trial | None:
        """A run of those that pass on both instrumented versions. One that waits or reads the source may not."""
        if not names:
            return None
        runs = self._on_both(self._input(names))
        reports = [read_packed(run.result, Report) or Report({}) for run in runs.values()]
        if all(report.outcomes and not report.having("failed") for report in reports):
            return Trial(self._input(names, stop_early=True), runs)
        passing = [name for name in names if all(report.outcomes.get(name) == "passed" for report in reports)]
        return self._passing(passing, may_retry=False) if may_retry else None

    def _only_tested(
        self,
        side: Side,
        searched: Coverage,
        on_import: Coverage,
        tested: Coverage,
        by_replayable: Coverage,
        uncaptured: str,
    ) -> Iterator[tuple[str, Gap]]:
        """A slip passes the tests, or it would have been found. So code counts only if the search came near it."""
        goals = [goal for goal in self.harnesses[side].plan.goals if goal.probe not in on_import]
        homes = {
            goal: (
                goal.location.path,
                self.analysis.files[goal.location.path].home_of(side, goal.location.line),
            )
            for goal in goals
        }
        entered = {homes[goal] for goal in goals if goal.probe in searched}
        reported = set()
        for goal in goals:
            is_near = homes[goal] in entered and goal.probe in by_replayable
            if goal.probe in tested - searched and not is_near and homes[goal] not in reported:
                reported.add(homes[goal])
                where = f"line {goal.location.line}{' of the old file' * (side is Side.OLD)}"
                why = (
                    f"{uncaptured} can't be captured"
                    if uncaptured
                    else "their calls don't get there when they are made again"
                )
                message = f"only tests reach {where} in that way, and no other input was tried there: {why}"
                yield goal.location.path, Gap(Reason.NOT_CAPTURED, message, goal.location.line, side)

    def _kill(self, side: Side, trial: Trial, killed: frozenset[int]) -> frozenset[int]:
        harness, run = self.harnesses[side], trial.runs[side]
        mutants = [
            probe for probe in surviving_mutants(harness.plan, run.coverage, killed) if probe in run.coverage
        ]
        if len(mutants) >= _FEWEST_FOR_A_WARM_PROCESS:
            warm_up(harness, [(trial.given.scenario, run.result)], in_batches=False)
        mutation_run = MutationRun(harness, side, _same_outcomes, mutants)
        mutation_run.try_to_kill([trial], 1, lambda: time.monotonic() < self.deadline)
        return frozenset(mutation_run.killed)


def _same_outcomes(one: Result, other: Result) -> bool:
    return (one.ending, one.stdout) == (other.ending, other.stdout)
