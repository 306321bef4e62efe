"""A verdict's diff as the rows of a table, with the evidence for each line."""

from collections.abc import Iterator
from dataclasses import dataclass

from unidiff.errors import UnidiffParseError
from unidiff.patch import Line, PatchedFile, PatchSet

from gatekeeper.core.encoding import decode_lossless
from gatekeeper.core.verdict import FileEvidence, Verdict

_KINDS = {"+": "added", "-": "removed", " ": "context"}


@dataclass(frozen=True)
class Mark:
    style: str = ""  # a class in style.css
    text: str = ""


@dataclass(frozen=True)
class Row:
    text: str
    kind: str = "hunk"  # for a header; for a line of code, one of _KINDS
    old: int | None = None
    new: int | None = None
    mark: Mark = Mark()


def diff_rows(verdict: Verdict) -> list[Row]:
    text = decode_lossless(verdict.diff or b"")
    try:
        files = PatchSet(text)
    except UnidiffParseError:  # withholding a secret of several lines breaks a hunk's counts
        return _header_rows(text)
    rows: list[Row] = []
    for file in files:
        rows += _file_rows(file, verdict)
    return rows


def _file_rows(file: PatchedFile, verdict: Verdict) -> Iterator[Row]:
    evidence = next((each for each in verdict.files if each.path == file.path), None)
    yield from _header_rows("".join(file.patch_info or ()))
    if len(file):
        yield Row(f"--- {file.source_file}")
        yield Row(f"+++ {file.target_file}")
    for hunk in file:
        yield Row(
            f"@@ -{hunk.source_start},{hunk.source_length} +{hunk.target_start},{hunk.target_length} @@"
        )
        for line in hunk:
            text = str(line).removesuffix("\n").removesuffix("\r")
            if line.line_type in _KINDS:
                mark = _blame(line, file.path, verdict) if verdict.drift else _mark(line, evidence)
                yield Row(text, _KINDS[line.line_type], line.source_line_no, line.target_line_no, mark)
            else:  # "No newline at end of file"
                yield Row(text)


def _header_rows(text: str) -> list[Row]:
    return [Row(line) for line in text.split("\n") if line]


def _blame(line: Line, path: str, verdict: Verdict) -> Mark:
    culprits = [culprit for drift in verdict.drift for culprit in drift.at_fault]
    if line.is_context:
        return Mark()
    if not culprits:
        return Mark("bad", "behaviour drifts")
    for culprit in culprits:
        is_whole = not culprit.lines and not culprit.old_lines
        is_within = line.target_line_no in culprit.lines or line.source_line_no in culprit.old_lines
        if culprit.path == path and (is_whole or is_within):
            return Mark("bad", "behaviour drifts")
    return Mark(text="not at fault for this drift")


def _mark(line: Line, evidence: FileEvidence | None) -> Mark:
    """A line's own gaps, or else what is known of its file's change as a whole."""
    gaps = evidence.gaps if evidence else ()
    numbers = {"old": line.source_line_no, "new": line.target_line_no}
    own = [
        "waived: " * bool(gap.waiver) + gap.message
        for gap in gaps
        if gap.line and numbers.get(gap.side) in (gap.line, *gap.lines)
    ]
    if own:
        return Mark("gap", "\n".join(own))
    if line.is_context:
        return Mark()
    if not evidence:
        return Mark(text="not checked")
    if not evidence.is_judged:
        return Mark(text="not judged")
    for gap in gaps:
        if gap.line is None:
            return Mark("gap", f"{'waived' if gap.waiver else 'unproven'}: {gap.reason}")
    if gaps:
        return Mark(text="no gap on this line")
    return Mark("good", "shown to be the same" if evidence.proof else "tested")
