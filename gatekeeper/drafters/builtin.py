"""The drafter that is no model: it ranks the blocks that the scenarios reach, and rope extracts one."""

from collections.abc import Iterator
from itertools import islice

from gatekeeper.bundle.task import Task
from gatekeeper.core.change import FileChange
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.drafters.candidates import SHORTEST_FUNCTION, Candidate, candidates
from gatekeeper.drafters.draft import Draft
from gatekeeper.drafters.extract import extract
from gatekeeper.drafters.naming import name_for
from gatekeeper.evidence.reached_lines import reached_lines
from gatekeeper.languages.protocol import Surroundings
from gatekeeper.languages.python.functions import functions_in
from gatekeeper.languages.python.proof import prove
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.patch.source import Source
from gatekeeper.patch.step import not_one_step

LOOK_AHEAD = 6  # extracts to make in search of one that the static proof can show


class Blocks:
    """The blocks of a run that have not been tried yet."""

    def __init__(self) -> None:
        self._tried: set[tuple[str, ...]] = set()

    def left(self, task: Task, reached: frozenset[int] | None) -> list[Candidate]:
        functions = [
            function
            for function in functions_in(task.target, task.source)
            if not task.function or function.is_called(task.function)
        ]
        ranked = candidates(Source.read(task.source).lines, functions, reached)
        return [each for each in ranked if (task.target, *each.key) not in self._tried]

    def cross_off(self, task: Task, candidate: Candidate) -> None:
        self._tried.add((task.target, *candidate.key))

    def extracted(self, task: Task, candidate: Candidate, name: str) -> FileChange | None:
        """rope's edit, if it makes one and that is a step forward."""
        change = extract(task, candidate, name)
        if isinstance(change, FileChange) and not not_one_step(change):
            return change
        self.cross_off(task, candidate)
        return None


def is_shown(change: FileChange) -> bool:
    """A forecast, for ranking. The gate asks again, knowing the project's other files."""
    return prove((change,), Surroundings()).shown


def nothing_left(task: Task, advice: str) -> Verdict:
    place = f"{task.function} in {task.target}" if task.function else task.target
    message = f"no block of {place} is left that is worth extracting. {advice}"
    return Verdict(Status.REFUSED, Reason.NOTHING_TO_DRAFT, message)


class BuiltinDrafter:
    name = "built-in (no model)"
    hint = ""

    def __init__(self) -> None:
        self._blocks = Blocks()

    def draft(self, task: Task, baseline: Baseline, last: Verdict | None) -> Draft | Verdict:
        reached = reached_lines(baseline, task.target, hidden=True)  # nothing here leaves the machine
        best = None
        for candidate, change in islice(self._extracts(task, reached), LOOK_AHEAD):
            if is_shown(change):
                best = candidate, change
                break
            best = best or (candidate, change)
        if best:
            self._blocks.cross_off(task, best[0])
            return Draft(best[1])
        if reached is not None and next(self._extracts(task, None), None):
            return Verdict(
                Status.UNPROVEN,
                Reason.NOT_REACHED,
                f"no scenario or test runs the blocks of {task.target} that are worth extracting. "
                "Add a test that does, or add a scenario to oracles/scenarios.json and run `gatekeeper record`.",
            )
        return nothing_left(
            task,
            f"The built-in drafter only splits Python functions of {SHORTEST_FUNCTION} lines or more; "
            "for other steps, name a model with --base-url and --model.",
        )

    def _extracts(self, task: Task, reached: frozenset[int] | None) -> Iterator[tuple[Candidate, FileChange]]:
        """Best first. One that overlaps an earlier one waits, since it would share that one's flaw."""
        lines = Source.read(task.source).lines
        given: list[Candidate] = []
        for candidate in self._blocks.left(task, reached):
            if any(candidate.overlaps(other) for other in given) or not (name := name_for(candidate, lines)):
                continue
            if change := self._blocks.extracted(task, candidate, name):
                given.append(candidate)
                yield candidate, change
