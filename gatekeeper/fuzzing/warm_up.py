"""Finding the fastest way to run each program that still gives the scenarios their known results."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import median

from gatekeeper.core.coverage import Coverage
from gatekeeper.fuzzing.harness import (
    Harness,
    Request,
    WarmProgram,
    env_read_at_start,
    is_one_quiet_step,
    printed,
    program_of,
)
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.results import comparable
from gatekeeper.languages.protocol import Start, WarmProcess, WarmProcessFailed
from gatekeeper.languages.table import LANGUAGES
from gatekeeper.oracle import conditions
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.scenario import Scenario

KnownResults = Sequence[tuple[Scenario, Result]]
_Cases = Sequence[tuple[Input, Result]]

# Up to this much processor time a run, the project's modules are imported afresh each time, so that they can
# leak no state. A slower program keeps them loaded.
_QUICK_SECONDS = 0.0015
# A run in a batch is given up after this many times the slowest scenario's processor time, or the least time.
_PATIENCE_FACTOR = 20
_LEAST_CPU_SECONDS = 0.1


def warm_up(harness: Harness, known: KnownResults, in_batches: bool = True) -> None:
    """Without `in_batches`, each run gets a fork, which imports the project's own modules afresh."""
    by_program: dict[Hashable, list[tuple[Input, Result]]] = {}
    for scenario, result in known:
        expected = printed(comparable(harness.session.project, scenario, result))
        for program, given in {program_of(Input(step)): Input(step) for step in scenario.each_step()}.items():
            by_program.setdefault(program, []).append((given, expected))
    for program, cases in by_program.items():
        for may_keep_own_modules in (True, False):
            with suppress(WarmProcessFailed):
                process = _start(
                    harness, max((given for given, _ in cases), key=lambda each: len(each.arguments))
                )
                if not process:
                    break
                harness.warm[program] = WarmProgram(process)
                _prepare(harness, harness.warm[program], cases, may_keep_own_modules, in_batches)
                break
            harness.retire(program)
            harness.scratch.reset()


def _start(harness: Harness, given: Input) -> WarmProcess | None:
    conditions.prepare(harness.scratch, given.scenario)
    command = harness.job(Request(given), 0).command
    command = replace(command, env=env_read_at_start(command.env))

    def start(seen: Start | None) -> WarmProcess | None:
        for language in LANGUAGES:
            if process := language.start_warm(command, harness.scratch, harness.map_path, seen):
                return process
        return None

    if process := start(None):
        return process
    if not harness.plan.files:
        return None
    # It may be a wrapper script. An instrumented file can say how its interpreter was started.
    bare = given.with_fields(env=env_read_at_start(given.scenario.env), before=(), after=())
    seen = harness.run_in(None, Request(bare, observe=True)).observations
    return start(seen.start) if seen and seen.start else None


def _prepare(
    harness: Harness, warm: WarmProgram, cases: _Cases, may_keep_own_modules: bool, in_batches: bool
) -> None:
    """Raises `WarmProcessFailed` if even a fork gives another result than a cold start."""
    has_own_modules = False
    for given, expected in cases:
        _require(harness, harness.run_in(warm.process, Request(given), learn=True).result, expected)
        has_own_modules = warm.process.preload(library_only=True)
    seconds = _try_batch(harness, warm, cases) if in_batches else []
    at_import = Coverage()
    if (
        in_batches
        and has_own_modules
        and may_keep_own_modules
        and (not seconds or median(seconds) > _QUICK_SECONDS)
    ):
        harness.clear_map()
        warm.process.preload(library_only=False)
        at_import = Coverage.from_map(harness.read_map()[2])
        warm.serves = {(given.scenario.clock, given.scenario.seed) for given, _ in cases}
        harness.scratch.reset(keep_bytecode=True)
        seconds = _try_batch(harness, warm, cases)
    for given, expected in cases:
        if not seconds or not is_one_quiet_step(given.scenario):
            _require(harness, harness.run_in(warm.process, Request(given)).result, expected)
    harness.at_import |= at_import


def _require(harness: Harness, result: Result, expected: Result) -> None:
    if not harness.session.same(printed(result), expected):
        raise WarmProcessFailed


def _try_batch(harness: Harness, warm: WarmProgram, cases: _Cases) -> list[float]:
    """Run the scenarios twice in a batch. If that works, choose the canary, and give each run's time."""
    warm.canary = None
    seconds: dict[int, float] = {}
    waiting = [at for at, (given, _) in enumerate(cases) if is_one_quiet_step(given.scenario)] * 2
    while waiting:
        jobs = [harness.job(Request(cases[at][0]), cases[at][0].scenario.timeout_sec) for at in waiting]
        results, _ = warm.process.run_batch(jobs)
        harness.scratch.reset(keep_bytecode=True)
        for at, done in zip(waiting, results, strict=False):
            given, expected = cases[at]
            if not harness.session.same(printed(harness.execution(given.scenario, done).result), expected):
                return []
            seconds[at] = done.seconds
        unfit = waiting[len(results) : len(results) + 1]  # it starts a process, say, and will get forks
        waiting = [at for at in waiting[len(results) :] if at not in unfit]
    if seconds:
        fullest = max(seconds, key=lambda at: (not cases[at][1].exit_code, len(cases[at][1].stdout.data)))
        warm.canary = cases[fullest]
        warm.cpu_seconds = max(_LEAST_CPU_SECONDS, _PATIENCE_FACTOR * max(seconds.values()))
    return list(seconds.values())
