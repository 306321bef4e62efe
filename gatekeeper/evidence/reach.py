"""Which statements of a file the scenarios run."""

from gatekeeper.baseline import Baseline
from gatekeeper.evidence.delta.statements import flatten
from gatekeeper.evidence.inputs.model import Input
from gatekeeper.evidence.plan import Plan, bit
from gatekeeper.evidence.rig import open_rig
from gatekeeper.patch.source import is_python
from gatekeeper.syntax.parsing import syntax_error, tree_of


def reached_lines(baseline: Baseline, path: str, *, hidden: bool = False) -> frozenset[int] | None:
    """The first line of each statement that runs; None if the file is not Python that we can read."""
    source = baseline.read(path)
    if source is None or not is_python(path, source) or syntax_error(source):
        return None
    tree, plan = tree_of(source), Plan()
    statements = flatten({path: tree}, "old")
    plan.cover([path], statements)
    marks = 0
    with (
        baseline.bench.workspace.scratch() as scratch,
        open_rig(baseline.project, scratch, {}, {path: (source, tree)}, plan) as rig,
    ):
        for each in baseline.expected:
            if hidden or not each.scenario.hidden:
                marks |= rig.run(Input(each.scenario)).marks
    return frozenset(s.line for s in statements if marks & bit(plan.ran.get(id(s.node), 0)))
