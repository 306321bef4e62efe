"""What the prompt says may be changed. It never forbids what the user has asked for."""

from collections.abc import Sequence

from gatekeeper.bundle.task import Task
from gatekeeper.core.wording import listed
from gatekeeper.languages.python.functions import Function

_ONLY_MOVE = "only move or rename code, since a rewrite can't be checked."


def scope(task: Task, functions: Sequence[Function], reached: frozenset[int] | None, oracle: str) -> str:
    """`oracle` is the word for what runs the code: "scenarios" or "tests"."""
    # A goal or a named function may lead anywhere in the file.
    is_directed = bool(task.goal or task.function)
    if reached is None or not functions:
        if is_directed:
            return f"Where the {oracle} do not run, {_ONLY_MOVE}"
        return f"Change only code that the {oracle} run."
    names = [function.name for function in functions if function.ran(reached)]
    if not names:
        return f"The {oracle} reach none of its functions. In those, {_ONLY_MOVE}"
    if task.goal or is_unreached(task, functions, reached):
        return f"The {oracle} reach these functions: {listed(names, most=100)}. In any other, {_ONLY_MOVE}"
    # The list may be cut short, and the function that was asked for must be on it.
    asked = [function.name for function in functions if task.function and function.is_called(task.function)]
    names.sort(key=lambda name: name not in asked)
    return f"The {oracle} reach these functions, so change no other: {listed(names, most=100)}."


def is_unreached(task: Task, functions: Sequence[Function], reached: frozenset[int]) -> bool:
    """Whether the task names a function that no scenario runs."""
    if not task.function:
        return False
    return any(function.is_called(task.function) and not function.ran(reached) for function in functions)
