"""`gatekeeper strength`: measure the oracle, after growing it if asked."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.core.wording import count, listed
from gatekeeper.discovery.globs import matches
from gatekeeper.discovery.inventory import all_files, is_set_aside
from gatekeeper.fuzzing.inputs.source import ScenarioInputs
from gatekeeper.oracle.baseline import open_baseline
from gatekeeper.oracle.project import Project
from gatekeeper.strength.grow.save import keep
from gatekeeper.strength.grow.select import grow
from gatekeeper.strength.mask_checks import mask_warnings
from gatekeeper.strength.measure import FileStrength, FunctionStrength, measure
from gatekeeper.strength.project_harness import python_sources
from gatekeeper.workspace.sandbox import NO_SANDBOX


@dataclass(frozen=True)
class Survey:
    verdict: Verdict
    files: tuple[FileStrength, ...]
    sources: dict[str, bytes]


def survey(
    project: Project, paths: Sequence[str], progress: Progress, *, growing: bool = False, hidden: bool = True
) -> Survey:
    """`paths` are files or folders from the project root. Without `hidden`, hidden scenarios don't count."""
    sources, warnings = _sources(project, paths)
    added = _grow(project, sources, progress) if growing else []
    with open_baseline(Project.find(project.root), progress) as baseline:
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
    safe = sum(function.rating == "safe" for function in functions)
    message = f"{_figures(functions)}; safe to rewrite: {safe} of {count(len(functions), 'function')}."
    if added:
        message += f" Added {count(len(added), 'scenario')}: read their gold, and commit oracles/."
    elif growing:
        message += " No input was found that shows more."
    elif any(function.rating != "safe" for function in functions):
        message += " `--grow` adds scenarios for the rest."
    verdict = Verdict(
        Status.OK,
        Reason.MEASURED,
        message,
        sandbox=session.sandbox,
        warnings=tuple(warnings),
        details={"files": list(map(asdict, files)), "added": added},
        listing=tuple(line for file in files for line in _lines(file, in_full=bool(paths))),
    )
    return Survey(verdict, files, sources)


def _sources(project: Project, paths: Sequence[str]) -> tuple[dict[str, bytes], list[str]]:
    chosen = [
        file
        for file in all_files(project.repo, project.root)
        if any(matches(file, path) for path in paths or ["."])
        if (file in paths or not is_set_aside(file)) and not project.protects(file)
    ]
    sources, warnings = python_sources(project.root, chosen)
    for path in paths or ["."]:
        if not any(matches(file, path) for file in sources):
            message = f"there is no Python to measure in {path}, leaving out tests, docs and the oracle's own files."
            raise GatekeeperError(
                Status.USAGE, Reason.BAD_TARGET, " ".join([message, *warnings, "Name another path."])
            )
    return sources, warnings


def _grow(project: Project, sources: dict[str, bytes], progress: Progress) -> list[str]:
    with open_baseline(project, progress) as baseline:
        if not baseline.session.may_run_generated_inputs:
            raise GatekeeperError(
                Status.USAGE, Reason.NO_SANDBOX, f"--grow runs made-up inputs. {NO_SANDBOX}"
            )
        grown = grow(baseline.session, sources, baseline.known_results(), ScenarioInputs(baseline).seeds())
        return [scenario.name for scenario in keep(baseline.session, grown)]


def _figures(functions: Sequence[FunctionStrength]) -> str:
    ran, missed = (sum(len(getattr(f, kind)) for f in functions) for kind in ("lines_run", "lines_missed"))
    faults = [fault.noticed for function in functions for fault in function.faults]
    noticed = f", {sum(faults)} of {count(len(faults), 'planted fault')} noticed" if faults else ""
    return f"{ran} of {count(ran + missed, 'line')} ran{noticed}"


def _lines(file: FileStrength, in_full: bool) -> Iterator[str]:
    if not file.loaded:
        yield f"{file.path}: no scenario loads it, so no change to it can be accepted"
        return
    yield f"{file.path}: {_figures(file.functions)}"
    by_rating = {r: [f for f in file.functions if f.rating == r] for r in ("safe", "partial", "unseen")}
    if safe := by_rating["safe"]:
        yield f"  safe to rewrite: {listed([function.name for function in safe], 1000 if in_full else 8)}"
    for function in by_rating["partial"]:
        yield f"  partly seen: {function.name} (line {function.line}): {_figures([function])}"
        if in_full and function.lines_missed:
            yield f"      never ran: line {listed(list(map(str, function.lines_missed)))}"
        yield from [f"      {fault.message}" for fault in function.faults if not fault.noticed][: 3 * in_full]
    if unseen := by_rating["unseen"]:
        yield f"  extracts and renames only: {listed([function.name for function in unseen], 1000 if in_full else 8)}"
