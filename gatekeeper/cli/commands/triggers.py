from dataclasses import replace
from pathlib import Path

import click

from gatekeeper.cli.common import finish, json_option
from gatekeeper.cli.progress import end_progress, progress


@click.command("triggers")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "mermaid"]),
    default="text",
    help="mermaid draws the graph.",
)
@json_option
def command(form: str, as_json: bool) -> None:
    """Say what re-verifies each script after an edit.

    Reads who calls whom, then runs the scenarios to see which calls really happen.
    """
    from gatekeeper.oracle.project import Project
    from gatekeeper.toolchain.script_coverage import survey_scripts
    from gatekeeper.toolchain.triggers import as_mermaid, as_result, listing

    found = survey_scripts(Project.find(Path.cwd()), progress)
    result = as_result(found)
    if form == "text":
        finish(result, as_json, listing(result, found))
    mermaid = as_mermaid(found)
    if not as_json:
        end_progress()
        click.echo(mermaid)
    finish(replace(result, mermaid=mermaid), as_json, err=True)
