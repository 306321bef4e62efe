import time
from contextlib import suppress
from pathlib import Path

import click

from gatekeeper.cli import serving
from gatekeeper.cli.progress import note


@click.command("worker")
@serving.json_option
def command(as_json: bool) -> None:
    """Take runs from the service's queue.

    Give it the settings of `gatekeeper serve`. With GATEKEEPER_DATABASE_URL, it may be on another machine.
    """
    serving.prepare()
    from gatekeeper.service.config import load
    from gatekeeper.service.worker import joined

    config = load(Path.cwd())
    with joined(config), suppress(KeyboardInterrupt):
        note(f"taking runs, {config.jobs} at a time, for {', '.join(repo.name for repo in config.repos)}")
        while True:
            time.sleep(0.5)  # not `pause`, which sleeps on if the signal goes to one of the other threads
    serving.leave(as_json)
