import json
from dataclasses import replace
from pathlib import Path

import click

from gatekeeper.cli.common import finish, json_option


@click.command("audit")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "sarif"]),
    default="text",
    help="sarif is for code scanning.",
)
@json_option
def command(form: str, as_json: bool) -> None:
    """Find scripts that depend on each other by accident.

    Reads shell and Python, and runs nothing. It needs no scenarios.
    """
    from gatekeeper.toolchain.audit.run import audit, find_project, listing

    found = audit(find_project(Path.cwd()))
    result = found.as_result()
    if form == "text":
        finish(result, as_json, listing(result))
    sarif = found.as_sarif()
    if not as_json:
        click.echo(json.dumps(sarif, indent=2))
    finish(replace(result, sarif=sarif), as_json, err=True)
