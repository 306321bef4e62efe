"""The old and the new version side by side, and telling a real difference between them from noise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from gatekeeper.core.verdict import Difference, Drift
from gatekeeper.fuzzing.harness import Harness
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.reproducer import newly_named, self_contained
from gatekeeper.fuzzing.inputs.shrinking import shrink
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.oracle.compare import differences, masked_differences
from gatekeeper.oracle.result import Result

Done = TypeVar("Done")

_SHRINK_TRIES = 80


@dataclass(frozen=True)
class VersionPair:
    baseline: Baseline
    old: Harness
    new: Harness

    def both(self, work: Callable[[Harness], Done]) -> list[Done]:
        return self.baseline.session.workspace.at_once(work, (self.old, self.new))

    def steady_difference(self, run: Callable[[Harness], Result], times: int) -> tuple[Difference, ...]:
        """How the versions differ, if each gives the same result every time and the old one always ends."""
        masks = self.baseline.project.masks
        olds: list[Result] = []
        news: list[Result] = []
        found: tuple[Difference, ...] = ()
        for _ in range(times):
            old, new = self.both(run)
            olds.append(old)
            news.append(new)
            unsteady = any(masks.masked(runs[0]) != masks.masked(runs[-1]) for runs in (olds, news))
            if unsteady or old.ending != "exited":
                return ()
            found = differences(masks.masked(old), masks.masked(new)) or masked_differences(masks, olds, new)
            if not found:
                break
        return found

    def differ_warm(self, given: Input, times: int) -> bool:
        return bool(self.steady_difference(lambda harness: harness.run(given).result, times))

    def differ_cold(self, given: Input, times: int = 3) -> tuple[Difference, ...]:
        return self.steady_difference(lambda harness: harness.run_plain(given), times)

    def states_differ(self, given: Input, cold: bool) -> bool:
        """Whether the watched statements steadily see other values in the new version."""
        first, second = (self.both(lambda harness: harness.run(given, cold=cold).state) for _ in range(2))
        return first == second and first[0] != first[1]

    def counterexample(self, given: Input, timeout: float, hangs: bool) -> Drift | None:
        """Confirm a difference on the real files in cold processes, under the scenario's own `timeout`."""
        if not self.differ_cold(given.with_timeout(timeout), 1):
            return None
        small = given if hangs else shrink(given, lambda each: self.differ_warm(each, 1), _SHRINK_TRIES)
        forms: Sequence[Input] = [
            form for each in (small, given) for form in self_contained(each, self.baseline.read)
        ]
        for form in (form.with_timeout(timeout) for form in forms):
            if found := self.differ_cold(form, 2 if hangs else 3):
                scenario = form.scenario
                return Drift(
                    scenario.name, found, "derived", scenario.hidden, scenario=newly_named(form).as_json()
                )
        return None
