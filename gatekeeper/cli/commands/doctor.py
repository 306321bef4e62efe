from pathlib import Path

import click

from gatekeeper.cli import options
from gatekeeper.cli.common import progress, reported
from gatekeeper.core.verdict import Verdict


@click.command("doctor")
@options.endpoint
@reported
def command(base_url: str | None, model: str | None) -> Verdict:
    """Try git, the sandbox, the oracle and the endpoint.

    It says how to fix each. The endpoint gets one short question, and none of your code.
    """
    from gatekeeper.workflows.doctor import examine

    return examine(Path.cwd(), progress, base_url=base_url, model=model)
