"""Running candidates until the time is up, and keeping the few that show the most of a program."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.core.encoding import for_display
from gatekeeper.fuzzing.harness import Execution
from gatekeeper.fuzzing.results import is_cache
from gatekeeper.onboarding.candidates import Candidate
from gatekeeper.oracle.obstacles import obstacle
from gatekeeper.oracle.unfit import tells_place, why_unfit
from gatekeeper.strength.project_harness import ProjectHarness
from gatekeeper.strength.self_reading import reads_source

_BATCH = 4  # runs between two looks at the clock
_LONGEST_OUTPUT = 20_000  # bytes; keeps gold small enough to review


@dataclass(frozen=True)
class Tried:
    candidate: Candidate
    run: Execution

    @property
    def argv(self) -> tuple[str, ...]:
        return self.candidate.scenario.argv

    @property
    def is_fed(self) -> bool:
        return bool(self.candidate.scenario.stdin)

    @property
    def crashed(self) -> bool:
        return self.run.result.crashed

    @property
    def is_error(self) -> bool:
        """A linter's findings are no error, though it exits with 1."""
        result = self.run.result
        return bool(
            result.exit_code and (result.stderr.data or not result.stdout.data or result.exit_code > 1)
        )

    @property
    def works(self) -> bool:
        return (
            not self.is_error
            and not self.crashed
            and not any(step.exit_code for step in self.run.result.earlier)
        )

    @cached_property
    def written(self) -> dict[str, bytes]:
        """The files that it left, samples and caches aside."""
        fixtures = dict(self.candidate.given.fixtures)
        files = self.run.result.files.items()
        return {
            path: file.data for path, file in files if file and path not in fixtures and not is_cache(path)
        }

    @property
    def text(self) -> str:
        return for_display(self.run.result.stdout.data + self.run.result.stderr.data)

    @cached_property
    def outcome(self) -> object:
        result = self.run.result
        return (
            result.exit_code,
            result.stdout,
            result.stderr,
            tuple(self.written.items()),
            *result.effects.values(),
        )


class Picker:
    """Picks a few runs that together cover the most code: a greedy set cover, with no outcome twice."""

    def __init__(self, harness: ProjectHarness, reached: Coverage) -> None:
        self._harness = harness
        self.pool: list[Tried] = []
        self.taken: list[Tried] = []
        self.coverage = reached
        self.self_read: set[object] = set()  # outcomes that came of reading the source

    def run(self, candidates: Iterable[Candidate], seconds: float) -> list[Tried]:
        """As many as there is time for, and at least a few."""
        deadline = time.monotonic() + seconds
        waiting = list(candidates)
        done: list[Tried] = []
        while waiting and (not done or time.monotonic() < deadline):
            batch, waiting = waiting[:_BATCH], waiting[_BATCH:]
            trials = self._harness.run([candidate.given for candidate in batch])
            done += [Tried(each, trial.runs[Side.NEW]) for each, trial in zip(batch, trials, strict=True)]
        return done

    def offer(self, candidates: Iterable[Candidate], seconds: float) -> list[Tried]:
        """Run them, and add those that could be gold to the pool."""
        tried = self.run(candidates, seconds)
        self.pool += filter(self._is_fit, tried)
        return tried

    def _is_fit(self, tried: Tried) -> bool:
        result, session = tried.run.result, self._harness.session
        if why_unfit(result, session.sandbox) or tells_place(result, session.project.repo.top):
            return False
        if obstacle(session, tried.candidate.scenario, result):
            return False
        return all(len(each.data) <= _LONGEST_OUTPUT for each in result.streams().values() if each)

    def gain(self, tried: Tried) -> int:
        return len(tried.run.coverage - self.coverage)

    def take(self, is_wanted: Callable[[Tried], object]) -> bool:
        """Take the wanted one that runs the most new code, among those that end as none has yet."""
        seen = {each.outcome for each in self.taken}
        # Stdin that makes no difference to the outcome was not read.
        unfed = {(each.argv, each.outcome) for each in self.pool if not each.is_fed}
        read = (each for each in self.pool if not each.is_fed or (each.argv, each.outcome) not in unfed)
        fresh = [each for each in read if each.outcome not in seen and is_wanted(each)]
        for best in sorted(fresh, key=self.gain, reverse=True):
            if best.outcome in self.self_read or reads_source(self._harness, best.candidate.given):
                self.self_read.add(best.outcome)
            else:
                self.taken.append(best)
                self.coverage |= best.run.coverage
                return True
        return False


def coverage_of(tried: Iterable[Tried]) -> Coverage:
    coverage = Coverage()
    for each in tried:
        coverage |= each.run.coverage
    return coverage
