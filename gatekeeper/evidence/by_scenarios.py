"""The search that starts from the scenarios."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from gatekeeper.core.change import Change
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Gap
from gatekeeper.evidence.analyse import StaticAnalysis
from gatekeeper.evidence.confirming import ScenarioConfirmer
from gatekeeper.evidence.differential import DifferentialFuzzer
from gatekeeper.evidence.fuzz_result import FuzzResult
from gatekeeper.evidence.pair import VersionPair, open_pair
from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.fuzzing.harness import printed
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.reproducer import as_scenario, self_contained
from gatekeeper.fuzzing.inputs.source import ScenarioInputs
from gatekeeper.fuzzing.results import comparable
from gatekeeper.oracle.baseline import Baseline

_MOST_CLOSING_INPUTS = 5
_LARGEST_CLOSING_INPUT = 2000  # bytes that someone can still be asked to read


def fuzz(change: Change, baseline: Baseline, analysis: StaticAnalysis) -> FuzzResult:
    deadline = time.monotonic() + baseline.session.budget_seconds
    source = ScenarioInputs(baseline, analysis.code(change))
    with open_pair(change, baseline, analysis.plans, source) as pair:
        confirmer = ScenarioConfirmer(pair, change, baseline.read)
        fuzzer = DifferentialFuzzer(pair, confirmer, Dictionary.of(analysis.words), deadline)
        result = fuzzer.run(analysis)
        if not result.counterexample and not _are_probes_harmless(pair, baseline):
            message = "the script behaves differently with our probes in it, as one does that uses `set -x`"
            result |= FuzzResult(gaps=(("", Gap(Reason.UNSEEN_EDIT, message)),))
    closing = islice(_as_scenarios(fuzzer.closing, baseline), _MOST_CLOSING_INPUTS)
    return replace(result, closing_inputs=tuple(closing))


def _are_probes_harmless(pair: VersionPair, baseline: Baseline) -> bool:
    """A shell's probes are commands, put in by a grammar that is not the shell's own."""
    if not any(harness.plan.trace_readers for harness in pair.harnesses.values()):
        return True
    for scenario, known in baseline.known_results():
        expected = printed(comparable(baseline.project, scenario, known))
        runs = pair.run(Input(scenario)).runs.values()
        if not all(baseline.session.same(expected, printed(run.result)) for run in runs):
            return False
    return True


def _as_scenarios(trials: Sequence[Trial], baseline: Baseline) -> Iterator[Mapping[str, object]]:
    timeouts = {each.scenario.name: each.scenario.timeout_sec for each in baseline.expected}
    for trial in trials:
        given = trial.given.with_timeout(timeouts[trial.given.scenario.name])
        if not given.scenario.hidden and given.size <= _LARGEST_CLOSING_INPUT:
            *_, faithful = self_contained(given, baseline.read)
            yield as_scenario(faithful, trial.result, trial.result).as_json()
