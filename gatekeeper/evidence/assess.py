"""What the analysis and the search have shown of one file, and where a mistake could still hide."""

from collections.abc import Iterator
from dataclasses import replace

from gatekeeper.core.change import Side
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import FileEvidence, Gap
from gatekeeper.evidence.analyse import StaticAnalysis
from gatekeeper.evidence.fuzz_result import LEAST_FOR_THE_SHOWN, FuzzResult, StopReason
from gatekeeper.languages.plan import CoverageGoal, surviving_mutants, unmet_goals, unmet_value_goals

_NEW_FIRST = (Side.NEW, Side.OLD)  # the order of gaps


def assess(path: str, analysis: StaticAnalysis, result: FuzzResult, may_be_unloaded: bool) -> FileEvidence:
    """With `may_be_unloaded`, a file that is wholly shown need not be one that some input loads."""
    file = analysis.files[path]
    gap = _why_not_loaded(path, analysis, result)  # step 4
    is_excused = may_be_unloaded and file.is_shown and gap and gap.reason is Reason.NOT_RUN
    if gap and not (is_excused and _is_anything_loaded(analysis, result) and file.loads()):
        return FileEvidence(path, gaps=(gap,), parts=file.parts)
    gaps = [*_cut_short(result, file.is_shown), *file.gaps]  # step 5
    if file.is_shown:  # step 6
        return FileEvidence(
            path, not gap, None if file.gaps else file.summary, gaps=tuple(gaps), parts=file.parts
        )
    if result.stopped is StopReason.NOT_ALLOWED:
        message = f"no static proof ({file.summary}); with no sandbox, derived inputs and planted faults did not run"
        return FileEvidence(path, True, gaps=(Gap(Reason.NO_SANDBOX, message), *file.gaps), parts=file.parts)
    return replace(_tested(path, analysis, result, gaps), parts=file.parts)


def has_open_goals(analysis: StaticAnalysis, result: FuzzResult) -> bool:
    """Whether more inputs could close a gap."""
    for side, plan in analysis.plans.items():
        reached, settled = result.coverage[side], result.settled_sites[side]
        if unmet_goals(plan, reached, settled) or unmet_value_goals(plan, reached, settled):
            return True
        if surviving_mutants(plan, reached, result.killed[side]):
            return True
    return any(_why_not_loaded(path, analysis, result) for path in analysis.files)


def _is_anything_loaded(analysis: StaticAnalysis, result: FuzzResult) -> bool:
    """If not, the scenarios may well be running an installed copy of the project."""
    return any(file.loaded in result.coverage[Side.NEW] for file in analysis.plans[Side.NEW].files.values())


def _why_not_loaded(path: str, analysis: StaticAnalysis, result: FuzzResult) -> Gap | None:
    versions = {side: plan.files[path] for side, plan in analysis.plans.items() if path in plan.files}
    for side, plan in analysis.plans.items():
        for name, file in plan.files.items():
            if file.failed in result.coverage[side]:
                message = (
                    f"the project's Python runs {name}, but could not compile our instrumented copy of it"
                )
                return Gap(Reason.NOT_INSTRUMENTED, message)
    # A deleted file has no patched copy, so it is the old one that must have been in use.
    side = Side.NEW if Side.NEW in versions else Side.OLD
    if versions[side].loaded not in result.coverage[side]:
        return Gap(Reason.NOT_RUN, "no scenario, test or derived input loads this file from the scratch tree")
    return None


def _tested(path: str, analysis: StaticAnalysis, result: FuzzResult, gaps: list[Gap]) -> FileEvidence:
    goals: list[CoverageGoal] = []
    unmet: list[CoverageGoal] = []
    for side in _NEW_FIRST:
        plan = analysis.plans[side]
        goals += [goal for goal in plan.goals if goal.location.path == path]
        missed_goals = unmet_goals(plan, result.coverage[side], result.settled_sites[side])
        unmet += [goal for goal in missed_goals if goal.location.path == path]
    # What the search itself met comes first, since it may be the cause of the other gaps.
    gaps += [gap for its_path, gap in result.gaps if its_path == path or (goals and not its_path)]
    gaps += _hazards_met(path, analysis, result)
    # Of a statement that never ran, there is nothing more to say.
    never_ran = {goal.location for goal in unmet if not goal.is_branch}
    for goal in unmet:
        if not goal.is_branch:
            gaps.append(Gap(Reason.NOT_COVERED, goal.message, goal.location.line, goal.location.side))
        elif goal.location not in never_ran:
            gaps.append(Gap(Reason.BRANCH_NOT_TAKEN, goal.message, goal.location.line, goal.location.side))

    killed = survived = 0
    for side in _NEW_FIRST:
        plan = analysis.plans[side]
        dead = [plan.mutants[probe] for probe in result.killed[side]]
        killed += len({mutant.group for mutant in dead if mutant.location.path == path})
        alive = surviving_mutants(plan, result.coverage[side], result.killed[side])
        groups = {plan.mutants[probe].group: plan.mutants[probe] for probe in alive}
        survivors = [mutant for mutant in groups.values() if mutant.location.path == path]
        survived += len(survivors)
        for mutant in survivors:
            if result.is_budget_spent:
                message = f"the budget was spent before the planted faults on line {mutant.location.line} were noticed"
                gaps.append(Gap(Reason.OUT_OF_TIME, message, mutant.location.line, side))
            elif mutant.location not in never_ran:
                gaps.append(Gap(Reason.FAULT_SURVIVED, mutant.message, mutant.location.line, side))
        for missed in unmet_value_goals(plan, result.coverage[side], result.settled_sites[side]):
            if missed.location.path == path:
                gaps.append(Gap(Reason.VALUE_NOT_SEEN, missed.message, missed.location.line, side))

    statements = [goal for goal in goals if goal.is_counted and not goal.is_branch]
    branches = [goal for goal in goals if goal.is_counted and goal.is_branch]
    return FileEvidence(
        path,
        ran=True,
        statements=len(statements),
        statements_run=sum(goal not in unmet for goal in statements),
        branches=len(branches),
        branches_run=sum(goal.probe in result.coverage[goal.location.side] for goal in branches),
        faults=killed + survived,
        faults_noticed=killed,
        gaps=tuple(gaps),
    )


def _hazards_met(path: str, analysis: StaticAnalysis, result: FuzzResult) -> Iterator[Gap]:
    for side in _NEW_FIRST:
        for hazard in analysis.plans[side].hazards:
            if hazard.location.path == path and hazard.probe in result.coverage[side]:
                yield Gap(Reason.STATE_DIFFERS, hazard.message, hazard.location.line, side)


def _cut_short(result: FuzzResult, is_shown: bool) -> Iterator[Gap]:
    is_settled = is_shown and result.tried >= LEAST_FOR_THE_SHOWN
    if result.stopped is StopReason.OUT_OF_TIME and not is_settled:
        yield Gap(Reason.OUT_OF_TIME, f"the search's budget of time was spent after {result.tried} inputs")
    if result.stopped is StopReason.UNSTEADY:
        yield Gap(
            Reason.UNSTEADY,
            "old and new often differ on derived inputs, but not in the same way when run again. "
            "Look for output that varies, or a scenario that reads this file as its input",
        )
