from dataclasses import replace
from pathlib import Path

import click

from gatekeeper.cli import options
from gatekeeper.cli.common import finish, json_option
from gatekeeper.cli.progress import progress
from gatekeeper.core.verdict import Status
from gatekeeper.oracle.project import Project
from gatekeeper.workflows.target import check_target


@click.command("propose")
@click.argument("target")
@options.goal
@options.function
@click.option(
    "--attempts", type=click.IntRange(min=1), default=3, metavar="N", help="Drafts to try. Default: 3."
)
@options.landing
@click.option(
    "--output", type=click.Path(dir_okay=False, path_type=Path), help="If accepted, write the diff to FILE."
)
@click.option("--dry-run", is_flag=True, help="Show what would be sent; send and write nothing.")
@options.allow_unproven
@options.budget
@options.endpoint
@json_option
def command(
    target: str,
    goal: str | None,
    function: str | None,
    attempts: int,
    apply: bool,
    commit: bool,
    output: Path | None,
    dry_run: bool,
    allow_unproven: bool,
    base_url: str | None,
    model: str | None,
    as_json: bool,
) -> None:
    """Draft one step in TARGET, and judge it.

    With no model named, the built-in drafter extracts one function. Your files stay as they are unless you
    pass --apply or --commit.
    """
    from gatekeeper.cli.landing import Landing, conclude
    from gatekeeper.drafters.choose import choose_drafter
    from gatekeeper.history.commits import require_committable
    from gatekeeper.history.tree_state import TreeState
    from gatekeeper.oracle.baseline import open_baseline
    from gatekeeper.report import listings
    from gatekeeper.settings import schema as settings
    from gatekeeper.workflows.propose import Proposer, preview

    project = Project.find(Path.cwd())
    target = project.relative(target)
    check_target(project, target, function)
    chosen = settings.load(project.root, base_url=base_url, model=model)
    endpoint = chosen.endpoint()
    if dry_run:
        prompt = preview(project, target, goal, function, chosen.max_prompt_bytes, progress)
        where = f"It would go to {endpoint.model} at {endpoint.shown}." if endpoint else "No model is named."
        finish(prompt.with_verdict(prompt.verdict.with_text(f" {where}")), as_json, [prompt.prompt])
    drafter = choose_drafter(chosen, goal, progress)
    if output:
        _check_output(project, output, target)
    landing = Landing(TreeState.of(project), commit) if apply or commit else None
    warnings = require_committable(project, [target]) if commit else ()
    with open_baseline(project, progress) as baseline:
        proposer = Proposer(baseline, drafter, progress, allow_unproven)
        result, change = proposer.propose_once(proposer.task(target, goal, function), attempts)
    if output and change:
        output.write_bytes(result.verdict.diff or b"")
    verdict = result.verdict.with_warnings(*warnings)
    if verdict.status is Status.UNPROVEN and result.receipt:  # the gate's hint names a flag of `verify`
        hint = f"To waive a gap, run `gatekeeper verify --receipt {result.receipt} --waive ID --reason TEXT`."
        verdict = replace(verdict, hint=f"{hint} To accept on identical bytes alone, pass --allow-unproven.")
    if not verdict.ok and drafter.hint:
        verdict = verdict.with_text(f" {drafter.hint}")
    result = conclude(project, result.with_verdict(verdict), change, landing)
    finish(result, as_json, listings.of_propose(result))


def _check_output(project: Project, output: Path, target: str) -> None:
    real = output.resolve()
    inside = project.relative(real) if real.is_relative_to(project.root) else None
    if inside and (inside == target or project.protects(inside)):
        raise click.BadParameter("it would overwrite the target or the oracle.", param_hint="--output")
    if not real.parent.is_dir():
        raise click.BadParameter(f"there is no folder {output.parent}.", param_hint="--output")
