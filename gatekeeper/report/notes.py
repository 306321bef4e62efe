"""A verdict as findings at places in the repo, for annotations and SARIF."""

import posixpath
from dataclasses import replace

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchSet

from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.report.sarif import Note
from gatekeeper.report.text import as_lines
from gatekeeper.secrets.redaction import redacted


def as_notes(verdict: Verdict) -> list[Note]:
    """A gap is at its own line. Drift and refusals have none, and go at the first line that changed."""
    verdict = redacted(verdict)
    starts = _first_changed_lines(verdict.diff or b"")
    level = "warning" if verdict.ok else "error"
    notes = [
        Note(gap.reason, gap.message, file.path, gap.line if gap.side == "new" else None, level)
        for file in (verdict.evidence.files if verdict.evidence else ())
        for gap in file.gaps
    ]
    if not verdict.ok and verdict.status is not Status.UNPROVEN:
        text = "\n".join(as_lines(replace(verdict, diff=None, sandbox=None)))
        notes = [Note(verdict.reason, text, next(iter(starts), "oracles/scenarios.json"))]
    project = str(verdict.details.get("project", "."))
    return [
        replace(
            note,
            path=posixpath.normpath(posixpath.join(project, note.path)),
            line=note.line or starts.get(note.path),
        )
        for note in notes
    ]


def _first_changed_lines(diff: bytes) -> dict[str, int]:
    """Python files come first, as the likelier cause."""
    try:
        files = PatchSet(diff.decode(errors="replace"))
    except UnidiffParseError:
        return {}
    return {
        file.path: max(
            file[0].target_start + next(at for at, line in enumerate(file[0]) if not line.is_context), 1
        )
        for file in sorted(files, key=lambda file: not file.path.endswith(".py"))
        if len(file)
    }
