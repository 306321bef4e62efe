"""The answer of `gatekeeper triggers`, as a result, as lines and as a drawing."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from gatekeeper.core.command_result import CommandResult, json_if
from gatekeeper.core.reasons import Reason
from gatekeeper.core.shebang import read_shebang
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.core.wording import listed
from gatekeeper.oracle.config import CONFIG
from gatekeeper.oracle.scenario import SCENARIOS
from gatekeeper.toolchain.audit.findings import Finding
from gatekeeper.toolchain.callgraph.facts import Script
from gatekeeper.toolchain.script_coverage import ScriptCoverage, ScriptSurvey

_FILLS = {
    "direct": "#b7e4c7",
    "inherited": "#d8f3dc",
    "own": "#cfe2ff",
    "on-paper": "#ffe8a1",
    "orphan": "#f8c6c9",
}
_UNCOVERED = ("on-paper", "orphan")


@dataclass(frozen=True)
class CoveredFile:
    path: str
    coverage: str
    via: tuple[str, ...]


@dataclass(frozen=True)
class TriggersResult(CommandResult):
    files: tuple[CoveredFile, ...]
    notes: tuple[str, ...]
    rules: tuple[str, ...]  # a [[trigger]] to paste, for each script that nothing verifies
    unparsed: tuple[Finding, ...]
    mermaid: str | None = json_if("mermaid")


def as_result(survey: ScriptSurvey) -> TriggersResult:
    uncovered = [each.script for each in survey.standings if each.coverage in _UNCOVERED]
    return TriggersResult(
        replace(_verdict(survey, uncovered), sandbox=survey.sandbox, warnings=survey.warnings),
        files=tuple(
            CoveredFile(each.script.path, each.coverage, tuple(each.via)) for each in survey.standings
        ),
        notes=tuple(_notes(survey)),
        rules=tuple(map(_rule, uncovered)),
        unparsed=tuple(survey.unparsed),
    )


def _verdict(survey: ScriptSurvey, uncovered: list[Script]) -> Verdict:
    if uncovered:
        message = (
            f"nothing re-verifies {listed([script.path for script in uncovered], 4)} after an edit. For each, add a "
            f"scenario that reaches it to {SCENARIOS}, or a [[trigger]] to {CONFIG}."
        )
        return Verdict(Status.FINDINGS, Reason.UNCOVERED, message)
    if survey.unparsed:
        message = f"{listed([each.path for each in survey.unparsed])} can't be parsed. Fix or waive that."
        return Verdict(Status.FINDINGS, Reason.UNPARSED, message)
    tally = Counter(each.coverage for each in survey.standings)
    kinds = listed([f"{tally[kind]} {kind}" for kind in ("direct", "inherited", "own") if tally[kind]])
    message = f"something re-verifies every script: {kinds}." if tally else "there is no script here."
    return Verdict(Status.OK, Reason.CLEAN, message)


def listing(result: TriggersResult, survey: ScriptSurvey) -> Iterator[str]:
    width = min(48, max((len(file.path) for file in result.files), default=0))
    for standing in survey.standings:
        yield f"{standing.coverage:9}  {standing.script.path:{width}}  {_why(standing, survey)}"
    for note in result.notes:
        yield f"note: {note}"
    yield from map(str, result.unparsed)
    if result.rules:
        yield ""
        yield f"# For {CONFIG}. Make each argv a command that fails when the script is broken."
    for rule in result.rules:
        yield f"{rule}\n"


def _why(standing: ScriptCoverage, survey: ScriptSurvey) -> str:
    names = listed([f'"{name}"' for name in standing.by], 3)
    match standing.coverage:
        case "direct":
            return f"started by {names}"
        case "inherited":
            return f"via {' -> '.join(standing.via)}"
        case "own":
            return f"trigger {names}"
        case "on-paper":
            return f"no scenario took the call at {listed(_idle_calls(standing, survey), 3)}"
    return "no caller and no trigger"


def _idle_calls(standing: ScriptCoverage, survey: ScriptSurvey) -> list[str]:
    return [
        f"{caller}:{line}" for (caller, to), line in survey.never_ran.items() if to == standing.script.path
    ]


def _notes(survey: ScriptSurvey) -> Iterator[str]:
    for standing in survey.standings:
        has_run = standing.coverage in ("direct", "inherited")
        if has_run and not standing.script.empty and (idle := _idle_calls(standing, survey)):
            calls = "that call never ran" if len(idle) == 1 else "those calls never ran"
            yield f"{standing.script.path} is also called at {listed(idle, 5)}, and {calls}."


def _rule(script: Script) -> str:
    if shebang := read_shebang(script.source):
        program = shebang.names[0]
    else:
        program = "python3" if script.language == "python" else "bash"
    path, argv = (json.dumps(value, ensure_ascii=False) for value in (script.path, [program, script.path]))
    return f"[[trigger]]\npath = {path}\nargv = {argv}"


def as_mermaid(survey: ScriptSurvey) -> str:
    """A solid arrow is a call that ran; a dotted one never did."""
    ids = {each.script.path: f"n{number}" for number, each in enumerate(survey.standings)}
    lines = []
    for each in survey.standings:
        label = re.sub(r"[^\w ./-]", lambda found: f"#{ord(found[0])};", each.script.path)
        lines.append(
            f'{ids[each.script.path]}["{label}<br>{each.coverage}"]:::{each.coverage.replace("-", "_")}'
        )
    for arrow, edges in (("-->", survey.ran), ("-.->", survey.never_ran)):
        lines += [f"{ids[a]} {arrow} {ids[b]}" for a, b in sorted(edges) if a in ids and b in ids]
    lines += [f"classDef {name.replace('-', '_')} fill:{fill},color:#000" for name, fill in _FILLS.items()]
    return "flowchart LR" + "".join(f"\n  {line}" for line in lines)
