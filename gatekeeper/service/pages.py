"""Rendering a page of the service. It holds its own style and script, and may load nothing else."""

import base64
import hashlib
import secrets
from collections.abc import Mapping
from http import HTTPStatus
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import HTMLResponse

from gatekeeper.core.verdict import Verdict
from gatekeeper.report.html import templates
from gatekeeper.secrets.redaction import redacted

_FOLDER = files("gatekeeper.service") / "templates"
_SCRIPT = "".join((_FOLDER / name).read_text() for name in ("live.js", "copy.js"))
_DIGEST = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
_POLICY = (
    f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{_DIGEST}'; img-src data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_TEMPLATES = templates("gatekeeper.service", can_copy=True)


def page(
    request: Request,
    template: str,
    code: int = 200,
    headers: Mapping[str, str] | None = None,
    **values: object,
) -> HTMLResponse:
    # Every link is relative, so that a proxy may put the service below a path.
    home = "../" * (request.scope["raw_path"].count(b"/") - 1) or "./"
    frame = {"script": _SCRIPT, "home": home, "visitor": request.state.visitor, "once": secrets.token_hex(16)}
    text = _TEMPLATES.get_template(template).render(**frame, **values)
    return HTMLResponse(text, code, {**(headers or {}), "Content-Security-Policy": _POLICY})


def error_page(
    request: Request, code: int, verdict: Verdict, headers: Mapping[str, str] | None = None
) -> HTMLResponse:
    """Without the verdict's hint, which is for the API."""
    title = HTTPStatus(code).phrase
    return page(request, "error.html", code, headers, title=title, message=redacted(verdict).message)


def sign_in_page(request: Request, then: str, is_wrong: bool = False) -> HTMLResponse:
    """`then` is the address to go on to. To a Basic challenge, the browser would show a dialog instead."""
    challenge = {"WWW-Authenticate": 'Bearer realm="Gatekeeper"'}
    return page(request, "sign_in.html", 401, challenge, then=then, is_wrong=is_wrong)


def address(request: Request) -> str:
    """The request's path and query as they were sent, without the first slash."""
    path, query = (str(request.scope[part], "latin-1") for part in ("raw_path", "query_string"))
    return f"{path[1:]}?{query}" if query else path[1:]
