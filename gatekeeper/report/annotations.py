"""Workflow commands for GitHub Actions: writing ours, and keeping other text from being read as one."""

import re

from gatekeeper.core.verdict import Verdict
from gatekeeper.report.notes import as_notes
from gatekeeper.report.visible import visible

_MOST = 10  # of one level, that a step may leave


def as_annotations(verdict: Verdict) -> list[str]:
    return [
        f"::{note.level} file={_property(note.path)},line={note.line or 1},"
        f"title={_property(f'Gatekeeper: {note.rule}')}::{_data(note.message[:4000])}"
        for note in as_notes(verdict)[:_MOST]
    ]


def inert(text: str) -> str:
    """A runner obeys `::` at the start of a line, and `##[` anywhere. JSON stays the same JSON."""
    return re.sub(r"(?m)^([^\S\n]*)::", r"\1\\::", text).replace("##[", r"##\u005b")


def _data(text: str) -> str:
    return inert(visible(text).replace("%", "%25").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
