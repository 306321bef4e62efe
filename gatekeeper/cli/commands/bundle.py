import os
import sys
from contextlib import suppress
from pathlib import Path

import click

from gatekeeper.cli import options
from gatekeeper.cli.common import progress, show
from gatekeeper.oracle.project import Project
from gatekeeper.report.visible import visible
from gatekeeper.verdict import Verdict


@click.command("bundle")
@click.argument("target")
@options.goal
@options.function
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object on stdout.")
def command(target: str, goal: str | None, function: str | None, as_json: bool) -> None:
    """Print exactly what would be sent to a model, and send nothing.

    The prompt alone goes to stdout, so it can be pasted into any chat; `gatekeeper verify` judges the reply.
    """
    from gatekeeper import settings
    from gatekeeper.propose import preview

    project = Project.find(Path.cwd())
    limit = settings.load(project.root).max_prompt_bytes
    verdict: Verdict = preview(project, project.relative(target), goal, function, limit, progress)
    if not as_json:
        prompt = str(verdict.details["prompt"])
        with suppress(BrokenPipeError), open(os.dup(sys.stdout.fileno()), "wb") as out:
            out.write((visible(prompt) if sys.stdout.isatty() else prompt).encode())
    show(verdict, as_json, err=True)
