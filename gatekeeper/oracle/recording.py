"""Recording gold."""

import fcntl
import os
from collections.abc import Iterator, Sequence

from gatekeeper.limits import MIB, SCENARIO_FILE_BYTES
from gatekeeper.oracle.bench import Bench, Progress, open_bench
from gatekeeper.oracle.compare import differences
from gatekeeper.oracle.config import CONFIG
from gatekeeper.oracle.gold import Gold, dump_gold, gold_path, orphans
from gatekeeper.oracle.lock import (
    LOCK,
    Entry,
    dump_lock,
    environment_of,
    gold_digest,
    load_lock,
    scenario_digest,
)
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.unfit import tells_place, why_unfit
from gatekeeper.verdict import Drift, Status, Verdict
from gatekeeper.words import count, listed
from gatekeeper.workspace.writing import write_files

_FLAKY = f"two runs differ. Make the program steady, or add a [[volatile]] pattern with a reason to {CONFIG}"


def record(project: Project, names: Sequence[str], reason: str | None, progress: Progress) -> Verdict:
    """Write the gold that is missing. With a `reason`, overwrite what is there too."""
    chosen = project.select(names)
    load_lock(project)  # a lock that can't be read must stop us before any gold is written
    wanted = [s for s in chosen if reason or not os.path.lexists(project.root / gold_path(s.name))]
    kept = [scenario.name for scenario in chosen if scenario not in wanted]
    problems: list[str] = []
    flaky: list[Drift] = []
    steady: list[tuple[Scenario, Result]] = []
    with open_bench(project, progress) as bench:
        if wanted:
            progress(f"running {count(len(wanted), 'scenario')}, twice")
        for scenario, result, problem, drift in try_twice(bench, wanted):
            if problem:
                problems.append(f'"{scenario.name}" was not recorded: {problem}.')
                flaky += [drift] if drift else []
            else:
                steady.append((scenario, result))
        store(bench, steady, reason or "first recording")
    recorded = [scenario.name for scenario, _ in steady]
    message = (
        f"recorded {count(len(recorded), 'scenario')}. Read the gold in oracles/cli/, and commit oracles/."
    )
    if kept:
        untouched = f"Gold exists for {count(len(kept), 'scenario')}; `--update --reason TEXT` overwrites it."
        message = f"{message} {untouched}" if recorded else f"nothing to record. {untouched}"
    warnings = [warning for scenario, result in steady for warning in _warnings(project, scenario, result)]
    if stray := orphans(project):
        warnings.append(f"no scenario belongs to {listed(stray)}. `check` fails until that gold is deleted.")
    return Verdict(
        Status.NO_ORACLE if problems else Status.OK,
        "flaky" if flaky else "unfit-result" if problems else "recorded",
        "\n".join(problems) or message,
        drift=tuple(flaky),
        sandbox=bench.workspace.sandbox,
        warnings=tuple(warnings),
        details={"recorded": recorded, "kept": kept},
        listing=tuple(f"{gold_path(s.name)}: exit code {result.exit_code}" for s, result in steady),
    )


def try_twice(
    bench: Bench, scenarios: Sequence[Scenario]
) -> Iterator[tuple[Scenario, Result, str | None, Drift | None]]:
    """Each scenario with its masked result, why that can't be gold, and how two runs differ."""
    masked, sandbox = bench.project.masks.masked, bench.workspace.sandbox
    firsts = list(map(masked, bench.run(scenarios)))
    fit = [s for s, result in zip(scenarios, firsts, strict=True) if not why_unfit(result, sandbox)]
    seconds = iter(bench.run_later(fit) if fit else ())
    for scenario, first in zip(scenarios, firsts, strict=True):
        if problem := why_unfit(first, sandbox):
            yield scenario, first, problem, None
        elif found := differences(first, masked(next(seconds))):
            yield scenario, first, _FLAKY, Drift(scenario.name, found, hidden=scenario.hidden)
        elif len(dump_gold(scenario.name, Gold(scenario.argv, first))) > SCENARIO_FILE_BYTES:
            yield (
                scenario,
                first,
                f'its gold would be over {SCENARIO_FILE_BYTES // MIB} MiB. Name fewer "files"',
                None,
            )
        else:
            yield scenario, first, None, None


def store(bench: Bench, results: Sequence[tuple[Scenario, Result]], reason: str) -> None:
    if not results:
        return
    project = bench.project
    guard = os.open(project.root / "oracles", os.O_RDONLY)
    try:
        fcntl.flock(guard, fcntl.LOCK_EX)  # another `record` may be adding to the lock too
        names = {scenario.name for scenario in project.scenarios}
        lock = {name: entry for name, entry in load_lock(project).items() if name in names}
        contents = {}
        for scenario, result in results:
            gold = Gold(scenario.argv, result)
            contents[gold_path(scenario.name)] = dump_gold(scenario.name, gold)
            digests = scenario_digest(scenario), gold_digest(gold)
            if not (before := lock.get(scenario.name)) or (before.scenario, before.gold) != digests:
                facts = environment_of(project, scenario, bench.workspace.setting.env)
                lock[scenario.name] = Entry(*digests, reason, facts)
        write_files(project.root, contents | {LOCK: dump_lock(lock)})
    finally:
        os.close(guard)


def _warnings(project: Project, scenario: Scenario, result: Result) -> Iterator[str]:
    name = f'"{scenario.name}"'
    if result.crashed and "frames" not in scenario.ignore:
        yield (
            f"{name} prints a traceback, whose line numbers even a right patch will move. "
            'Give it "ignore": ["frames"] and a "reason".'
        )
    elif tells_place(result, project.repo.top):
        yield f"{name} prints the repo's own path, so its gold will fail in another checkout."
    if scenario.files and not result.files:
        yield f'{name} wrote no file that its "files" match.'
