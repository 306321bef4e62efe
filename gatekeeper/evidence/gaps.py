"""Making gaps fit to be settled by a reviewer: grouped by function, each with an id and something to do."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from gatekeeper.core.change import FileChange, Side
from gatekeeper.core.encoding import for_display
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Evidence, FileEvidence, Gap, GapWaiver, Part, PartState
from gatekeeper.core.wording import listed
from gatekeeper.languages.protocol import Home
from gatekeeper.languages.table import language_that_reads
from gatekeeper.workspace.sandbox import NO_SANDBOX

_ID_DIGITS = 16  # a waiver outlives a push, so it must be too costly to find other code with the same id
_LINES_QUOTED, _WIDTH = 4, 200
_ADVICE = {
    Reason.NOT_RUN: "Add a {example} that uses it; if one does, it is loading another copy of the file.",
    Reason.NOT_COVERED: "Add a {example} that gets there. If nothing can, waive this.",
    Reason.BRANCH_NOT_TAKEN: "Add a {example} that takes that way. If nothing can, waive this.",
    Reason.FAULT_SURVIVED: "Add a {example} whose output depends on it. If none can, waive this.",
    Reason.VALUE_NOT_SEEN: "Add a {example} that brings such a value there. If none can, waive this.",
    Reason.STATE_DIFFERS: "Undo that edit, or check by reading that no output can depend on it, and waive this.",
    Reason.UNSEEN_EDIT: "No {example} can settle this. Undo that edit, or check it by reading and waive this.",
    Reason.MASKED: 'Pin that output with a "seed" or a "clock" and drop the mask, or read the code and waive this.',
    Reason.NOT_CAPTURED: "Add a test that gets there by calls with plain values. If none can, waive this.",
    Reason.NOT_COMPARED: "Check by reading that the value is as before, and waive this.",
    Reason.NO_SANDBOX: NO_SANDBOX,
    Reason.NOT_PYTHON: "Only Python and shell can be weighed. Check it by reading, and waive this.",
    Reason.OUT_OF_TIME: "Raise --budget, or GATEKEEPER_BUDGET_SEC in CI and the service. Or make the step smaller.",
    Reason.TOO_LARGE: "Split it into smaller steps.",
    Reason.UNSTEADY: 'Give the scenarios a "seed" or a "clock", or mask what varies. If neither helps, waive this.',
}


def settleable(
    evidence: FileEvidence, file: FileChange, home_of: Callable[[Side, int], Home] | None, example: str
) -> FileEvidence:
    """The gaps come with the likeliest mistake first, and their functions keep that order.

    `example` is what the advice says to add: a scenario, or a test.
    """
    whole_file = Home(None, repr((file.old, file.new, file.old_mode, file.new_mode)))
    by_home: dict[Home, list[Gap]] = {}
    for gap in evidence.gaps:
        home = home_of(Side(gap.side), gap.line) if home_of and gap.line else whole_file
        by_home.setdefault(home, []).append(gap)
    gaps = []
    for home, its_gaps in by_home.items():
        seen: Counter[str] = Counter()
        for gap in _with_lines_merged(its_gaps):
            # Line numbers and counts are left out, since edits elsewhere change them.
            what = f"{gap.reason} {gap.side} {re.sub('[0-9]+', '', gap.message)}"
            seen[what] += 1
            text = ascii((file.path, home, what, seen[what], len(gap.lines)))
            identity = hashlib.sha256(text.encode()).hexdigest()[:_ID_DIGITS]
            advice = gap.advice or _ADVICE.get(gap.reason, "").replace("{example}", example)
            gaps.append(replace(_with_its_code(gap, file), id=identity, function=home.name, advice=advice))
    return replace(evidence, gaps=tuple(gaps), parts=_with_gaps(evidence.parts, gaps))


def _with_its_code(gap: Gap, file: FileChange) -> Gap:
    source = file.on(Side(gap.side))
    language = language_that_reads(file)
    if not gap.line or not source or not language:
        return gap
    lines = source.splitlines()
    numbers = [number for number in gap.lines or (gap.line,) if number <= len(lines)][:_LINES_QUOTED]
    code = tuple(f"{number} | {for_display(lines[number - 1]).strip()}"[:_WIDTH] for number in numbers)
    return replace(gap, message=language.as_written(gap.message, source, gap.line), code=code)


def _with_lines_merged(gaps: Sequence[Gap]) -> Iterable[Gap]:
    """Statements of one function that never ran are one gap, since one scenario most often runs them all."""
    for gap in gaps:
        alike = [
            each for each in gaps if each.reason == gap.reason == Reason.NOT_COVERED and each.side == gap.side
        ]
        lines = sorted({each.line or 0 for each in alike})
        if len(lines) < 2 and (not alike or gap is alike[0]):
            yield gap
        elif gap is alike[0]:
            version = "" if gap.side == Side.NEW else " of the old file"
            message = f"lines {listed([str(line) for line in lines], 8)}{version} never ran"
            yield replace(gap, message=message, line=lines[0], lines=tuple(lines))


def _with_gaps(parts: Sequence[Part], gaps: Sequence[Gap]) -> tuple[Part, ...]:
    """A gap that belongs to no function leaves nothing in the file tested."""
    names = {gap.function for gap in gaps}
    marked = []
    for part in parts:
        is_affected = part.state is PartState.TESTED and (part.name in names or None in names)
        marked.append(replace(part, state=PartState.GAP) if is_affected else part)
    known = {part.name for part in marked if part.state is PartState.GAP}
    for name in dict.fromkeys(gap.function for gap in gaps):
        if name not in known and (name or not known):
            marked.append(Part(name or "the whole file", PartState.GAP))
    return tuple(marked)


def with_waivers(evidence: Evidence, waivers: Mapping[str, GapWaiver]) -> Evidence:
    def waived(gap: Gap) -> Gap:
        return gap if gap.reason == Reason.NOT_INSTRUMENTED else replace(gap, waiver=waivers.get(gap.id))

    files = [replace(file, gaps=tuple(map(waived, file.gaps))) for file in evidence.files]
    return replace(evidence, files=tuple(files))
