"""Findings as SARIF 2.1.0, which code-scanning tools read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from urllib.parse import quote

from gatekeeper.report.visible import visible


@dataclass(frozen=True)
class Note:
    """One finding at one place. `path` counts from git's root."""

    rule: str
    message: str
    path: str
    line: int | None = None
    level: str = "error"  # or "warning", or "note"


def as_sarif(notes: Iterable[Note], rules: Mapping[str, str] | None = None) -> dict[str, object]:
    """`rules` says what each rule looks for."""
    notes = list(notes)
    described = {note.rule: note.rule for note in notes} | dict(rules or {})
    driver = {
        "name": "Gatekeeper",
        "version": version("patch-gatekeeper"),
        "rules": [{"id": rule, "shortDescription": _message(text)} for rule, text in described.items()],
    }
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": list(map(_result, notes))}],
    }


def _result(note: Note) -> dict[str, object]:
    place = {
        "artifactLocation": {"uri": quote(note.path, errors="surrogateescape")},
        "region": {"startLine": note.line or 1},
    }
    return {
        "ruleId": note.rule,
        "level": note.level,
        "message": _message(note.message),
        "locations": [{"physicalLocation": place}],
    }


def _message(text: str) -> dict[str, str]:
    """In SARIF's plain text, [words](target) is a link, and {0} a placeholder."""
    return {"text": visible(text).replace("](", r"\](").replace("{", "{{").replace("}", "}}")}
