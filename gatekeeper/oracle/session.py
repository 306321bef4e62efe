"""A project's oracle, ready to run: the workspace is open and the project's `setup` has run."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from typing import TypeVar

from gatekeeper.core.encoding import for_display
from gatekeeper.core.limits import CHECK_SECONDS
from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.settled import Settled
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.oracle.compare import how_it_ended
from gatekeeper.oracle.conditions import require_helpers
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.runner import run_scenario
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.settings.session import budget_seconds, workspace_settings
from gatekeeper.settings.sources import variables
from gatekeeper.workspace.pool import Workspace, open_workspace
from gatekeeper.workspace.sandbox.view import View
from gatekeeper.workspace.scratch import Command, Overlay, Scratch
from gatekeeper.workspace.snapshot import Snapshot

Item = TypeVar("Item")
Done = TypeVar("Done")


@dataclass(frozen=True)
class Session:
    """One run of Gatekeeper on one project. Everything that starts the project's programs goes through it."""

    project: Project
    workspace: Workspace
    progress: Progress
    # A made-up input or a mutant could destroy real data, so they need a sandbox or the user's consent.
    may_run_generated_inputs: bool
    budget_seconds: float  # for one search for a counterexample
    settled: Settled = field(default_factory=Settled)

    def with_consent(self) -> "Session":
        return replace(self, may_run_generated_inputs=True)

    @property
    def sandbox(self) -> str:
        """Its name, as the verdict gives it."""
        return self.workspace.sandbox

    @property
    def confines(self) -> bool:
        return self.workspace.confines

    @property
    def env(self) -> dict[str, str]:
        """The environment that scenarios start from."""
        return self.workspace.config.env

    @property
    def view(self) -> View:
        return self.workspace.config.view

    @property
    def snapshot(self) -> Snapshot:
        return self.workspace.snapshot

    def scratch(self) -> AbstractContextManager[Scratch]:
        return self.workspace.scratch()

    def at_once(self, work: Callable[[Item], Done], items: Iterable[Item]) -> list[Done]:
        return self.workspace.at_once(work, items)

    def stopping_on_error(self) -> AbstractContextManager[None]:
        return self.workspace.stopping_on_error()

    def same(self, one: Result, other: Result) -> bool:
        """Whether they are equal under the project's masks."""
        return one == other or self.project.masks.masked(one) == self.project.masks.masked(other)

    def run(
        self,
        scenarios: Sequence[Scenario],
        overlay: Overlay | None = None,
        finished: dict[str, Result] | None = None,
    ) -> list[Result]:
        """Run the scenarios side by side, on the baseline or with `overlay` on top of it."""
        return self.run_each([(scenario, overlay or {}) for scenario in scenarios], finished)

    def run_each(
        self, runs: Sequence[tuple[Scenario, Overlay]], finished: dict[str, Result] | None = None
    ) -> list[Result]:
        """`finished` gets each result as soon as it is there, by its scenario's name."""

        def run_one(run: tuple[Scenario, Overlay], scratch: Scratch) -> Result:
            scenario, overlay = run
            scratch.lay(overlay)
            result = run_scenario(self.project, scenario, scratch)
            if finished is not None:
                finished[scenario.name] = result
            return result

        return self.workspace.map(run_one, runs)

    def run_later(self, scenarios: Sequence[Scenario], overlay: Overlay | None = None) -> list[Result]:
        """Run them in a later second than all runs so far, so that a timestamp can't be the same by chance."""
        wait_for_next_second()
        return self.run(scenarios, overlay)


def wait_for_next_second() -> None:
    time.sleep(1.01 - time.time() % 1)


@contextmanager
def open_session(
    project: Project, progress: Progress, also: Sequence[Sequence[str]] = ()
) -> Iterator[Session]:
    """`also` are commands that will run besides the oracle's own."""
    config = project.config
    for scenario in project.scenarios:
        require_helpers(scenario)
    commands = [step.argv for step in project.steps] + [check.argv for check in project.checks]
    commands += [config.setup, *map(tuple, also)]
    named = variables(project.root)
    settings = workspace_settings(named)
    budget = budget_seconds(named)
    with open_workspace(
        project.repo,
        project.root,
        settings,
        commands,
        config.pass_env,
        bool(config.setup),
        project.confinement,
    ) as workspace:
        workspace.rebase(project.earlier)
        if config.setup:
            _set_up(project, workspace, progress)
        session = Session(project, workspace, progress, workspace.confines or workspace.has_consent, budget)
        with session.settled.told_if_interrupted():
            yield session


def last_words(result: Result) -> tuple[str, ...]:
    """The end of what a failed command printed."""
    text = for_display(result.stderr.data or result.stdout.data)
    return tuple(line[:200] for line in text.rstrip().splitlines()[-8:])


def _set_up(project: Project, workspace: Workspace, progress: Progress) -> None:
    confinement = project.confinement
    if confinement and (paths := confinement.cached_setup()) is not None:
        progress("using the cached setup")
        workspace.take(confinement.setup_tree, paths)
        return
    progress("running the project's setup")
    with workspace.scratch() as scratch:
        done = scratch.run(Command(project.config.setup, project.from_top("."), {}, b"", CHECK_SECONDS, True))
        result = Result(done.exit_code, done.stdout, done.stderr, ending=done.ending)
        if how_it_ended(result) != "0":
            said = "".join(f"\n  {line}" for line in last_words(result))
            message = f"`setup` in oracles/gatekeeper.toml failed ({how_it_ended(result)}). Fix it.{said}"
            raise GatekeeperError(Status.NO_ORACLE, Reason.SETUP_FAILED, message)
        paths = workspace.keep(scratch)
    if confinement:
        confinement.cache_setup(workspace.snapshot.path, paths)
