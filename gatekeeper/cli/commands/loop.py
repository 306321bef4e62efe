import math
import sys
from pathlib import Path

import click

from gatekeeper.cli import options
from gatekeeper.cli.common import finish, json_option
from gatekeeper.cli.progress import end_progress, progress
from gatekeeper.core.results import Judgement
from gatekeeper.oracle.project import Project
from gatekeeper.report import listings
from gatekeeper.report.text import as_lines
from gatekeeper.report.visible import visible
from gatekeeper.workflows.target import check_target

_COUNT = click.IntRange(min=1)


@click.command("loop")
@click.argument("targets", nargs=-1, required=True, metavar="TARGET...")
@click.option("--steps", type=_COUNT, default=10, metavar="N", help="Stop after N commits. Default: 10.")
@click.option("--minutes", type=click.FloatRange(min=0, min_open=True), metavar="N", help="Time budget.")
@click.option("--tokens", type=_COUNT, metavar="N", help="Token budget, for prompts and replies together.")
@click.option(
    "--attempts",
    type=_COUNT,
    default=8,
    metavar="N",
    help="Give a target up after N failures in a row. Default: 8.",
)
@click.option("--review", is_flag=True, help="Ask before each commit.")
@options.goal
@options.allow_unproven
@options.budget
@options.endpoint
@json_option
def command(
    targets: tuple[str, ...],
    steps: int,
    minutes: float | None,
    tokens: int | None,
    attempts: int,
    review: bool,
    goal: str | None,
    allow_unproven: bool,
    base_url: str | None,
    model: str | None,
    as_json: bool,
) -> None:
    """Propose, judge and commit, step after step.

    The commits go on the branch gatekeeper/<your branch>. Your files, index and branch stay as they are,
    so you can go on editing. A later run goes on where this one stopped.
    """
    from gatekeeper.drafters.choose import choose_drafter
    from gatekeeper.history.branch import Branch
    from gatekeeper.history.commits import require_committable
    from gatekeeper.history.tree_state import TreeState
    from gatekeeper.oracle.baseline import open_baseline
    from gatekeeper.settings import schema as settings
    from gatekeeper.workflows.loop import Budget, Loop
    from gatekeeper.workflows.propose import Proposer

    project = Project.find(Path.cwd())
    paths = [project.relative(target) for target in targets]
    for path in paths:
        check_target(project, path)
    drafter = choose_drafter(settings.load(project.root, base_url=base_url, model=model), goal, progress)
    state = TreeState.of(project)
    for warning in require_committable(project, paths):
        progress(f"warning: {warning}")
    branch = Branch(project)
    budget = Budget(steps, attempts, (minutes or math.inf) * 60, tokens or math.inf)
    with open_baseline(project, progress) as baseline:
        # From here on the baseline is a frozen copy, and the user may go on editing.
        state.require_same_commit(project)
        proposer = Proposer(baseline, drafter, progress, allow_unproven, command="loop", needs_progress=True)
        result = Loop(proposer, branch, budget, _ask if review else None).run(paths, goal)
    finish(result, as_json, listings.of_loop(result))


def _ask(step: Judgement) -> bool | None:
    """On stderr, which leaves stdout to --json. The end of input stops the loop, as `q` does."""
    end_progress()
    click.echo("\n".join(as_lines(step.verdict, listings.of_judgement(step))), err=True)
    while True:
        click.echo(f'Commit "{visible(step.subject or "")}"? [y]es, [n]o, [q]uit: ', err=True, nl=False)
        line = sys.stdin.readline()
        answer = line.strip().lower()
        if not line or answer in ("q", "quit"):
            return None
        if answer in ("y", "yes", "n", "no"):
            return answer.startswith("y")
