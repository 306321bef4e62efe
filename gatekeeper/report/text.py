"""A verdict as lines for a terminal."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from gatekeeper.core.encoding import decode_lossless
from gatekeeper.core.verdict import Drift, Evidence, FileEvidence, Judged, PartState, Verdict
from gatekeeper.core.wording import count, listed
from gatekeeper.report.advice import add_command, culprit_line, judged_line, landing, next_steps
from gatekeeper.report.visible import visible
from gatekeeper.secrets.redaction import Redactor

_DRIFTS_IN_FULL = 5  # one mistake often fails every scenario, and their diffs would fill the screen
_GAPS_SHOWN = 8  # for one file, so that the verdict stays in sight
_PARTS_SHOWN = 6
_NAMES_SHOWN = 12


def as_lines(verdict: Verdict, listing: Iterable[str] = ()) -> list[str]:
    """The diff, the command's own `listing`, what was found, and last the verdict with the next thing to do."""
    redactor = Redactor.here()
    verdict = redactor.verdict(verdict)
    parts = []
    if verdict.diff:
        parts.append(decode_lossless(verdict.diff))
    parts += redactor.data(list(listing))
    parts += finding_lines(verdict, name_sandbox=verdict.diff is not None)
    parts.append(conclusion(verdict))
    return visible("\n".join(parts)).split("\n")


def recorded_lines(exit_codes: Mapping[str, int | None]) -> list[str]:
    """The listing of `record`, from the exit code in each gold file."""
    return [f"{path}: exit code {code}" for path, code in exit_codes.items()]


def conclusion(verdict: Verdict) -> str:
    return f"{verdict.word}: {verdict.full_message}"


def finding_lines(verdict: Verdict, name_sandbox: bool = False) -> Iterator[str]:
    """The drift, the evidence and the warnings of a redacted verdict. A missing sandbox is always named."""
    if verdict.judged:
        yield f"judged: {judged_line(verdict.judged)}"
    for position, drift in enumerate(verdict.drift):
        yield from drift_lines(drift, verdict.judged, in_full=position < _DRIFTS_IN_FULL)
    if verdict.evidence:
        yield from _evidence_lines(verdict.evidence)
    for sentence, command in next_steps(verdict):
        yield sentence
        if command:
            yield f"    {command}"
    if verdict.sandbox and (name_sandbox or verdict.sandbox == "none"):
        yield f"sandbox: {verdict.sandbox}"
    for warning in verdict.warnings:
        yield f"warning: {warning}"


def drift_lines(drift: Drift, judged: Judged | None = None, in_full: bool = True) -> Iterator[str]:
    subject = {"derived": "an input derived from scenario", "call": "a call of"}.get(drift.kind, drift.kind)
    yield f'{subject} "{drift.name}" changed {listed([each.summary for each in drift.differences])}'
    if drift.cause:
        yield f"  cause: {drift.cause}"
    if not in_full:
        return
    if drift.command:
        yield "  the input, to run in the project's root:"
        yield from (f"    {line}" for line in drift.command.split("\n"))
    for difference in drift.differences:
        if difference.lines:
            yield f"  {difference.summary}:"
        for line in difference.lines:
            yield f"    {line}"
    for culprit in drift.at_fault:
        yield f"  at fault: {culprit_line(culprit)}"
    if drift.scenario:
        yield f"  This adds the input to the oracle.{landing(judged)}"
        yield f"    {add_command(drift, judged)}"
    if drift.test:
        yield "  as a test, which passes without the patch:"
        yield from (f"    {line}".rstrip() for line in drift.test.splitlines())


def _evidence_lines(evidence: Evidence) -> Iterator[str]:
    agreed = [count(evidence.scenarios, "scenario")] if evidence.scenarios else []
    if evidence.checks:
        tests = f" of {count(evidence.tests, 'test')}" if evidence.tests else ""
        agreed.append(count(evidence.checks, "check") + tests)
    if evidence.inputs:
        agreed.append(count(evidence.inputs, "derived input"))
    yield f"same result: {listed(agreed)}"
    for file in evidence.files:
        if file.is_judged:
            yield f"{file.path}: {'; '.join(_file_facts(file))}"
            yield from _part_lines(file)
    if not_judged := [file.path for file in evidence.files if not file.is_judged]:
        yield f"not judged, since the program does not use them: {listed(not_judged, _NAMES_SHOWN)}"
    if evidence.failing_tests:
        yield f"set aside, since they fail already or are flaky: {listed(evidence.failing_tests, _NAMES_SHOWN)}"
    if evidence.tests_set_aside:
        yield f"set aside, since they name what is shown to be gone: {listed(evidence.tests_set_aside, _NAMES_SHOWN)}"


def _part_lines(file: FileEvidence) -> Iterator[str]:
    """The gaps by function, then what was tested, and last what was shown, if not all of the file was."""
    shown_gaps = file.gaps[:_GAPS_SHOWN]
    obstacles = {part.name: part.detail for part in file.parts if part.state is PartState.GAP and part.detail}
    for function, gaps in groupby(shown_gaps, lambda gap: gap.function):
        if function:
            yield (
                f"  {function}: not shown ({obstacles[function]})"
                if function in obstacles
                else f"  {function}:"
            )
        advised = set()
        for gap in gaps:
            indent = "    " if function else "  "
            yield f"{indent}gap {gap.id}: {gap.message}" if gap.id else f"{indent}{gap.message}"
            yield from (f"{indent}    {line}" for line in gap.code)
            if gap.waiver:
                yield f"{indent}  waived{f' by {gap.waiver.by}' if gap.waiver.by else ''}: {gap.waiver.reason}"
            elif gap.advice and gap.advice not in advised:
                advised.add(gap.advice)
                yield f"{indent}  {gap.advice}"
    if len(file.gaps) > _GAPS_SHOWN:
        yield f"  and {count(len(file.gaps) - _GAPS_SHOWN, 'more gap')} (--json lists all)"
    if file.proof:
        return
    tested = [part for part in file.parts if part.state is PartState.TESTED]
    for part in tested[:_PARTS_SHOWN]:
        yield f"  {part.name}: tested; not shown ({part.detail})"
    if len(tested) > _PARTS_SHOWN:
        yield f"  tested too: {listed([part.name for part in tested[_PARTS_SHOWN:]], _NAMES_SHOWN)}"
    if shown := [part.name for part in file.parts if part.state is PartState.SHOWN]:
        yield f"  shown: {listed(shown, _NAMES_SHOWN)}"


def _file_facts(file: FileEvidence) -> Iterator[str]:
    if file.ran:
        yield "the patched copy ran"
    elif not file.proof:
        yield "the patched copy was not seen to run"
    if file.proof:
        steps = file.proof.split("; ")
        more = f"; and {count(len(steps) - _PARTS_SHOWN, 'more step')}" if len(steps) > _PARTS_SHOWN else ""
        yield f"shown: {'; '.join(steps[:_PARTS_SHOWN])}{more}"
    if file.statements:
        yield f"{file.statements_run} of {count(file.statements, 'changed statement')} ran"
    if file.branches:
        yield f"{file.branches_run} of {count(file.branches, 'branch', 'branches')} taken"
    if file.faults:
        yield f"{file.faults_noticed} of {count(file.faults, 'planted fault')} noticed"
