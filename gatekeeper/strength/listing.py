"""The oracle's strength, as lines for a terminal."""

from collections.abc import Iterator, Sequence

from gatekeeper.core.wording import count, listed
from gatekeeper.strength.measure import FileStrength, FunctionStrength

_NAMES_IN_BRIEF = 8  # keeps a file's summary to about one line for each rating
_FAULTS_SHOWN = 3  # for one function; the page and the JSON have all


def listing(files: Sequence[FileStrength], in_full: bool) -> Iterator[str]:
    for file in files:
        if file.loaded:
            yield from _file_lines(file, in_full)
        else:
            yield f"{file.path}: no scenario loads it, so no change to it can be accepted"


def figures(functions: Sequence[FunctionStrength]) -> str:
    ran = sum(len(function.lines_run) for function in functions)
    missed = sum(len(function.lines_missed) for function in functions)
    text = f"{ran} of {count(ran + missed, 'line')} ran"
    faults = [fault for function in functions for fault in function.faults]
    if faults:
        noticed = [fault for fault in faults if fault.noticed]
        text += f", {len(noticed)} of {count(len(faults), 'planted fault')} noticed"
    return text


def _file_lines(file: FileStrength, in_full: bool) -> Iterator[str]:
    def names(rating: str) -> str:
        found = [function.name for function in file.functions if function.rating == rating]
        return listed(found, len(found) if in_full else _NAMES_IN_BRIEF) if found else ""

    yield f"{file.path}: {figures(file.functions)}"
    if safe := names("safe"):
        yield f"  safe to rewrite: {safe}"
    for function in file.functions:
        if function.rating == "partial":
            yield f"  partly seen: {function.name} (line {function.line}): {figures([function])}"
            if in_full:
                yield from _what_is_unseen(function)
    if unseen := names("unseen"):
        yield f"  extracts and renames only: {unseen}"


def _what_is_unseen(function: FunctionStrength) -> Iterator[str]:
    if function.lines_missed:
        yield f"      never ran: line {listed([str(line) for line in function.lines_missed])}"
    unnoticed = [fault for fault in function.faults if not fault.noticed]
    for fault in unnoticed[:_FAULTS_SHOWN]:
        yield f"      {fault.message}"
