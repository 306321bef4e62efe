"""Trying candidates in a scratch tree, and keeping the few that show the most of a program."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.core.encoding import for_display
from gatekeeper.discovery.entrypoints import EntryPoint
from gatekeeper.fuzzing.harness import Execution
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.onboarding.candidates import Candidate, basics, with_flags, with_inputs
from gatekeeper.onboarding.samples import Sample
from gatekeeper.oracle.obstacles import obstacle
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.session import Session
from gatekeeper.oracle.unfit import tells_place, why_unfit
from gatekeeper.strength.project_harness import ProjectHarness
from gatekeeper.strength.self_reading import reads_source

_FEWEST = 3  # scenarios; keeps a program whose coverage can't be measured from getting only one
_MOST = 7  # keeps the first oracle short enough to read
_SECONDS = 20  # keeps a slow program from holding `init` up: it gets fewer tries
_BATCH = 4  # runs between two looks at the clock
_LONGEST_OUTPUT = 20_000  # bytes; keeps gold small enough to review
_ERRORS = ("bad_option", "missing_file", "no_arguments")


@dataclass(frozen=True)
class Tried:
    candidate: Candidate
    run: Execution

    @property
    def argv(self) -> tuple[str, ...]:
        return self.candidate.given.scenario.argv

    @property
    def is_fed(self) -> bool:
        return bool(self.candidate.given.scenario.stdin)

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
    def outcome(self) -> object:
        return (
            self.run.result.exit_code,
            self.run.result.stdout,
            self.run.result.stderr,
            tuple(self.run.result.files),
        )


def choose(
    harness: ProjectHarness,
    entry: EntryPoint,
    examples: Sequence[tuple[tuple[str, ...], bytes]],
    samples: Sequence[Sample],
) -> list[Candidate] | str:
    """Its scenarios, or else why it has none."""

    deadline = time.monotonic() + _SECONDS

    def try_in_time(candidates: Sequence[Candidate]) -> list[Tried]:
        done: list[Tried] = []
        for start in range(0, len(candidates), _BATCH):
            if done and time.monotonic() >= deadline:
                break
            batch = candidates[start : start + _BATCH]
            trials = harness.run([candidate.given for candidate in batch])
            for candidate, trial in zip(batch, trials, strict=True):
                done.append(Tried(candidate, trial.runs[Side.NEW]))
        return done

    first = try_in_time(list(basics(entry, examples)))
    asked = first[0].run.result
    if problem := why_unfit(asked, harness.session.sandbox):
        return problem
    dictionary = Dictionary()
    dictionary.add_families(harness.program.families())
    dictionary.add_help(for_display(asked.stdout.data + asked.stderr.data))
    # A script that takes no notice of its arguments, or hangs without some, is not worth a hundred runs.
    is_deaf = len({each.outcome for each in first}) == 1 or any(
        each.run.result.ending != "exited" for each in first[:2]
    )
    pool = first + try_in_time(list(with_inputs(entry, dictionary, samples[-1:] if is_deaf else samples)))
    picker = _Picker(harness, [each for each in pool if _is_fit(each, harness.session)])
    picker.take(lambda each: each.candidate.role == "help" and not each.crashed)
    picker.take(lambda each: each.candidate.role == "example" and not each.is_error)
    picker.take(lambda each: not each.is_error and not each.is_fed and _says_something(each))
    picker.take(lambda each: not each.is_error and each.is_fed and _says_something(each))
    working = [each for each in picker.taken if not each.is_error and each.candidate.role != "help"]
    if not picker.take(lambda each: each.is_error and each.candidate.role in _ERRORS and not each.crashed):
        picker.take(lambda each: each.is_error and each.candidate.role in _ERRORS)
    if working:
        best = max(working, key=lambda each: len(each.run.coverage))
        picker.pool += [
            each
            for each in try_in_time(list(with_flags(entry, dictionary, best.candidate)))
            if _is_fit(each, harness.session)
        ]
    while len(picker.taken) < _MOST and picker.take(lambda each: not each.crashed and picker.gain(each) > 0):
        pass
    while len(picker.taken) < _FEWEST and picker.take(lambda each: not each.crashed):
        pass
    if picker.self_read and not picker.taken:
        return "its output depends on the project's own source. Write one that runs it on a folder of samples"
    chosen = (_not_as_code(each, harness) for each in picker.taken)
    return [with_contract(each.candidate, each.run.result) for each in chosen]


def _not_as_code(tried: Tried, harness: ProjectHarness) -> Tried:
    """With a `.py` sample named `.txt`, if that runs the same: the repo's linters and formatters would go for it."""
    given = tried.candidate.given
    for path, data in (fixture for fixture in given.fixtures if fixture[0].endswith(".py")):
        text = path.removesuffix(".py") + ".txt"
        renamed = replace(given.with_arguments(*given.arguments_with(text)), fixtures=((text, data),))
        run = harness.run([renamed])[0].runs[Side.NEW]
        printed = run.result.stdout.data.replace(os.fsencode(text), os.fsencode(path))
        if run.coverage == tried.run.coverage and printed == tried.run.result.stdout.data:
            return Tried(replace(tried.candidate, given=renamed), run)
    return tried


def _is_fit(tried: Tried, session: Session) -> bool:
    result = tried.run.result
    if why_unfit(result, session.sandbox) or tells_place(result, session.project.repo.top):
        return False
    if obstacle(session, tried.candidate.given.scenario, result):
        return False
    return len(result.stdout.data) <= _LONGEST_OUTPUT


def _says_something(tried: Tried) -> bool:
    return bool(tried.run.result.stdout.data or tried.run.result.files)


class _Picker:
    """Picks a few runs that together cover the most code: a greedy set cover, with no outcome twice."""

    def __init__(self, harness: ProjectHarness, pool: list[Tried]) -> None:
        self._harness = harness
        self.pool = pool
        self.taken: list[Tried] = []
        self._coverage = Coverage()
        self.self_read: set[object] = set()  # outcomes that came of reading the source

    def gain(self, tried: Tried) -> int:
        return len(tried.run.coverage - self._coverage)

    def take(self, is_wanted: Callable[[Tried], bool]) -> bool:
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
                self._coverage |= best.run.coverage
                return True
        return False


def with_contract(candidate: Candidate, result: Result) -> Candidate:
    """With the files that it was seen to write as its contract."""
    given = candidate.given
    written = tuple(path for path in result.files if path not in dict(given.fixtures))
    scenario = replace(given.scenario, files=written[:10])
    if result.crashed:
        scenario = replace(
            scenario, ignore=("frames",), reason="it ends in a traceback, whose lines a refactor moves"
        )
    return replace(candidate, given=replace(given, scenario=scenario))
