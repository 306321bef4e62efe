"""One version of the program, instrumented and ready to run on many inputs."""

import ast
import os
import re
import struct
import time
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from gatekeeper.discovery.argv import program_words
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.languages.python.fork_server import Broken, ForkServer, launch_of
from gatekeeper.languages.python.instrument import instrument
from gatekeeper.languages.python.probes import Plan, bit
from gatekeeper.oracle.masks import without
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.runner import command_for, run_scenario
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.workspace import files
from gatekeeper.workspace.files import Content
from gatekeeper.workspace.process import Outcome
from gatekeeper.workspace.scratch import Command, Overlay, Scratch
from gatekeeper.workspace.stream import Mask, Stream

Sources = Mapping[str, tuple[bytes, ast.Module]]

_HEADER = struct.Struct("6q")  # as runtime/probe.py reads it
# The interpreter words these itself, with names, line numbers and addresses that a right patch may change.
_OWN_WORDING = re.compile(
    rb"^(TypeError|NameError|UnboundLocalError|AttributeError|RecursionError): .*\n\Z", re.MULTILINE
)
_WARNING = re.compile(rb"^(.*):\d+: (\w*Warning: .*\n)(?:  .*\n)?", re.MULTILINE)
_ADDRESS = re.compile(rb" at 0x[0-9a-fA-F]{6,}")


@dataclass(frozen=True)
class Execution:
    result: Result
    marks: int
    state: int  # a sum over the values that the watched statements read
    sample: int  # likewise for the sampled statements
    seconds: float


def comparable(result: Result) -> Result:
    """The result with the exception in place of its frames."""
    result = without(("frames",), result)
    stderr = _WARNING.sub(rb"\1: \2", result.stderr.data)
    if result.crashed:
        stderr = _OWN_WORDING.sub(rb"\1\n", stderr)
    return replace(
        result,
        stdout=replace(result.stdout, data=_ADDRESS.sub(b" at 0x", result.stdout.data)),
        stderr=Stream(_ADDRESS.sub(b" at 0x", stderr), result.stderr.digest, result.stderr.masked_digest),
    )


class Harness:
    def __init__(
        self, project: Project, scratch: Scratch, overlay: Overlay, sources: Sources, plan: Plan
    ) -> None:
        """`overlay` makes the baseline into this version, and `sources` are its files to instrument."""
        self.plan, self._project, self._scratch, self._plain = plan, project, scratch, overlay
        self.at_import = 0  # marks that were set as a server loaded, and that no forked run sets again
        self._servers: dict[Hashable, ForkServer] = {}
        self._met: set[Hashable] = set()
        files.remove(board := os.path.join(scratch.run_folder, "board"))
        self._board = os.open(board, os.O_CREAT | os.O_EXCL | os.O_RDWR)
        self._instrumented = dict(overlay)
        for path, (source, tree) in sources.items():
            text = instrument(
                path, source, tree, plan, scratch.seen_as("board"), os.path.dirname(scratch.run_folder)
            )
            laid = overlay.get(key := project.from_top(path))
            self._instrumented[key] = Content(text, laid.mode if laid else None)

    def close(self) -> None:
        while self._servers:
            self._servers.popitem()[1].close()
        os.close(self._board)

    def warm(self, known: Sequence[tuple[Scenario, Result]]) -> None:
        """Start a fork server for each program, and keep it if it gives the scenarios their known results."""
        for program in dict.fromkeys(_program(scenario) for scenario, _ in known):
            self._met.add(program)
            cases = [(scenario, result) for scenario, result in known if _program(scenario) == program]
            command = replace(command_for(self._project, cases[0][0]), network=False)
            self._scratch.lay(self._instrumented)
            if launch := launch_of(command, self._scratch):
                for library_only in (False, True):
                    with suppress(Broken):
                        self._servers[program] = ForkServer(launch, command, self._scratch)
                        if self._agrees(self._servers[program], cases, library_only):
                            break
                    self._retire(program)

    def _agrees(
        self, server: ForkServer, cases: Sequence[tuple[Scenario, Result]], library_only: bool
    ) -> bool:
        at_import = 0
        for scenario, _ in cases:
            self._run(Input(scenario), server)
            self._clear(0, 0)
            server.load(library_only)
            at_import |= self._read()[0]
            self._scratch.reset(keep_bytecode=True)
        server.learning = False
        masked = self._project.masks.masked
        for scenario, result in cases:
            if masked(self._run(Input(scenario), server).result) != masked(comparable(result)):
                return False
        self.at_import |= at_import
        return True

    def _retire(self, program: Hashable) -> None:
        if server := self._servers.pop(program, None):
            server.close()

    def run(self, given: Input, *, cold: bool = False, fault: int = 0, cpu_seconds: float = 0) -> Execution:
        self._scratch.lay(self._instrumented)
        program = _program(given.scenario)
        if self._servers and program not in self._met:  # a derived input has set a variable
            self.warm([(given.scenario, self._run(Input(given.scenario), None).result)])
        if not cold and not self.at_import & bit(fault) and (server := self._servers.get(program)):
            try:
                return self._run(given, server, fault, cpu_seconds)
            except Broken:
                self._retire(program)
                self._scratch.reset()
        return self._run(given, None, fault, cpu_seconds)

    def run_plain(self, given: Input, on_top: Overlay | None = None) -> Result:
        """Run the files as they really are, in a cold process."""
        self._scratch.lay({**self._plain, **(on_top or {})})
        return self._run(given, None).result

    def _run(
        self, given: Input, server: ForkServer | None, fault: int = 0, cpu_seconds: float = 0
    ) -> Execution:
        def start(command: Command, mask: Mask) -> Outcome:
            # Whatever the scenarios may reach, a made-up input or a planted fault gets no network.
            return (server or self._scratch).run(replace(command, network=False), mask)

        self._clear(fault, cpu_seconds)
        self._scratch.feed({self._project.from_top(path): data for path, data in given.fixtures})
        started = time.monotonic()
        result = run_scenario(self._project, given.scenario, self._scratch, start)
        return Execution(comparable(result), *self._read(), time.monotonic() - started)

    def _clear(self, fault: int, cpu_seconds: float) -> None:
        header = _HEADER.pack(fault, int(cpu_seconds * 1000), 0, 0, 0, 0)
        os.pwrite(self._board, header + bytes(self.plan.size), 0)

    def _read(self) -> tuple[int, int, int]:
        data = os.pread(self._board, _HEADER.size + self.plan.size, 0).ljust(_HEADER.size, b"\0")
        numbers = _HEADER.unpack_from(data)
        return int.from_bytes(data[_HEADER.size :], "little"), numbers[2], numbers[4]


def _program(scenario: Scenario) -> Hashable:
    words = scenario.argv[: max(program_words(scenario.argv)) + 1]
    return words, scenario.cwd, scenario.umask, tuple(sorted(scenario.env.items()))


@contextmanager
def open_harness(
    project: Project, scratch: Scratch, overlay: Overlay, sources: Sources, plan: Plan
) -> Iterator[Harness]:
    harness = Harness(project, scratch, overlay, sources, plan)
    try:
        yield harness
    finally:
        harness.close()
