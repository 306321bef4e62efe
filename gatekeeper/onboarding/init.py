"""Listing a project's entry points, and writing its first scenarios."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.core.wording import count, listed
from gatekeeper.discovery.entrypoints import EntryPoint, breaks_discovery, find_entry_points
from gatekeeper.discovery.inventory import all_files, is_set_aside
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.onboarding.candidates import Candidate, basics
from gatekeeper.onboarding.choosing import choose, with_contract
from gatekeeper.onboarding.result import InitResult, ListedEntryPoint
from gatekeeper.onboarding.samples import find_samples, readme_commands
from gatekeeper.onboarding.suite import (
    FoundSuite,
    is_command,
    possible_checks,
    public_api,
    try_checks,
    with_check,
)
from gatekeeper.onboarding.volatile import suggest_masks
from gatekeeper.oracle.adding import free_name, with_scenarios
from gatekeeper.oracle.config import CONFIG, Check
from gatekeeper.oracle.hidden import files_not_hidden
from gatekeeper.oracle.obstacles import obstacle
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.scenario import DEFAULT_TIMEOUT, SCENARIOS, Scenario
from gatekeeper.oracle.session import Session, open_session
from gatekeeper.oracle.unfit import why_unfit
from gatekeeper.strength.project_harness import open_project_harness, python_sources
from gatekeeper.workspace.files import Content
from gatekeeper.workspace.git import Repo
from gatekeeper.workspace.transaction import file_steps, open_transaction, recover

ENTRY_POINTS = "oracles/entrypoints.md"
_ROOT_MARKS = ("pyproject.toml", "setup.cfg", "setup.py")
_NOTHING_FOUND = (
    "no entry point was found, and no tests that run. Add tests for pytest or unittest, or a small driver script "
    "that calls the library on what comes in on stdin and prints the results. Then run `gatekeeper init` again, or "
    "`gatekeeper init -- python driver.py`."
)
_DISCOVERY = (
    "setuptools finds this project's packages by itself, and a top-level oracles/ will break that. "
    'Name them in pyproject.toml: [tool.setuptools] packages = ["..."], or py-modules for a single file.'
)


@dataclass
class _Proposal:
    scenarios: list[Scenario] = field(default_factory=list)
    samples: dict[str, bytes] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def add(self, project: Project, prefix: str, candidate: Candidate) -> None:
        given = candidate.given
        taken = [each.name for each in (*project.scenarios, *self.scenarios)]
        name = free_name(re.sub(r"\W+", "_", f"{prefix}_{candidate.role}").strip("_")[:80] or "run", taken)
        for path, data in given.fixtures:
            copy = f"{os.path.dirname(path)}/{name}{os.path.splitext(path)[1]}"
            copy = next((same for same, held in self.samples.items() if held == data), copy)
            self.samples[copy] = project.read(copy) or data
            given = given.with_arguments(*given.arguments_with(copy))
        self.scenarios.append(replace(given.scenario, name=name, timeout_sec=DEFAULT_TIMEOUT))


def init(start: Path, typed: Sequence[str], may_run: Callable[[], bool], progress: Progress) -> InitResult:
    """`typed` is a command to add. `may_run` asks the user, where there is no sandbox."""
    project = _project(start.resolve())
    files = all_files(project.repo, project.root)
    programs = [path for path in files if not is_set_aside(path) and not project.protects(path)]
    entries, warnings = find_entry_points(project.root, programs)
    may_run = cache(may_run)
    tests = _find_tests(project, [] if typed else possible_checks(project, files), may_run, progress)
    warnings += tests.warnings
    if not entries and not typed and not tests.check and not any(check.runner for check in project.checks):
        return InitResult(
            Verdict(Status.NO_ORACLE, Reason.NO_ENTRY_POINT, _NOTHING_FOUND, warnings=tuple(warnings))
        )
    globs = public_api(project, files, entries) if tests.check else project.config.public_api
    if globs and "**" in globs:  # a library's `if __name__ == "__main__"` most often runs a demo
        entries = [entry for entry in entries if is_command(entry)]
    proposal = _Proposal(warnings=warnings)
    files = files_not_hidden(project.root, project.scenarios, files)
    waiting = [] if typed else [entry for entry in entries if not _has_scenario(entry, project)]
    with open_session(project, progress, [*(entry.argv for entry in waiting), typed]) as session:
        if typed:
            _add_typed(
                session, proposal, Scenario("typed", tuple(typed), cwd=os.path.relpath(start, project.root))
            )
        elif waiting and not (session.may_run_generated_inputs or may_run()):
            _add_untried(session, proposal, waiting, files)
        elif waiting:
            session = session.with_consent()
            _add_tried(session, proposal, waiting, files, programs)
        if typed or session.may_run_generated_inputs:
            _steady(session, proposal)
    named = {word for scenario in proposal.scenarios for word in scenario.argv}
    contents = {path: data for path, data in proposal.samples.items() if path in named}
    if proposal.scenarios:
        contents[SCENARIOS] = with_scenarios(project.root, proposal.scenarios)
    if tests.check:
        contents[CONFIG] = with_check(project, tests.check, globs or ())
    if entries and not os.path.lexists(project.root / ENTRY_POINTS):
        contents[ENTRY_POINTS] = _table(entries).encode(errors="backslashreplace")
    with open_transaction(project.repo) as transaction:
        transaction.run(file_steps(project.root, contents))
    if breaks_discovery(project.root):
        proposal.warnings.append(_DISCOVERY)
    verdict = _verdict(project, proposal.scenarios, tests)
    return InitResult(
        replace(verdict, sandbox=session.sandbox, warnings=tuple(proposal.warnings)),
        entry_points=tuple(ListedEntryPoint(each.name, each.kind, each.path, each.argv) for each in entries),
        added=tuple(scenario.name for scenario in proposal.scenarios),
        scenarios=tuple(proposal.scenarios),
    )


def _project(start: Path) -> Project:
    repo = Repo.find(start)
    recover(repo)
    folders = [folder for folder in (start, *start.parents) if folder.is_relative_to(repo.top)]
    if any((folder / name).exists() for folder in folders for name in (SCENARIOS, CONFIG)):
        return Project.find(start)
    root = repo.top
    for folder in folders:
        if any((folder / mark).exists() for mark in _ROOT_MARKS):
            root = folder
            break
    project = Project(root, repo, {os.path.relpath(root / SCENARIOS, repo.top): Content(b"[]")})
    project.lend_parser()
    return project


def _find_tests(
    project: Project, checks: Sequence[Check], may_run: Callable[[], bool], progress: Progress
) -> FoundSuite:
    if not checks:
        return FoundSuite(None)
    with open_session(project, progress, [check.argv for check in checks]) as session:
        if session.may_run_generated_inputs or may_run():
            return try_checks(session, checks)
    return FoundSuite(checks[0], "it was not tried, since there is no sandbox")


def _has_scenario(entry: EntryPoint, project: Project) -> bool:
    names = {*entry.spellings, entry.argv[-1]}
    return any(os.path.normpath(word) in names for each in project.scenarios for word in Input(each).program)


def _add_typed(session: Session, proposal: _Proposal, scenario: Scenario) -> None:
    if any(
        (each.argv, each.cwd, each.stdin) == (scenario.argv, scenario.cwd, b"")
        for each in session.project.scenarios
    ):
        return
    given = Input(replace(scenario, files=("**",)))
    [result] = session.run([given.scenario])
    if problem := why_unfit(result, session.sandbox) or obstacle(session, scenario, result):
        raise GatekeeperError(Status.NO_ORACLE, Reason.UNFIT_RESULT, f"the command was not added: {problem}.")
    words = [Path(word).stem for word in given.arguments[:3]]
    proposal.add(
        session.project,
        Path(given.program[-1][:40]).stem,
        with_contract(Candidate("_".join(words), given), result),
    )


def _add_tried(
    session: Session,
    proposal: _Proposal,
    entries: Sequence[EntryPoint],
    files: Sequence[str],
    programs: Sequence[str],
) -> None:
    root = session.project.root
    samples = find_samples(root, files)
    sources = python_sources(root, programs)[0]
    helps = [next(basics(entry, ())).given.scenario for entry in entries]
    with open_project_harness(session, sources, list(zip(helps, session.run(helps), strict=True))) as harness:
        for entry in entries:
            session.progress(f"trying {shlex.join(entry.argv)[:80]}")
            chosen = choose(harness, entry, list(dict.fromkeys(readme_commands(root, files, entry))), samples)
            if isinstance(chosen, str):
                proposal.warnings.append(f"{entry.name} has no scenarios: {chosen}.")
                continue
            for candidate in chosen:
                proposal.add(session.project, entry.name, candidate)


def _add_untried(
    session: Session, proposal: _Proposal, entries: Sequence[EntryPoint], files: Sequence[str]
) -> None:
    for entry in entries:
        examples = list(dict.fromkeys(readme_commands(session.project.root, files, entry)))[:4]
        candidates = [
            replace(each, given=Input(replace(each.given.scenario, files=())))
            for each in basics(entry, examples)
        ]
        asked = session.run([candidates[0].given.scenario]) if entry.takes_help else []
        if asked and (problem := why_unfit(asked[0], "none")):
            proposal.warnings.append(f"{entry.name} has no scenarios: {problem}.")
            continue
        for candidate in candidates:
            proposal.add(session.project, entry.name, candidate)
    proposal.warnings.append(
        "with no sandbox, nothing but `--help` was run. `record` will run these scenarios for real, so read them "
        "first. For better ones, get a sandbox (see `gatekeeper doctor`) or pass --yes, before there are any."
    )


def _steady(session: Session, proposal: _Proposal) -> None:
    """Suggest a mask where two runs differ, and leave out a scenario that no narrow mask would fix."""
    project = session.project
    scenarios = list(proposal.scenarios)
    session.workspace.rebase(
        {project.from_top(path): Content(data) for path, data in proposal.samples.items()}
    )
    runs = [
        list(map(project.masks.masked, run(scenarios)))
        for run in (session.run, session.run_later)
        if scenarios
    ]
    needs: dict[str, list[str]] = {}
    for scenario, first, second in zip(scenarios, *runs, strict=True):
        if first == second:
            continue
        for pattern in (patterns := suggest_masks(first, second)):
            needs.setdefault(pattern, []).append(f'"{scenario.name}"')
        if not patterns:
            proposal.scenarios.remove(scenario)
            command = shlex.join(scenario.argv)
            proposal.warnings.append(
                f"`{command}` was left out: two runs differ in more than a narrow mask can hide. "
                "If it picks at random, give it a seed."
            )
    for pattern, names in needs.items():
        quoted = f"'''{pattern}'''" if "'" in pattern else f"'{pattern}'"
        proposal.warnings.append(
            f"two runs of {listed(names)} differ. Add this to {CONFIG}, and give the reason:\n"
            f'  [[volatile]]\n  pattern = {quoted}\n  reason = ""'
        )


def _table(entries: Sequence[EntryPoint]) -> str:
    lines = ["# Entry points", "", "| name | kind | file | command |", "| --- | --- | --- | --- |"]
    for entry in entries:
        cells = (entry.name, entry.kind, f"`{entry.path}`", f"`{shlex.join(entry.argv)}`")
        lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


def _verdict(project: Project, added: Sequence[Scenario], tests: FoundSuite) -> Verdict:
    checked = ""
    if tests.check:
        checked = f"added the check `{shlex.join(tests.check.argv)}` to {CONFIG}: {tests.summary}."
    if checked and not added:
        message = (
            f"{checked} Then:\n"
            '  git add oracles && git commit -m "Add an oracle" -- oracles     # alone, before any refactor\n'
            "  gatekeeper propose FILE                                         # or `verify --base HEAD`"
        )
        return Verdict(Status.OK, Reason.ADDED, message)
    if not added and (project.scenarios or any(check.runner for check in project.checks)):
        message = "nothing to add. For a command of your own, run `gatekeeper init -- COMMAND`."
        return Verdict(Status.OK, Reason.NOTHING_ADDED, message)
    if not added:
        message = "no scenario could be made. Fix what the warnings name, and run this again."
        return Verdict(Status.NO_ORACLE, Reason.NOTHING_ADDED, message)
    message = (
        f"added {count(len(added), 'scenario')} to {SCENARIOS}. Read them, then:\n"
        "  gatekeeper record\n"
        '  git add oracles && git commit -m "Add an oracle" -- oracles     # the oracle alone, before any refactor\n'
        "  gatekeeper strength --grow                                      # to see more of the program"
    )
    return Verdict(Status.OK, Reason.ADDED, f"{checked}\nIt also {message}" if checked else message)
