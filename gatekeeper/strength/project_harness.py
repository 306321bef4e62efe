"""The project's Python with every statement marked and chosen faults planted, ready to run on two cores."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from gatekeeper.core.limits import TARGET_BYTES
from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.fuzzing.harness import Harness, open_harness
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.mutation_run import MutationRun
from gatekeeper.languages.python.astdiff.shared_expressions import SharedExpressions
from gatekeeper.languages.python.astdiff.statements import Statement, flatten, is_bare_constant
from gatekeeper.languages.python.detect import is_python
from gatekeeper.languages.python.mutators import Mutant, mutants_in
from gatekeeper.languages.python.probes import Plan, bit
from gatekeeper.languages.python.syntax.parsing import syntax_error, tree_of
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.session import Session
from gatekeeper.workspace.installs import head

Chooser = Callable[[Sequence[Statement]], list[Mutant]]
Known = Sequence[tuple[Scenario, Result]]

_NOTHING_SHARED = SharedExpressions(())


def python_sources(root: Path, paths: Sequence[str]) -> tuple[dict[str, bytes], list[str]]:
    """The Python files among `paths`, and a warning for each that can't be measured."""
    sources, warnings = {}, []
    for path in paths:
        if is_python(path, head(root / path, 200).encode(errors="replace")):
            data = (root / path).read_bytes()
            if problem := "it is too large" if len(data) > TARGET_BYTES else syntax_error(data):
                warnings.append(f"{path} was not measured: {problem}.")
            else:
                sources[path] = data
    return sources, warnings


def all_mutants(statement: Statement) -> list[Mutant]:
    return mutants_in(statement, _NOTHING_SHARED)


@dataclass(frozen=True)
class ProjectHarness:
    """Two rigs with the same marks. `statements` and `plan` are those of the first."""

    session: Session
    harnesses: tuple[Harness, ...]
    statements: Sequence[Statement]
    ways: Mapping[Statement, int]  # the marks of the ways in which each can go

    @property
    def plan(self) -> Plan:
        return self.harnesses[0].plan

    def ran(self, statement: Statement, marks: int) -> bool:
        return bool(marks & bit(self.plan.ran.get(id(statement.node), 0)))

    def marks_of(self, trials: Sequence[Trial]) -> int:
        marks = self.harnesses[0].at_import
        for trial in trials:
            marks |= trial.runs[0].marks
        return marks

    def run(self, inputs: Sequence[Input]) -> list[Trial]:
        halves = self.session.workspace.at_once(
            lambda n: list(map(self.harnesses[n].run, inputs[n::2])), (0, 1)
        )
        return [Trial(given, (halves[at % 2][at // 2],)) for at, given in enumerate(inputs)]

    def try_to_kill(self, marks: Sequence[int], trials: Sequence[Trial], tries: int) -> dict[int, Trial]:
        """Each of these faults that one of `trials` notices, with that trial."""

        def half(number: int) -> dict[int, Trial]:
            mutation_run = MutationRun(
                self.harnesses[number], 0, self.session.project.masks, marks[number::2]
            )
            mutation_run.try_to_kill(trials, tries, lambda: True, confirm=False)
            return mutation_run.noticed

        first, second = self.session.workspace.at_once(half, (0, 1))
        return first | second


@contextmanager
def open_project_harness(
    session: Session, sources: Mapping[str, bytes], known: Known, choose: Chooser = lambda _: []
) -> Iterator[ProjectHarness]:
    """`known` are scenarios with their results. `choose` must pick the same faults each time it is asked."""
    workspace = session.workspace
    harnesses: list[Harness] = []
    with ExitStack() as stack:
        for _ in range(2):
            trees = {path: tree_of(data) for path, data in sources.items()}
            statements = [
                statement for statement in flatten(trees, "new") if not is_bare_constant(statement.node)
            ]
            plan = Plan()
            plan.cover(trees, statements)
            ways = dict(_mark_ways(plan, statements))
            plan.plant(choose(statements))
            parsed = {path: (data, trees[path]) for path, data in sources.items()}
            scratch = stack.enter_context(workspace.scratch())
            harnesses.insert(0, stack.enter_context(open_harness(session.project, scratch, {}, parsed, plan)))
        stack.enter_context(workspace.stopping_on_error())
        if workspace.may_run_generated_inputs:
            workspace.at_once(lambda harness: harness.warm(known), harnesses)
        yield ProjectHarness(session, tuple(harnesses), statements, ways)


def _mark_ways(plan: Plan, statements: Sequence[Statement]) -> Iterator[tuple[Statement, int]]:
    tables: dict[object, dict[str, ast.Dict]] = defaultdict(dict)
    for statement in statements:
        first = plan.size
        plan.must_branch(statement)
        plan.look_closely(statement, tables[statement.function])
        yield statement, sum(map(bit, range(first, plan.size)))
        match statement.node:
            case ast.Assign([ast.Name(name)], ast.Dict() as table) if statement.function:
                tables[statement.function][name] = table
