"""Which statements of a file the scenarios and the tests run."""

from gatekeeper.core.coverage import Coverage
from gatekeeper.fuzzing.harness import open_harness
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.languages.python.detect import is_python
from gatekeeper.languages.python.syntax.parsing import syntax_error
from gatekeeper.languages.python.whole_program import probe_program
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.oracle.runner import as_scenario


def reached_lines(baseline: Baseline, path: str, *, hidden: bool = False) -> frozenset[int] | None:
    """The first line of each statement that runs; None if the file is not Python that we can read."""
    source = baseline.read(path)
    if source is None or not is_python(path, source) or syntax_error(source):
        return None
    program = probe_program({path: source})
    coverage = Coverage()
    with open_harness(baseline.session, {}, program.plan) as harness:
        for each in baseline.expected:
            if hidden or not each.scenario.hidden:
                coverage |= harness.run(Input(each.scenario)).coverage
        for suite in baseline.suites:
            coverage |= harness.run(Input(as_scenario(suite.check))).coverage
    return frozenset(statement.line for statement in program.statements if program.ran(statement, coverage))
