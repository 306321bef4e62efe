from dataclasses import replace
from pathlib import Path

import click

from gatekeeper.cli.common import finish, json_option
from gatekeeper.cli.progress import progress


@click.command("strength")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--grow", is_flag=True, help="First add scenarios that show more, with their gold.")
@click.option("--html", is_flag=True, help="Also draw it on the source as one page, and print its path.")
@json_option
def command(paths: tuple[str, ...], grow: bool, html: bool, as_json: bool) -> None:
    """Show what the oracle can see, and where a refactor is safe today.

    Name files or folders to see each line that never ran and the faults that nothing noticed.
    """
    from gatekeeper.oracle.project import Project
    from gatekeeper.strength.listing import listing
    from gatekeeper.strength.survey import survey
    from gatekeeper.workspace.writing import write_files

    project = Project.find(Path.cwd())
    result = survey(project, [project.relative(path) for path in paths], progress, growing=grow)
    if html:
        from gatekeeper.strength.page import as_page

        page = project.repo.git_dir / "gatekeeper/strength.html"
        write_files(page.parent, {page.name: as_page(result).encode()})
        result = replace(result, verdict=result.verdict.with_text(f" Wrote {page}"), html=str(page))
    finish(result, as_json, listing(result.files, in_full=bool(paths)))
