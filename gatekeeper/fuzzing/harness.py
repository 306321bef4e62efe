"""One version of the program, instrumented and ready to run on many inputs."""

import os
import time
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from gatekeeper.core.argv import program_words
from gatekeeper.core.coverage import Coverage
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.languages.plan import MAP_HEADER, NO_PROBE, ProbePlan
from gatekeeper.languages.protocol import WarmProcess, WarmProcessFailed
from gatekeeper.languages.table import LANGUAGES
from gatekeeper.oracle.masks import without
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.runner import command_for, run_scenario
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.session import Session
from gatekeeper.workspace import files
from gatekeeper.workspace.files import Content
from gatekeeper.workspace.process import Outcome
from gatekeeper.workspace.scratch import Command, Overlay, Scratch
from gatekeeper.workspace.stream import Mask

KnownResults = Sequence[tuple[Scenario, Result]]

_MAP_FILE = "coverage"


@dataclass(frozen=True)
class Execution:
    """One run of an instrumented program."""

    result: Result
    coverage: Coverage
    state: int  # a sum over the values that the watched statements read
    sample: int  # likewise for the sampled statements
    seconds: float


def comparable(result: Result) -> Result:
    """The result without a traceback's frames, or other text that an interpreter words by itself."""
    result = without(("frames",), result)
    stdout, stderr = result.stdout.data, result.stderr.data
    for language in LANGUAGES:
        stdout, stderr = language.without_own_wording(stdout, stderr)
    return replace(
        result, stdout=replace(result.stdout, data=stdout), stderr=replace(result.stderr, data=stderr)
    )


class Harness:
    """Runs inputs in one scratch tree, and reads what each run reached from the coverage map.

    Starting a program costs far more than most runs. So where a language offers a warm process, and that gives
    the scenarios their known results, inputs run there. Otherwise, and whenever it fails, they start cold.
    """

    def __init__(self, session: Session, scratch: Scratch, overlay: Overlay, plan: ProbePlan) -> None:
        """`overlay` makes the baseline into this version."""
        self.plan = plan
        self.at_import = Coverage()  # reached while a warm process loaded, and so by no later run in it
        self._session = session
        self._scratch = scratch
        self._plain = overlay
        self._warm: dict[Hashable, WarmProcess] = {}
        self._known_programs: set[Hashable] = set()
        map_path = os.path.join(scratch.run_folder, _MAP_FILE)
        files.remove(map_path)
        self._map = os.open(map_path, os.O_CREAT | os.O_EXCL | os.O_RDWR)
        self._instrumented = dict(overlay)
        for path, file in plan.files.items():
            text = file.text(scratch.seen_as(_MAP_FILE), os.path.dirname(scratch.run_folder))
            key = session.project.from_top(path)
            laid = overlay.get(key)
            self._instrumented[key] = Content(text, laid.mode if laid else None)

    def close(self) -> None:
        for program in list(self._warm):
            self._retire(program)
        os.close(self._map)

    def warm_up(self, known: KnownResults) -> None:
        """Start a warm process for each program, and keep it if it gives the scenarios their known results."""
        for program in dict.fromkeys(_program(scenario) for scenario, _ in known):
            self._known_programs.add(program)
            cases = [(scenario, result) for scenario, result in known if _program(scenario) == program]
            command = replace(command_for(self._session.project, cases[0][0]), network=False)
            self._scratch.lay(self._instrumented)
            for library_only in (False, True):
                with suppress(WarmProcessFailed):
                    process = self._start_warm(command)
                    if not process:
                        break
                    self._warm[program] = process
                    if self._agrees(process, cases, library_only):
                        break
                self._retire(program)

    def _start_warm(self, command: Command) -> WarmProcess | None:
        for language in LANGUAGES:
            if process := language.start_warm(command, self._scratch):
                return process
        return None

    def _agrees(self, process: WarmProcess, cases: KnownResults, library_only: bool) -> bool:
        at_import = Coverage()
        for scenario, _ in cases:
            self._run(Input(scenario), process)
            self._clear_map(NO_PROBE, 0)
            process.preload(library_only)
            at_import |= self._read_map()[0]
            self._scratch.reset(keep_bytecode=True)
        process.stop_learning()
        for scenario, result in cases:
            if not self._session.same(self._run(Input(scenario), process).result, comparable(result)):
                return False
        self.at_import |= at_import
        return True

    def _retire(self, program: Hashable) -> None:
        if process := self._warm.pop(program, None):
            process.close()

    def run(
        self, given: Input, *, cold: bool = False, mutant: int = NO_PROBE, cpu_seconds: float = 0
    ) -> Execution:
        """With a `mutant` switched on, the run gets `cpu_seconds`, since it may never end."""
        self._scratch.lay(self._instrumented)
        program = _program(given.scenario)
        if self._warm and program not in self._known_programs:  # a derived input has set a variable
            self.warm_up([(given.scenario, self._run(Input(given.scenario), None).result)])
        process = self._warm.get(program)
        if process and not cold and mutant not in self.at_import:
            try:
                return self._run(given, process, mutant, cpu_seconds)
            except WarmProcessFailed:
                self._retire(program)
                self._scratch.reset()
        return self._run(given, None, mutant, cpu_seconds)

    def run_plain(self, given: Input, on_top: Overlay | None = None) -> Result:
        """Run the files as they really are, in a cold process."""
        self._scratch.lay({**self._plain, **(on_top or {})})
        return self._run(given, None).result

    def _run(
        self, given: Input, process: WarmProcess | None, mutant: int = NO_PROBE, cpu_seconds: float = 0
    ) -> Execution:
        def start(command: Command, mask: Mask) -> Outcome:
            # Whatever the scenarios may reach, a made-up input or a mutant gets no network.
            return (process or self._scratch).run(replace(command, network=False), mask)

        project = self._session.project
        self._clear_map(mutant, cpu_seconds)
        self._scratch.feed({project.from_top(path): data for path, data in given.fixtures})
        started = time.monotonic()
        result = run_scenario(project, given.scenario, self._scratch, start)
        return Execution(comparable(result), *self._read_map(), time.monotonic() - started)

    def _clear_map(self, mutant: int, cpu_seconds: float) -> None:
        header = MAP_HEADER.pack(mutant, int(cpu_seconds * 1000), 0, 0, 0, 0)
        os.pwrite(self._map, header + bytes(self.plan.size), 0)

    def _read_map(self) -> tuple[Coverage, int, int]:
        data = os.pread(self._map, MAP_HEADER.size + self.plan.size, 0).ljust(MAP_HEADER.size, b"\0")
        _, _, state, _, sample, _ = MAP_HEADER.unpack_from(data)
        return Coverage.from_map(data[MAP_HEADER.size :]), state, sample


def _program(scenario: Scenario) -> Hashable:
    """What a warm process can't change from run to run."""
    words = scenario.argv[: max(program_words(scenario.argv)) + 1]
    return words, scenario.cwd, scenario.umask, tuple(sorted(scenario.env.items()))


@contextmanager
def open_harness(session: Session, overlay: Overlay, plan: ProbePlan) -> Iterator[Harness]:
    with session.scratch() as scratch:
        harness = Harness(session, scratch, overlay, plan)
        try:
            yield harness
        finally:
            harness.close()
