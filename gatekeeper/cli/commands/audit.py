import json
import sys
from dataclasses import replace
from pathlib import Path

import click

from gatekeeper.cli.common import show


@click.command("audit")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "sarif"]),
    default="text",
    help="sarif is for code scanning.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object on stdout.")
def command(form: str, as_json: bool) -> None:
    """Find scripts that depend on each other by accident.

    Reads shell and Python, and runs nothing. It needs no scenarios.
    """
    from gatekeeper.toolchain.audit.run import audit, find_project

    found = audit(find_project(Path.cwd()))
    verdict = found.as_verdict()
    if form == "sarif":
        verdict = replace(verdict, listing=(), details={**verdict.details, "sarif": found.as_sarif()})
        if not as_json:
            click.echo(json.dumps(verdict.details["sarif"], indent=2))
    show(verdict, as_json, err=form != "text")
    sys.exit(verdict.status)
