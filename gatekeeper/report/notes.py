"""A verdict as findings at places in the repo, for annotations and SARIF."""

import posixpath
from dataclasses import replace

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchSet

from gatekeeper.core.encoding import for_display
from gatekeeper.core.results import ReviewResult
from gatekeeper.core.verdict import Status
from gatekeeper.report import listings
from gatekeeper.report.sarif import Note
from gatekeeper.report.text import as_lines
from gatekeeper.secrets.redaction import redacted


def as_notes(result: ReviewResult) -> list[Note]:
    """A gap is at its own line, and drift at the part at fault. All else goes at the first line that changed."""
    verdict = redacted(result.verdict)
    starts = _first_changed_lines(verdict.diff or b"")

    def note(rule: str, message: str, path: str, line: int | None = None) -> Note:
        from_top = posixpath.normpath(posixpath.join(result.project or ".", path))
        return Note(rule, message, from_top, line or starts.get(path), "warning" if verdict.ok else "error")

    if verdict.status not in (Status.OK, Status.UNPROVEN):
        lines = as_lines(replace(verdict, diff=None, sandbox=None), listings.of_review(result))
        culprits = [culprit for drift in verdict.drift for culprit in drift.at_fault]
        path = culprits[0].path if culprits else next(iter(starts), "oracles/scenarios.json")
        line = next(iter(culprits[0].lines), None) if culprits else None
        return [note(verdict.reason, "\n".join(lines), path, line)]
    notes = []
    for file in verdict.files:
        for gap in file.gaps:
            what_next = f"Waived: {gap.waiver.reason}" if gap.waiver else gap.advice
            message = f"{gap.message}. {what_next} (gap {gap.id})" if gap.id else gap.message
            notes.append(note(gap.reason, message, file.path, gap.line if gap.side == "new" else None))
    return notes


def _first_changed_lines(diff: bytes) -> dict[str, int]:
    """By path. Python files come first, as the likelier cause."""
    try:
        files = PatchSet(for_display(diff))
    except UnidiffParseError:
        return {}
    starts = {}
    for file in sorted(files, key=lambda file: not file.path.endswith(".py")):
        if len(file):
            hunk = file[0]
            context = next(at for at, line in enumerate(hunk) if not line.is_context)
            starts[file.path] = max(hunk.target_start + context, 1)
    return starts
