"""Whether a file may be the target of a step."""

from gatekeeper.core import limits
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.core.wording import listed
from gatekeeper.languages.python.functions import functions_in
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.oracle.project import Project


def check_target(project: Project, target: str, function: str | None = None) -> None:
    """Quick, so that a mistake is named before any scenario runs. `target` counts from the project root."""
    if refusal := project.refuse_protected([target], "Name another file as the target."):
        raise GatekeeperError.of(refusal)
    source = project.read(target)
    if source is None:
        raise bad_target(f"{target} is not a source file of the project. Check the path.")
    if len(source) > limits.TARGET_BYTES:
        raise bad_target(f"{target} is over {limits.TARGET_BYTES // limits.MIB} MiB. Split it first.")
    if b"\0" in source:
        raise bad_target(f"{target} is binary, or UTF-16. Name a text file.")
    if function:
        _check_function(target, source, function)


def _check_function(target: str, source: bytes, function: str) -> None:
    functions = functions_in(target, source)
    if not any(each.is_called(function) for each in functions):
        longest = [each.name for each in sorted(functions, key=lambda each: -each.length)]
        advice = f"It has {listed(longest)}." if longest else "Drop --function."
        raise bad_target(f"{target} has no Python function called {function}. {advice}")


def source_of(baseline: Baseline, target: str) -> bytes:
    """The target as the baseline has it, which in a loop is not as the working tree has it."""
    source = baseline.read(target)
    if source is None:
        raise bad_target(f"{target} is not among the files that scenarios run on. Name another.")
    return source


def bad_target(message: str) -> GatekeeperError:
    return GatekeeperError(Status.USAGE, Reason.BAD_TARGET, message)
