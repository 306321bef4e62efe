"""The answer of `gatekeeper triggers`, as a verdict and as a drawing."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.core.wording import listed
from gatekeeper.oracle.config import CONFIG
from gatekeeper.oracle.scenario import SCENARIOS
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


def as_verdict(survey_scripts: ScriptSurvey) -> Verdict:
    bare = [each.script for each in survey_scripts.standings if each.coverage in _UNCOVERED]
    notes, rules = list(_notes(survey_scripts)), [_rule(script) for script in bare]
    width = min(48, max((len(each.script.path) for each in survey_scripts.standings), default=0))
    listing = [
        *(
            f"{s.coverage:9}  {s.script.path:{width}}  {_why(s, survey_scripts)}"
            for s in survey_scripts.standings
        ),
        *(f"note: {note}" for note in notes),
        *map(str, survey_scripts.unparsed),
        *(
            ["", f"# For {CONFIG}. Make each argv a command that fails when the script is broken."]
            if bare
            else []
        ),
        *(f"{rule}\n" for rule in rules),
    ]
    details = {
        "files": [
            {"path": s.script.path, "coverage": s.coverage, "via": list(s.via)}
            for s in survey_scripts.standings
        ],
        "notes": notes,
        "rules": rules,
        "unparsed": list(map(asdict, survey_scripts.unparsed)),
    }
    if bare:
        status, reason = Status.FINDINGS, Reason.UNCOVERED
        message = (
            f"nothing re-verifies {listed([script.path for script in bare], 4)} after an edit. For each, add a "
            f"scenario that reaches it to {SCENARIOS}, or a [[trigger]] to {CONFIG}."
        )
    elif survey_scripts.unparsed:
        status, reason = Status.FINDINGS, Reason.UNPARSED
        message = (
            f"{listed([each.path for each in survey_scripts.unparsed])} can't be parsed. Fix or waive that."
        )
    else:
        tally = Counter(each.coverage for each in survey_scripts.standings)
        status, reason = Status.OK, Reason.CLEAN
        kinds = listed([f"{tally[kind]} {kind}" for kind in ("direct", "inherited", "own") if tally[kind]])
        message = f"something re-verifies every script: {kinds}." if tally else "there is no script here."
    return Verdict(
        status,
        reason,
        message,
        sandbox=survey_scripts.sandbox,
        warnings=survey_scripts.warnings,
        details=details,
        listing=tuple(listing),
    )


def _why(standing: ScriptCoverage, survey_scripts: ScriptSurvey) -> str:
    names = listed([f'"{name}"' for name in standing.by], 3)
    match standing.coverage:
        case "direct":
            return f"started by {names}"
        case "inherited":
            return f"via {' -> '.join(standing.via)}"
        case "own":
            return f"trigger {names}"
        case "on-paper":
            return f"no scenario took the call at {listed(_idle_calls(standing, survey_scripts), 3)}"
    return "no caller and no trigger"


def _idle_calls(standing: ScriptCoverage, survey_scripts: ScriptSurvey) -> list[str]:
    return [
        f"{caller}:{line}"
        for (caller, to), line in survey_scripts.never_ran.items()
        if to == standing.script.path
    ]


def _notes(survey_scripts: ScriptSurvey) -> Iterator[str]:
    for standing in survey_scripts.standings:
        has_run = standing.coverage in ("direct", "inherited")
        if has_run and not standing.script.empty and (idle := _idle_calls(standing, survey_scripts)):
            calls = "that call never ran" if len(idle) == 1 else "those calls never ran"
            yield f"{standing.script.path} is also called at {listed(idle, 5)}, and {calls}."


def _rule(script: Script) -> str:
    shebang = re.match(
        r"#!\s*(?:\S*/env\s+(?:-S\s+)?)?(?:\S*/)?(\S+)", script.source[:200].decode(errors="replace")
    )
    program = shebang[1] if shebang else "python3" if script.language == "python" else "bash"
    path, argv = (json.dumps(value, ensure_ascii=False) for value in (script.path, [program, script.path]))
    return f"[[trigger]]\npath = {path}\nargv = {argv}"


def as_mermaid(survey_scripts: ScriptSurvey) -> str:
    """A solid arrow is a call that ran; a dotted one never did."""
    ids = {each.script.path: f"n{number}" for number, each in enumerate(survey_scripts.standings)}
    lines = []
    for each in survey_scripts.standings:
        label = re.sub(r"[^\w ./-]", lambda found: f"#{ord(found[0])};", each.script.path)
        lines.append(
            f'{ids[each.script.path]}["{label}<br>{each.coverage}"]:::{each.coverage.replace("-", "_")}'
        )
    for arrow, edges in (("-->", survey_scripts.ran), ("-.->", survey_scripts.never_ran)):
        lines += [f"{ids[a]} {arrow} {ids[b]}" for a, b in sorted(edges) if a in ids and b in ids]
    lines += [f"classDef {name.replace('-', '_')} fill:{fill},color:#000" for name, fill in _FILLS.items()]
    return "flowchart LR" + "".join(f"\n  {line}" for line in lines)
