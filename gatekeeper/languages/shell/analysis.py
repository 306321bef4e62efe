"""The static analysis of a change to shell scripts: what is shown, and where to put probes and mutants."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import PurePath

from gatekeeper.core.change import Change, Side
from gatekeeper.core.limits import CHANGED_STATEMENTS
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Gap, Part, PartState
from gatekeeper.languages.plan import ProbePlan
from gatekeeper.languages.protocol import AnalysisContext, FileAnalysis, Home, LanguageAnalysis
from gatekeeper.languages.shell import syntax
from gatekeeper.languages.shell.comparing import Comparison, compare, doubts
from gatekeeper.languages.shell.detect import is_shell
from gatekeeper.languages.shell.instrument import Instrumenter
from gatekeeper.languages.shell.literals import families, from_the_environment, getopts_flags, literals
from gatekeeper.languages.shell.mutators import mutations_of
from gatekeeper.languages.shell.script import Script
from gatekeeper.languages.words import Words

_LAYOUT_ONLY = "only comments and formatting changed"
_TOP_LEVEL = "the top level"


def analyse_shell(change: Change, context: AnalysisContext) -> LanguageAnalysis:
    comparisons = {file.path: compare(Script(file.old or b""), Script(file.new or b"")) for file in change}
    callers = {path: Script(data) for path, data in context.callers().items() if is_shell(path, data)}
    callers = {path: script for path, script in callers.items() if not script.root.has_error}
    plans = {side: ProbePlan(context.first_probe[side]) for side in Side}
    for side in Side:
        for file in change:
            if file.on(side) is not None:
                plan = _plan(file.path, side, comparisons[file.path], plans[side].size)
                plans[side] = plans[side].followed_by(plan)
        for path, script in callers.items():
            plans[side] = plans[side].followed_by(Instrumenter(path, side, script, plans[side].size).plan())
    is_mentioned = partial(context.is_mentioned_outside, list(comparisons))
    files = {}
    for path, comparison in comparisons.items():
        gaps = [Gap(Reason.UNSEEN_EDIT, message, line) for message, line in doubts(comparison, is_mentioned)]
        files[path] = _of_file(comparison, gaps)
    return LanguageAnalysis(
        files, plans, _words(comparisons, list(callers.values())), lambda path, source: None
    )


def _is_too_large(comparison: Comparison) -> bool:
    return sum(map(len, comparison.changed.values())) > CHANGED_STATEMENTS


def _plan(path: str, side: Side, comparison: Comparison, first: int) -> ProbePlan:
    script = comparison.scripts[side]
    if _is_too_large(comparison):
        return Instrumenter(path, side, script, first).plan()
    changed, rewritten = comparison.changed[side], set(comparison.rewritten[side])
    readers = comparison.readers_of_lost_variables() if side is Side.NEW else []
    instrumenter = Instrumenter(path, side, script, first, {*changed, *readers})
    for command in (*changed, *readers):
        instrumenter.must_run(command)
    for branch in script.branches:
        # What follows `&&` or `||` decides nothing, but may be new there.
        deciders = [each for each in branch.deciders if not each.after or each not in branch.ways]
        if rewritten.intersection(deciders) or all(way in changed and way.after for way in branch.ways):
            instrumenter.must_branch(branch)
    other = Side.OLD if side is Side.NEW else Side.NEW
    is_shared = partial(_is_shared, *_details_of(comparison, other))
    for command in comparison.rewritten[side]:
        for mutation in mutations_of(command, script, side):
            if not is_shared(mutation.detail):
                instrumenter.add_mutant(command, mutation, (path, command.start, mutation.detail))
    return instrumenter.plan()


def _details_of(comparison: Comparison, side: Side) -> tuple[set[tuple[str, ...]], set[str]]:
    """What its changed commands have that a mutation could change, and all their words."""
    script, commands = comparison.scripts[side], comparison.changed[side]
    details = {mutation.detail for command in commands for mutation in mutations_of(command, script)}
    text = b" ".join(token for command in commands for token in command.tokens).decode(errors="replace")
    return details, set(re.findall(r"[\w.-]+", text))


def _is_shared(details: set[tuple[str, ...]], words: set[str], detail: tuple[str, ...]) -> bool:
    """A fault in logic that both versions have says nothing about the change."""
    match detail:
        case ("word" | "program", word):
            return word in words
        case ("flag", program, _) if program not in words:
            return True  # the whole program is on one side, and has a mutant of its own
    return bool(detail) and detail in details


def _of_file(comparison: Comparison, gaps: list[Gap]) -> FileAnalysis:
    home_of = partial(_home_of, comparison)
    if comparison.has_same_tokens:
        part = Part("the whole file", PartState.SHOWN, _LAYOUT_ONLY)
        return FileAnalysis(True, _LAYOUT_ONLY, tuple(gaps), (part,), home_of, lambda: True)
    commands = [*comparison.changed[Side.NEW], *comparison.changed[Side.OLD]]
    if _is_too_large(comparison):
        message = f"{len(commands)} commands changed, and at most {CHANGED_STATEMENTS} can be weighed"
        gaps.append(Gap(Reason.TOO_LARGE, message))
    names = dict.fromkeys(command.function_name or _TOP_LEVEL for command in commands)
    parts = tuple(Part(name, PartState.TESTED, "its commands changed") for name in names)
    return FileAnalysis(False, "its commands changed", tuple(gaps), parts, home_of, lambda: False)


def _home_of(comparison: Comparison, side: Side, line: int) -> Home:
    before = [command for command in comparison.scripts[side].commands if command.line <= line]
    name = before[-1].function_name if before else None
    scripts = comparison.scripts.values()
    code = [[each.tokens for each in script.commands if each.function_name == name] for script in scripts]
    return Home(name or _TOP_LEVEL, repr(code))


def _words(comparisons: Mapping[str, Comparison], callers: Sequence[Script]) -> Words:
    changed: list[str] = []
    near: list[str] = []
    variables: list[str] = []
    scripts = list(callers)
    for comparison in comparisons.values():
        for side, script in comparison.scripts.items():
            functions = {command.function_name for command in comparison.changed[side]}
            beside = [command for command in script.commands if command.function_name in functions]
            changed += literals(comparison.changed[side])
            near += literals(beside)
            variables += from_the_environment(script, [*comparison.changed[side], *beside, *script.commands])
            scripts.append(script)
    return Words(
        tuple(changed),
        tuple(near),
        tuple(word for script in scripts for word in _all_words(script)),
        tuple(family for script in scripts for family in families(script)),
        tuple(PurePath(path).stem for path in comparisons),
        tuple(variables),
        is_shell=True,
    )


def _all_words(script: Script) -> Iterator[str]:
    yield from getopts_flags(script)
    yield from literals(script.commands)


def syntax_error(data: bytes) -> str | None:
    root = syntax.parse(data)
    if not root.has_error:
        return None
    node = root
    while inner := [child for child in node.children if child.has_error]:
        node = inner[0]
    return f"line {syntax.line(node)} can't be parsed as shell"
