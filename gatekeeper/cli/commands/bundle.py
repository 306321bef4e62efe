import sys
from pathlib import Path

import click

from gatekeeper.cli import options
from gatekeeper.cli.common import progress, show, write_exactly
from gatekeeper.core.verdict import Verdict
from gatekeeper.oracle.project import Project
from gatekeeper.report.visible import visible


@click.command("bundle")
@click.argument("target")
@options.goal
@options.function
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object on stdout.")
def command(target: str, goal: str | None, function: str | None, as_json: bool) -> None:
    """Print exactly what would be sent to a model, and send nothing.

    The prompt alone goes to stdout, so it can be pasted into any chat; `gatekeeper verify` judges the reply.
    """
    from gatekeeper.settings import schema as settings
    from gatekeeper.workflows.propose import preview

    project = Project.find(Path.cwd())
    limit = settings.load(project.root).max_prompt_bytes
    verdict: Verdict = preview(project, project.relative(target), goal, function, limit, progress)
    if not as_json:
        prompt = str(verdict.details["prompt"])
        write_exactly((visible(prompt) if sys.stdout.isatty() else prompt).encode(), verdict)
    show(verdict, as_json, err=True)
