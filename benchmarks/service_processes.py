"""Real processes for the service's tests and benchmark: PostgreSQL, `serve` and `worker`."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

Found = TypeVar("Found")

GATEKEEPER = str(Path(sys.executable).with_name("gatekeeper"))
# PostgreSQL and Gitea don't run as root. In a user namespace, root is an ordinary user.
AS_A_USER = ["unshare", "--map-user=65534", "--map-group=65534"] if os.geteuid() == 0 else []


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def until(look: Callable[[], Found | None], patience: float = 180) -> Found:
    deadline = time.monotonic() + patience
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {patience} s in vain")
        time.sleep(0.1)
    return found


@contextmanager
def running(
    argv: Sequence[str], log: Path, ready: str, env: Mapping[str, str] | None = None, cwd: Path | None = None
) -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    """The process, and the text in its log that matched `ready`."""
    with log.open("wb") as file:
        process = subprocess.Popen(argv, env=env, cwd=cwd or log.parent, stdout=file, stderr=file)

    def started() -> re.Match[str] | None:
        if process.poll() is not None:
            raise RuntimeError(f"{argv} ended:\n{log.read_text()}")
        return re.search(ready, log.read_text())

    try:
        yield process, until(started)[0]
    finally:
        process.send_signal(signal.SIGINT)
        try:
            process.wait(20)
        finally:
            process.kill()


@contextmanager
def postgres(folder: Path) -> Iterator[str]:
    """The URL of an empty database."""
    programs, data, port = (
        Path(shutil.which("initdb") or "initdb").resolve().parent,
        folder / "postgres",
        free_port(),
    )
    initdb = [
        str(programs / "initdb"),
        "--no-sync",
        "--auth=trust",
        "--username=gatekeeper",
        "-EUTF8",
        "--locale=C",
    ]
    subprocess.run([*AS_A_USER, *initdb, data], check=True, capture_output=True)
    server = [
        *AS_A_USER,
        str(programs / "postgres"),
        "-D",
        str(data),
        "-p",
        str(port),
        "-h",
        "127.0.0.1",
        "-k",
        "",
    ]
    with running(server, folder / "postgres.log", "ready to accept connections"):
        yield f"postgresql://gatekeeper@127.0.0.1:{port}/postgres"


@contextmanager
def serve(
    folder: Path, env: Mapping[str, str], *options: str
) -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    """The process and its URL."""
    argv = [GATEKEEPER, "serve", "--port", "0", *options]
    with running(argv, folder / "serve.log", r"http://127\.0\.0\.1:\d+(?=\n)", env) as started:
        yield started


@contextmanager
def worker(folder: Path, env: Mapping[str, str], name: str) -> Iterator[subprocess.Popen[bytes]]:
    """With a data folder of its own, as on another machine."""
    own = {**env, "GATEKEEPER_DATA": str(folder / name)}
    with running([GATEKEEPER, "worker"], folder / f"{name}.log", "taking runs", own) as (process, _):
        yield process
