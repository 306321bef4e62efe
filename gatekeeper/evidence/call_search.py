"""The search for a difference among calls into a library, from the calls that its tests make."""

import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Gap
from gatekeeper.evidence.analyse import StaticAnalysis
from gatekeeper.evidence.confirming_calls import CallConfirmer
from gatekeeper.evidence.differential import DifferentialFuzzer
from gatekeeper.evidence.fuzz_result import FuzzResult
from gatekeeper.evidence.modules import Modules
from gatekeeper.evidence.pair import VersionPair
from gatekeeper.fuzzing.calls.api import Api
from gatekeeper.fuzzing.calls.arguments import Arguments
from gatekeeper.fuzzing.calls.edits import Edits
from gatekeeper.fuzzing.calls.facts import split
from gatekeeper.fuzzing.calls.planner import CallPlanner
from gatekeeper.fuzzing.calls.script import Reader, Script, Step, needs_of, orders_to_import, without_unbound
from gatekeeper.fuzzing.calls.seeds import made_up_scripts, read_scripts
from gatekeeper.fuzzing.calls.source import CallInputs
from gatekeeper.fuzzing.calls.values import Values
from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.fuzzing.harness import Harness, Isolation, Request
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.warm_up import warm_up
from gatekeeper.languages.python.helpers import REPLAY
from gatekeeper.oracle.suite import Captured

_MOST_SEEDS = 40  # each is run several times, and observed
_SEEDS_A_CALL = 3
_SECONDS_FOR_A_SCRIPT = 5
_BATCH = 200
_RESULT = re.compile(r"[a-z]+\d+")  # a variable of a script, as against an attribute of one


