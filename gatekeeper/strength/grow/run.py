"""One run of `--grow`: find inputs, and keep them even if the search is interrupted."""

from collections.abc import Mapping, Sequence

from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.settled import Interrupted
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.core.wording import count, listed
from gatekeeper.fuzzing.inputs.source import ScenarioInputs
from gatekeeper.oracle.baseline import open_baseline
from gatekeeper.oracle.project import Project
from gatekeeper.strength.grow.save import keep
from gatekeeper.strength.grow.select import Find, fit_to_keep, grow
from gatekeeper.strength.project_harness import open_project_harness
from gatekeeper.workspace.sandbox import NO_SANDBOX


def grow_oracle(project: Project, sources: Mapping[str, bytes], progress: Progress) -> list[str]:
    """The names of the scenarios that were added."""
    found: list[Find] = []
    try:
        with open_baseline(project, progress) as baseline:
            session = baseline.session
            if not session.may_run_generated_inputs:
                raise GatekeeperError(
                    Status.USAGE, Reason.NO_SANDBOX, f"--grow runs made-up inputs. {NO_SANDBOX}"
                )
            seeds = ScenarioInputs(baseline).seeds()
            keep(session, grow(session, sources, baseline.known_results(), seeds, so_far=found))
    except KeyboardInterrupt:
        if not found:
            raise
        try:
            if not _added_since(project):
                _keep_afresh(project, sources, found, progress)
        except KeyboardInterrupt:
            pass  # the user will not wait; what is stored by now is still told
        raise Interrupted(added_lines(_added_since(project))) from None
    return _added_since(project)


def added_lines(names: Sequence[str]) -> list[str]:
    if not names:
        return []
    return [f"added {count(len(names), 'scenario')}: {listed(names)}. Read their gold, and commit oracles/."]


def _keep_afresh(
    project: Project, sources: Mapping[str, bytes], found: Sequence[Find], progress: Progress
) -> None:
    """Ctrl-C has ended the session that found them, so they are checked and recorded in a new one."""
    progress(f"keeping the {count(len(found), 'input')} found so far; Ctrl-C again drops them")
    with open_baseline(project, progress) as baseline:
        with open_project_harness(baseline.session, sources, baseline.known_results()) as harness:
            fit = fit_to_keep(harness, found)
        keep(baseline.session, fit)


def _added_since(project: Project) -> list[str]:
    """As the files have it, since Ctrl-C may come just after they are written."""
    known = {scenario.name for scenario in project.scenarios}
    return [scenario.name for scenario in Project.find(project.root).scenarios if scenario.name not in known]
