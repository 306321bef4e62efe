"""What `serve` and `worker` share."""

import importlib.util
import logging
import os
import sys
from typing import NoReturn

import click

from gatekeeper.cli.common import show
from gatekeeper.core.command_result import CommandResult
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict

json_option = click.option("--json", "as_json", is_flag=True, help="Print how it ended as a JSON object.")


def prepare() -> None:
    if not all(map(importlib.util.find_spec, ("dbos", "fastapi", "prometheus_client", "uvicorn"))):
        message = (
            "this needs the service's libraries. Install them with: pip install 'patch-gatekeeper[service]'"
        )
        raise GatekeeperError(Status.USAGE, Reason.MISSING_EXTRA, message)
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log = logging.getLogger("gatekeeper")
    log.addHandler(handler)
    log.setLevel(logging.INFO)


def leave(as_json: bool) -> NoReturn:
    """Exit without waiting for the runs under way. Their processes die with this one."""
    verdict = Verdict(Status.OK, Reason.STOPPED, "stopped. Any unfinished run goes to the next worker.")
    show(CommandResult(verdict), as_json)
    sys.stdout.flush()
    os._exit(Status.OK)