@dataclass(frozen=True)
class CallSearch:
    modules: Modules
    analysis: StaticAnalysis
    harnesses: Mapping[Side, Harness]
    api: Api
    captured: Captured
    deadline: float

    @cached_property
    def _reader(self) -> Reader:
        return Reader({*self.api.imports, *self.captured.imports})

    @cached_property
    def _scripts(self) -> list[Script]:
        return list(read_scripts(self._reader, self.captured.scripts))

    def warm_up(self) -> dict[Side, Coverage]:
        """Start a warm process on each side. Gives what importing the library reaches."""
        imports = sorted({*self.api.modules, *self.captured.imports} & self._reader.modules)
        scenario = self.modules.python(REPLAY, orders_to_import(imports))

        def prepare(harness: Harness) -> Coverage:
            run = harness.run(Input(scenario), Isolation.COLD)
            warm_up(harness, [(scenario, run.result)])
            return run.coverage

        reached = self.modules.baseline.session.at_once(prepare, self.harnesses.values())
        return dict(zip(self.harnesses, reached, strict=True))

    def of_public_api(self) -> FuzzResult | None:
        scripts = [
            without_unbound([step for step in script if not self._is_private(step)])
            for script in self._scripts
        ]
        return self._search(list(filter(None, scripts)), is_public=True)

    def of_private_functions(self) -> FuzzResult | None:
        """The tests' calls of what is no public API. Callers may never pass what we do, so a difference is a lead."""
        scripts = [script for script in map(self._private_part, self._scripts) if script]
        return self._search(scripts, is_public=False)

    def _private_part(self, script: Script) -> Script:
        targets: set[str] = set()
        for step in script:
            if self._is_private(step) or step.uses & targets:
                targets.add(step.variable)
        return needs_of(targets, script)

    def _is_private(self, step: Step) -> bool:
        named = [self.api.entries.get(node.text) for node in step.node.walk() if node.kind == "code"]
        return step.is_private or any(
            entry and entry.kind != "value" and not entry.is_public for entry in named
        )

    def _search(self, scripts: list[Script], is_public: bool) -> FuzzResult | None:
        """None if there is no call to start from."""
        random, dictionary = Random(0), Dictionary.of(self.analysis.words)
        arguments, values = Arguments(self.api, self._reader, scripts), Values(dictionary, random)
        edits = Edits(arguments, values, random)
        if is_public:
            scripts = scripts + made_up_scripts(arguments, edits, self._reader, self.modules.changed)
        replay = self.modules.python(REPLAY, seconds=_SECONDS_FOR_A_SCRIPT)
        calls = CallInputs(replay, edits, CallPlanner(edits, values, dictionary, random), random)
        pair = VersionPair(self.modules.baseline.session, calls, self.harnesses)
        inputs = {given.key: given for given in map(calls.input_of, scripts)}
        trials = self._steady_trials(pair, list(inputs.values()))
        near = [trial for trial in trials if self._nearness(trial)]
        if not (trials if is_public else near):
            return None
        calls.start_from(self._seeds(calls, trials), [trial.given for trial in near])
        confirmer = CallConfirmer(pair, calls, self.modules)
        result = DifferentialFuzzer(pair, confirmer, dictionary, self.deadline).run(self.analysis)
        lead = confirmer.lead
        if result.counterexample and not is_public:
            return FuzzResult.of_lead(
                f"old and new differ on a call that is no public API: {confirmer.last_calls}"
            )
        gaps = [Gap(Reason.STATE_DIFFERS, lead)] if lead else []
        return replace(
            result,
            gaps=(*result.gaps, *(("", gap) for gap in [*gaps, *self._not_compared(pair, calls, near)])),
        )

    def _steady_trials(self, pair: VersionPair, inputs: Sequence[Input]) -> list[Trial]:
        """Less the scripts that don't end, or whose results vary by themselves."""
        trials: list[Trial] = []
        for at in range(0, len(inputs), _BATCH):
            if trials and time.monotonic() > self.deadline:
                break
            for trial in pair.run_many([Request(given) for given in inputs[at : at + _BATCH]]):
                old, new = trial.runs[Side.OLD].result, trial.runs[Side.NEW].result
                has_run = old.ending == "exited" and split(old)[0]
                if has_run and (old == new or self._repeats(trial.given)):
                    trials.append(trial)
        return trials

    def _repeats(self, given: Input) -> bool:
        """In cold processes, since a hash or an address may well stay the same within a warm one."""
        first, second = (self.harnesses[Side.OLD].run(given, Isolation.COLD).result for _ in range(2))
        return first == second

    def _nearness(self, trial: Trial) -> int:
        return sum(len(run.coverage & self.harnesses[side].plan.focus) for side, run in trial.runs.items())

    def _seeds(self, calls: CallInputs, trials: Sequence[Trial]) -> list[Input]:
        """Those on which the versions differ, those that reach something new, and a few for each set of calls."""
        differing = [trial for trial in trials if not calls.same(trial.runs[Side.OLD].result, trial.result)]
        ranked = sorted(
            trials, key=lambda trial: (trial.result.crashed, -self._nearness(trial), trial.given.size)
        )
        pool = [trial for trial in ranked if self._nearness(trial)] or ranked
        novel, others = [], []
        reached = Coverage()
        counts: Counter[frozenset[str]] = Counter()
        for trial in pool:
            called = frozenset(step.key for step in calls.script_of(trial.given))
            counts[called] += 1
            if not trial.coverage <= reached:
                novel.append(trial)
                reached |= trial.coverage
            elif counts[called] <= _SEEDS_A_CALL:
                others.append(trial)
        chosen = dict.fromkeys([*differing[: _MOST_SEEDS // 4], *novel, *others])
        return [trial.given for trial in chosen][:_MOST_SEEDS]

    def _not_compared(self, pair: VersionPair, calls: CallInputs, near: Sequence[Trial]) -> list[Gap]:
        """A result with nothing to look at is a gap if the calls that lead to it reach the change."""
        opaque: dict[Script, str] = {}
        for trial in near:
            script = calls.script_of(trial.given)
            keys = {step.target: step.key for step in script}
            for fact in split(trial.result)[0]:
                maker = keys.get(fact.code, "an iterator")
                if fact.kind == "is opaque" and _RESULT.fullmatch(fact.code) and maker:
                    message = f"`{maker}` gives {fact.text}, which can't be compared"
                    opaque[_history_of(fact.code, script) or script] = message
        trials = pair.run_many([Request(calls.input_of(script)) for script in opaque])
        for trial, message in zip(trials, opaque.values(), strict=True):
            if self._nearness(trial):
                return [Gap(Reason.NOT_COMPARED, message)]
        return []


def _history_of(variable: str, script: Script) -> Script:
    """The steps that make it, with the other calls on the same objects."""
    objects = {step.variable for step in needs_of([variable], script)}
    return needs_of(objects | {step.variable for step in script if step.uses & objects}, script)
