"""Running the scenarios on traced copies of the scripts, to see which calls really happen.

The probes append lines to one log. FILE is a script's number, and a PLACE is FILE:LINE.

    start FILE PID PARENT...    the file began to run, in this process, which has these ancestors
    load FILE PLACE...          Python imported it, from this stack
    call PID PLACE...           this process is about to start or source something, from this stack
    import PID PLACE            an import that is not at a module's top level is about to run
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gatekeeper.oracle.compare import differences
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.runner import run_scenario
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.session import Session
from gatekeeper.toolchain.callgraph.facts import Script, Way
from gatekeeper.toolchain.callgraph.scripts import Toolchain
from gatekeeper.toolchain.callgraph.trace_points import runtime_source, with_probes
from gatekeeper.workspace import files
from gatekeeper.workspace.files import Content
from gatekeeper.workspace.scratch import Scratch

Edge = tuple[str, str]
"""A caller and what it calls. The caller of what a scenario starts is SCENARIO."""
Place = tuple[str, int]

SCENARIO = ""
_LOG, _TRACER = "calls.log", "tracer.sh"
_LINE = re.compile(r"(start|load|call|import) (\d+)((?: \d+)*|(?: \d+:\d+)*)")


@dataclass(frozen=True)
class Trace:
    scenario: Scenario
    result: Result
    edges: frozenset[Edge]
    disturbed: bool  # the result is not that of a run without probes


def trace(session: Session, toolchain: Toolchain, scenarios: Sequence[Scenario]) -> list[Trace]:
    project, scripts = session.project, toolchain.scripts
    overlays: dict[str, dict[str, Content]] = {}

    def traced_copies(log: str, tracer: str) -> dict[str, Content]:
        copies = (
            (path, with_probes(s, number, log, tracer)) for number, (path, s) in enumerate(scripts.items())
        )
        return {project.from_top(path): Content(copy) for path, copy in copies if copy is not None}

    def run(untraced_run: tuple[Scenario, Result], scratch: Scratch) -> Trace:
        scenario, plain = untraced_run
        if (log := scratch.seen_as(_LOG)) not in overlays:
            overlays[log] = traced_copies(log, scratch.seen_as(_TRACER))
        files.put(scratch.run_folder, _LOG, Content(b""))
        files.put(scratch.run_folder, _TRACER, Content(runtime_source(_TRACER).encode()))
        scratch.lay(overlays[log])
        result = run_scenario(project, scenario, scratch)
        written = Path(scratch.run_folder, _LOG)
        lines = written.read_text(errors="replace").splitlines() if written.is_file() else []
        started = toolchain.started_by(scenario.argv, scenario.cwd)
        untraced = {path for path in scripts if project.from_top(path) not in overlays[log]}
        edges = _Log(scripts, untraced, started.targets if started.way == "named" else ()).edges(lines)
        return Trace(scenario, plain, edges, bool(differences(*map(project.masks.masked, (plain, result)))))

    return session.workspace.map(run, list(zip(scenarios, session.run(scenarios), strict=True)))


class _Log:
    def __init__(self, scripts: Mapping[str, Script], untraced: set[str], started: Sequence[str]) -> None:
        self._scripts, self._untraced, self._started = scripts, untraced, started
        self._paths = dict(enumerate(scripts))
        self._calls: dict[tuple[int, tuple[Place, ...]], None] = {}  # in the order in which each last ran
        self._running: dict[int, str] = {}

    def edges(self, lines: Sequence[str]) -> frozenset[Edge]:
        found = {(SCENARIO, path) for path in self._started if path in self._untraced}
        for match in filter(None, map(_LINE.fullmatch, lines)):
            found.update(self._event(match[1], int(match[2]), match[3].split()))
        ran = {callee for _, callee in found}
        # An import at the top of a module runs with it, though it may find its own module loaded already.
        certain = ((path, call) for path in ran for call in self._scripts[path].calls if call.loads)
        found.update(
            (path, to) for path, call in certain if call.mark_at is None for to in call.targets if to in ran
        )
        # A function that is told to load a script is only the means, and may find it loaded already.
        places = {place for _, stack in self._calls for place in stack}
        found.update((place[0], to) for place in places for to in self._named(place, "relayed") if to in ran)
        return frozenset((caller, callee) for caller, callee in found if caller != callee and callee in ran)

    def _event(self, kind: str, number: int, rest: list[str]) -> Iterator[Edge]:
        pairs = (map(int, word.split(":")) for word in rest if ":" in word)
        stack = tuple((self._paths[file], line) for file, line in pairs if file in self._paths)
        if kind == "call":
            self._calls[number, stack] = self._calls.pop((number, stack), None)
            yield from (
                (place[0], to)
                for place in stack
                for to in self._named(place, "named")
                if to in self._untraced
            )
        elif kind == "import":
            yield from ((place[0], to) for place in stack for to in self._named(place))
        elif path := self._paths.get(number):
            if kind == "load":
                yield self._naming(stack[:2], path) or (stack[0][0] if stack else SCENARIO), path
            elif pids := [int(word) for word in rest if word.isdecimal()]:
                yield self._starter(path, pids), path
                self._running.setdefault(pids[0], path)

    def _named(self, place: Place, way: Way | None = None) -> list[str]:
        calls = [call for call in self._scripts[place[0]].calls if way in (None, call.way)]
        return [target for call in calls if call.line == place[1] for target in call.targets]

    def _naming(self, stack: Sequence[Place], path: str) -> str | None:
        return next((place[0] for place in stack if path in self._named(place)), None)

    def _starter(self, path: str, ancestry: Sequence[int]) -> str:
        """The file that holds the call: the last to name `path`, in the nearest process that is traced."""
        calling = {pid for pid, _ in self._calls}
        if self._scripts[path].language == "python" and ancestry[0] not in calling:
            ancestry = ancestry[1:]  # `python -m` runs a package's files in turn, and none calls the next
        nearest = next((pid for pid in ancestry if pid in self._running or pid in calling), None)
        if nearest is None and path in self._started:
            return SCENARIO
        # A job in the background may have lost its parent, and then any process may have started it.
        stacks = [stack for pid, stack in reversed(self._calls) if stack and nearest in (pid, None)]
        for stack in stacks:
            if caller := self._naming(stack, path):
                return caller
            if nearest and stack is stacks[0] and not any(map(self._named, stack)):
                return stack[0][0]  # its callee is computed, so it may be any
        return self._running.get(nearest, SCENARIO) if nearest else SCENARIO
