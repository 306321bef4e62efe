from pathlib import Path

import click

from gatekeeper.cli.common import finish, json_option
from gatekeeper.cli.progress import progress


@click.command("add")
@click.argument("typed", nargs=-1, metavar="[-- COMMAND...]")
@click.option("--scenario", metavar="JSON", multiple=True, help="A scenario, as a verdict prints it.")
@click.option("--receipt", metavar="ID", help="Take the inputs of this receipt. [default: the newest]")
@click.option(
    "--base", metavar="REF", help="Record on the merge base with REF. [default: HEAD, or the receipt's]"
)
@json_option
def command(
    typed: tuple[str, ...], scenario: tuple[str, ...], receipt: str | None, base: str | None, as_json: bool
) -> None:
    """Add inputs to the oracle, and record them on the unpatched code.

    Commands with --then between them are steps, which share their files.

    With no COMMAND and no --scenario, it adds the last verdict's counterexample, or the inputs that closed its gaps.
    """
    from gatekeeper.history import receipts
    from gatekeeper.oracle.project import Project
    from gatekeeper.oracle.schema import parse_json
    from gatekeeper.report.text import recorded_lines
    from gatekeeper.workflows import adding

    start = Path.cwd()
    project = Project.find(start)
    written: list[object] = [parse_json(text, "--scenario") for text in scenario]
    if typed:
        written.append(adding.typed_scenario(project, start, typed))
    if written and not receipt:
        base = base or "HEAD"
    else:
        found = receipts.find(project.repo, receipt)
        written += adding.scenarios_in(found)
        base = base or adding.base_of(found, project)
    result = adding.add(start, written, base, progress)
    finish(result, as_json, recorded_lines(result.exit_codes))
