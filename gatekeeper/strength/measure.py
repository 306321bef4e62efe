"""What the scenarios run, and which planted faults they notice, by file and function."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from gatekeeper.core.wording import count
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.languages.python.astdiff.statements import Statement
from gatekeeper.languages.python.probes import bit
from gatekeeper.oracle.session import Bench
from gatekeeper.strength.project_harness import Gauge, Known, open_gauge
from gatekeeper.strength.sampling import sample

TOP_LEVEL = "(top level)"
_MOST_FAULTS = 600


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


def measure(bench: Bench, sources: Mapping[str, bytes], known: Known) -> tuple[FileStrength, ...]:
    inputs = [Input(scenario) for scenario, _ in known]
    bench.progress(f"tracing {count(len(inputs), 'scenario')}")
    with open_gauge(bench, sources, known) as gauge:
        marks = gauge.marks_of(gauge.run(inputs))
        ran = {statement.order for statement in gauge.statements if gauge.ran(statement, marks)}
        if not bench.workspace.may_experiment:
            return _files(gauge, marks, {})
    with open_gauge(bench, sources, known, partial(sample, ran=ran, most=_MOST_FAULTS)) as gauge:
        trials = gauge.run(inputs)
        marks = gauge.marks_of(trials)
        planted = [
            mark for mark, fault in gauge.plan.faults.items() if marks & bit(mark) or not fault.is_nudge
        ]
        bench.progress(f"planting {count(len(planted), 'fault')}")
        noticed = gauge.hunt(planted, trials, len(trials))
        return _files(gauge, marks, {mark: mark in noticed for mark in planted})


def _files(gauge: Gauge, marks: int, noticed: Mapping[int, bool]) -> tuple[FileStrength, ...]:
    faults: dict[Statement, list[PlantedFault]] = defaultdict(list)
    for mark, was_noticed in noticed.items():
        fault = gauge.plan.faults[mark]
        faults[fault.statement].append(PlantedFault(fault.statement.line, was_noticed, fault.unseen))
    branches: dict[Statement, list[bool]] = defaultdict(list)
    for need in gauge.plan.needs:
        branches[need.statement].append(bool(marks & bit(need.mark)))
    grouped: dict[str, dict[str, list[Statement]]] = {path: defaultdict(list) for path in gauge.plan.loaded}
    for statement in gauge.statements:
        if id(statement.node) in gauge.plan.ran:
            grouped[statement.path][".".join(statement.scope) if statement.function else TOP_LEVEL].append(
                statement
            )

    def function(name: str, statements: Sequence[Statement]) -> FunctionStrength:
        missed = {s.line for s in statements if not gauge.ran(s, marks)}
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
            path, bool(marks & bit(gauge.plan.loaded[path])), tuple(map(function, found, found.values()))
        )
        for path, found in grouped.items()
    )
