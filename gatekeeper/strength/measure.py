"""What the scenarios run, and which planted faults they notice, by file and function."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from gatekeeper.core.coverage import Coverage
from gatekeeper.core.wording import count
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.warm_up import KnownResults
from gatekeeper.languages.plan import ProbedStatement
from gatekeeper.oracle.session import Session
from gatekeeper.strength.project_harness import ProjectHarness, open_project_harness
from gatekeeper.strength.sampling import sample

TOP_LEVEL = "(top level)"
_MOST_MUTANTS = 600  # so that a large project is measured in about a minute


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


def measure(session: Session, sources: Mapping[str, bytes], known: KnownResults) -> tuple[FileStrength, ...]:
    """First see which statements run, and then put mutants in those."""
    inputs = [Input(scenario) for scenario, _ in known]
    session.progress(f"tracing {count(len(inputs), 'scenario')}")
    with open_project_harness(session, sources, known) as harness:
        coverage = harness.coverage_of(harness.run(inputs))
        if not session.may_run_generated_inputs:
            return _Summary(harness, coverage, {}).files()
        choose = partial(sample, ran=harness.program.orders_run(coverage), most=_MOST_MUTANTS)
        ran = {(each.path, each.line) for each in harness.statements if each.probe in coverage}
        statements = sum(each.probe in coverage for each in harness.statements)
        session.settled.add(
            f"the scenarios run {statements} of {count(len(harness.statements), 'statement')}"
        )
    with open_project_harness(session, sources, known, choose, ran) as harness:
        trials = harness.run(inputs)
        coverage = harness.coverage_of(trials)
        mutants = []
        for probe, mutant in harness.plan.mutants.items():
            if probe in coverage or not mutant.is_perturbation:
                mutants.append(probe)
        session.progress(f"planting {count(len(mutants), 'fault')}")
        killed = harness.try_to_kill(mutants, trials, len(trials))
        return _Summary(harness, coverage, {probe: probe in killed for probe in mutants}).files()


class _Summary:
    """Sorts what was seen by file and by function."""

    def __init__(self, harness: ProjectHarness, coverage: Coverage, is_killed: Mapping[int, bool]) -> None:
        self._harness = harness
        self._coverage = coverage
        # Both are by the statement's probe.
        self._faults: dict[int, list[PlantedFault]] = defaultdict(list)
        self._branches_taken: dict[int, list[bool]] = defaultdict(list)
        for probe, was_killed in is_killed.items():
            mutant = harness.plan.mutants[probe]
            self._faults[mutant.location.probe].append(
                PlantedFault(mutant.location.line, was_killed, mutant.message)
            )
        for goal in harness.plan.goals:
            self._branches_taken[goal.location.probe].append(goal.probe in coverage)

    def files(self) -> tuple[FileStrength, ...]:
        grouped: dict[str, dict[str, list[ProbedStatement]]] = defaultdict(lambda: defaultdict(list))
        for statement in self._harness.statements:
            grouped[statement.path][statement.function or TOP_LEVEL].append(statement)
        files = []
        for path, file in self._harness.plan.files.items():
            functions = tuple(self._function(name, statements) for name, statements in grouped[path].items())
            files.append(FileStrength(path, file.loaded in self._coverage, functions))
        return tuple(files)

    def _function(self, name: str, statements: Sequence[ProbedStatement]) -> FunctionStrength:
        missed: set[int] = set()
        taken: list[bool] = []
        faults: list[PlantedFault] = []
        for statement in statements:
            probe = statement.probe
            if probe not in self._coverage:
                missed.add(statement.line)
            taken += self._branches_taken[probe]
            faults += self._faults[probe]
        run = {statement.line for statement in statements} - missed
        if not missed and all(taken) and faults and all(fault.noticed for fault in faults):
            rating = "safe"
        elif run:
            rating = "partial"
        else:
            rating = "unseen"
        return FunctionStrength(
            name,
            statements[0].function_line,
            rating,
            tuple(sorted(run)),
            tuple(sorted(missed)),
            len(taken),
            sum(taken),
            tuple(faults),
        )
