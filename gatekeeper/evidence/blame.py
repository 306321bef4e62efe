"""Finding the part of a change that a drift comes from, by taking back one part at a time."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from gatekeeper.core.change import Change, FileChange
from gatekeeper.core.verdict import Culprit, Drift
from gatekeeper.fuzzing.results import comparable
from gatekeeper.languages.table import language_that_reads
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.oracle.runner import as_scenario
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.scenario_file import parse_scenarios
from gatekeeper.oracle.shell_form import as_shell
from gatekeeper.patch.diff import Span, changed_spans, split_lines

_MOST_PARTS = 24  # each costs a run; a larger change is taken back file by file
_LONGEST_COMMAND = 20_000
# A function, class or constant, in Python or shell.
_DEFINED = re.compile(rb"(?m)(?:\b(?:def|class|function) +|^(?=\w+ *(?:[:=]|\(\))))(\w+)")


def explained(
    found: Sequence[Drift], change: Change, baseline: Baseline, not_judged: Collection[str]
) -> tuple[Drift, ...]:
    """Each with its input as shell commands, and the first with the parts at fault."""
    drifts: list[Drift] = []
    for drift in found:
        scenario = _scenario_of(drift, baseline)
        command = as_shell(scenario) if scenario and not drift.hidden else ""
        if 0 < len(command) <= _LONGEST_COMMAND:
            drift = replace(drift, command=command)
        if not drifts:
            drift = replace(drift, at_fault=_at_fault(drift, scenario, change, baseline, not_judged))
        drifts.append(drift)
    return tuple(drifts)


def _scenario_of(drift: Drift, baseline: Baseline) -> Scenario | None:
    if drift.scenario:
        return parse_scenarios(json.dumps([drift.scenario]), baseline.read)[0]
    known = {
        "scenario": [each.scenario for each in baseline.expected],
        "check": [as_scenario(check) for check in baseline.project.checks],
    }
    return next((each for each in known.get(drift.kind, ()) if each.name == drift.name), None)


def _at_fault(
    drift: Drift, scenario: Scenario | None, change: Change, baseline: Baseline, not_judged: Collection[str]
) -> tuple[Culprit, ...]:
    """A part is at fault if the drift goes away without it. Parts that need each other are blamed as their file."""
    files = [file for file in change if file.path not in not_judged]
    by_function = {culprit: rest for file in files for culprit, rest in _without_each_function(file).items()}
    by_file = {Culprit(file.path): replace(file, new=file.old, new_mode=file.old_mode) for file in files}
    for parts in (by_function, by_file):
        if len(parts) == 1:
            return tuple(parts)
        # A mix of the two versions is code that nobody wrote, like a mutant.
        if scenario and 1 < len(parts) <= _MOST_PARTS and baseline.session.may_run_generated_inputs:
            mixes = [
                tuple(rest if file.path == rest.path else file for file in change) for rest in parts.values()
            ]
            runs = baseline.session.run_each(
                [(scenario, baseline.overlay(each)) for each in ((), change, *mixes)]
            )
            old, new, *results = (comparable(baseline.project, scenario, run) for run in runs)
            if drift.kind == "check":
                is_mended = [bool(new.exit_code) and not result.exit_code for result in results]
            else:
                is_mended = [
                    not baseline.session.same(old, new) and baseline.session.same(old, each)
                    for each in results
                ]
            if any(is_mended):
                culprits = [culprit for culprit, mended in zip(parts, is_mended, strict=True) if mended]
                return _with_new_helpers(culprits, parts, change)
    return ()


def _with_new_helpers(
    culprits: list[Culprit], parts: Collection[Culprit], change: Change
) -> tuple[Culprit, ...]:
    """A new definition can't be taken back without the lines that use it, so it shares their fault."""
    lines = {file.path: split_lines(file.new or b"") for file in change}
    texts = {part: b"".join(lines[part.path][number - 1] for number in part.lines) for part in parts}
    for culprit in culprits:  # the list grows
        used = set(re.findall(rb"\w+", texts[culprit]))
        for part in parts:
            if (
                part not in culprits
                and not part.old_lines
                and used.intersection(_DEFINED.findall(texts[part]))
            ):
                culprits.append(part)
    return tuple(culprits)


def _without_each_function(file: FileChange) -> dict[Culprit, FileChange]:
    """The file's change, less all that it does to one function."""
    language = language_that_reads(file)
    if not language or file.old is None or file.new is None:
        return {Culprit(file.path): replace(file, new=file.old, new_mode=file.old_mode)}
    old, new = split_lines(file.old), split_lines(file.new)
    functions = language.functions(file.path, file.old), language.functions(file.path, file.new)
    spans: dict[str | None, list[Span]] = defaultdict(list)
    for a, b, c, d in changed_spans(old, new):
        written = next((line + 1 for line in range(c, d) if new[line].strip()), min(c + 1, d))
        name = next((name for name, lines in functions[0].items() if a < b and a + 1 in lines), None)
        name = name or next((name for name, lines in functions[1].items() if written in lines), None)
        spans[name].append((a, b, c, d))
    found = {}
    for name, its_spans in spans.items():
        lines = list(new)
        for a, b, c, d in reversed(its_spans):
            lines[c:d] = old[a:b]
        new_lines = tuple(line + 1 for _, _, c, d in its_spans for line in range(c, d))
        old_lines = tuple(line + 1 for a, b, _, _ in its_spans for line in range(a, b))
        found[Culprit(file.path, name, new_lines, old_lines)] = replace(file, new=b"".join(lines))
    return found
