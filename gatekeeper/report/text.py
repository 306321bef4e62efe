"""A verdict as lines for a terminal."""

import json
from collections.abc import Iterator

from gatekeeper.core.verdict import Drift, Evidence, FileEvidence, Verdict
from gatekeeper.core.wording import count, listed
from gatekeeper.report.visible import visible
from gatekeeper.secrets.redaction import redacted

_DRIFTS_IN_FULL = 5
_GAPS_SHOWN = 8


def as_lines(verdict: Verdict) -> list[str]:
    """The diff, what was found, and last the verdict with the next thing to do."""
    return visible("\n".join(_parts(redacted(verdict)))).split("\n")


def _parts(verdict: Verdict) -> Iterator[str]:
    if verdict.diff:
        yield verdict.diff.decode(errors="surrogateescape")
    yield from verdict.listing
    for position, drift in enumerate(verdict.drift):
        yield from _drift(drift, in_full=position < _DRIFTS_IN_FULL)
    if verdict.evidence:
        yield from _evidence(verdict.evidence)
    if verdict.sandbox and (verdict.diff is not None or verdict.sandbox == "none"):
        yield f"sandbox: {verdict.sandbox}"
    yield from (f"warning: {warning}" for warning in verdict.warnings)
    yield f"{verdict.word}: {verdict.message}"


def _drift(drift: Drift, in_full: bool) -> Iterator[str]:
    subject = "an input derived from scenario" if drift.kind == "derived" else drift.kind
    yield f'{subject} "{drift.name}" changed {listed([each.summary for each in drift.differences])}'
    if drift.cause:
        yield f"  cause: {drift.cause}"
    if not in_full:
        return
    for difference in drift.differences:
        if difference.lines:
            yield f"  {difference.summary}:"
            yield from (f"    {line}" for line in difference.lines)
    if drift.scenario:
        yield "  as a scenario, for oracles/scenarios.json:"
        yield f"    {json.dumps(drift.scenario)}"


def _evidence(evidence: Evidence) -> Iterator[str]:
    agreed = [count(evidence.scenarios, "scenario")]
    if evidence.checks:
        agreed.append(count(evidence.checks, "check"))
    if evidence.inputs:
        agreed.append(count(evidence.inputs, "derived input"))
    yield f"same result: {listed(agreed)}"
    for file in evidence.files:
        yield f"{file.path}: {'; '.join(_facts(file))}"
        for gap in file.gaps[:_GAPS_SHOWN]:
            yield f"  {gap.message}"
        if len(file.gaps) > _GAPS_SHOWN:
            yield f"  and {len(file.gaps) - _GAPS_SHOWN} more (--json lists all)"


def _facts(file: FileEvidence) -> Iterator[str]:
    if file.ran or not file.proof:
        yield "the patched copy ran" if file.ran else "the patched copy was not seen to run"
    if file.proof:
        yield f"shown: {file.proof}"
    if file.statements:
        yield f"{file.statements_run} of {count(file.statements, 'changed statement')} ran"
    if file.branches:
        yield f"{file.branches_run} of {count(file.branches, 'branch', 'branches')} taken"
    if file.faults:
        yield f"{file.faults_noticed} of {count(file.faults, 'planted fault')} noticed"
