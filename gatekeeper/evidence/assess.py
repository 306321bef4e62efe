"""What a search has shown of one Python file, and where a mistake could still hide."""

import json
from collections.abc import Iterator

from gatekeeper.core.limits import SEARCH_SECONDS
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import FileEvidence, Gap
from gatekeeper.evidence.analyse import StaticAnalysis
from gatekeeper.evidence.differential import DifferentialFuzzer
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.languages.python.probes import Need, bit
from gatekeeper.workspace.pool import Workspace

_SIDES = ("old", "new")


def findings(
    path: str, analysis: StaticAnalysis, search: DifferentialFuzzer, workspace: Workspace
) -> FileEvidence:
    marks = dict(zip(_SIDES, search.corpus.marks, strict=True))
    # A deleted file has no patched copy, so it is the old one that must have been in use.
    side = "new" if path in analysis.plans["new"].loaded else "old"
    ran = bool(marks[side] & bit(analysis.plans[side].loaded[path]))
    proof = analysis.proofs[path]
    for name, plan in analysis.plans.items():
        if path in plan.loaded and marks[name] & bit(plan.loaded[path] + 1):
            message = "the project's Python runs this file, but could not compile our instrumented copy of it"
            return FileEvidence(path, gaps=(Gap(Reason.NOT_INSTRUMENTED, message),))
    if not ran:
        return FileEvidence(
            path,
            gaps=(Gap(Reason.NOT_RUN, "no scenario or derived input loads this file from the scratch tree"),),
        )
    gaps = [*_cut_short(search), *(gap for where, gap in analysis.gaps if where == path)]
    if proof.shown:
        return FileEvidence(path, ran, proof.summary, gaps=tuple(gaps))
    if not workspace.may_run_generated_inputs:
        message = f"no static proof ({proof.summary}); with no sandbox, derived inputs and planted faults did not run"
        return FileEvidence(path, ran, gaps=(Gap(Reason.NO_SANDBOX, message),))

    needs = [
        need for side in _SIDES[::-1] for need in analysis.plans[side].needs if need.statement.path == path
    ]
    unmet = [need for need in needs if not marks[need.statement.side] & bit(need.mark)]
    never_ran = {need.statement for need in unmet if not need.is_branch}
    gaps += [_gap(need) for need in unmet if not need.is_branch or need.statement not in never_ran]
    faults = noticed = 0
    for side, mutation_run in reversed(list(zip(_SIDES, search.mutation_runs, strict=True))):
        planted = analysis.plans[side].faults
        survivors = [
            fault
            for mark in mutation_run.survivors(marks[side])
            if (fault := planted[mark]).statement.path == path
        ]
        found = sum(planted[mark].statement.path == path for mark in mutation_run.noticed)
        faults, noticed = faults + found + len(survivors), noticed + found
        gaps += [
            Gap(Reason.FAULT_SURVIVED, fault.unseen, fault.statement.line, side)
            for fault in survivors
            if fault.statement not in never_ran
        ]
    if given := search.inner_difference:
        message = "the code round the change works with other values than before, and no output shows it"
        gaps.append(Gap(Reason.STATE_DIFFERS, f"{message}: {_shown(given)}"))
    if given := search.masked_effect:
        message = f"the changed code handles values that vary from run to run, and a mask hides them: {_shown(given)}"
        gaps.append(Gap(Reason.MASKED, message))
    # A moved statement is one statement, though it must run on both sides.
    counted = [need for need in needs if need.statement.side == "new" or not need.statement.counterpart]
    statements, branches = ([need for need in counted if need.is_branch == kind] for kind in (False, True))
    return FileEvidence(
        path,
        ran,
        statements=len(statements),
        statements_run=sum(need not in unmet for need in statements),
        branches=len(branches),
        branches_run=sum(need not in unmet for need in branches),
        faults=faults,
        faults_noticed=noticed,
        gaps=tuple(gaps),
    )


def _shown(given: Input) -> str:
    return "a hidden scenario's input" if given.scenario.hidden else json.dumps(given.scenario.argv)[:120]


def _gap(need: Need) -> Gap:
    reason = Reason.BRANCH_NOT_TAKEN if need.is_branch else Reason.NOT_COVERED
    return Gap(reason, need.unseen, need.statement.line, need.statement.side)


def _cut_short(search: DifferentialFuzzer) -> Iterator[Gap]:
    if search.out_of_time:
        yield Gap(
            Reason.OUT_OF_TIME, f"the search was stopped after {SEARCH_SECONDS} s, at {search.tried} inputs"
        )
    if search.gave_up:
        yield Gap(
            Reason.UNSTEADY,
            "old and new often differ on derived inputs, but not when run again in cold processes. "
            "Look for output that varies, or a scenario that reads this file as its input",
        )
