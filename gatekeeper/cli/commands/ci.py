import json
import os
import sys
from pathlib import Path

import click

from gatekeeper.cli import options
from gatekeeper.cli.common import json_option
from gatekeeper.cli.progress import note
from gatekeeper.core.results import ReviewResult
from gatekeeper.core.verdict import GatekeeperError
from gatekeeper.report import listings
from gatekeeper.report.data import as_data
from gatekeeper.report.text import as_lines

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("ci")
@click.option("--junit", type=_FILE, help="Also write the verdict as JUnit XML.")
@click.option("--sarif", type=_FILE, help="Also write the verdict as SARIF.")
@click.option("--output", type=_FILE, help="Also write the verdict as JSON, for --post.")
@click.option("--post", type=_FILE, help="Judge nothing, and post the verdict that a fork's job wrote.")
@options.allow_unproven
@options.budget
@json_option
def command(
    junit: Path | None,
    sarif: Path | None,
    output: Path | None,
    post: Path | None,
    allow_unproven: bool,
    as_json: bool,
) -> None:
    """Judge a pull request that is marked as a refactor.

    A step of a GitHub or Gitea workflow. It leaves one comment, a commit status, annotations and a summary.
    """
    from gatekeeper.forge import actions
    from gatekeeper.report.annotations import as_annotations, inert

    try:
        job = actions.read_job(os.environ)
        os.environ.pop("GITHUB_TOKEN", None)  # so that `pass_env` can't name it
        if post:
            result = actions.post(job, post)
        else:
            result = actions.judge(job, Path.cwd(), lambda text: note(inert(text)), allow_unproven)
    except GatekeeperError as error:
        result = ReviewResult(error.verdict)
    _write_files(result, junit, sarif, output)
    if result.head:
        for line in as_annotations(result):
            click.echo(line, err=as_json)
    if as_json:
        click.echo(inert(json.dumps(as_data(result), indent=2)))
    else:
        click.echo(inert("\n".join(as_lines(result.verdict, listings.of_review(result)))))
    sys.exit(result.verdict.status)


def _write_files(result: ReviewResult, junit: Path | None, sarif: Path | None, output: Path | None) -> None:
    from gatekeeper.report.junit import as_junit
    from gatekeeper.report.markdown import as_markdown
    from gatekeeper.report.notes import as_notes
    from gatekeeper.report.sarif import as_sarif

    for path in filter(None, (junit, sarif, output)):
        path.parent.mkdir(parents=True, exist_ok=True)
    if junit:
        junit.write_bytes(as_junit(result.verdict))
    if sarif:
        sarif.write_text(json.dumps(as_sarif(as_notes(result)), indent=2) + "\n")
    if output:
        output.write_text(json.dumps(as_data(result), indent=2) + "\n")
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as file:
            file.write(as_markdown(result))
