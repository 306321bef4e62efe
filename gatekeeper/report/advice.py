"""What a verdict was about, and the commands that its reader can run next. Every front end shows these."""

import json
import re
import shlex
from collections.abc import Iterator

from gatekeeper.core.verdict import Culprit, Drift, Judged, Verdict
from gatekeeper.core.wording import count, listed

_FILES_SHOWN = 12


def judged_line(judged: Judged) -> str:
    base = _short(judged.base)
    if judged.patch:
        what = f"the patch {judged.patch}" + (f" on {base}" if base else "")
    else:
        what = f"{_short(judged.head) or 'the working tree'} against {base}"
    return f"{what}: {listed(judged.files, _FILES_SHOWN) if judged.files else 'no file differs'}"


def culprit_line(culprit: Culprit) -> str:
    line = f":{culprit.lines[0]}" if culprit.lines else ""
    return f"{culprit.path}{line}" + (f", in {culprit.function}" if culprit.function else "")


def add_command(drift: Drift, judged: Judged | None) -> str:
    return f"{_add(judged)} --scenario {shlex.quote(json.dumps(drift.scenario))}"


def next_steps(verdict: Verdict) -> Iterator[tuple[str, str]]:
    """What to do about the evidence: each a sentence, and its command."""
    judged, evidence = verdict.judged, verdict.evidence
    if not evidence:
        return
    gaps = [gap for file in evidence.files for gap in file.open_gaps] if not verdict.ok else []
    if any(gap.advice.startswith("Add a scenario") for gap in gaps):
        yield (
            "This adds a scenario, and records it on the unpatched code. For several commands that share their "
            f"files, put --then between them.{landing(judged)}",
            f"{_add(judged)} -- COMMAND",
        )
    elif any(gap.advice.startswith("Add a test") for gap in gaps):
        where = (
            "land it on the base first, as a change of its own"
            if judged and judged.head
            else "commit it alone"
        )
        yield f"A new test counts only once the unpatched code has it, so {where}.", ""
    if evidence.closing_inputs:
        inputs = count(len(evidence.closing_inputs), "derived input")
        scenarios = "".join(
            f" --scenario {shlex.quote(json.dumps(each))}" for each in evidence.closing_inputs
        )
        # Whoever reads a verdict on commits may not have its receipt.
        command = _add(judged) + scenarios if judged and judged.head else "gatekeeper add"
        yield f"{inputs} saw what no scenario does. This keeps that in the oracle.{landing(judged)}", command


def landing(judged: Judged | None) -> str:
    return " It must land on the base first, as a change of its own." if judged and judged.head else ""


def _add(judged: Judged | None) -> str:
    base = _short(judged.base) if judged else None
    return f"gatekeeper add --base {base}" if base else "gatekeeper add"


def _short(commit: str | None) -> str | None:
    """A fork's job may have written it, and it goes into a command, so it must be a commit's id."""
    return commit[:10] if commit and re.fullmatch(r"[0-9a-f]{40,64}", commit) else None
