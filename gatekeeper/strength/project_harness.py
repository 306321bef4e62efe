"""The project's Python and shell, with a probe in every statement and some mutants, ready to run on two cores."""

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.core.limits import TARGET_BYTES
from gatekeeper.core.reading import head
from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.fuzzing.harness import Execution, Harness, Request, open_harness
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.mutation_run import MutationRun
from gatekeeper.fuzzing.warm_up import KnownResults, warm_up
from gatekeeper.languages.plan import ProbedStatement, ProbePlan
from gatekeeper.languages.python.detect import is_python
from gatekeeper.languages.python.whole_program import ChooseMutations, ProgramProbes, probe_program
from gatekeeper.languages.shell.whole_program import ScriptProbes, probe_scripts
from gatekeeper.languages.table import language_of
from gatekeeper.oracle.session import Session


def measurable_sources(root: Path, paths: Sequence[str]) -> tuple[dict[str, bytes], list[str]]:
    """The Python and shell files among `paths`, and a warning for each that can't be measured."""
    sources, warnings = {}, []
    for path in paths:
        language = language_of(path, head(root / path, 200).encode(errors="replace"))
        if not language:
            continue
        data = (root / path).read_bytes()
        problem = "it is too large" if len(data) > TARGET_BYTES else language.syntax_error(data)
        if problem:
            warnings.append(f"{path} was not measured: {problem}.")
        else:
            sources[path] = data
    return sources, warnings


@dataclass(frozen=True)
class ProjectHarness:
    """Two copies of the instrumented project, so that inputs can run in parallel."""

    session: Session
    program: ProgramProbes  # its Python
    scripts: ScriptProbes
    first: Harness
    second: Harness

    @property
    def plan(self) -> ProbePlan:
        return self.first.plan

    @cached_property
    def statements(self) -> list[ProbedStatement]:
        return [*self.program.probed_statements(), *self.scripts.statements]

    @cached_property
    def families(self) -> list[tuple[str, ...]]:
        return [*self.program.families(), *self.scripts.words.families]

    @property
    def at_import(self) -> Coverage:
        """A run may or may not reach these, since each copy decides by its own speed whether to keep modules loaded."""
        return self.first.at_import | self.second.at_import

    def coverage_of(self, trials: Sequence[Trial]) -> Coverage:
        coverage = self.at_import
        for trial in trials:
            coverage |= trial.coverage
        return coverage

    def run(self, inputs: Sequence[Input], observe: bool = False) -> list[Trial]:
        def run_half(half: tuple[Harness, Sequence[Input]]) -> list[Execution]:
            return half[0].run_many([Request(given, observe=observe) for given in half[1]])

        halves = self.session.at_once(run_half, [(self.first, inputs[::2]), (self.second, inputs[1::2])])
        return [Trial(given, {Side.NEW: halves[at % 2][at // 2]}) for at, given in enumerate(inputs)]

    def try_to_kill(self, mutants: Sequence[int], trials: Sequence[Trial], tries: int) -> dict[int, Trial]:
        """Each of these mutants that one of `trials` kills, with that trial."""

        def kill_half(half: tuple[Harness, Sequence[int]]) -> dict[int, Trial]:
            mutation_run = MutationRun(half[0], Side.NEW, self.session.same, half[1])
            mutation_run.try_to_kill(trials, tries, lambda: True, confirm=False)
            return mutation_run.killed

        one, other = self.session.at_once(
            kill_half, [(self.first, mutants[::2]), (self.second, mutants[1::2])]
        )
        return one | other


@contextmanager
def open_project_harness(
    session: Session,
    sources: Mapping[str, bytes],
    known: KnownResults,
    choose: ChooseMutations = lambda _: [],
    mutated_lines: Container[tuple[str, int]] = (),
) -> Iterator[ProjectHarness]:
    """`choose` picks the mutants for Python. Shell gets some on `mutated_lines`."""
    python = {path: data for path, data in sources.items() if is_python(path, data)}
    program = probe_program(python, choose)
    shell = {path: data for path, data in sources.items() if path not in python}
    scripts = probe_scripts(shell, program.plan.size, mutated_lines)
    plan = program.plan.followed_by(scripts.plan)
    with (
        open_harness(session, {}, plan) as first,
        open_harness(session, {}, plan) as second,
        session.stopping_on_error(),
    ):
        if session.may_run_generated_inputs:
            session.at_once(lambda harness: warm_up(harness, known), (first, second))
        yield ProjectHarness(session, program, scripts, first, second)
