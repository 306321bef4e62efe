"""Scripts of calls, as the inputs of the search."""

from collections.abc import Container, Mapping, Sequence
from random import Random

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.core.verdict import Difference
from gatekeeper.fuzzing.calls.edits import Edits
from gatekeeper.fuzzing.calls.facts import FAILURES, ILL_TYPED, Fact, first_mismatch, split
from gatekeeper.fuzzing.calls.planner import CallPlanner
from gatekeeper.fuzzing.calls.script import Script, as_orders
from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.fuzzing.harness import Harness
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.mutator import Parent
from gatekeeper.fuzzing.inputs.planner import Promise
from gatekeeper.fuzzing.inputs.sweeps import Site
from gatekeeper.fuzzing.observations import Observations
from gatekeeper.oracle.compare import differences
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.scenario import Scenario

_WIDTH = 200


class CallInputs:
    """An `InputSource`, and its own maker of inputs. An input is the replaying command, with a script on stdin."""

    def __init__(self, replay: Scenario, edits: Edits, planner: CallPlanner, random: Random) -> None:
        self.random = random
        self.edits = edits
        self._replay = Input(replay)
        self._planner = planner
        self._scripts: dict[bytes, Script] = {}
        self._seeds: list[Input] = []
        self._near: list[Script] = []

    def input_of(self, script: Script) -> Input:
        orders = as_orders(script)
        self._scripts.setdefault(orders, script)
        return self._replay.with_text("", orders)

    def script_of(self, given: Input) -> Script:
        return self._scripts[given.scenario.stdin]

    def start_from(self, seeds: Sequence[Input], near: Sequence[Input]) -> None:
        """`near` are further inputs that reach the change."""
        self._seeds = list(seeds)
        self._near = list(map(self.script_of, near))
        self._planner.add(self._near)

    def seeds(self) -> list[Input]:
        return self._seeds

    def makers(self, dictionary: Dictionary) -> tuple["CallInputs", "CallInputs"]:
        return self, self

    def learn_words(self, dictionary: Dictionary, harness: Harness) -> None:
        """A library has no help text to learn from."""

    def texts(self, dictionary: Dictionary) -> list[bytes]:
        return []

    @property
    def swept_sites(self) -> set[Site]:
        return self._planner.swept_sites

    def learn(
        self, given: Input, sides: Mapping[Side, Observations], promise: Promise, goal_sites: Container[Site]
    ) -> Parent:
        self._planner.learn(self.script_of(given), sides, promise, goal_sites)
        return Parent(given)

    def next_input(self) -> Input | None:
        script = self._planner.next_script()
        return self.input_of(script) if script else None

    def mutate(self, parent: Parent) -> Input:
        """A script of the tests is a good parent even if it reaches nothing new, since its values are real."""
        is_from_tests = self._near and self.random.random() < 0.2
        script = self.random.choice(self._near) if is_from_tests else self.script_of(parent.given)
        return self.input_of(self.edits.mutate(script))

    def required(
        self, trial: Trial, ran: Sequence[Coverage], given: Input, dictionary: Dictionary
    ) -> list[Input]:
        return []

    def same(self, one: Result, other: Result) -> bool:
        """`one` is the earlier version's."""
        return one == other or not self.differences([one], other)

    def differences(self, olds: Sequence[Result], new: Result) -> tuple[Difference, ...]:
        (before, old_rest), (after, new_rest) = split(olds[-1]), split(new)
        if new.ending == "exited" and (mismatch := first_mismatch(before, after)):
            lines = f"- {_in_words(mismatch.old)}", f"+ {_in_words(mismatch.new)}"
            return (Difference("call", _what(mismatch.old, mismatch.new), lines),)
        if new.ending == "exited" and before and before[-1].kind == ILL_TYPED:  # both end in a traceback
            return ()
        return differences(old_rest, new_rest)

    def learn_noise(self, one: Result, other: Result) -> None:
        """A script whose results vary is passed over whole."""

    def shown(self, given: Input) -> str:
        codes = [step.code for step in self.script_of(given) if step.key][-4:]
        return "; ".join(codes)[-_WIDTH:]


def _what(old: Fact | None, new: Fact | None) -> str:
    kinds = {fact.kind for fact in (old, new) if fact}
    if kinds & {*FAILURES} and not any(fact and fact.error_class == "StopIteration" for fact in (old, new)):
        return "what it raises"
    if "warns" in kinds:
        return "its warnings"
    if "is shared" in kinds:
        return "whether its result is a copy"
    if old and old.code.startswith("operator.length_hint"):
        return "how far it has read an iterator"
    return "a value that the caller sees"


def _in_words(fact: Fact | None) -> str:
    if not fact:
        return "nothing of the kind"
    words = {"is": fact.text, "returns": "no exception", "is shared": "the same object as before"}
    text = words.get(fact.kind, f"{'warns' if fact.kind == 'warns' else 'raises'} {fact.text}")
    return text[:_WIDTH].replace("\n", "\\n")
