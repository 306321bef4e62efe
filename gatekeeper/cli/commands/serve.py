import socket
from contextlib import suppress
from pathlib import Path

import click

from gatekeeper.cli import serving
from gatekeeper.cli.progress import note
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status


@click.command("serve")
@click.option(
    "--host", default="127.0.0.1", metavar="H", help="The address to listen on. Default: 127.0.0.1."
)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, metavar="N", help="Default: 8000.")
@click.option("--no-worker", is_flag=True, help="Leave all runs to `gatekeeper worker` processes.")
@serving.json_option
def command(host: str, port: int, no_worker: bool, as_json: bool) -> None:
    """Offer the gate as an API, a pull-request bot and a web page.

    It serves the repos in GATEKEEPER_REPOS, or else the one that it is started in.
    """
    serving.prepare()
    import uvicorn

    from gatekeeper.service.app import build
    from gatekeeper.service.config import load, stored_token
    from gatekeeper.service.worker import joined

    config = load(Path.cwd())
    token = config.token or stored_token(config.data)
    with (
        _listen(host, port) as listener,
        joined(config, works=not no_worker) as runs,
        suppress(KeyboardInterrupt),
    ):
        note(f"repos: {', '.join(repo.name for repo in config.repos)}")
        if not config.token:
            note(f"GATEKEEPER_TOKEN is not set, so the token is the one in {config.data / 'token'}")
        if not config.webhook_secret:
            note("GATEKEEPER_WEBHOOK_SECRET is not set, so every webhook is refused")
        note(f"serving on http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        settings = uvicorn.Config(
            build(config, runs, token),
            log_level="warning",
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=3,
        )
        uvicorn.Server(settings).run([listener])
    serving.leave(as_json)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, UnicodeError, TypeError) as error:
        message = f"can't listen on {host}, port {port}: {error}. Choose another with --host or --port."
        raise GatekeeperError(Status.USAGE, Reason.NO_PORT, message) from None
