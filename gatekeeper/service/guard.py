"""What every request meets first: the token, and the cap on its body."""

import base64
import hmac
import json
from collections.abc import Mapping
from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gatekeeper.core.limits import MIB
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.report.data import as_data

BODY_BYTES = 1 * MIB  # a webhook's body is read before its signature is checked, so anyone can send one
WEBHOOK = "/v1/webhook"

# The webhook checks a signature instead.
_NO_TOKEN_NEEDED = {("GET", "/healthz"), ("HEAD", "/healthz"), ("POST", WEBHOOK)}
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
}
_NO_TOKEN = Verdict(
    Status.USAGE,
    Reason.NO_TOKEN,
    "this needs the service's token. Send `Authorization: Bearer TOKEN`; in a browser, give it as the password.",
)
_TOO_LARGE = Verdict(Status.USAGE, Reason.TOO_LARGE, f"the body is over {BODY_BYTES // MIB} MiB. Send less.")


def as_json(data: object, code: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """In ASCII, since a program's output may hold what UTF-8 can't."""
    return Response(json.dumps(data) + "\n", code, headers, "application/json")


def refusal(code: int, verdict: Verdict, headers: Mapping[str, str] | None = None) -> Response:
    return as_json(as_data(verdict), code, headers)


class Guard:
    """Middleware that checks the token before it reads a body, and reads no more of one than the cap."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        assert token, "the service never runs open"
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        body = None
        if (scope["method"], scope["path"]) not in _NO_TOKEN_NEEDED and not self._has_token(scope):
            app = refusal(401, _NO_TOKEN, {"WWW-Authenticate": 'Basic realm="Gatekeeper"'})
        else:
            body = await _read_body(receive)
            if body is None:
                app = refusal(413, _TOO_LARGE)
        unread: list[Message] = [{"type": "http.request", "body": body or b""}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await app(scope, receive_again, send_with_headers)

    def _has_token(self, scope: Scope) -> bool:
        scheme, _, value = Headers(scope=scope).get("authorization", "").partition(" ")
        given = b""
        if scheme.lower() == "bearer":
            given = value.strip().encode()
        # A browser sends its password with another site's forms too, so that may only read.
        elif scheme.lower() == "basic" and scope["method"] == "GET":
            with suppress(ValueError):
                given = base64.b64decode(value).partition(b":")[2]
        return hmac.compare_digest(given, self._token)


async def _read_body(receive: Receive) -> bytes | None:
    """None if it is too large, whatever its Content-Length said."""
    body = bytearray()
    while len(body) <= BODY_BYTES:
        message = await receive()
        body += message.get("body", b"")
        if not message.get("more_body") and len(body) <= BODY_BYTES:
            return bytes(body)
    return None
