"""One version of the program, instrumented and ready to run on many inputs."""

import os
import time
from collections.abc import Container, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache

from gatekeeper.core.coverage import Coverage
from gatekeeper.core.limits import MIB
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.observations import Observations
from gatekeeper.fuzzing.results import all_files, comparable, declared_files, observed_effects
from gatekeeper.languages.plan import LOG_BYTES, MAP_HEADER, NO_PROBE, TRACE_SUFFIX, ProbePlan
from gatekeeper.languages.protocol import Job, JobResult, WarmProcess, WarmProcessFailed
from gatekeeper.oracle import conditions
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.runner import run_steps
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.session import Session
from gatekeeper.workspace import effects, files
from gatekeeper.workspace.effects import HOME, PLAIN_FILE, FileState
from gatekeeper.workspace.files import Content
from gatekeeper.workspace.process import Outcome
from gatekeeper.workspace.scratch import Command, Overlay, Scratch
from gatekeeper.workspace.stream import Stream

_MAP_FILE = "coverage"
_MOST_TRACE_BYTES = 4 * MIB
# These take effect as an interpreter starts, so a warm process can't change them from run to run.
_READ_AT_START = (
    "PYTHON",
    "LANG",
    "LC_",
    "LD_",
    "PATH",
    "HOME",
    "TMPDIR",
    "VIRTUAL_ENV",
    *conditions.READ_AT_START,
)
# Batches that left state behind. One may be a rare input's doing; after this many, each input gets a fork.
_MOST_LEAKS = 3


class Isolation(IntEnum):
    """How far a run is kept from the others. Each step costs several times as much as the one before."""

    BATCH = 0  # in one process with other runs
    FORK = 1
    COLD = 2


@dataclass(frozen=True)
class Request:
    given: Input
    mutant: int = NO_PROBE
    observe: bool = False


@dataclass(frozen=True)
class Execution:
    """One run of an instrumented program."""

    result: Result
    coverage: Coverage
    state: int  # a sum over the values that the watched statements read
    sample: int  # likewise for the sampled statements
    seconds: float
    observations: Observations | None  # None if it logged nothing


@dataclass
class WarmProgram:
    """A warm process, and what is known of it."""

    process: WarmProcess
    # A scenario and its result. It runs again after each batch, to show whether state has leaked.
    canary: tuple[Input, Result] | None = None
    cpu_seconds: float = 1  # for one run in a batch
    leaks: int = 0
    # If the project's modules stay loaded, they may have read the clock or drawn a number as they loaded. Then
    # the process serves only the clocks and seeds for which it was seen to give the known results.
    serves: Container[tuple[str | None, int | None]] | None = None

    def can_run(self, scenario: Scenario) -> bool:
        return self.serves is None or (scenario.clock, scenario.seed) in self.serves


