"""The drafter that is no model. It offers only steps that a maintainer is likely to want, and often has none."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from gatekeeper.bundle.task import Task
from gatekeeper.core.change import FileChange
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.drafters.blocks.annotations import types_for
from gatekeeper.drafters.blocks.candidates import LONG_FUNCTION, LOWEST_SCORE, Candidate, candidates
from gatekeeper.drafters.blocks.extract import extract
from gatekeeper.drafters.blocks.habits import Habits
from gatekeeper.drafters.blocks.naming import describe, is_free
from gatekeeper.drafters.blocks.vocabulary import vocabulary_of
from gatekeeper.drafters.draft import Draft, Failures
from gatekeeper.drafters.unused import removals
from gatekeeper.evidence.mentions import Mentions
from gatekeeper.evidence.reached_lines import reached_lines
from gatekeeper.evidence.surroundings import surroundings_of
from gatekeeper.languages.python.detect import is_python
from gatekeeper.languages.python.functions import functions_in
from gatekeeper.languages.python.proof import prove
from gatekeeper.languages.python.syntax.parsing import tree_of
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.patch.source import Source
from gatekeeper.patch.step import not_one_step

LOOK_AHEAD = 4  # extracts to make in search of one that the static proof can show; each proof takes time
MOST_REMOVALS = 8  # likewise, for removals


class Blocks:
    """The blocks of a run that have not been tried yet."""

    def __init__(self) -> None:
        self._tried: set[tuple[str, ...]] = set()

    def left(self, task: Task) -> Iterator[Candidate]:
        """Best first. A function that the user has named may be of any length."""
        functions = [
            function
            for function in functions_in(task.target, task.source)
            if not task.function or function.is_called(task.function)
        ]
        ranked = candidates(Source.read(task.source).lines, functions, 0 if task.function else LONG_FUNCTION)
        return (each for each in ranked if not self._tried or (task.target, *each.key) not in self._tried)

    def cross_off(self, task: Task, candidate: Candidate) -> None:
        self._tried.add((task.target, *candidate.key))

    def extracted(self, task: Task, candidate: Candidate, name: str) -> FileChange | None:
        """The edit, if there is one and it is a step forward."""
        change = extract(task, candidate, name)
        if isinstance(change, FileChange) and not not_one_step(change):
            return change
        self.cross_off(task, candidate)
        return None

    def named_extracts(self, task: Task) -> Iterator[tuple[Candidate, FileChange]]:
        """Best first. One that overlaps an earlier one waits, since it would share that one's flaw."""
        if not (functions := functions_in(task.target, task.source)):
            return
        source = Source.read(task.source)
        text = source.text
        habits = Habits.of(source.lines, functions)
        vocabulary = vocabulary_of(source.lines, tree_of(task.source))
        given: list[Candidate] = []
        for block in self.left(task):
            if block.score < LOWEST_SCORE and not task.function:
                return
            if any(map(block.overlaps, given)) or not (words := describe(block, source.lines, vocabulary)):
                continue
            name = habits.private_name(words, is_method="." in block.function.name)
            if not (is_free(name, text) and f"def {name[1:]}(" not in text and types_for(block) is not None):
                continue
            if change := self.extracted(task, block, name):
                given.append(block)
                yield block, change


def is_shown(change: FileChange, baseline: Baseline) -> bool:
    """A forecast of what the gate's static proof will say."""
    files = (change,)
    return prove(files, surroundings_of(files, files, baseline, Mentions(baseline, files))).shown


def nothing_left(task: Task, advice: str) -> Verdict:
    place = f"{task.function} in {task.target}" if task.function else task.target
    message = f"no step that is worth taking was found in {place}. {advice}"
    return Verdict(Status.REFUSED, Reason.NOTHING_TO_DRAFT, message)


class BuiltinDrafter:
    name = "built-in (no model)"
    hint = ""
    at_once = 1

    def __init__(self) -> None:
        self._blocks = Blocks()
        self._removals_tried: set[tuple[str, frozenset[bytes]]] = set()

    def draft(self, task: Task, baseline: Baseline, failures: Failures, count: int) -> list[Draft] | Verdict:
        step = self._removal(task, baseline) or self._extract(task, baseline)
        return step if isinstance(step, Verdict) else [Draft(step)]

    def _removal(self, task: Task, baseline: Baseline) -> FileChange | None:
        """No run can tell that code is unused, so a removal is offered only if it is shown."""
        if task.function or not is_python(task.target, task.source):
            return None
        for change in islice(self._untried_removals(task), MOST_REMOVALS):
            if not not_one_step(change) and is_shown(change, baseline):
                return change
        return None

    def _untried_removals(self, task: Task) -> Iterator[FileChange]:
        lines = Counter(task.source.splitlines())
        for change in removals(task):
            left = Counter((change.new or b"").splitlines())
            key = task.target, frozenset((lines - left) | (left - lines))  # it outlasts other steps
            if key not in self._removals_tried:
                self._removals_tried.add(key)
                yield change

    def _extract(self, task: Task, baseline: Baseline) -> FileChange | Verdict:
        """One that is shown needs only its file to run. Any other needs a scenario or a test that gets to it."""
        reached: frozenset[int] | None = None
        usable = []
        for block, change in islice(self._blocks.named_extracts(task), LOOK_AHEAD):
            if reached is None:  # nothing here leaves the machine, so hidden scenarios count
                reached = reached_lines(baseline, task.target, hidden=True) or frozenset()
            if reached and is_shown(change, baseline):
                usable = [(block, change)]
                break
            if block.first in reached:
                usable.append((block, change))
        if usable:
            block, change = usable[0]
            self._blocks.cross_off(task, block)
            return change
        if reached is not None:
            return Verdict(
                Status.UNPROVEN,
                Reason.NOT_REACHED,
                f"no scenario or test runs the blocks of {task.target} that are worth extracting. "
                "Add a test that does, or add a scenario to oracles/scenarios.json and run `gatekeeper record`.",
            )
        return nothing_left(
            task,
            "The built-in drafter removes unused imports, variables and private definitions. From a Python function of "
            f"{LONG_FUNCTION} lines or more, it extracts a block that does one thing, if it can tell what that is; "
            "a comment such as `# Parse the rows` helps. For other steps, name a model with --base-url and --model.",
        )
