"""Making a test of a difference between two versions of a library, or else a lead."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from gatekeeper.core.verdict import Drift
from gatekeeper.evidence.confirming import SEEN_BY_PROBES, Differing, Dismissed, steady_difference
from gatekeeper.evidence.modules import Modules
from gatekeeper.evidence.pair import VersionPair
from gatekeeper.fuzzing.calls.as_test import Writer
from gatekeeper.fuzzing.calls.facts import ILL_TYPED, first_mismatch, split
from gatekeeper.fuzzing.calls.script import Script, has_guess
from gatekeeper.fuzzing.calls.shrinking import shrink
from gatekeeper.fuzzing.calls.source import CallInputs
from gatekeeper.fuzzing.harness import Isolation
from gatekeeper.fuzzing.inputs.input import Input

_RUN_THE_TEST = (
    "__file__ = '<string>'\n{test}\n[each for name, each in [*globals().items()] if name[:5] == 'test_'][0]()"
)
_SECONDS_FOR_A_TEST = 20
_MOST_LEADS_SHRUNK = 3


@dataclass
class CallConfirmer:
    """A difference is drift only if a test shows it. One on an argument of an unknown type is a `lead`."""

    pair: VersionPair
    calls: CallInputs
    modules: Modules
    lead: str = ""  # in words
    last_calls: str = ""  # those of the last difference that was confirmed
    _leads: int = 0

    def examine(self, given: Input, original: Input, hangs: bool) -> Drift | Dismissed:
        script = self.calls.script_of(given)
        if has_guess(script) and self._leads >= _MOST_LEADS_SHRUNK:
            return Dismissed.SAME
        isolation = Isolation.FORK if hangs else Isolation.BATCH
        found = steady_difference(
            self.pair, lambda harness: harness.run(given, isolation).result, 1 if hangs else 3
        )
        if isinstance(found, Dismissed):
            return found
        if self._doubt(script, found) and self._leads >= _MOST_LEADS_SHRUNK:
            return Dismissed.SAME
        if not hangs:
            script = shrink(script, self.calls.edits, self._keeps(bool(self._doubt(script, found))))
        small = self.calls.input_of(script)
        if {each.channel for each in found.differences} <= SEEN_BY_PROBES:
            return self._as_lead(small, "in what they wait for or start")
        found = steady_difference(self.pair, lambda harness: harness.run_plain(small), 1 if hangs else 2)
        if isinstance(found, Dismissed):
            return Dismissed.NOT_CONFIRMED
        if doubt := self._doubt(script, found):
            return self._as_lead(small, doubt)
        name = next(step.key for step in reversed(script) if step.key)
        test = next(filter(self._holds, self._tests(Writer(script, name, self._has_pytest), found)), None)
        if not test:
            return self._as_lead(small, "in a way that no test showed again")
        self.last_calls = self.calls.shown(small)
        return Drift(name, found.differences, "call", test=test)

    @property
    def _has_pytest(self) -> bool:
        return self.modules.suite.check.runner == "pytest"

    def _as_lead(self, given: Input, how: str) -> Dismissed:
        self._leads += 1
        self.lead = self.lead or f"old and new differ {how}: {self.calls.shown(given)}"
        return Dismissed.SAME

    def _doubt(self, script: Script, found: Differing) -> str:
        mismatch = first_mismatch(split(found.old)[0], split(found.new)[0])
        if mismatch and mismatch.old and mismatch.old.kind == ILL_TYPED:
            return f"on a call that raised {mismatch.old.error_class} before"
        return "on a kind of argument that no test or annotation shows" if has_guess(script) else ""

    def _keeps(self, may_be_a_lead: bool) -> Callable[[Script], bool]:
        def holds(script: Script) -> bool:
            given = self.calls.input_of(script)
            found = steady_difference(self.pair, lambda harness: harness.run(given).result, 1)
            if isinstance(found, Dismissed) or found.new.ending != "exited":
                return False
            return may_be_a_lead or not self._doubt(script, found)

        return holds

    def _tests(self, writer: Writer, found: Differing) -> Iterator[str]:
        facts, rest = split(found.old)
        if found.new.ending != "exited":
            yield writer.for_ending(facts)
        elif mismatch := first_mismatch(facts, split(found.new)[0]):
            yield from writer.for_mismatch(mismatch)
        else:
            yield from writer.for_effects(facts, rest)

    def _holds(self, test: str) -> bool:
        """Whether it passes on the old code and fails on the new, each in a cold process."""
        given = Input(self.modules.python(_RUN_THE_TEST.format(test=test), seconds=_SECONDS_FOR_A_TEST))
        old, new = (
            (result.ending, result.exit_code)
            for result in self.pair.both(lambda harness: harness.run_plain(given))
        )
        return old == ("exited", 0) != new
