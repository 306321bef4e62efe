"""Recording gold."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from gatekeeper.core.command_result import CommandResult, not_in_json
from gatekeeper.core.limits import MIB, SCENARIO_FILE_BYTES
from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Drift, Status, Verdict
from gatekeeper.core.wording import count, listed
from gatekeeper.oracle.compare import differences
from gatekeeper.oracle.config import CONFIG
from gatekeeper.oracle.exchanges import dump_replay, exchanges_path
from gatekeeper.oracle.gold import Gold, dump_gold, gold_path, orphans
from gatekeeper.oracle.gold_secrets import secret_in
from gatekeeper.oracle.live import with_fresh_replies
from gatekeeper.oracle.lock import (
    LOCK,
    Entry,
    dump_lock,
    environment_of,
    gold_digest,
    load_lock,
    scenario_digest,
)
from gatekeeper.oracle.mask_breadth import broad_mask_warnings
from gatekeeper.oracle.obstacles import hidden_links, needed_links, obstacle
from gatekeeper.oracle.pinning import depend_on_the_date, keys_that_steady
from gatekeeper.oracle.placeholder import with_placeholder
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.session import Session, open_session
from gatekeeper.oracle.unfit import tells_place, why_unfit
from gatekeeper.workspace.transaction import file_steps, open_transaction

_MASK_IT = f"Make the program deterministic, or add a [[volatile]] pattern with a reason to {CONFIG}"
_TOO_LARGE = f'its gold would be over {SCENARIO_FILE_BYTES // MIB} MiB. Name fewer "files"'


@dataclass(frozen=True)
class RecordResult(CommandResult):
    recorded: tuple[str, ...]
    kept: tuple[str, ...]  # the scenarios whose gold was there already
    exit_codes: Mapping[str, int | None] = not_in_json()  # by the path of each gold file that was written


@dataclass(frozen=True)
class Recorded:
    steady: Sequence[tuple[Scenario, Result]]
    failure: Verdict | None  # if there are others
    warnings: tuple[str, ...]


def record(project: Project, names: Sequence[str], reason: str | None, progress: Progress) -> RecordResult:
    """Write the gold that is missing. With a `reason`, overwrite what is there too."""
    chosen = project.select(names)
    if not chosen:
        return _with_tests_alone(project, progress)
    load_lock(project)  # a lock that can't be read must stop us before any gold is written
    wanted = [s for s in chosen if reason or not os.path.lexists(project.root / gold_path(s.name))]
    kept = [scenario.name for scenario in chosen if scenario not in wanted]
    with open_session(project, progress) as session:
        done = try_recording(session, wanted)
        store(session, done.steady, reason or "first recording")
    recorded = [scenario.name for scenario, _ in done.steady]
    message = (
        f"recorded {count(len(recorded), 'scenario')}. Read the gold in oracles/cli/, and commit oracles/."
    )
    if kept:
        untouched = f"Gold exists for {count(len(kept), 'scenario')}; `--update --reason TEXT` overwrites it."
        message = f"{message} {untouched}" if recorded else f"nothing to record. {untouched}"
    warnings = list(done.warnings)
    if stray := orphans(project):
        warnings.append(f"no scenario belongs to {listed(stray)}. `check` fails until that gold is deleted.")
    verdict = done.failure or Verdict(Status.OK, Reason.RECORDED, message)
    verdict = replace(verdict, sandbox=session.sandbox, warnings=tuple(warnings))
    exit_codes = {gold_path(scenario.name): result.exit_code for scenario, result in done.steady}
    return RecordResult(verdict, tuple(recorded), tuple(kept), exit_codes=exit_codes)


def try_recording(session: Session, wanted: Sequence[Scenario]) -> Recorded:
    """All but storing it."""
    problems: list[str] = []
    flaky: list[Drift] = []
    steady: list[tuple[Scenario, Result]] = []
    if wanted:
        session.progress(f"running {count(len(wanted), 'scenario')}, twice")
        session.workspace.copy_large_paths()  # a program may fail to write there, and not say so
    links = hidden_links(session)
    for scenario, result, problem, drift in try_twice(session, _with_replies(session, wanted, problems)):
        if drift:
            problem = f"{problem}. {keys_that_steady(session, scenario) or _MASK_IT}"
            flaky.append(drift)
        if links and not problem:
            problem = needed_links(session, scenario, links)
        if problem:
            problems.append(f'"{scenario.name}" was not recorded: {problem}.')
        else:
            steady.append((scenario, result))
    project = session.project
    warnings = [warning for scenario, result in steady for warning in _warnings(project, scenario, result)]
    warnings += depend_on_the_date(session, steady)
    if project.config.volatile:
        warnings += broad_mask_warnings((scenario.name, result) for scenario, result in steady)
    reason = Reason.FLAKY if flaky else Reason.UNFIT_RESULT
    failure = Verdict(Status.NO_ORACLE, reason, "\n".join(problems), drift=tuple(flaky)) if problems else None
    return Recorded(steady, failure, tuple(warnings))


def _with_replies(session: Session, scenarios: Sequence[Scenario], problems: list[str]) -> list[Scenario]:
    ready = []
    for scenario in scenarios:
        found: Scenario | str = scenario
        if scenario.http and not scenario.http.is_inline:
            session.progress(f'running "{scenario.name}" with the network, to store its replies')
            found = with_fresh_replies(session, scenario)
        if isinstance(found, str):
            problems.append(f'"{scenario.name}" was not recorded: {found}.')
        else:
            ready.append(found)
    return ready


def _with_tests_alone(project: Project, progress: Progress) -> RecordResult:
    """Tests have no gold, since they run on the old code for each verdict. This sees whether they can judge."""
    from gatekeeper.oracle.baseline import open_baseline
    from gatekeeper.oracle.suite import failing_tests

    with open_baseline(project, progress) as baseline:
        reports = [suite.report for suite in baseline.suites]
    passing = count(sum(len(report.having("passed")) for report in reports), "test passes", "tests pass")
    warnings = tuple(warning for report in reports for warning in failing_tests(report))
    message = f"{passing}. They are the oracle, and need no gold. Commit oracles/."
    verdict = Verdict(
        Status.OK, Reason.RECORDED, message, sandbox=baseline.session.sandbox, warnings=warnings
    )
    return RecordResult(verdict, (), (), exit_codes={})


def try_twice(
    session: Session, scenarios: Sequence[Scenario]
) -> Iterator[tuple[Scenario, Result, str | None, Drift | None]]:
    """Each scenario with its masked result, why that can't be gold, and how two runs differ."""
    masked = session.project.masks.masked
    firsts = list(map(masked, session.run(scenarios)))
    problems = [
        obstacle(session, scenario, result)
        or why_unfit(result, session.sandbox)
        or secret_in(session, result)
        for scenario, result in zip(scenarios, firsts, strict=True)
    ]
    fit = [scenario for scenario, problem in zip(scenarios, problems, strict=True) if not problem]
    seconds = iter(session.run_later(fit) if fit else ())
    for scenario, first, problem in zip(scenarios, firsts, problems, strict=True):
        if problem:
            yield scenario, first, problem, None
        elif found := differences(first, masked(next(seconds))):
            yield scenario, first, "two runs differ", Drift(scenario.name, found, hidden=scenario.hidden)
        elif len(dump_gold(scenario, first)) > SCENARIO_FILE_BYTES:
            yield scenario, first, _TOO_LARGE, None
        else:
            yield scenario, first, None, None


