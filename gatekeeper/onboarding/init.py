"""Listing a project's entry points, and writing its first scenarios."""

import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from gatekeeper.core.coverage import Coverage
from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.core.wording import count
from gatekeeper.discovery.entrypoints import EntryPoint, breaks_discovery, find_entry_points
from gatekeeper.discovery.inventory import all_files, is_set_aside
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.languages.plan import ProbedStatement
from gatekeeper.onboarding.asking import MakeAsker, asker_of
from gatekeeper.onboarding.candidates import Candidate, Candidates
from gatekeeper.onboarding.choosing import Chooser, with_contract
from gatekeeper.onboarding.result import InitResult, ListedEntryPoint, Reach
from gatekeeper.onboarding.samples import find_samples, readme_commands
from gatekeeper.onboarding.steadying import missing_helpers, pinned, steadied
from gatekeeper.onboarding.suite import (
    FoundSuite,
    is_command,
    possible_checks,
    public_api,
    try_checks,
    with_check,
)
from gatekeeper.oracle.adding import free_name, with_scenarios
from gatekeeper.oracle.config import CONFIG, Check
from gatekeeper.oracle.hidden import files_not_hidden
from gatekeeper.oracle.obstacles import obstacle
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.scenario import DEFAULT_TIMEOUT, SCENARIOS, Scenario
from gatekeeper.oracle.session import Session, open_session
from gatekeeper.oracle.unfit import why_unfit
from gatekeeper.strength.project_harness import measurable_sources, open_project_harness
from gatekeeper.workspace.files import Content
from gatekeeper.workspace.git import Repo
from gatekeeper.workspace.transaction import file_steps, open_transaction, recover

ENTRY_POINTS = "oracles/entrypoints.md"
_ROOT_MARKS = ("pyproject.toml", "setup.cfg", "setup.py")
_ANY_FILE = ("**", "~/**")
_TIMEOUT = 5  # seconds; keeps a server or a prompt from holding `init` up
_SECONDS = 35  # for trying commands on the first entry point; the others share as much
_LEAST_SECONDS = 8  # for one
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
    reached: dict[str, Coverage] = field(default_factory=dict)  # by each scenario that was tried
    reached_before: Coverage = field(default_factory=Coverage)
    statements: Sequence[ProbedStatement] = ()

    def add(
        self, project: Project, prefix: str, candidate: Candidate, reached: Coverage | None = None
    ) -> None:
        given = candidate.given
        taken = [each.name for each in (*project.scenarios, *self.scenarios)]
        name = free_name(re.sub(r"\W+", "_", f"{prefix}_{candidate.role}").strip("_")[:80] or "run", taken)
        self.samples |= {path: project.read(path) or data for path, data in given.fixtures}
        self.scenarios.append(replace(given.scenario, name=name, timeout_sec=DEFAULT_TIMEOUT))
        if reached:
            self.reached[name] = reached

    def reach(self) -> Reach | None:
        if not self.statements or not self.scenarios:
            return None
        coverage = self.reached_before
        for scenario in self.scenarios:
            coverage |= self.reached.get(scenario.name, Coverage())
        return Reach(len(self.statements), sum(each.probe in coverage for each in self.statements))


