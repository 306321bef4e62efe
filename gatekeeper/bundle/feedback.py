"""What a model may be told of a verdict.

Not what a scenario printed or should have printed, which it could write into the code, and nothing that comes
from a hidden scenario. So this is built from names, inputs and line numbers, never from a report.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from unidiff.patch import PatchSet

from gatekeeper.core.encoding import for_display
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.core.wording import listed
from gatekeeper.patch.diff import split_lines

LONGEST = 600  # characters; keeps feedback from crowding the source out of a prompt
LONGEST_DETAILS = 4000  # a detail is left out and never cut, since the scan can't know half a secret
_CHANNELS = {
    "exit_code": "exit status",
    "file": "written files",
    "test": "the outcome of a test",
    "call": "what a caller sees",
    "api": "its name or parameters",
}


@dataclass(frozen=True)
class Feedback:
    brief: str
    details: str  # counterexamples and gaps
    inputs: tuple[Mapping[str, object], ...]  # the counterexamples again, for the secret scan


def for_retry(failures: Sequence[Verdict], has_hidden: bool) -> Feedback:
    """Of all the drafts of one round."""
    briefs = dict.fromkeys(feedback(verdict, has_hidden) for verdict in failures)
    details: dict[str, Mapping[str, object] | None] = {}
    for verdict in failures:
        for text, given in (*_counterexamples(verdict), *((gap, None) for gap in _gaps(verdict, has_hidden))):
            if sum(map(len, details)) + len(text) <= LONGEST_DETAILS:
                details[text] = given
    return Feedback(
        "\nSo was another: ".join(briefs), "\n".join(details), tuple(filter(None, details.values()))
    )


def _counterexamples(verdict: Verdict) -> Iterator[tuple[str, Mapping[str, object] | None]]:
    for drift in verdict.drift:
        if drift.scenario and not drift.hidden:
            written = json.dumps(drift.scenario, ensure_ascii=False)
            yield f"This input shows the change: {written}", drift.scenario
        elif drift.test and not drift.hidden:
            yield f"This test passed before the edit, and fails after it:\n{drift.test.rstrip()}", None


def _gaps(verdict: Verdict, has_hidden: bool) -> Iterator[str]:
    """A gap's own message may name a scenario or a value that it met, so beside hidden ones only its kind is told."""
    if verdict.status is not Status.UNPROVEN:
        return
    code = _lines_of(verdict.diff or b"")
    for file in verdict.files:
        for gap in file.open_gaps:
            line = code.get((gap.side, gap.line))
            where = f"At `{line}` in the {gap.side} code" if line else f"In {gap.function or file.path}"
            yield f"{where}: {gap.reason.meaning if has_hidden else gap.message}"


def _lines_of(diff: bytes) -> dict[tuple[str, int | None], str]:
    """By side and number. The model has never seen its edit applied, so a number alone tells it little."""
    found: dict[tuple[str, int | None], str] = {}
    for file in PatchSet([line.decode("latin-1") for line in split_lines(diff)]):
        for line in (line for hunk in file for line in hunk):
            for side, number in (("old", line.source_line_no), ("new", line.target_line_no)):
                if number:
                    found[side, number] = for_display(line.value.encode("latin-1")).strip()
    return found


def feedback(verdict: Verdict, has_hidden: bool) -> str:
    return _told(verdict, has_hidden)[:LONGEST]


def _told(verdict: Verdict, has_hidden: bool) -> str:
    match verdict.status:
        case Status.OK:
            return "the program behaves as before."
        case Status.DRIFT:
            return _drift(verdict)
        case Status.UNPROVEN:
            return _unproven(verdict, has_hidden)
        case Status.REFUSED:
            return verdict.message.partition("\n")[0]  # about the draft's own text; nothing has run
        case _:
            return "it could not be judged. Ask the user to run `gatekeeper doctor`."


def _drift(verdict: Verdict) -> str:
    told = []
    for drift in verdict.drift:
        if not drift.hidden:
            subject = {"derived": "an input derived from scenario", "call": "a call of"}.get(
                drift.kind, drift.kind
            )
            channels = dict.fromkeys(_CHANNELS.get(each.channel, each.channel) for each in drift.differences)
            told.append(f'{subject} "{drift.name}" differs in {listed(list(channels))}')
    return "the program's behaviour changed" + (f": {'; '.join(told[:5])}." if told else ".")


def _unproven(verdict: Verdict, has_hidden: bool) -> str:
    files = verdict.evidence.files if verdict.evidence and not has_hidden else ()  # their runs are in it too
    gaps = [gap for file in files for gap in file.gaps if gap.side == "new"]
    lines = sorted({line for gap in gaps for line in (gap.line, *gap.lines) if line})
    where = f" at line {listed([str(line) for line in lines])} of the edited file" if lines else ""
    return (
        f"the scenarios could not have noticed a mistake{where}. "
        "Change only code that they run, or move code without rewriting it."
    )
