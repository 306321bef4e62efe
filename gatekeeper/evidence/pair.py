"""The old and the new version side by side, and telling a real difference between them from noise."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from gatekeeper.core.change import Change, Side
from gatekeeper.core.verdict import Difference, Drift
from gatekeeper.fuzzing.harness import Harness, open_harness
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.reproducer import newly_named
from gatekeeper.fuzzing.inputs.shrinking import shrink
from gatekeeper.fuzzing.inputs.source import InputSource
from gatekeeper.languages.plan import ProbePlan
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.session import Session

Done = TypeVar("Done")

_SHRINK_TRIES = 80  # more seldom makes an input much smaller, and the user is waiting


@dataclass(frozen=True)
class VersionPair:
    session: Session
    source: InputSource
    harnesses: Mapping[Side, Harness]

    def both(self, work: Callable[[Harness], Done]) -> list[Done]:
        """What `work` gives for the old version and for the new. The two run at the same time."""
        return self.session.at_once(work, self.harnesses.values())

    def _steady_difference(self, run: Callable[[Harness], Result], times: int) -> tuple[Difference, ...]:
        """How the versions differ, if each gives the same result every time and the old one always ends."""
        olds: list[Result] = []
        news: list[Result] = []
        found: tuple[Difference, ...] = ()
        for _ in range(times):
            old, new = self.both(run)
            olds.append(old)
            news.append(new)
            is_steady = self.source.same(olds[0], old) and self.source.same(news[0], new)
            if not is_steady or old.ending != "exited":
                return ()
            found = self.source.differences(olds, new)
            if not found:
                break
        return found

    def differ_warm(self, given: Input, times: int) -> bool:
        return bool(self._steady_difference(lambda harness: harness.run(given).result, times))

    def differ_cold(self, given: Input, times: int) -> tuple[Difference, ...]:
        return self._steady_difference(lambda harness: harness.run_plain(given), times)

    def states_differ(self, given: Input, cold: bool) -> bool:
        """Whether the watched statements steadily see other values in the new version."""

        def state(harness: Harness) -> int:
            return harness.run(given, cold=cold).state

        old, new = self.both(state)
        return old != new and self.both(state) == [old, new]

    def counterexample(self, given: Input, timeout: float, hangs: bool) -> Drift | None:
        """Confirm a difference on the real files in cold processes, under the scenario's own `timeout`."""
        if not self.differ_cold(given.with_timeout(timeout), 1):
            return None
        small = given
        if not hangs:
            small = shrink(given, lambda each: self.differ_warm(each, 1), _SHRINK_TRIES)
        for form in (*self.source.reproducers(small), *self.source.reproducers(given)):
            form = form.with_timeout(timeout)
            if found := self.differ_cold(form, 2 if hangs else 3):
                scenario = form.scenario
                return Drift(
                    scenario.name, found, "derived", scenario.hidden, scenario=newly_named(form).as_json()
                )
        return None


@contextmanager
def open_pair(
    change: Change, baseline: Baseline, plans: Mapping[Side, ProbePlan], source: InputSource
) -> Iterator[VersionPair]:
    session = baseline.session
    with (
        open_harness(session, {}, plans[Side.OLD]) as old,
        open_harness(session, baseline.overlay(change), plans[Side.NEW]) as new,
        session.stopping_on_error(),
    ):
        pair = VersionPair(session, source, {Side.OLD: old, Side.NEW: new})
        if session.may_run_generated_inputs:
            pair.both(lambda harness: harness.warm_up(baseline.known_results()))
        yield pair
