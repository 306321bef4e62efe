"""Which statements of a file the scenarios run."""

from gatekeeper.fuzzing.harness import open_harness
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.languages.python.astdiff.statements import flatten
from gatekeeper.languages.python.detect import is_python
from gatekeeper.languages.python.probes import Plan, bit
from gatekeeper.languages.python.syntax.parsing import syntax_error, tree_of
from gatekeeper.oracle.baseline import Baseline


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
        baseline.session.workspace.scratch() as scratch,
        open_harness(baseline.project, scratch, {}, {path: (source, tree)}, plan) as harness,
    ):
        for each in baseline.expected:
            if hidden or not each.scenario.hidden:
                marks |= harness.run(Input(each.scenario)).marks
    return frozenset(s.line for s in statements if marks & bit(plan.ran.get(id(s.node), 0)))
