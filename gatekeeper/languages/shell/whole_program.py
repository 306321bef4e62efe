"""Probes in every command and branch of some scripts, for measuring and growing an oracle."""

from collections.abc import Container, Mapping
from dataclasses import dataclass

from gatekeeper.core.change import Side
from gatekeeper.languages.plan import ProbedStatement, ProbePlan
from gatekeeper.languages.shell import syntax
from gatekeeper.languages.shell.instrument import Instrumenter
from gatekeeper.languages.shell.literals import families, getopts_flags, literals
from gatekeeper.languages.shell.mutators import mutations_of
from gatekeeper.languages.shell.script import Script
from gatekeeper.languages.words import Words

_MOST_MUTANTS = 300  # each is a cold run for every scenario that reaches it


@dataclass(frozen=True)
class ScriptProbes:
    plan: ProbePlan
    statements: tuple[ProbedStatement, ...]
    words: Words


def probe_scripts(
    sources: Mapping[str, bytes], first: int, mutated: Container[tuple[str, int]] = ()
) -> ScriptProbes:
    """`mutated` are the paths and lines that may get mutants. An even sample of those does."""
    scripts = {path: Script(data) for path, data in sources.items()}
    mutations = [
        (command, mutation)
        for path, script in scripts.items()
        for command in script.commands
        if (path, command.line) in mutated
        for mutation in mutations_of(command, script)
    ]
    sample = mutations[:: len(mutations) // _MOST_MUTANTS + 1]
    plan = ProbePlan(first)
    statements = []
    for path, script in scripts.items():
        instrumenter = Instrumenter(path, Side.NEW, script, plan.size)
        for branch in script.branches:
            instrumenter.must_branch(branch)
        for command, mutation in sample:
            if command in instrumenter.probes:
                instrumenter.add_mutant(command, mutation, id(mutation))
        for command, probe in instrumenter.probes.items():
            opening = syntax.line(command.function) if command.function else 1
            statements.append(ProbedStatement(path, command.function_name, opening, command.line, probe))
        plan = plan.followed_by(instrumenter.plan())
    words = [
        word for script in scripts.values() for word in (*getopts_flags(script), *literals(script.commands))
    ]
    listed = [family for script in scripts.values() for family in families(script)]
    return ScriptProbes(plan, tuple(statements), Words(others=tuple(words), families=tuple(listed)))
