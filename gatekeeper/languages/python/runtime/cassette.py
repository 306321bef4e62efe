"""Recording and replaying a program's HTTP requests, with Gatekeeper's own copy of vcrpy.

vcrpy takes the place of the connections of urllib, requests, httpx and others, so a replay needs no socket and
no certificate. The replies are in `replies.json`. Each request is a line of JSON in `requests`, which all
processes of the run share.
"""

from __future__ import annotations

import base64
import http
import importlib.util
import json
import os
import socket
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

ENDED_BY_US = ("content-length", "transfer-encoding")


def as_text(value: Any) -> str:
    if isinstance(value, (tuple, list)):
        return ", ".join(map(as_text, value))
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def encoded(body: Any) -> str:
    if hasattr(body, "read"):
        body = body.read()
    elif body and not isinstance(body, (str, bytes, bytearray)):
        body = b"".join(body)
    return base64.b64encode(body.encode() if isinstance(body, str) else body or b"").decode()


def fail(error: str) -> NoReturn:
    """As the client would fail. vcrpy calls us past the places where httpx and urllib wrap a socket's error."""
    frame: Any = sys._getframe()
    callers = []
    while frame:
        callers.append(frame.f_globals.get("__name__"))
        frame = frame.f_back
    if "vcr.stubs.httpx_stubs" in callers:
        httpx = sys.modules["httpx"]
        raise (
            httpx.ReadTimeout("timed out") if error == "timeout" else httpx.ConnectError("Connection refused")
        )
    if error == "timeout":
        raise socket.timeout("timed out")
    refused = ConnectionRefusedError(111, "Connection refused")
    raise sys.modules["urllib.error"].URLError(refused) if "urllib.request" in callers else refused


class Player:
    def __init__(self, folder: str, append: Callable[[str, bytes], int]) -> None:
        self._folder, self._append = folder, append
        self._clock: str | None = None

    def _log(self, entry: dict[str, Any]) -> None:
        self._append("requests", json.dumps(entry).encode() + b"\n")

    def _read(self, name: str) -> list[Any]:
        with open(os.path.join(self._folder, name), "rb") as file:
            return [json.loads(line) for line in file]

    def play(self, request: Any) -> dict[str, Any] | None:
        """Each reply is given once: to the request that it was stored for, or else to any."""
        [orders] = self._read("replies.json")
        used = {entry.get("reply") for entry in self._read("requests")}
        replies = orders["replies"]
        left = [number for number in range(len(replies)) if number not in used]
        wanted = request.method, request.uri
        meant = [at for at in left if (replies[at].get("method"), replies[at].get("url")) == wanted]
        number = next(iter(meant + left), None)
        headers = [f"{name}: {as_text(value)}" for name, value in request.headers.items()]
        entry = {"method": request.method, "url": request.uri, "headers": headers, "reply": number}
        self._log({**entry, "body_base64": encoded(request.body)})
        if orders["is_live"]:
            self._clock = os.environ.get("FAKETIME")
            os.environ["FAKETIME"] = "+0"  # a certificate is valid only around today
            return None
        reply = {"error": "refused"} if number is None else replies[number]
        if "error" in reply:
            fail(reply["error"])
        return as_response(reply)

    def store(self, request: Any, response: dict[str, Any]) -> None:
        if self._clock:
            os.environ["FAKETIME"] = self._clock
        response = sys.modules["vcr.filters"].decode_response(response)
        headers = [
            f"{name}: {as_text(each)}" for name, values in response["headers"].items() for each in values
        ]
        exchange = {"method": request.method, "url": request.uri, "status": response["status"]["code"]}
        exchange["headers"] = [each for each in headers if not each.lower().startswith(ENDED_BY_US)]
        self._log({"exchange": {**exchange, "body_base64": encoded(response["body"]["string"])}})


def as_response(reply: dict[str, Any]) -> dict[str, Any]:
    body = base64.b64decode(reply.get("body_base64", "")) or reply.get("body", "").encode()
    headers = {"Content-Length": [str(len(body))]}
    for header in reply.get("headers", ()):
        name, _, value = header.partition(":")
        if name.lower() not in ENDED_BY_US:
            headers.setdefault(name, []).append(value.strip())
    code = reply.get("status", 200)
    message = next((status.phrase for status in http.HTTPStatus if status == code), "")
    return {"status": {"code": code, "message": message}, "headers": headers, "body": {"string": body}}


def load(name: str, file: str) -> None:
    spec: Any = importlib.util.spec_from_file_location(name, file)
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])


def install(folder: str, append: Callable[[str, bytes], int]) -> None:
    lent = json.loads(os.environ["_GATEKEEPER_VCR"])
    for name, file in lent.items():
        load(name, file)
    for name in list(sys.modules):  # the program must get its own copy of vcrpy's dependencies, or none
        if name.partition(".")[0] in lent.keys() - {"vcr"}:
            del sys.modules[name]
    player = Player(folder, append)

    class Cassette(sys.modules["vcr.cassette"].Cassette):  # type: ignore[misc]
        def can_play_response_for(self, request: Any) -> bool:
            return True

        def play_response(self, request: Any) -> dict[str, Any] | None:
            return player.play(request)  # None has vcrpy ask the real server

        def _append_filtered_request(self, request: Any, response: dict[str, Any]) -> None:
            player.store(request, response)

    # It stays in use until the process ends.
    global IN_USE
    IN_USE = Cassette.use(path=os.path.join(folder, "none"), record_mode="all")
    IN_USE.__enter__()


IN_USE: Any = None
