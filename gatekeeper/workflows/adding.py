"""Adding inputs to the oracle while a patch is in the way: they are recorded on the code from before it."""

import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from gatekeeper.core.command_result import CommandResult, not_in_json
from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.receipt import Receipt
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.core.wording import count
from gatekeeper.oracle.adding import free_name, with_scenarios
from gatekeeper.oracle.conditions import require_helpers
from gatekeeper.oracle.gold import GOLD, gold_path
from gatekeeper.oracle.lock import scenario_digest
from gatekeeper.oracle.pinning import fully_pinned, with_fewest_pins
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.recording import store, try_recording
from gatekeeper.oracle.scenario import SCENARIOS, Scenario
from gatekeeper.oracle.scenario_file import parse_scenarios
from gatekeeper.oracle.session import Session, open_session
from gatekeeper.workspace import commits

_THEN = "--then"
_COMMIT_IT = 'git add oracles && git commit -m "Add scenarios" -- oracles'


@dataclass(frozen=True)
class AddResult(CommandResult):
    added: tuple[str, ...]
    exit_codes: Mapping[str, int | None] = not_in_json()  # by the path of each gold file that was written


def scenarios_in(receipt: Receipt) -> list[Mapping[str, object]]:
    """Its counterexample, or else the derived inputs that closed a gap."""
    verdict = receipt.verdict
    found = [drift.scenario for drift in verdict.drift if drift.scenario]
    found += verdict.evidence.closing_inputs if verdict.evidence else ()
    if not found:
        message = (
            f"receipt {receipt.id} has no counterexample, and no input that closed a gap. "
            "To add a command of your own, run `gatekeeper add -- COMMAND`."
        )
        raise GatekeeperError(Status.USAGE, Reason.BAD_RECEIPT, message)
    return found


def base_of(receipt: Receipt, project: Project) -> str | None:
    """None if the working tree is still the code that its patch was judged against."""
    source = project.read(receipt.target) if receipt.target else None
    is_unpatched = source is not None and hashlib.sha256(source).hexdigest() == receipt.target_digest
    return None if is_unpatched else receipt.baseline


def typed_scenario(project: Project, start: Path, typed: Sequence[str]) -> Mapping[str, object]:
    """It takes the variables, files, clock and seed of the scenarios that start the same program."""
    commands = [tuple(words) for is_mark, words in groupby(typed, _THEN.__eq__) if not is_mark]
    if not commands:
        raise GatekeeperError(Status.USAGE, Reason.BAD_ARGUMENT, f"{_THEN} must stand between two commands.")
    words = [Path(word).stem for word in commands[-1] if not re.fullmatch(r"python[\d.]*|(ba)?sh|-m", word)]
    name = re.sub(r"\W+", "_", "_".join(words[:4])).strip("_")[:60] or "added"
    scenario = Scenario(name, commands[-1], cwd=os.path.relpath(start.resolve(), project.root))
    alike = [each for each in project.scenarios if each.argv[:2] == scenario.argv[:2] and not each.hidden]
    if alike:
        files = tuple(dict.fromkeys(path for each in alike for path in each.files))
        scenario = replace(scenario, env=alike[0].env, clock=alike[0].clock, seed=alike[0].seed, files=files)
    [last] = scenario.steps
    return scenario.with_steps([last._replace(argv=argv) for argv in commands]).as_json()


def add(start: Path, written: Sequence[object], base: str | None, progress: Progress) -> AddResult:
    """With a `base`, the program is that of the merge base, and only `oracles/` is the working tree's."""
    project = Project.find(start)
    commit = base and commits.merge_base(project.repo, base, "HEAD")
    if commit:
        oracle = project.from_top("oracles") + "/"
        edits = commits.edits(project.repo, commit, None)
        project = Project.find(
            start, {path: edit.old for path, edit in edits.items() if not path.startswith(oracle)}
        )
    wanted = _with_free_names(project, parse_scenarios(json.dumps(written), project.read))
    if not wanted:
        verdict = Verdict(Status.OK, Reason.NOTHING_ADDED, "the oracle has that already.")
        return AddResult(verdict, (), exit_codes={})
    for scenario in wanted:
        require_helpers(scenario)
    with open_session(project, progress, [step.argv for each in wanted for step in each.steps]) as session:
        progress(
            f"recording {count(len(wanted), 'scenario')} on {commit[:10] if commit else 'the working tree'}"
        )
        recorded = try_recording(session, _without_frames(session, _pinned(session, wanted)))
        added = [scenario for scenario, _ in recorded.steady]
        if added:
            store(
                session, recorded.steady, "added by `add`", {SCENARIOS: with_scenarios(project.root, added)}
            )
    message = f"added {count(len(added), 'scenario')}, recorded on the unpatched code. "
    message += _next_steps(project, commit, added)
    verdict = recorded.failure or Verdict(Status.OK, Reason.ADDED, message)
    return AddResult(
        replace(verdict, sandbox=session.sandbox, warnings=recorded.warnings),
        tuple(scenario.name for scenario in added),
        exit_codes={gold_path(scenario.name): result.exit_code for scenario, result in recorded.steady},
    )


def _identity(scenario: Scenario) -> str:
    """The same before and after `add` has given it further keys."""
    return scenario_digest(replace(fully_pinned(scenario), ignore=()))


def _with_free_names(project: Project, scenarios: Sequence[Scenario]) -> list[Scenario]:
    known = set(map(_identity, project.scenarios))
    taken = [each.name for each in project.scenarios] + [Path(path).stem for path in project.below(GOLD)]
    new = []
    for scenario in scenarios:
        if _identity(scenario) not in known:
            taken.append(free_name(scenario.name, taken))
            new.append(replace(scenario, name=taken[-1]))
    return new


def _pinned(session: Session, scenarios: Sequence[Scenario]) -> list[Scenario]:
    """With a clock or a seed where the result depends on one. A real server needs the real date."""
    if session.project.config.network:
        return list(scenarios)
    known = list(map(session.project.masks.masked, session.run(list(map(fully_pinned, scenarios)))))
    fewest = with_fewest_pins(session, scenarios, known)
    return [
        pinned if result.ending == "exited" else scenario
        for scenario, (pinned, result) in zip(scenarios, fewest, strict=True)
    ]


def _without_frames(session: Session, scenarios: Sequence[Scenario]) -> list[Scenario]:
    """Or the gold of a crash would turn down every patch that moves a line."""
    return [
        scenario.with_frames_ignored() if result.crashed else scenario
        for scenario, result in zip(scenarios, session.run(scenarios), strict=True)
    ]


def _next_steps(project: Project, commit: str | None, added: Sequence[Scenario]) -> str:
    if not commit or commit == project.repo.commit("HEAD"):
        return f"Commit the oracle alone, and judge the patch again:\n  {_COMMIT_IT}"
    branch = "scenarios-" + hashlib.sha256(ascii(added).encode()).hexdigest()[:6]
    return (
        "A branch is judged by the oracle of its base, so they must land there first, as a change of their own:\n"
        f"  git switch -c {branch} {commit[:10]} && {_COMMIT_IT}\n"
        "Merge that branch into the base. Then merge the base into your branch, and judge it again.\n"
        "If the base has gained scenarios since, that merge may conflict. Then abort it, start a new branch from the "
        "base, and run this `gatekeeper add` there without --base."
    )
