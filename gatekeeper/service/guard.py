"""What every request meets first: the token, and the cap on its body."""

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gatekeeper.core.limits import MIB
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.service import pages
from gatekeeper.service.access import Access, Visitor
from gatekeeper.service.answers import refusal, wants_page

BODY_BYTES = 1 * MIB  # a webhook's body is read before its signature is checked, so anyone can send one
WEBHOOK = "/v1/webhook"

# The webhook checks a signature instead, and the sign-in form brings the token in its body.
_NO_TOKEN_NEEDED = {("GET", "/healthz"), ("HEAD", "/healthz"), ("POST", WEBHOOK), ("POST", "/sign-in")}
_FORMS = {("POST", "/new"), ("POST", "/sign-out")}  # each checks that it was sent from our own page
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",  # with no-referrer, a form's Origin would be null
}
_NO_TOKEN = Verdict(
    Status.USAGE,
    Reason.NO_TOKEN,
    "this needs the service's token. Send `Authorization: Bearer TOKEN`, or sign in with a browser.",
)
_TOO_LARGE = Verdict(Status.USAGE, Reason.TOO_LARGE, f"the body is over {BODY_BYTES // MIB} MiB. Send less.")


class Guard:
    """Middleware that checks the token before it reads a body, and reads no more of one than the cap."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope)
        visitor = request.state.visitor = self._access.visitor(request)
        app = self._app
        body = None
        if not _may_pass(scope["method"], scope["path"], visitor):
            app = _ask_for_token(request)
        else:
            body = await _read_body(receive)
            if body is None:
                app = refusal(request, 413, _TOO_LARGE)
        unread: list[Message] = [{"type": "http.request", "body": body or b""}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await app(scope, receive_again, send_with_headers)


def _may_pass(method: str, path: str, visitor: Visitor | None) -> bool:
    if (method, path) in _NO_TOKEN_NEEDED:
        return True
    return visitor is not None and (visitor.is_bearer or method == "GET" or (method, path) in _FORMS)


def _ask_for_token(request: Request) -> Response:
    if wants_page(request):
        return pages.sign_in_page(request, pages.address(request) if request.method == "GET" else "")
    scheme = "Basic" if request.method == "GET" else "Bearer"  # a password may only read
    return refusal(request, 401, _NO_TOKEN, {"WWW-Authenticate": f'{scheme} realm="Gatekeeper"'})


async def _read_body(receive: Receive) -> bytes | None:
    """None if it is too large, whatever its Content-Length said."""
    body = bytearray()
    while len(body) <= BODY_BYTES:
        message = await receive()
        body += message.get("body", b"")
        if not message.get("more_body") and len(body) <= BODY_BYTES:
            return bytes(body)
    return None
