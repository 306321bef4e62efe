import sys
from pathlib import Path

import click

from gatekeeper.cli import options
from gatekeeper.cli.common import finish, json_option, write_exactly
from gatekeeper.cli.progress import progress
from gatekeeper.oracle.project import Project
from gatekeeper.report.visible import visible


@click.command("bundle")
@click.argument("target")
@options.goal
@options.function
@json_option
def command(target: str, goal: str | None, function: str | None, as_json: bool) -> None:
    """Print exactly what would be sent to a model, and send nothing.

    The prompt alone goes to stdout, so it can be pasted into any chat; `gatekeeper verify` judges the reply.
    """
    from gatekeeper.settings import schema as settings
    from gatekeeper.workflows.propose import preview

    project = Project.find(Path.cwd())
    limit = settings.load(project.root).max_prompt_bytes
    result = preview(project, project.relative(target), goal, function, limit, progress)
    if not as_json:
        prompt = visible(result.prompt) if sys.stdout.isatty() else result.prompt
        write_exactly(prompt.encode(), result.verdict)
    finish(result, as_json, err=True)
