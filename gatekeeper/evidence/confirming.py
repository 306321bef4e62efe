"""Telling a real difference between the versions from noise, and making a counterexample of it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from gatekeeper.core.change import Change, Side
from gatekeeper.core.verdict import Difference, Drift
from gatekeeper.evidence.pair import VersionPair
from gatekeeper.fuzzing.harness import Harness, Isolation
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.reproducer import as_scenario, self_contained
from gatekeeper.fuzzing.inputs.shrinking import shrink, without_needless_setup
from gatekeeper.oracle.result import PROCESSES, SLEEP, Result
from gatekeeper.workspace.files import Content, parents

_SHRINK_TRIES = 80  # more seldom makes an input much smaller, and the user is waiting
SEEN_BY_PROBES = {PROCESSES[0], SLEEP[0]}  # channels that the real files don't report
_NOT_IN_GOLD = (
    'gold holds no child processes, and sleeps only with a "clock", so this scenario will not catch it'
)
# Something for any kind of checker to remark on. In Python and in shell, it does nothing.
_ADDITION = b"\n#  TODO  x=1 ;\t" + b"long " * 30 + b"\n"


class Dismissed(Enum):
    """Why a difference is no counterexample."""

    SAME = auto()  # it did not come again
    UNSTEADY = auto()  # one version gives other results from run to run, or does not end
    CODE_AS_DATA = auto()  # the input points the program at the changed files
    OTHER_PROCESSES = auto()  # only the programs that they start differ, which may be to the same effect
    NOT_CONFIRMED = auto()  # the real files, in cold processes, agree


@dataclass(frozen=True)
class Differing:
    differences: tuple[Difference, ...]
    old: Result
    new: Result


class Confirmer(Protocol):
    def examine(self, given: Input, original: Input, hangs: bool) -> Drift | Dismissed:
        """The versions have differed once on `given`, which is derived from `original`."""


def steady_difference(
    pair: VersionPair, run: Callable[[Harness], Result], times: int
) -> Differing | Dismissed:
    """How the versions differ, if each gives the same result every time and the old one always ends."""
    source = pair.source
    olds: list[Result] = []
    news: list[Result] = []
    for _ in range(times):
        old, new = pair.both(run)
        olds.append(old)
        news.append(new)
        source.learn_noise(olds[0], old)
        if old.ending != "exited" or not source.same(olds[0], old) or not source.same(news[0], new):
            return Dismissed.UNSTEADY
        found = source.differences(olds, new)
        if not found:
            return Dismissed.SAME
    return Differing(found, old, new)


@dataclass(frozen=True)
class ScenarioConfirmer:
    pair: VersionPair
    change: Change
    read: Callable[[str], bytes | None]  # a file of the baseline

    def examine(self, given: Input, original: Input, hangs: bool) -> Drift | Dismissed:
        """The checks get dearer as they go."""
        isolation = Isolation.FORK if hangs else Isolation.BATCH
        found = steady_difference(self.pair, lambda harness: harness.run(given, isolation).result, 3)
        if isinstance(found, Dismissed):
            return found
        channels = {each.channel for each in found.differences}
        if channels == {PROCESSES[0]} and _programs(found.old) != _programs(found.new):
            return Dismissed.OTHER_PROCESSES
        if self._takes_code_as_data(given):
            return Dismissed.CODE_AS_DATA
        timeout = original.scenario.timeout_sec
        needs_probes = channels <= ({PROCESSES[0]} if given.scenario.clock else SEEN_BY_PROBES)
        if isinstance(self._cold(given.with_timeout(timeout), needs_probes, 1), Dismissed):
            return Dismissed.NOT_CONFIRMED
        candidates = [given]
        if found.new.ending == "exited":
            small = self._shrunk(given, original, channels)
            if not self._takes_code_as_data(small):
                candidates.insert(0, small)
        for candidate in candidates:
            for form in self_contained(candidate, self.read):
                form = form.with_timeout(timeout)
                confirmed = self._cold(form, needs_probes, 2 if hangs else 3)
                if isinstance(confirmed, Differing):
                    scenario = as_scenario(form, confirmed.old, confirmed.new).as_json()
                    cause = _NOT_IN_GOLD if needs_probes else None
                    name, hidden = form.scenario.name, form.scenario.hidden
                    return Drift(name, confirmed.differences, "derived", hidden, cause, scenario)
        return Dismissed.NOT_CONFIRMED

    def _cold(self, given: Input, needs_probes: bool, times: int) -> Differing | Dismissed:
        if needs_probes:
            return steady_difference(
                self.pair, lambda harness: harness.run(given, Isolation.COLD).result, times
            )
        return steady_difference(self.pair, lambda harness: harness.run_plain(given), times)

    def _shrunk(self, given: Input, original: Input, channels: set[str]) -> Input:
        def holds(smaller: Input) -> bool:
            found = steady_difference(self.pair, lambda harness: harness.run(smaller).result, 1)
            if isinstance(found, Dismissed):
                return False
            return {each.channel for each in found.differences} - SEEN_BY_PROBES == channels - SEEN_BY_PROBES

        tries = _SHRINK_TRIES if self.pair.isolation is not Isolation.COLD else _SHRINK_TRIES // 4
        return shrink(without_needless_setup(given, original, holds), holds, tries)

    def _takes_code_as_data(self, given: Input) -> bool:
        """Such as `lint .` does. Any patch then changes the result, and no user would call that a change."""
        changed = [file.path for file in self.change]
        steps = [Input(step) for step in given.scenario.each_step()]
        words = [
            step.path_of(word) for step in steps for word in (*step.arguments, *step.scenario.env.values())
        ]
        seen = self.pair.harnesses[Side.OLD].run(given, observe=True).observations
        accesses = seen.accesses if seen else []
        pointed_at = {*words, *(access.path for access in accesses if access.how == "listed")}
        named = [path for path in changed if pointed_at & {path, ".", *parents(path)}]
        if not named:
            return False
        if any(access.path in named and access.how != "looked" for access in accesses):
            return True
        # A child process may be what reads it, or the program may only ask for its size.
        project, old = self.pair.session.project, self.pair.harnesses[Side.OLD]
        longer = {
            project.from_top(file.path): Content(file.old + _ADDITION) for file in self.change if file.old
        }
        return not self.pair.source.same(old.run_plain(given), old.run_plain(given, longer))


def _programs(result: Result) -> list[bytes]:
    started = result.effects.get(PROCESSES)
    return [line.partition(b" ")[0] for line in started.data.splitlines()] if started else []
