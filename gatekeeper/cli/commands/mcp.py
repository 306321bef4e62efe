import importlib.util
from pathlib import Path

import click

from gatekeeper.cli.progress import note
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status


@click.command("mcp")
@click.option("--json", is_flag=True, expose_value=False, help="Print a failure to start as a JSON object.")
def command() -> None:
    """Offer the gate to an agent, as an MCP server on stdio.

    It serves the project in the current folder. No tool records gold or writes to your files.
    """
    if not importlib.util.find_spec("mcp"):
        message = "this needs the MCP SDK. Install it with: pip install 'patch-gatekeeper[mcp]'"
        raise GatekeeperError(Status.USAGE, Reason.MISSING_EXTRA, message)
    from gatekeeper.mcp.server import build

    build(Path.cwd(), note).run("stdio")
