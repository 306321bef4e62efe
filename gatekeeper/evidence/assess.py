"""What the analysis and the search have shown of one file, and where a mistake could still hide."""

import json
from collections.abc import Iterator

from gatekeeper.core.change import Side
from gatekeeper.core.limits import SEARCH_SECONDS
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import FileEvidence, Gap
from gatekeeper.evidence.analyse import StaticAnalysis
from gatekeeper.evidence.fuzz_result import FuzzResult, StopReason
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.languages.plan import CoverageGoal

_NEW_FIRST = (Side.NEW, Side.OLD)  # the order of gaps


def assess(path: str, analysis: StaticAnalysis, result: FuzzResult) -> FileEvidence:
    if gap := _why_not_loaded(path, analysis, result):  # step 4
        return FileEvidence(path, gaps=(gap,))
    file = analysis.files[path]
    gaps = [*_cut_short(result), *file.gaps]  # step 5
    if file.is_shown:  # step 6
        return FileEvidence(path, True, file.summary, gaps=tuple(gaps))
    if result.stopped is StopReason.NOT_ALLOWED:
        message = f"no static proof ({file.summary}); with no sandbox, derived inputs and planted faults did not run"
        return FileEvidence(path, True, gaps=(Gap(Reason.NO_SANDBOX, message),))
    return _tested(path, analysis, result, gaps)


def _why_not_loaded(path: str, analysis: StaticAnalysis, result: FuzzResult) -> Gap | None:
    versions = {side: plan.files[path] for side, plan in analysis.plans.items() if path in plan.files}
    if any(file.failed in result.coverage[side] for side, file in versions.items()):
        message = "the project's Python runs this file, but could not compile our instrumented copy of it"
        return Gap(Reason.NOT_INSTRUMENTED, message)
    # A deleted file has no patched copy, so it is the old one that must have been in use.
    side = Side.NEW if Side.NEW in versions else Side.OLD
    if versions[side].loaded not in result.coverage[side]:
        return Gap(Reason.NOT_RUN, "no scenario or derived input loads this file from the scratch tree")
    return None


def _tested(path: str, analysis: StaticAnalysis, result: FuzzResult, gaps: list[Gap]) -> FileEvidence:
    goals: list[CoverageGoal] = []
    for side in _NEW_FIRST:
        goals += [goal for goal in analysis.plans[side].goals if goal.location.path == path]
    unmet = [goal for goal in goals if goal.probe not in result.coverage[goal.location.side]]
    # Of a statement that never ran, there is nothing more to say.
    never_ran = {goal.location for goal in unmet if not goal.is_branch}
    for goal in unmet:
        if not goal.is_branch:
            gaps.append(Gap(Reason.NOT_COVERED, goal.message, goal.location.line, goal.location.side))
        elif goal.location not in never_ran:
            gaps.append(Gap(Reason.BRANCH_NOT_TAKEN, goal.message, goal.location.line, goal.location.side))

    killed = survived = 0
    for side in _NEW_FIRST:
        mutants = analysis.plans[side].mutants
        killed += sum(mutants[probe].location.path == path for probe in result.killed[side])
        for probe in result.survivors[side]:
            mutant = mutants[probe]
            if mutant.location.path != path:
                continue
            survived += 1
            if mutant.location not in never_ran:
                gaps.append(Gap(Reason.FAULT_SURVIVED, mutant.message, mutant.location.line, side))
    gaps += _unseen_values(result)

    statements = [goal for goal in goals if goal.is_counted and not goal.is_branch]
    branches = [goal for goal in goals if goal.is_counted and goal.is_branch]
    return FileEvidence(
        path,
        ran=True,
        statements=len(statements),
        statements_run=sum(goal not in unmet for goal in statements),
        branches=len(branches),
        branches_run=sum(goal not in unmet for goal in branches),
        faults=killed + survived,
        faults_noticed=killed,
        gaps=tuple(gaps),
    )


def _unseen_values(result: FuzzResult) -> Iterator[Gap]:
    if result.inner_difference:
        message = "variables near the change hold other values than before, but no output shows it"
        yield Gap(Reason.STATE_DIFFERS, f"{message}: {_shown(result.inner_difference)}")
    if result.masked_effect:
        message = "the changed code handles values that vary from run to run, and a mask hides them"
        yield Gap(Reason.MASKED, f"{message}: {_shown(result.masked_effect)}")


def _shown(given: Input) -> str:
    if given.scenario.hidden:
        return "a hidden scenario's input"
    return json.dumps(given.scenario.argv)[:120]


def _cut_short(result: FuzzResult) -> Iterator[Gap]:
    if result.stopped is StopReason.OUT_OF_TIME:
        yield Gap(
            Reason.OUT_OF_TIME, f"the search was stopped after {SEARCH_SECONDS} s, at {result.tried} inputs"
        )
    if result.stopped is StopReason.UNSTEADY:
        yield Gap(
            Reason.UNSTEADY,
            "old and new often differ on derived inputs, but not when run again in cold processes. "
            "Look for output that varies, or a scenario that reads this file as its input",
        )
