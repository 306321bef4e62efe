import sys
from dataclasses import replace
from pathlib import Path

import click

from gatekeeper.cli.common import progress, show


@click.command("triggers")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "mermaid"]),
    default="text",
    help="mermaid draws the graph.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object on stdout.")
def command(form: str, as_json: bool) -> None:
    """Say what re-verifies each script after an edit.

    Reads who calls whom, then runs the scenarios to see which calls really happen.
    """
    from gatekeeper.oracle.project import Project
    from gatekeeper.toolchain.script_coverage import survey_scripts
    from gatekeeper.toolchain.triggers import as_mermaid, as_verdict

    found = survey_scripts(Project.find(Path.cwd()), progress)
    verdict = as_verdict(found)
    if form == "mermaid":
        verdict = replace(verdict, listing=(), details={**verdict.details, "mermaid": as_mermaid(found)})
        if not as_json:
            click.echo(verdict.details["mermaid"])
    show(verdict, as_json, err=form != "text")
    sys.exit(verdict.status)
