"""Keeping one request's connection alive up to a deadline, and no longer."""

import socket
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

# Before a keep-alive probe. Azure's load balancers drop a connection that is idle for 4 minutes.
IDLE_SEC = 60


class Watch:
    """A model may think in silence for minutes, and httpx's timeout starts anew with each read.

    Give `trace` to the request as its extension of that name. The connection then sends keep-alive probes, and
    is shut down when the time is up, which ends a read that is waiting.
    """

    def __init__(self, seconds: float) -> None:
        self.expired = False
        self._sockets: list[socket.socket] = []
        self._timer = threading.Timer(seconds, self._expire)
        self._timer.daemon = True

    def __enter__(self) -> Self:
        self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        self._timer.join()
        for held in self._sockets:
            held.close()

    def trace(self, event: str, info: Mapping[str, Any]) -> None:
        if not event.endswith(".connect_tcp.complete"):
            return
        held = info["return_value"].get_extra_info("socket").dup()  # TLS takes the original over
        self._sockets.append(held)
        held.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option in ("TCP_KEEPIDLE", "TCP_KEEPALIVE"):  # Linux's name, and macOS's
            if hasattr(socket, option):
                held.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), IDLE_SEC)
        if self.expired:
            self._expire()

    def _expire(self) -> None:
        self.expired = True
        for held in self._sockets:
            with suppress(OSError):
                held.shutdown(socket.SHUT_RDWR)
