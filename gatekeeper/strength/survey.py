"""`gatekeeper strength`: measure the oracle, after growing it if asked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gatekeeper.core.command_result import CommandResult, json_if, not_in_json
from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.settled import Settled
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.core.wording import count
from gatekeeper.discovery.globs import matches
from gatekeeper.discovery.inventory import all_files, is_set_aside
from gatekeeper.oracle.baseline import open_baseline
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.scenario import SCENARIOS
from gatekeeper.strength.grow.run import added_lines, grow_oracle
from gatekeeper.strength.listing import figures
from gatekeeper.strength.mask_checks import mask_warnings
from gatekeeper.strength.measure import FileStrength, measure
from gatekeeper.strength.project_harness import measurable_sources
from gatekeeper.workspace.sandbox import NO_SANDBOX


@dataclass(frozen=True)
class StrengthResult(CommandResult):
    files: tuple[FileStrength, ...]
    added: tuple[str, ...]  # the names of the scenarios that `--grow` added
    sources: Mapping[str, bytes] = not_in_json()
    html: str | None = json_if("html")


def survey(
    project: Project, paths: Sequence[str], progress: Progress, *, growing: bool = False, hidden: bool = True
) -> StrengthResult:
    """`paths` are files or folders from the project root. Without `hidden`, hidden scenarios don't count."""
    if not project.scenarios:
        message = (
            f"`strength` measures scenarios, and {SCENARIOS} has none. Run `gatekeeper init`, or add one."
        )
        raise GatekeeperError(Status.NO_ORACLE, Reason.NO_SCENARIOS, message)
    sources, warnings = _sources(project, paths)
    added = grow_oracle(project, sources, progress) if growing else []
    settled = Settled()
    settled.add(lambda: added_lines(added))
    with settled.told_if_interrupted(), open_baseline(Project.find(project.root), progress) as baseline:
        known = [
            (scenario, result)
            for scenario, result in baseline.known_results()
            if hidden or not scenario.hidden
        ]
        session = baseline.session
        warnings += mask_warnings(baseline.session, known)
        files = measure(baseline.session, sources, known)
    if not session.may_run_generated_inputs:
        warnings.append(f"no faults were planted, since there is no sandbox. {NO_SANDBOX}")
    functions = [function for file in files for function in file.functions]
    safe = [function for function in functions if function.rating == "safe"]
    message = f"{figures(functions)}; safe to rewrite: {len(safe)} of {count(len(functions), 'function')}."
    if added:
        message += f" Added {count(len(added), 'scenario')}: read their gold, and commit oracles/."
    elif growing:
        message += " No input was found that shows more."
    elif len(safe) < len(functions):
        message += " `--grow` adds scenarios for the rest."
    verdict = Verdict(Status.OK, Reason.MEASURED, message, sandbox=session.sandbox, warnings=tuple(warnings))
    return StrengthResult(verdict, files, tuple(added), sources=sources)


def _sources(project: Project, paths: Sequence[str]) -> tuple[dict[str, bytes], list[str]]:
    chosen = []
    for file in all_files(project.repo, project.root):
        is_wanted = any(matches(file, path) for path in paths or ["."])
        if is_wanted and (file in paths or not is_set_aside(file)) and not project.protects(file):
            chosen.append(file)
    sources, warnings = measurable_sources(project.root, chosen)
    for path in paths or ["."]:
        if not any(matches(file, path) for file in sources):
            message = (
                f"there is no Python or shell to measure in {path}, leaving out tests, docs and the oracle."
            )
            raise GatekeeperError(
                Status.USAGE, Reason.BAD_TARGET, " ".join([message, *warnings, "Name another path."])
            )
    return sources, warnings
