"""What re-verifies each script, by its place in the caller graph."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from gatekeeper.core.progress import Progress
from gatekeeper.core.wording import count, listed
from gatekeeper.discovery.globs import matches
from gatekeeper.discovery.inventory import all_files
from gatekeeper.oracle.config import CONFIG
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.rules import Trigger
from gatekeeper.oracle.session import open_session
from gatekeeper.toolchain.audit.findings import Finding, unparsed, waive
from gatekeeper.toolchain.callgraph.facts import Script
from gatekeeper.toolchain.callgraph.scripts import Toolchain, load_toolchain
from gatekeeper.toolchain.callgraph.tracing import SCENARIO, Edge, Trace, trace

Coverage = Literal["direct", "inherited", "own", "on-paper", "orphan"]


@dataclass(frozen=True)
class ScriptCoverage:
    script: Script
    coverage: Coverage
    via: tuple[str, ...] = ()  # the callers, from the one that a scenario starts
    by: tuple[str, ...] = ()  # the scenarios that start it, or the triggers that cover it


@dataclass(frozen=True)
class ScriptSurvey:
    standings: tuple[ScriptCoverage, ...]
    ran: frozenset[Edge]
    never_ran: Mapping[Edge, int]  # each with the line of the call
    unparsed: tuple[Finding, ...]
    warnings: tuple[str, ...]
    sandbox: str


def covers(trigger: Trigger, path: str, toolchain: Toolchain) -> bool:
    if trigger.paths:
        return any(matches(path, glob) for glob in trigger.paths)
    start = toolchain.started_by(trigger.argv)
    return path in start.targets and start.way != "installed"


def survey_scripts(project: Project, progress: Progress) -> ScriptSurvey:
    toolchain, triggers = load_toolchain(project.repo, project.root), project.config.triggers
    with open_session(project, progress) as session:
        progress(f"tracing {count(len(project.scenarios), 'scenario')}")
        traces = trace(session, toolchain, project.scenarios)
    ran = frozenset(edge for each in traces for edge in each.edges)
    started = {callee for _, callee in ran}
    never_ran = {
        (path, target): call.line
        for path, script in toolchain.scripts.items()
        for call in reversed(script.calls)
        for target in call.targets
        if (path, target) not in ran and target != path
        if script.language != "other" or target not in started  # its calls can't be seen to run
    }
    chains, called = [_chains(each.edges) for each in traces], {callee for _, callee in never_ran}

    def standing(path: str, script: Script) -> Iterator[ScriptCoverage]:
        if starters := tuple(each.scenario.name for each in traces if (SCENARIO, path) in each.edges):
            yield ScriptCoverage(script, "direct", by=starters)
        elif found := [chain[path] for chain in chains if path in chain]:
            yield ScriptCoverage(script, "inherited", min(found, key=len))
        elif own := tuple(each.name for each in triggers if covers(each, path, toolchain)):
            yield ScriptCoverage(script, "own", by=own)
        elif not script.empty:
            yield ScriptCoverage(script, "on-paper" if path in called else "orphan")

    return ScriptSurvey(
        standings=tuple(each for item in toolchain.scripts.items() for each in standing(*item)),
        ran=ran,
        never_ran=never_ran,
        unparsed=waive(unparsed(toolchain.scripts.values()), project.config.waivers)[0],
        warnings=tuple(_warnings(project, traces)),
        sandbox=session.sandbox,
    )


def _chains(edges: frozenset[Edge]) -> dict[str, tuple[str, ...]]:
    """For each file that ran in one scenario, the shortest chain of its callers."""
    chains: dict[str, tuple[str, ...]] = {}
    level, ordered = {SCENARIO}, sorted(edges)
    while reached := [
        (caller, callee) for caller, callee in ordered if caller in level and callee not in chains
    ]:
        for caller, callee in reached:
            chains.setdefault(callee, (*chains[caller], caller) if caller else ())
        level = {callee for _, callee in reached}
    return chains


def _warnings(project: Project, traces: Sequence[Trace]) -> Iterator[str]:
    def named(some: list[Trace]) -> str:
        return listed([f'"{each.scenario.name}"' for each in some])

    if broken := [each for each in traces if each.result.ending != "exited"]:
        yield f"{named(broken)} could not start or did not end, so calls may be missing. See `gatekeeper check`."
    if disturbed := [each for each in traces if each.disturbed and each not in broken]:
        yield (
            f"{named(disturbed)} gave another result when traced, so calls there may differ. "
            "It may vary from run to run, or read a script's own text."
        )
    present = all_files(project.repo, project.root)
    for glob in (glob for trigger in project.config.triggers for glob in trigger.paths):
        if not any(matches(path, glob) for path in present):
            yield f'the [[trigger]] for "{glob}" matches no file. Fix or remove it in {CONFIG}.'
