"""What a model may be told of a verdict.

Not what the program printed or should have printed, which it could write into the code, and nothing that
comes from a hidden scenario. So this is built from names, channels and line numbers, never from a report.
"""

from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.core.wording import listed

LONGEST = 600  # characters; keeps feedback from crowding the source out of a prompt
_CHANNELS = {
    "exit_code": "exit status",
    "file": "written files",
    "test": "the outcome of a test",
    "call": "what a caller sees",
    "api": "its name or parameters",
}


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