def init(
    start: Path,
    typed: Sequence[str],
    may_run: Callable[[], bool],
    progress: Progress,
    asks_model: bool = False,
) -> InitResult:
    """`typed` is a command to add. `may_run` asks the user, where there is no sandbox."""
    project = _project(start.resolve())
    asker = asker_of(project, progress) if asks_model else None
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
    waiting = [] if typed else [entry for entry in entries if asker or not _has_scenario(entry, project)]
    sources = measurable_sources(project.root, programs)[0]
    with open_session(project, progress, [*(entry.argv for entry in waiting), typed]) as session:
        if typed:
            scenario = Scenario("typed", tuple(typed), cwd=os.path.relpath(start, project.root))
            _add_typed(session, proposal, pinned(scenario, sources))
        elif waiting and not (session.may_run_generated_inputs or may_run()):
            _add_untried(session, proposal, waiting, files)
        elif waiting:
            session = session.with_consent()
            _add_tried(session, proposal, waiting, files, sources, asker)
        if proposal.scenarios and (typed or session.may_run_generated_inputs):
            samples = {project.from_top(path): Content(data) for path, data in proposal.samples.items()}
            session.workspace.rebase(samples)
            progress("finding out which of them depend on the clock or on chance")
            proposal.scenarios, warnings = steadied(session, proposal.scenarios, may_send=bool(typed))
            proposal.warnings += [*warnings, *missing_helpers(sources)]
    named = {word for scenario in proposal.scenarios for step in scenario.steps for word in step.argv}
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
    verdict = _verdict(project, proposal, tests)
    return InitResult(
        replace(verdict, sandbox=session.sandbox, warnings=tuple(proposal.warnings)),
        entry_points=tuple(ListedEntryPoint(each.name, each.kind, each.path, each.argv) for each in entries),
        added=tuple(scenario.name for scenario in proposal.scenarios),
        scenarios=tuple(proposal.scenarios),
        coverage=proposal.reach(),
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
    return any(os.path.normpath(word) in names for each in project.steps for word in Input(each).program)


def _add_typed(session: Session, proposal: _Proposal, scenario: Scenario) -> None:
    if any(
        (each.argv, each.cwd, each.stdin) == (scenario.argv, scenario.cwd, b"")
        for each in session.project.scenarios
    ):
        return
    given = Input(replace(scenario, files=_ANY_FILE))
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
    sources: Mapping[str, bytes],
    asker: MakeAsker | None,
) -> None:
    project = session.project
    samples = find_samples(project.root, files)
    makers = [Candidates(pinned(_bare(entry), sources), samples) for entry in entries]
    helps = [make.of("help", "--help").scenario for make in makers]
    answers = session.run(helps)
    with open_project_harness(session, sources, list(zip(helps, answers, strict=True))) as harness:
        proposal.statements = harness.statements
        ask = asker(harness, sources) if asker else None
        visible = [Input(each) for each in project.scenarios if not each.hidden]
        reached = proposal.reached_before = harness.coverage_of(harness.run(visible))
        for number, (entry, make, answer) in enumerate(zip(entries, makers, answers, strict=True)):
            session.progress(f"trying {entry.name}")
            # The first is most often the program itself, and the rest are helpers or other ways to start it.
            seconds = _SECONDS if not number else max(_SECONDS / len(entries), _LEAST_SECONDS)
            blocks = list(readme_commands(project.root, files, entry))
            chosen = why_unfit(answer, session.sandbox) or Chooser(harness, make, seconds, reached).choose(
                blocks, ask
            )
            if isinstance(chosen, str):
                proposal.warnings.append(f"{entry.name} has no scenarios: {chosen}.")
                continue
            for each in chosen:
                if not _has_scenario(entry, project) or not each.run.coverage <= reached:
                    reached |= each.run.coverage
                    proposal.add(
                        project, entry.name, with_contract(each.candidate, each.run.result), each.run.coverage
                    )


def _bare(entry: EntryPoint) -> Scenario:
    return Scenario(entry.name, entry.argv, env=entry.env, timeout_sec=_TIMEOUT, files=_ANY_FILE)


def _add_untried(
    session: Session, proposal: _Proposal, entries: Sequence[EntryPoint], files: Sequence[str]
) -> None:
    for entry in entries:
        examples = [each for block in readme_commands(session.project.root, files, entry) for each in block]
        examples = list({each.words: each for each in examples if not each.missing}.values())
        candidates = list(Candidates(replace(_bare(entry), files=())).basics(examples[:4]))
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


def _table(entries: Sequence[EntryPoint]) -> str:
    lines = ["# Entry points", "", "| name | kind | file | command |", "| --- | --- | --- | --- |"]
    for entry in entries:
        cells = (entry.name, entry.kind, f"`{entry.path}`", f"`{shlex.join(entry.argv)}`")
        lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


def _verdict(project: Project, proposal: _Proposal, tests: FoundSuite) -> Verdict:
    added = proposal.scenarios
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
    message = f"added {count(len(added), 'scenario')} to {SCENARIOS}."
    if reach := proposal.reach():
        share = f"{reach.statements_run / reach.statements:.0%}"
        message += f" The oracle then runs {share} of the program's {reach.statements:,} statements."
    if sending := [each for each in added if each.http]:
        message += (
            f"\n`record` will let {len(sending)} of them reach the network, once, to store the replies."
        )
    message += (
        " Read them, then:\n"
        "  gatekeeper record\n"
        '  git add oracles && git commit -m "Add an oracle" -- oracles     # the oracle alone, before any refactor\n'
        "  gatekeeper strength --grow                                      # to see more of the program"
    )
    return Verdict(Status.OK, Reason.ADDED, f"{checked}\nIt also {message}" if checked else message)