class Harness:
    """Runs inputs in one scratch tree, and reads what each run reached from the coverage map.

    Starting a program costs far more than most runs. So inputs run in batches in a warm process, where
    warm_up.py has found one that gives the scenarios their known results. A run that a batch can't take gets a
    fork, and without a warm process it starts cold.
    """

    def __init__(
        self, session: Session, scratch: Scratch, overlay: Overlay, plan: ProbePlan, every_effect: bool
    ) -> None:
        """`overlay` makes the baseline into this version. Without `every_effect`, a result is as gold has it."""
        self.session = session
        self.scratch = scratch
        self.plan = plan
        self.map_path = scratch.seen_as(_MAP_FILE)
        self.warm: dict[Hashable, WarmProgram] = {}
        self.at_import = Coverage()  # reached while a warm process loaded, and so by no later run in it
        self._every_effect = every_effect
        self._plain = overlay
        self._from_top = cache(session.project.from_top)
        self._project_path = cache(self._find_project_path)
        self._in_baseline = cache(lambda path: session.snapshot.read(self._from_top(path)))
        own_map_path = os.path.join(scratch.run_folder, _MAP_FILE)
        files.remove(own_map_path)
        self._map = os.open(own_map_path, os.O_CREAT | os.O_EXCL | os.O_RDWR)
        os.ftruncate(self._map, MAP_HEADER.size + LOG_BYTES + plan.size)
        self._instrumented = dict(overlay)
        for path, file in plan.files.items():
            laid = overlay.get(self._from_top(path))
            text = file.text(self.map_path, os.path.dirname(scratch.run_folder))
            self._instrumented[self._from_top(path)] = Content(text, laid.mode if laid else None)
        scratch.lay(self._instrumented)

    def close(self) -> None:
        for program in list(self.warm):
            self.retire(program)
        os.close(self._map)

    def retire(self, program: Hashable) -> None:
        if warm := self.warm.pop(program, None):
            warm.process.close()

    @property
    def isolation(self) -> Isolation:
        """The least that some program can be run with."""
        if any(warm.canary for warm in self.warm.values()):
            return Isolation.BATCH
        return Isolation.FORK if self.warm else Isolation.COLD

    def run(self, given: Input, isolation: Isolation = Isolation.BATCH, observe: bool = False) -> Execution:
        return self.run_many([Request(given, observe=observe)], isolation)[0]

    def run_many(
        self, requests: Sequence[Request], isolation: Isolation = Isolation.BATCH
    ) -> list[Execution]:
        self.scratch.lay(self._instrumented)
        done: dict[int, Execution] = {}
        batches: dict[Hashable, dict[int, Request]] = {}
        for number, request in enumerate(requests):
            if isolation is Isolation.BATCH and self._warm_for(request) and self._fits_a_batch(request):
                batches.setdefault(program_of(request.given), {})[number] = request
        for program, batch in batches.items():
            warm = self.warm.get(program)
            if warm and warm.canary:
                try:
                    done |= self._run_batches(warm, batch)
                except WarmProcessFailed:
                    self.retire(program)
                    self.scratch.reset()
        for number, request in enumerate(requests):
            if number not in done:
                done[number] = self._run_alone(request, isolation)
        return [done[number] for number in range(len(requests))]

    def _warm_for(self, request: Request) -> WarmProgram | None:
        warm = self.warm.get(program_of(request.given))
        if warm and warm.can_run(request.given.scenario) and request.mutant not in self.at_import:
            return warm
        return None

    def _fits_a_batch(self, request: Request) -> bool:
        mutant = self.plan.mutants.get(request.mutant)
        return is_one_quiet_step(request.given.scenario) and not (mutant and mutant.text)

    def run_plain(self, given: Input, on_top: Overlay | None = None) -> Result:
        """Run the files as they really are, in a cold process."""
        self.scratch.lay({**self._plain, **(on_top or {})})
        return self.run_in(None, Request(given)).result

    def _run_batches(self, warm: WarmProgram, requests: Mapping[int, Request]) -> dict[int, Execution]:
        """The runs that succeed this way."""
        done: dict[int, Execution] = {}
        waiting = list(requests)
        while waiting and warm.canary:
            jobs = [self.job(requests[number], warm.cpu_seconds) for number in waiting]
            canary, expected = warm.canary
            has_canary = len(jobs) > 1 and not any(job.mutant for job in jobs)
            if has_canary:
                jobs.append(self.job(Request(canary), warm.cpu_seconds))
            results, is_out_of_time = warm.process.run_batch(jobs)
            self.scratch.reset(keep_bytecode=True)
            if has_canary and len(results) == len(jobs):
                last = self.execution(canary.scenario, results.pop()).result
                if not self.session.same(printed(last), printed(expected)):
                    warm.leaks += 1
                    if warm.leaks == _MOST_LEAKS:
                        warm.canary = None
                    break
            for number, result in zip(waiting, results, strict=False):
                done[number] = self.execution(requests[number].given.scenario, result)
            if is_out_of_time and len(results) < len(waiting):
                timed_out = Result(0, Stream(b""), Stream(b""), ending="timeout")
                done[waiting[len(results)]] = Execution(timed_out, Coverage(), 0, 0, warm.cpu_seconds, None)
            waiting = waiting[len(results) + 1 :]
        return done

    def _run_alone(self, request: Request, isolation: Isolation) -> Execution:
        overlay = dict(self._instrumented)
        mutant = self.plan.mutants.get(request.mutant)
        if mutant and mutant.text:
            path = self._from_top(mutant.location.path)
            laid = overlay[path]
            overlay[path] = Content(mutant.text(self.map_path), laid.mode if laid else None)
        self.scratch.lay(overlay)
        if isolation is not Isolation.COLD and (warm := self._warm_for(request)):
            try:
                return self.run_in(warm.process, request)
            except WarmProcessFailed:
                self.retire(program_of(request.given))
                self.scratch.reset()
        return self.run_in(None, request)

    def run_in(self, process: WarmProcess | None, request: Request, learn: bool = False) -> Execution:
        """One run. Its steps that start the same program are forked from `process`, and all others start cold."""
        scenario, scratch = request.given.scenario, self.scratch
        job = self.job(request, scenario.timeout_sec / 2)
        mask = self.session.project.masks.apply

        def run_step(step: Scenario) -> Outcome:
            if process and program_of(Input(step)) == program_of(request.given):
                return process.run(self._command(step), mask, learn)
            return scratch.run(self._command(step), mask)

        self.clear_map(job)
        effects.set_up(scratch, job.files)
        before = effects.stamps(scratch)
        started = time.monotonic()
        outcomes = run_steps(scenario, scratch, run_step)
        seconds = time.monotonic() - started
        written = effects.written_since(scratch, before, job.files)
        # A warning that comes only when a module is compiled must come every time.
        scratch.reset(keep_bytecode=not any(b"Warning" in each.stderr.data for each in outcomes))
        header, log, probes = self.read_map()
        traced = Coverage()
        if self.plan.trace_readers:
            trace = files.read_inside(scratch.run_folder, _MAP_FILE + TRACE_SUFFIX, _MOST_TRACE_BYTES)
            for read in self.plan.trace_readers:
                reached, entries = read(trace, request.observe)
                traced, log = traced | reached, log + entries
        done = JobResult(outcomes[-1], seconds, header, log, probes, written)
        execution = self.execution(scenario, done, outcomes[:-1], is_in_batch=False)
        return replace(execution, coverage=execution.coverage | traced)

    def _command(self, step: Scenario) -> Command:
        # Whatever the scenarios may reach, a made-up input or a mutant gets no network.
        cwd = self._from_top(step.cwd)
        command = Command(
            step.argv, cwd, step.env, step.stdin, step.timeout_sec, network=False, umask=step.umask
        )
        return conditions.under_conditions(command, step, self.scratch)

    def job(self, request: Request, cpu_seconds: float) -> Job:
        given = request.given
        states: dict[str, FileState | None] = {}
        for path, data in given.fixtures:
            if path.startswith(HOME) or data != self._in_baseline(path):
                states[path] = FileState(PLAIN_FILE, data)
        states.update(given.special_files)
        named = {
            path if path.startswith(HOME) else self._from_top(path): state for path, state in states.items()
        }
        return Job(self._command(given.scenario), named, request.mutant, cpu_seconds, request.observe)

    def execution(
        self, scenario: Scenario, done: JobResult, earlier: Sequence[Outcome] = (), is_in_batch: bool = True
    ) -> Execution:
        project = self.session.project
        seen = Observations.read(done.log, self._project_path) if done.log else None
        result = Result.of([*earlier, done.outcome])
        if self._every_effect:
            written, modes = all_files(project, done.written)
            result = replace(result, files=written, modes=modes)
        elif done.written:
            result = replace(result, files=declared_files(project, scenario, done.written))
        others = {} if is_in_batch else conditions.effects_of(self.scratch, scenario)
        if seen and (self._every_effect or scenario.clock):
            also_slept = 0 if is_in_batch else conditions.seconds_slept(self.scratch, scenario)
            others |= observed_effects(seen, also_slept, with_processes=self._every_effect)
        if others:
            result = replace(result, effects=others)
        _, _, _, state, sample, _ = MAP_HEADER.unpack(
            done.header[: MAP_HEADER.size].ljust(MAP_HEADER.size, b"\0")
        )
        coverage = Coverage.from_map(done.probes)
        return Execution(comparable(project, scenario, result), coverage, state, sample, done.seconds, seen)

    def _find_project_path(self, seen: str) -> str | None:
        name = effects.name_of(self.scratch, seen)
        if name is None or name.startswith(HOME):
            return name
        return self.session.project.from_root(name)

    def clear_map(self, job: Job | None = None) -> None:
        asked = (job.mutant, int(job.cpu_seconds * 1000), job.observe) if job else (NO_PROBE, 0, False)
        os.pwrite(self._map, MAP_HEADER.pack(*asked, 0, 0, 0), 0)
        os.pwrite(self._map, bytes(self.plan.size), MAP_HEADER.size + LOG_BYTES)
        if self.plan.trace_readers:
            files.remove(os.path.join(self.scratch.run_folder, _MAP_FILE + TRACE_SUFFIX))

    def read_map(self) -> tuple[bytes, bytes, bytes]:
        """Its header, its log and its probes."""
        header = os.pread(self._map, MAP_HEADER.size, 0).ljust(MAP_HEADER.size, b"\0")
        log_bytes = min(max(MAP_HEADER.unpack(header)[-1], 0), LOG_BYTES)
        log = os.pread(self._map, log_bytes, MAP_HEADER.size)
        return header, log, os.pread(self._map, self.plan.size, MAP_HEADER.size + LOG_BYTES)


def printed(result: Result) -> Result:
    """Its exit codes and its streams alone."""
    return replace(result, files={}, modes={}, effects={})


def program_of(given: Input) -> Hashable:
    """What a warm process can't change from run to run."""
    scenario = given.scenario
    keys = bool(scenario.clock), scenario.seed is not None, bool(scenario.http)
    return given.program, scenario.cwd, scenario.umask, keys, tuple(env_read_at_start(scenario.env).items())


def is_one_quiet_step(scenario: Scenario) -> bool:
    """Whether a batch can run it. That has no state to hand on, and no log of requests."""
    return not scenario.has_steps and not scenario.http


def env_read_at_start(env: Mapping[str, str]) -> dict[str, str]:
    return {name: env[name] for name in sorted(env) if name.startswith(_READ_AT_START)}


@contextmanager
def open_harness(
    session: Session, overlay: Overlay, plan: ProbePlan, every_effect: bool = False
) -> Iterator[Harness]:
    with session.scratch() as scratch:
        harness = Harness(session, scratch, overlay, plan, every_effect)
        try:
            yield harness
        finally:
            harness.close()
