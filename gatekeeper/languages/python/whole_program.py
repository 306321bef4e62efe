"""Probes in every statement and branch of a program, for measuring and growing an oracle."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.languages.plan import NO_PROBE, ProbedStatement, ProbePlan
from gatekeeper.languages.python.astdiff.shared_expressions import SharedExpressions
from gatekeeper.languages.python.astdiff.statements import Statement, flatten, is_bare_constant
from gatekeeper.languages.python.instrument import build_plan
from gatekeeper.languages.python.literals import families, literals
from gatekeeper.languages.python.mutators import Mutation, mutations_in
from gatekeeper.languages.python.probes import NodeProbes
from gatekeeper.languages.python.syntax.parsing import tree_of

__all__ = ["ChooseMutations", "Mutation", "ProgramProbes", "Statement", "all_mutations", "probe_program"]

ChooseMutations = Callable[[Sequence[Statement]], list[Mutation]]


@dataclass(frozen=True)
class ProgramProbes:
    plan: ProbePlan
    statements: Sequence[Statement]
    probes: Mapping[Statement, int]  # of those that can run
    branches: Mapping[Statement, Coverage]  # the ways in which each can go
    mutated: Mapping[int, Statement]  # by the mutant's probe

    def ran(self, statement: Statement, coverage: Coverage) -> bool:
        return self.probes.get(statement, NO_PROBE) in coverage

    def orders_run(self, coverage: Coverage) -> set[int]:
        """The `order` of each statement that ran. That is the same whenever the same sources are probed."""
        return {statement.order for statement, probe in self.probes.items() if probe in coverage}

    def probed_statements(self) -> Iterator[ProbedStatement]:
        for statement, probe in self.probes.items():
            function = statement.function
            name = ".".join(statement.scope) if function else None
            yield ProbedStatement(
                statement.path, name, function.lineno if function else 1, statement.line, probe
            )

    def literals(self, statements: Sequence[Statement]) -> Iterable[str]:
        return literals(statements, self.statements)

    def families(self) -> Iterable[tuple[str, ...]]:
        return families(self.statements)


def all_mutations(statement: Statement) -> list[Mutation]:
    return mutations_in(statement, SharedExpressions(()))


def probe_program(sources: Mapping[str, bytes], choose: ChooseMutations = lambda _: []) -> ProgramProbes:
    trees = {path: tree_of(data) for path, data in sources.items()}
    statements = [each for each in flatten(trees, Side.NEW) if not is_bare_constant(each.node)]
    probes = NodeProbes()
    probes.cover(trees, statements)
    mutations = choose(statements)
    branches = {}
    tables: dict[object, dict[str, ast.Dict]] = defaultdict(dict)
    for statement in statements:
        first = probes.size
        probes.must_branch(statement)
        probes.guide(statement, tables[statement.function])
        branches[statement] = Coverage.of(range(first, probes.size))
        if not mutations:  # they serve a search for inputs, and only slow the runs of mutants down
            probes.log_comparisons(statement)
        match statement.node:
            case ast.Assign([ast.Name(name)], ast.Dict() as table) if statement.function:
                tables[statement.function][name] = table
    for mutation in mutations:
        probes.add_mutant(mutation, id(mutation), mutation.message)
    return ProgramProbes(
        build_plan(probes, sources, trees),
        statements,
        {statement: probes.probe_of(statement) for statement in statements if probes.probe_of(statement)},
        branches,
        {probe: mutation.statement for probe, mutation in probes.mutations.items()},
    )
