"""`gatekeeper audit`: scripts that depend on each other by accident."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from gatekeeper.core.command_result import CommandResult, json_if, not_in_json
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.core.wording import count, listed
from gatekeeper.oracle.config import CONFIG
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.rules import RULES, Waiver
from gatekeeper.oracle.scenario import SCENARIOS
from gatekeeper.report.sarif import Note, as_sarif
from gatekeeper.toolchain.audit import exit_codes
from gatekeeper.toolchain.audit.exit_codes import Clause
from gatekeeper.toolchain.audit.findings import Finding, unparsed, waive
from gatekeeper.toolchain.audit.prose_coupling import prose_couplings
from gatekeeper.toolchain.callgraph.facts import Script
from gatekeeper.toolchain.callgraph.quotes import Quotes
from gatekeeper.toolchain.callgraph.scripts import load_toolchain
from gatekeeper.workspace.git import Repo


@dataclass(frozen=True)
class WaivedFinding(Finding):
    reason: str


@dataclass(frozen=True)
class AuditResult(CommandResult):
    findings: tuple[Finding, ...]
    waived: tuple[WaivedFinding, ...]
    exit_codes: tuple[Clause, ...]
    draft: str | None  # of an [exit_codes] table, where the project has none
    scripts: int
    declares_exit_codes: bool = not_in_json(False)
    sarif: Mapping[str, object] | None = json_if("sarif")


@dataclass(frozen=True)
class Audit:
    project: Project
    scripts: Mapping[str, Script]
    findings: tuple[Finding, ...]
    waived: Mapping[Finding, Waiver]

    def as_result(self) -> AuditResult:
        table = self.project.config.exit_codes
        clauses = exit_codes.contract(self.scripts, table or {})
        waived = [
            WaivedFinding(finding.rule, finding.path, finding.line, finding.message, waiver.reason)
            for finding, waiver in self.waived.items()
        ]
        return AuditResult(
            self._verdict().with_warnings(*self._warnings()),
            findings=self.findings,
            waived=tuple(waived),
            exit_codes=tuple(clauses),
            draft=exit_codes.draft(clauses) if table is None and clauses else None,
            scripts=len(self.scripts),
            declares_exit_codes=bool(table),
        )

    def _verdict(self) -> Verdict:
        if self.findings:
            message = (
                f"{count(len(self.findings), 'finding')}. Fix each, or add a [[waiver]] with its rule, path and "
                f"a reason to {CONFIG}."
            )
            return Verdict(Status.FINDINGS, Reason.FINDINGS, message)
        read = [
            script for script in self.scripts.values() if script.language != "other" and not script.problem
        ]
        return Verdict(Status.OK, Reason.CLEAN, f"nothing to fix in {count(len(read), 'script')}.")

    def as_sarif(self) -> dict[str, object]:
        return as_sarif(
            (Note(f.rule, f.message, self.project.from_top(f.path), f.line) for f in self.findings), RULES
        )

    def _warnings(self) -> Iterator[str]:
        config = self.project.config
        if others := [path for path, script in self.scripts.items() if script.language == "other"]:
            yield f"only shell and Python are read, so nothing is known of {listed(others, len(others))}."
        for waiver in config.waivers:
            if not waive(self.waived, [waiver])[1]:
                yield f'the [[waiver]] of {waiver.rule} for "{waiver.path}" matches no finding. Remove it.'
        for path in config.exit_codes or ():
            if not (self.project.root / path).is_file():
                yield f'[exit_codes] names "{path}", which is not a file. Write its path from the project root.'


def listing(result: AuditResult) -> Iterator[str]:
    if result.draft:
        yield f"# A draft for {CONFIG}, which declares no exit codes yet.\n{result.draft}\n"
    if result.declares_exit_codes:
        yield "exit codes:"
        for clause in sorted(result.exit_codes, key=lambda each: each.code):
            if clause.meaning:
                yield _row(clause)
        yield ""
    for each in result.waived:
        yield f"waived: {each.path}:{each.line}: {each.rule}: {each.reason}"
    yield from map(str, result.findings)


def _row(clause: Clause) -> str:
    callers = f"relied on by {listed(clause.callers)}" if clause.callers else "no caller tests for it"
    return f"  {clause.code:3}  {clause.script}: {clause.meaning} ({callers})"


def find_project(start: Path) -> Project:
    """The audit needs no scenarios: with no oracle at all, it takes the whole repo."""
    repo, start = Repo.find(start), start.resolve()
    folders = (folder for folder in (start, *start.parents) if folder.is_relative_to(repo.top))
    roots = (folder for folder in folders if (folder / SCENARIOS).is_file() or (folder / CONFIG).is_file())
    project = Project(next(roots, repo.top), repo)
    project.lend_parser()
    return project


def audit(project: Project) -> Audit:
    config, scripts = project.config, load_toolchain(project.repo, project.root).scripts
    couplings = prose_couplings(scripts, Quotes(project.repo, project.root))
    found = [*unparsed(scripts.values()), *couplings, *exit_codes.folded_failures(scripts)]
    if config.exit_codes is not None:
        found += exit_codes.clashes(scripts, config.exit_codes, project.text(CONFIG) or "")
    return Audit(project, scripts, *waive(found, config.waivers))
