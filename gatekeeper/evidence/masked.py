"""Whether the effect of a change can land inside a mask, where no comparison sees it.

That is so if the changed statements handle values that differ from run to run, such as random ones, on an
input whose masked text differs from run to run too.
"""

from collections.abc import Sequence

from gatekeeper.evidence.pair import VersionPair
from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.fuzzing.harness import Execution, Isolation
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.oracle.session import wait_for_next_second

_MOST_INPUTS = 3
_RUNS = 4  # so that even a coin toss most likely falls both ways on one of the two sides


def input_with_masked_effect(pair: VersionPair, trials: Sequence[Trial]) -> Input | None:
    masks = pair.session.project.masks
    inputs = []
    for trial in trials:
        if any(run.sample and masks.masked(run.result) != run.result for run in trial.runs.values()):
            inputs.append(trial.given)
    inputs = inputs[:_MOST_INPUTS]
    if not inputs:
        return None
    first_runs = [_run_cold(pair, given) for given in inputs]
    wait_for_next_second()
    for given, first in zip(inputs, first_runs, strict=True):
        for _ in range(_RUNS - 1):
            for earlier, later in zip(first, _run_cold(pair, given), strict=True):
                if earlier.sample != later.sample and earlier.result != later.result:
                    return given
    return None


def _run_cold(pair: VersionPair, given: Input) -> list[Execution]:
    return pair.both(lambda harness: harness.run(given, Isolation.COLD))
