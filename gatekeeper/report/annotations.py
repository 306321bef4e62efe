"""Workflow commands for GitHub Actions: writing ours, and keeping other text from being read as one."""

import re

from gatekeeper.core.results import ReviewResult
from gatekeeper.report.notes import as_notes
from gatekeeper.report.visible import visible

_MOST = 10  # GitHub drops any more of one level from a step


def as_annotations(result: ReviewResult) -> list[str]:
    commands = []
    for note in as_notes(result)[:_MOST]:
        title = _property(f"Gatekeeper: {note.rule}")
        place = f"file={_property(note.path)},line={note.line or 1}"
        commands.append(f"::{note.level} {place},title={title}::{_data(note.message[:4000])}")
    return commands


def inert(text: str) -> str:
    """A runner obeys `::` at the start of a line, and `##[` anywhere. JSON stays the same JSON."""
    return re.sub(r"(?m)^([^\S\n]*)::", r"\1\\::", text).replace("##[", r"##\u005b")


def _data(text: str) -> str:
    return inert(visible(text).replace("%", "%25").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
