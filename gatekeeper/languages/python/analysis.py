"""The static analysis of a change to Python files: the proof, the risks, and where to put probes."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from gatekeeper.core.change import Change, FileChange, Side
from gatekeeper.core.limits import CHANGED_STATEMENTS
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Gap, Part, PartState
from gatekeeper.languages.protocol import AnalysisContext, FileAnalysis, LanguageAnalysis
from gatekeeper.languages.python.astdiff.matching import Delta, Mentioned, compare
from gatekeeper.languages.python.astdiff.statements import flatten
from gatekeeper.languages.python.change_probes import probes_for_change
from gatekeeper.languages.python.detect import is_python
from gatekeeper.languages.python.homes import Homes
from gatekeeper.languages.python.instrument import build_plan
from gatekeeper.languages.python.literals import words_near
from gatekeeper.languages.python.probes import NodeProbes
from gatekeeper.languages.python.proof import LAYOUT_ONLY, Proof, prove, summarise
from gatekeeper.languages.python.risks.hazards import hazards, only_reroutes
from gatekeeper.languages.python.risks.recursion import longer_recursions
from gatekeeper.languages.python.risks.single_token_edits import single_token_edits, swapped_imports
from gatekeeper.languages.python.stale_tests import adapt_test
from gatekeeper.languages.python.syntax.parsing import syntax_error, tree_of


def analyse_python(change: Change, context: AnalysisContext) -> LanguageAnalysis:
    sources: dict[Side, dict[str, bytes]] = {side: {} for side in Side}
    trees: dict[Side, dict[str, ast.Module]] = {side: {} for side in Side}
    for file in change:
        for side in Side:
            data = file.on(side)
            if data is not None:
                sources[side][file.path] = data
                trees[side][file.path] = tree_of(data)
    proof = prove(change, context.surroundings)
    elsewhere = partial(context.is_mentioned_outside, [file.path for file in change])
    whole = compare(trees[Side.OLD], trees[Side.NEW], elsewhere)
    delta = replace(
        whole, is_open=lambda statement: proof.is_open(statement.path, statement.side, statement.line)
    )

    gaps: dict[str, list[Gap]] = {file.path: [] for file in change}
    for doubt in proof.doubts:
        gaps[doubt.path].append(Gap(Reason.UNSEEN_EDIT, doubt.message, doubt.line, doubt.side))
    for statement, message in longer_recursions(whole):
        gaps[statement.path].append(Gap(Reason.UNSEEN_EDIT, message, statement.line))
    for path, gap in swapped_imports(whole, proof.rebound):
        gaps[path].append(gap)
    if len(delta.changed) > CHANGED_STATEMENTS:
        message = f"{len(delta.changed)} statements changed, and at most {CHANGED_STATEMENTS} can be weighed"
        for path in proof.open_paths:
            gaps[path].append(Gap(Reason.TOO_LARGE, message))
        delta = replace(whole, is_open=lambda _: False)
    elif proof.open_paths:
        is_library = any(map(context.surroundings.is_public, proof.open_paths))
        for path, gap in _risks(delta, proof, elsewhere, is_library):
            gaps[path].append(gap)

    words = words_near(delta if delta.scopes else whole)  # before the trees are instrumented
    probes = probes_for_change(whole, delta, trees, proof.rebound, context)
    for side in Side:
        others = context.callers() if proof.open_paths else context.entries
        _guide_through(others, side, probes[side], sources[side], trees[side])
    plans = {side: build_plan(probes[side], sources[side], trees[side]) for side in Side}
    files = {file.path: _of_file(file, proof, gaps[file.path]) for file in change}
    return LanguageAnalysis(files, plans, words, partial(adapt_test, proof))


def _of_file(file: FileChange, proof: Proof, gaps: list[Gap]) -> FileAnalysis:
    own = [part for part in proof.parts if part.touches(file.path)]
    parts = {}
    for name in dict.fromkeys(part.name for part in own):
        same = [part for part in own if part.name == name]
        obstacle = next((part.obstacle for part in same if part.obstacle), None)
        steps = summarise([step for part in same for step in part.steps])
        parts[name] = Part(name, PartState.TESTED if obstacle else PartState.SHOWN, obstacle or steps)
    obstacles = [part.detail for part in parts.values() if part.state is PartState.TESTED]
    summary = obstacles[0] if obstacles else summarise([step for part in own for step in part.steps])

    def loads() -> bool:
        return file.new is None or summary == LAYOUT_ONLY or proof.imports(file.path)

    return FileAnalysis(not obstacles, summary, tuple(gaps), tuple(parts.values()), Homes(file).of, loads)


def _guide_through(
    callers: Mapping[str, bytes],
    side: Side,
    probes: NodeProbes,
    sources: dict[str, bytes],
    trees: dict[str, ast.Module],
) -> None:
    """Add the callers to the files of one side, with probes that only guide the search."""
    for path, data in callers.items():
        if is_python(path, data) and not syntax_error(data):
            sources[path] = data
            trees[path] = tree_of(data)
            statements = flatten({path: trees[path]}, side)
            probes.cover([path], statements)
            for statement in statements:
                probes.log_comparisons(statement)


def _risks(delta: Delta, proof: Proof, elsewhere: Mentioned, is_library: bool) -> Iterator[tuple[str, Gap]]:
    yield from single_token_edits(delta)
    yield from hazards(delta, elsewhere, is_library)
    # Two variables may be equal on every input that we try, so a mix-up is not left to the inputs.
    for part in proof.parts:
        if part.other_values and only_reroutes(delta):
            line = part.regions[-1].first
            yield part.path, Gap(Reason.UNSEEN_EDIT, f"it only moves or renames, yet {part.obstacle}", line)