def store(
    session: Session,
    results: Sequence[tuple[Scenario, Result]],
    reason: str,
    other_files: Mapping[str, bytes] | None = None,
) -> None:
    """Write the gold, the lock and `other_files`: all of them, or none."""
    if not results:
        return
    project = session.project
    with open_transaction(project.repo) as transaction:  # another `record` may be adding to the lock too
        names = {scenario.name for scenario in project.scenarios}
        lock = {name: entry for name, entry in load_lock(project).items() if name in names}
        contents = dict(other_files or {})
        for scenario, result in results:
            gold = Gold(scenario.steps[-1].argv, _as_stored(project, result))
            contents[gold_path(scenario.name)] = dump_gold(scenario, gold.result)
            if scenario.http and not scenario.http.is_inline:
                contents[exchanges_path(scenario.name)] = dump_replay(scenario.http)
            digests = scenario_digest(scenario), gold_digest(gold)
            if not (before := lock.get(scenario.name)) or (before.scenario, before.gold) != digests:
                facts = environment_of(project, scenario, session.env)
                lock[scenario.name] = Entry(*digests, reason, facts)
        contents[LOCK] = dump_lock(lock)
        transaction.run(file_steps(project.root, contents))


def _as_stored(project: Project, result: Result) -> Result:
    if project.classic_script:  # it reads the gold too, and knows no placeholder
        return result
    return with_placeholder(result, project.repo.top)


def _warnings(project: Project, scenario: Scenario, result: Result) -> Iterator[str]:
    name = f'"{scenario.name}"'
    if result.crashed and "frames" not in scenario.ignore:
        yield (
            f"{name} prints a traceback, whose line numbers even a right patch will move. "
            'Give it "ignore": ["frames"] and a "reason".'
        )
    elif tells_place(_as_stored(project, result), project.repo.top):
        yield f"{name} prints the repo's own path, so its gold will fail in another checkout."
    if scenario.files and not result.files:
        yield f'{name} wrote no file that its "files" match. For one in the home folder, start with ~/.'
