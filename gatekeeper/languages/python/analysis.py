"""The static analysis of a change to Python files: the proof, the risks, and where to put probes."""

import ast
from collections.abc import Iterator, Mapping
from functools import partial

from gatekeeper.core.change import Change, FileChange, Side
from gatekeeper.core.limits import CHANGED_STATEMENTS
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Gap
from gatekeeper.languages.protocol import AnalysisContext, FileAnalysis, LanguageAnalysis
from gatekeeper.languages.python.astdiff.matching import Delta, Mentioned, compare
from gatekeeper.languages.python.astdiff.statements import flatten
from gatekeeper.languages.python.change_probes import probes_for_change
from gatekeeper.languages.python.detect import is_python
from gatekeeper.languages.python.instrument import build_plan
from gatekeeper.languages.python.literals import words_near
from gatekeeper.languages.python.probes import NodeProbes
from gatekeeper.languages.python.proof import Proof, prove
from gatekeeper.languages.python.risks.hazards import hazards, only_reroutes
from gatekeeper.languages.python.risks.single_token_edits import single_token_edits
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
    proofs = {file.path: _prove(file, context) for file in change}
    elsewhere = partial(context.is_mentioned_outside, proofs.keys())
    delta = compare(trees[Side.OLD], trees[Side.NEW], elsewhere)

    gaps: dict[str, list[Gap]] = {path: [] for path in proofs}
    unshown = [path for path, proof in proofs.items() if not proof.shown]
    size = sum(statement.path in unshown for statement in delta.changed)
    if size > CHANGED_STATEMENTS:
        message = f"{size} statements changed, and at most {CHANGED_STATEMENTS} can be weighed"
        for path in unshown:
            gaps[path].append(Gap(Reason.TOO_LARGE, message))
        unshown = []
    elif unshown:
        for path, gap in _risks(delta, proofs, elsewhere):
            if path in unshown:
                gaps[path].append(gap)

    words = words_near(delta)  # before the trees are instrumented
    probes = probes_for_change(delta, trees, unshown, context.first_probe, context.has_masked_output)
    if unshown:
        for side in Side:
            _guide_through(context.callers(), side, probes[side], sources[side], trees[side])
    plans = {side: build_plan(probes[side], sources[side], trees[side]) for side in Side}
    files = {
        path: FileAnalysis(proof.shown, proof.summary, tuple(gaps[path])) for path, proof in proofs.items()
    }
    return LanguageAnalysis(files, plans, words)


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


def _prove(file: FileChange, context: AnalysisContext) -> Proof:
    if file.old is None or file.new is None:
        return Proof(False, "the file is added or deleted")
    return prove(file.old, file.new, partial(context.is_mentioned_outside, [file.path]))


def _risks(delta: Delta, proofs: Mapping[str, Proof], elsewhere: Mentioned) -> Iterator[tuple[str, Gap]]:
    yield from single_token_edits(delta)
    yield from hazards(delta, elsewhere)
    # Two variables may be equal on every input that we try, so a mix-up is not left to the inputs.
    for path, proof in proofs.items():
        if proof.other_values and only_reroutes(delta):
            yield path, Gap(Reason.UNSEEN_EDIT, f"it only moves or renames, yet {proof.summary}")
