from pathlib import Path

import click

from gatekeeper.cli import options
from gatekeeper.cli.common import finish, json_option
from gatekeeper.cli.progress import progress


@click.command("doctor")
@options.endpoint
@json_option
def command(base_url: str | None, model: str | None, as_json: bool) -> None:
    """Try git, the sandbox, the oracle and the endpoint.

    It says how to fix each. The endpoint gets one short question, and none of your code.
    """
    from gatekeeper.report import listings
    from gatekeeper.workflows.doctor import examine

    result = examine(Path.cwd(), progress, base_url=base_url, model=model)
    finish(result, as_json, listings.of_doctor(result))
