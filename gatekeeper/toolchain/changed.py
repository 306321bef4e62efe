"""`check --changed`: the scenarios that may reach what differs from HEAD, and the triggers that are due."""

import os
import re
import stat
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from gatekeeper.core.command_result import not_in_json
from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.core.wording import count, listed
from gatekeeper.discovery.globs import matches
from gatekeeper.discovery.inventory import all_files
from gatekeeper.oracle.checking import CheckResult, run_checks, stale_gold_verdict
from gatekeeper.oracle.config import Check
from gatekeeper.oracle.expected import load_expected
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.rules import Trigger
from gatekeeper.oracle.runner import as_scenario
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.toolchain.callgraph.reach import Reach, is_loaded_unasked
from gatekeeper.toolchain.callgraph.scripts import load_toolchain
from gatekeeper.workspace import commits, files


@dataclass(frozen=True)
class ChangedResult(CheckResult):
    changed: tuple[str, ...]
    triggers: tuple[str, ...]  # those that were due
    doubt: str | None  # why everything ran, if it is not known what the changes reach
    all_scenarios: int = not_in_json(0)


def listing(result: ChangedResult) -> Iterator[str]:
    if result.changed:
        yield f"changed: {listed(result.changed)}"
    if result.doubt:
        yield f"ran everything, since {result.doubt}"
    elif result.scenarios:
        yield f"ran {len(result.scenarios)} of {count(result.all_scenarios, 'scenario')}: {listed(result.scenarios)}"
    if result.triggers:
        yield f"triggers due: {listed(result.triggers)}"


def check_changed(project: Project, progress: Progress) -> ChangedResult:
    expected = load_expected(project)
    checks = project.checks
    changed = _changes(project)
    due = [
        Check(trigger.name, trigger.argv, trigger.timeout_sec)
        for trigger in project.config.triggers
        if _is_due(trigger, project, changed)
    ]
    candidates = [*(each.scenario for each in expected), *map(as_scenario, checks)]
    chosen, doubt = _choose(project, candidates, changed) if changed else ([], None)
    edited = stale_gold_verdict(expected)
    scenarios = [each for each in expected if each.scenario in chosen]
    checks = tuple(check for check in checks if as_scenario(check) in chosen)
    if chosen or due:
        verdict = run_checks(project, scenarios, checks, due, progress).verdict
    else:
        message = (
            "nothing differs from HEAD and no trigger is due, so nothing ran. `gatekeeper check` runs all."
        )
        verdict = Verdict(Status.OK, Reason.CLEAN, message)
    return ChangedResult(
        edited if edited and verdict.ok else verdict,
        scenarios=tuple(each.scenario.name for each in scenarios),
        changed=tuple(changed),
        triggers=tuple(each.name for each in due),
        doubt=doubt,
        all_scenarios=len(expected),
    )


def _changes(project: Project) -> dict[str, bool]:
    """Each changed file, and whether only its content changed."""
    repo = project.repo
    if repo.attempt("rev-parse", "--verify", "--quiet", "HEAD").returncode:
        return dict.fromkeys(all_files(repo, project.root), False)
    return {
        project.from_root(path): bool(
            edit.old and edit.new and edit.old.mode == edit.new.mode != files.LINK_MODE
        )
        for path, edit in commits.edits(repo, "HEAD", None).items()
    }


def _choose(
    project: Project, candidates: Sequence[Scenario], changed: Mapping[str, bool]
) -> tuple[Sequence[Scenario], str | None]:
    """What must run; and if that is all of it for want of knowing better, why."""
    toolchain = load_toolchain(project.repo, project.root)
    for path, is_edit in changed.items():
        if not is_edit:
            return candidates, f"{path} was added, removed or changed in kind"
        if path not in toolchain.scripts:
            return candidates, f"{path} is not one of the scripts, and any scenario may read it"
        if is_loaded_unasked(path):
            return candidates, f"Python may import {path} by itself"
    reach = Reach(project.root, toolchain, all_files(project.repo, project.root))
    used = reach.of(Scenario("setup", project.config.setup))
    if used is None or not used.isdisjoint(changed):
        return candidates, "`setup` may use a changed file"
    reached = [(each, reach.of(each)) for each in candidates]
    for path in changed:
        is_own = any(matches(path, glob) for t in project.config.triggers if not t.glob for glob in t.paths)
        if not is_own and not any(found is None or path in found for _, found in reached):
            return candidates, f"nothing is known to reach {path}"
    return [each for each, found in reached if found is None or not found.isdisjoint(changed)], None


def _is_due(trigger: Trigger, project: Project, changed: Mapping[str, bool]) -> bool:
    if not trigger.glob:
        return any(matches(path, glob) for path in changed for glob in trigger.paths)
    # What piles up is often ignored by git, so the folder itself is read.
    fixed = re.split(r"[*?\[]", trigger.glob)[0]
    found = files.walk(str(project.root), fixed if fixed == trigger.glob else os.path.dirname(fixed))
    paths = (
        path for path, facts in found if not stat.S_ISDIR(facts.st_mode) and not path.startswith(".git/")
    )
    return sum(matches(path, trigger.glob) for path in paths) >= trigger.volume
