"""Comparing a tree with gold, and saying when something other than the program explains a drift."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from gatekeeper.core.command_result import CommandResult
from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Difference, Drift, Status, Verdict
from gatekeeper.core.wording import count, listed
from gatekeeper.oracle.compare import how_it_ended
from gatekeeper.oracle.config import CONFIG, Check
from gatekeeper.oracle.expected import RECORD_AGAIN, Expected, load_expected
from gatekeeper.oracle.obstacles import obstacle
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.runner import as_scenario
from gatekeeper.oracle.session import Session, last_words, open_session
from gatekeeper.oracle.tally import tally
from gatekeeper.oracle.unfit import cannot_start, why_unfit
from gatekeeper.workspace.caps import SETTINGS
from gatekeeper.workspace.environment import own_umask, withheld_variables
from gatekeeper.workspace.scratch import UMASK, Overlay

FIX_THE_CAUSE = "The program is not at fault: fix the cause shown above, and don't record this as gold."
_DIAGNOSED = 3  # finding the variables costs runs, and the first few scenarios tell the story


@dataclass(frozen=True)
class CheckResult(CommandResult):
    scenarios: tuple[str, ...]  # the names of those that ran


def check(project: Project, names: Sequence[str], progress: Progress) -> CheckResult:
    return run_checks(project, load_expected(project, names), () if names else project.checks, (), progress)


def run_checks(
    project: Project,
    expected: Sequence[Expected],
    checks: Sequence[Check],
    triggers: Sequence[Check],
    progress: Progress,
) -> CheckResult:
    with open_session(project, progress, also=[trigger.argv for trigger in triggers]) as session:
        if expected:
            progress(f"running {count(len(expected), 'scenario')}")
        expected, results = run_baseline(session, expected)
        explanation = explain(session, expected, results)
        by_name = {check.name: check for check in checks}
        failed = failed_baseline_checks(session, checks)
        drift = explanation.drift + tuple(
            each for each in failed if not _fails_as_known(session, by_name[each.name])
        )
        drift += failed_baseline_checks(session, triggers, kind="trigger")
    if drift:
        advice = f"If that is meant, accept it with {RECORD_AGAIN}."
        if explanation.is_obstructed:
            advice = FIX_THE_CAUSE
        elif all(each.kind != "scenario" for each in drift):
            advice = "Run it by hand to see more."
        verdict = Verdict(
            Status.DRIFT, Reason.DRIFT, f"the working tree fails {quoted_names(drift)}. {advice}", drift=drift
        )
    else:
        ran = [count(len(expected), "scenario")] if expected or not checks else []
        if checks:
            ran.append(count(len(checks), "check"))
        if triggers:
            ran.append(count(len(triggers), "trigger"))
        verdict = stale_gold_verdict(expected) or Verdict(Status.OK, Reason.CLEAN, f"{listed(ran)} passed.")
    warnings = tuple(_line_end_warnings(expected, results)) if verdict.ok else ()
    verdict = replace(verdict, sandbox=session.sandbox, warnings=warnings)
    return CheckResult(verdict, tuple(each.scenario.name for each in expected))


def _fails_as_known(session: Session, check: Check) -> bool:
    if not check.known_failures or not check.runner:
        return False
    from gatekeeper.oracle.suite import open_suite

    suite = open_suite(session, check)
    failed = set(suite.report.having("failed")) if suite else set()
    return bool(failed) and failed <= set(check.known_failures)


def _line_end_warnings(expected: Sequence[Expected], results: Sequence[Result]) -> Iterator[str]:
    for each, result in zip(expected, results, strict=True):
        if b"\r" in result.stdout.data and b"\r" not in each.gold.result.stdout.data:
            yield f'"{each.scenario.name}" prints CR, which classic gold can\'t hold. To pin it, run {RECORD_AGAIN}.'


def quoted_names(drift: Sequence[Drift]) -> str:
    return listed([f'"{each.name}"' for each in drift])


def stale_gold_verdict(expected: Sequence[Expected]) -> Verdict | None:
    if edits := [f'"{each.scenario.name}": {why}' for each in expected if (why := each.tampering())]:
        message = f"{listed(edits, 3)}. Undo the edit, or accept it with {RECORD_AGAIN}."
        return Verdict(Status.NO_ORACLE, Reason.STALE_GOLD, message)
    return None


def failed_checks(
    session: Session, checks: Sequence[Check], overlay: Overlay | None = None, kind: str = "check"
) -> tuple[Drift, ...]:
    if checks:
        session.progress(f"running {count(len(checks), kind)}")
    results = session.run([as_scenario(check) for check in checks], overlay)
    failed = []
    for check, result in zip(checks, results, strict=True):
        ending = how_it_ended(result)
        if ending != "0":
            difference = Difference("exit_code", f"its exit code (0 -> {ending})", last_words(result))
            failed.append(Drift(check.name, (difference,), kind))
    return tuple(failed)


def failed_baseline_checks(
    session: Session, checks: Sequence[Check], kind: str = "check"
) -> tuple[Drift, ...]:
    failed = failed_checks(session, checks, kind=kind)
    if failed and session.workspace.copy_large_paths():
        return failed_checks(session, checks, kind=kind)
    return failed


def run_baseline(
    session: Session, expected: Sequence[Expected], times: int = 1
) -> tuple[tuple[Expected, ...], list[Result]]:
    """Run the scenarios on the unpatched tree. If one fails, first rule out the way in which we ran it.

    It may need to write to a path that was lent read-only. Or its gold may have been recorded, by an earlier
    version or a classic script, under the caller's own umask; the scenario then keeps that umask.
    """
    finished = tally(session, expected, "the baseline" if times > 1 else "the working tree")
    results = session.run([each.scenario for each in expected] * times, finished=finished)
    failing = [at for at, each in enumerate(expected) if each.differences(results[at])]
    if not failing:
        return tuple(expected), results
    copied = session.workspace.copy_large_paths()
    adapted = list(expected)
    umask = own_umask()
    if umask != UMASK:
        scenarios = [replace(expected[at].scenario, umask=umask) for at in failing]
        for at, scenario, result in zip(failing, scenarios, session.run(scenarios), strict=True):
            if not expected[at].differences(result):
                adapted[at] = replace(expected[at], scenario=scenario)
    if copied or adapted != list(expected):
        results = session.run([each.scenario for each in adapted] * times, finished=finished)
    return tuple(adapted), results


@dataclass(frozen=True)
class Explanation:
    """The drift of the baseline itself from gold, each with its cause where one can be found."""

    drift: tuple[Drift, ...]
    is_obstructed: bool  # the machine or the sandbox caused some of it, so recording again would be wrong


def explain(session: Session, expected: Sequence[Expected], results: Sequence[Result]) -> Explanation:
    drift: list[Drift] = []
    is_obstructed = False
    for each, result in zip(expected, results, strict=True):
        found = each.differences(result)
        if not found:
            continue
        obstruction = _obstruction(session, each, result)
        is_obstructed |= bool(obstruction)
        cause = each.tampering() or each.changed_environment(session.env)
        cause = cause or each.recorded_elsewhere(result)
        if not cause and len(drift) < _DIAGNOSED and result.ending in ("exited", "missing"):
            cause = _missing_variables(session, each)
        cause = ". Also, ".join(filter(None, (obstruction, cause)))
        drift.append(Drift(each.scenario.name, found, hidden=each.scenario.hidden, cause=cause or None))
    return Explanation(tuple(drift), is_obstructed)


def _obstruction(session: Session, expected: Expected, result: Result) -> str | None:
    if result.ending in SETTINGS:
        return why_unfit(result, session.sandbox)
    cause = obstacle(session, expected.scenario, result)
    if cause and not obstacle(session, expected.scenario, expected.gold.result):
        return cause
    return cannot_start(result, session.sandbox)


def _missing_variables(session: Session, expected: Expected) -> str | None:
    """Find the fewest of the caller's variables with which classic gold passes. Ours never saw them."""
    scenario = expected.scenario
    withheld = withheld_variables(session.env)

    def passes(names: Sequence[str]) -> bool:
        env = {**{name: withheld[name] for name in names}, **scenario.env}
        return not expected.differences(session.run([replace(scenario, env=env)])[0])

    def fewest(kept: list[str], names: list[str]) -> list[str]:
        """Delta debugging: the part of `names` that is needed beside `kept`, found by halving."""
        if len(names) == 1:
            return names
        left = names[: len(names) // 2]
        right = names[len(names) // 2 :]
        for half in (left, right):
            if passes(kept + half):
                return fewest(kept, half)
        left = fewest(kept + right, left)
        return left + fewest(kept + left, right)

    if expected.recorded_by_us or not withheld or not passes(list(withheld)) or passes([]):
        return None
    needed = fewest([], list(withheld))
    line = f"pass_env = {json.dumps([*session.project.config.pass_env, *needed])}"
    return f"it passes only with {listed(needed)} from your environment. Put this in {CONFIG}: {line}"
