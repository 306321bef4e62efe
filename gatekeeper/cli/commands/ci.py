import json
import os
import sys
from pathlib import Path

import click

from gatekeeper.cli import options
from gatekeeper.cli.common import progress
from gatekeeper.core.verdict import GatekeeperError, Verdict
from gatekeeper.report.data import as_data
from gatekeeper.report.text import as_lines

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("ci")
@click.option("--junit", type=_FILE, help="Also write the verdict as JUnit XML.")
@click.option("--sarif", type=_FILE, help="Also write the verdict as SARIF.")
@click.option("--output", type=_FILE, help="Also write the verdict as JSON, for --post.")
@click.option("--post", type=_FILE, help="Judge nothing, and post the verdict that a fork's job wrote.")
@options.allow_unproven
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object on stdout.")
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
            verdict = actions.post(job, post)
        else:
            verdict = actions.judge(job, Path.cwd(), lambda text: progress(inert(text)), allow_unproven)
    except GatekeeperError as error:
        verdict = error.verdict
    _write_files(verdict, junit, sarif, output)
    for line in as_annotations(verdict) if "head" in verdict.details else ():
        click.echo(line, err=as_json)
    click.echo(inert(json.dumps(as_data(verdict), indent=2) if as_json else "\n".join(as_lines(verdict))))
    sys.exit(verdict.status)


def _write_files(verdict: Verdict, junit: Path | None, sarif: Path | None, output: Path | None) -> None:
    from gatekeeper.report.junit import as_junit
    from gatekeeper.report.markdown import as_markdown
    from gatekeeper.report.notes import as_notes
    from gatekeeper.report.sarif import as_sarif

    for path in filter(None, (junit, sarif, output)):
        path.parent.mkdir(parents=True, exist_ok=True)
    if junit:
        junit.write_bytes(as_junit(verdict))
    if sarif:
        sarif.write_text(json.dumps(as_sarif(as_notes(verdict)), indent=2) + "\n")
    if output:
        output.write_text(json.dumps(as_data(verdict), indent=2) + "\n")
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as file:
            file.write(as_markdown(verdict))
