"""`gatekeeper audit`: scripts that depend on each other by accident."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.core.wording import count, listed
from gatekeeper.oracle.config import CONFIG
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.rules import RULES, Waiver
from gatekeeper.oracle.scenario import SCENARIOS
from gatekeeper.report.sarif import Note, as_sarif
from gatekeeper.toolchain.audit import exit_codes
from gatekeeper.toolchain.audit.findings import Finding, unparsed, waive
from gatekeeper.toolchain.audit.prose_coupling import prose_couplings
from gatekeeper.toolchain.callgraph.facts import Script
from gatekeeper.toolchain.callgraph.quotes import Quotes
from gatekeeper.toolchain.callgraph.scripts import load_toolchain
from gatekeeper.workspace.git import Repo


@dataclass(frozen=True)
class Audit:
    project: Project
    scripts: Mapping[str, Script]
    findings: tuple[Finding, ...]
    waived: Mapping[Finding, Waiver]

    def as_verdict(self) -> Verdict:
        table = self.project.config.exit_codes
        clauses = exit_codes.contract(self.scripts, table or {})
        draft = exit_codes.draft(clauses) if table is None and clauses else None
        listing = [f"# A draft for {CONFIG}, which declares no exit codes yet.\n{draft}\n"] if draft else []
        if table:
            rows = sorted((each for each in clauses if each.meaning), key=lambda each: each.code)
            listing += ["exit codes:", *map(_row, rows), ""]
        listing += [f"waived: {f.path}:{f.line}: {f.rule}: {w.reason}" for f, w in self.waived.items()]
        details = {
            "findings": list(map(asdict, self.findings)),
            "waived": [
                {**asdict(finding), "reason": waiver.reason} for finding, waiver in self.waived.items()
            ],
            "exit_codes": list(map(asdict, clauses)),
            "draft": draft,
            "scripts": len(self.scripts),
        }
        read = count(sum(s.language != "other" and not s.problem for s in self.scripts.values()), "script")
        status, reason, message = Status.OK, Reason.CLEAN, f"nothing to fix in {read}."
        if self.findings:
            status, reason = Status.FINDINGS, Reason.FINDINGS
            message = (
                f"{count(len(self.findings), 'finding')}. Fix each, or add a [[waiver]] with its rule, path and "
                f"a reason to {CONFIG}."
            )
        listing += map(str, self.findings)
        return Verdict(
            status, reason, message, warnings=tuple(self._warnings()), details=details, listing=tuple(listing)
        )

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
                yield f'[exit_codes] names "{path}", which is no file. Write its path from the project root.'


def _row(clause: exit_codes.Clause) -> str:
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
