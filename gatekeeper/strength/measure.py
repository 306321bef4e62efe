"""What the scenarios run, and which planted faults they notice, by file and function."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from gatekeeper.core.wording import count
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.languages.python.astdiff.statements import Statement
from gatekeeper.languages.python.probes import bit
from gatekeeper.oracle.session import Session
from gatekeeper.strength.project_harness import Known, ProjectHarness, open_project_harness
from gatekeeper.strength.sampling import sample

TOP_LEVEL = "(top level)"
_MOST_MUTANTS = 600


@dataclass(frozen=True)
class PlantedFault:
    line: int
    noticed: bool
    message: str  # what it means that nothing noticed


@dataclass(frozen=True)
class FunctionStrength:
    """`rating` is "safe" to rewrite, "partial", or "unseen", where only the static proof can accept a change."""

    name: str
    line: int
    rating: str
    lines_run: tuple[int, ...]
    lines_missed: tuple[int, ...]
    branches: int
    branches_run: int
    faults: tuple[PlantedFault, ...]


@dataclass(frozen=True)
class FileStrength:
    path: str
    loaded: bool
    functions: tuple[FunctionStrength, ...]


def measure(session: Session, sources: Mapping[str, bytes], known: Known) -> tuple[FileStrength, ...]:
    inputs = [Input(scenario) for scenario, _ in known]
    session.progress(f"tracing {count(len(inputs), 'scenario')}")
    with open_project_harness(session, sources, known) as harness:
        marks = harness.marks_of(harness.run(inputs))
        ran = {statement.order for statement in harness.statements if harness.ran(statement, marks)}
        if not session.workspace.may_run_generated_inputs:
            return _files(harness, marks, {})
    with open_project_harness(
        session, sources, known, partial(sample, ran=ran, most=_MOST_MUTANTS)
    ) as harness:
        trials = harness.run(inputs)
        marks = harness.marks_of(trials)
        planted = [
            mark
            for mark, fault in harness.plan.faults.items()
            if marks & bit(mark) or not fault.is_perturbation
        ]
        session.progress(f"planting {count(len(planted), 'fault')}")
        noticed = harness.try_to_kill(planted, trials, len(trials))
        return _files(harness, marks, {mark: mark in noticed for mark in planted})


def _files(harness: ProjectHarness, marks: int, noticed: Mapping[int, bool]) -> tuple[FileStrength, ...]:
    faults: dict[Statement, list[PlantedFault]] = defaultdict(list)
    for mark, was_noticed in noticed.items():
        fault = harness.plan.faults[mark]
        faults[fault.statement].append(PlantedFault(fault.statement.line, was_noticed, fault.unseen))
    branches: dict[Statement, list[bool]] = defaultdict(list)
    for need in harness.plan.needs:
        branches[need.statement].append(bool(marks & bit(need.mark)))
    grouped: dict[str, dict[str, list[Statement]]] = {path: defaultdict(list) for path in harness.plan.loaded}
    for statement in harness.statements:
        if id(statement.node) in harness.plan.ran:
            grouped[statement.path][".".join(statement.scope) if statement.function else TOP_LEVEL].append(
                statement
            )

    def function(name: str, statements: Sequence[Statement]) -> FunctionStrength:
        missed = {s.line for s in statements if not harness.ran(s, marks)}
        run = {s.line for s in statements} - missed
        taken = [way for statement in statements for way in branches[statement]]
        planted = tuple(fault for statement in statements for fault in faults[statement])
        is_safe = not missed and all(taken) and planted and all(fault.noticed for fault in planted)
        first = statements[0].function
        rating = "safe" if is_safe else "partial" if run else "unseen"
        lines = tuple(sorted(run)), tuple(sorted(missed))
        return FunctionStrength(
            name, first.lineno if first else 1, rating, *lines, len(taken), sum(taken), planted
        )

    return tuple(
        FileStrength(
            path, bool(marks & bit(harness.plan.loaded[path])), tuple(map(function, found, found.values()))
        )
        for path, found in grouped.items()
    )
