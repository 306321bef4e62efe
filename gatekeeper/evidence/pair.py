"""The old and the new version side by side."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from gatekeeper.core.change import Change, Side
from gatekeeper.fuzzing.corpus import Trial
from gatekeeper.fuzzing.harness import Harness, Isolation, Request, open_harness
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.source import InputSource
from gatekeeper.fuzzing.warm_up import warm_up
from gatekeeper.languages.plan import ProbePlan
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.oracle.session import Session
from gatekeeper.workspace.scratch import Overlay

Done = TypeVar("Done")


@dataclass(frozen=True)
class VersionPair:
    session: Session
    source: InputSource
    harnesses: Mapping[Side, Harness]

    @property
    def isolation(self) -> Isolation:
        return max(harness.isolation for harness in self.harnesses.values())

    def both(self, work: Callable[[Harness], Done]) -> list[Done]:
        """What `work` gives for the old version and for the new. The two run at the same time."""
        return self.session.at_once(work, self.harnesses.values())

    def run_many(self, requests: Sequence[Request], isolation: Isolation = Isolation.BATCH) -> list[Trial]:
        olds, news = self.both(lambda harness: harness.run_many(requests, isolation))
        return [
            Trial(request.given, {Side.OLD: old, Side.NEW: new})
            for request, old, new in zip(requests, olds, news, strict=True)
        ]

    def run(self, given: Input, isolation: Isolation = Isolation.BATCH, observe: bool = False) -> Trial:
        return self.run_many([Request(given, observe=observe)], isolation)[0]


@contextmanager
def open_harnesses(
    session: Session, overlays: Mapping[Side, Overlay], plans: Mapping[Side, ProbePlan]
) -> Iterator[dict[Side, Harness]]:
    with (
        open_harness(session, overlays[Side.OLD], plans[Side.OLD], every_effect=True) as old,
        open_harness(session, overlays[Side.NEW], plans[Side.NEW], every_effect=True) as new,
        session.stopping_on_error(),
    ):
        yield {Side.OLD: old, Side.NEW: new}


@contextmanager
def open_pair(
    change: Change, baseline: Baseline, plans: Mapping[Side, ProbePlan], source: InputSource
) -> Iterator[VersionPair]:
    """With each side warmed up for the scenarios."""
    session = baseline.session
    with open_harnesses(session, {Side.OLD: {}, Side.NEW: baseline.overlay(change)}, plans) as harnesses:
        pair = VersionPair(session, source, harnesses)
        if session.may_run_generated_inputs:
            pair.both(lambda harness: warm_up(harness, baseline.known_results()))
        yield pair
