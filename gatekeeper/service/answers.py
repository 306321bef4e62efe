"""Answering a failure: with a page for a browser, and else with a verdict's JSON object, as on the command line."""

import json
import logging
from collections.abc import Mapping

import sqlalchemy as sa
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.report.data import as_data
from gatekeeper.service import pages
from gatekeeper.service.orders import describe_mistake

_ALWAYS_JSON = ("/v1/", "/healthz", "/metrics", "/openapi.json")
_CODES = {
    Reason.BAD_SIGNATURE: 401,
    Reason.UNLISTED_REPO: 403,
    Reason.CROSS_SITE: 403,
    Reason.NO_RUN: 404,
    Reason.NO_DIFF: 404,
    Reason.KEY_REUSED: 409,
    Reason.QUEUE_FULL: 429,
}
_NO_DATABASE = Verdict(Status.FAILED, Reason.NO_DATABASE, "the database does not answer. Try again later.")
_BUG = Verdict(Status.FAILED, Reason.BUG, "the service failed unexpectedly. Its log says why.")


def as_json(data: object, code: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """In ASCII, since a program's output may hold what UTF-8 can't."""
    return Response(json.dumps(data) + "\n", code, headers, "application/json")


def wants_page(request: Request) -> bool:
    path: str = request.scope["path"]
    return "text/html" in request.headers.get("accept", "") and not path.startswith(_ALWAYS_JSON)


def refusal(
    request: Request, code: int, verdict: Verdict, headers: Mapping[str, str] | None = None
) -> Response:
    if wants_page(request):
        return pages.error_page(request, code, verdict, headers)
    return as_json(as_data(verdict), code, headers)


def code_of(verdict: Verdict) -> int:
    return _CODES.get(verdict.reason, 400)


def answer_error(request: Request, error: Exception) -> Response:
    if isinstance(error, GatekeeperError):
        code = code_of(error.verdict)
        return refusal(request, code, error.verdict, {"Retry-After": "30"} if code == 429 else None)
    if isinstance(error, RequestValidationError):
        return refusal(request, 422, _bad_request(_describe(error)))
    if isinstance(error, HTTPException):
        problem = "there is nothing at this address" if error.status_code == 404 else error.detail
        return refusal(request, error.status_code, _bad_request(problem), error.headers)
    if isinstance(error, sa.exc.OperationalError):
        logging.getLogger("gatekeeper").warning("the database failed: %s", str(error).partition("\n")[0])
        return refusal(request, 503, _NO_DATABASE)
    return refusal(request, 500, _BUG)  # Starlette raises it again, for the server to log


def _bad_request(problem: str) -> Verdict:
    return Verdict(Status.USAGE, Reason.BAD_ARGUMENT, f"{problem}.", hint="See /docs.")


def _describe(error: RequestValidationError) -> str:
    problem = error.errors()[0]
    where = problem["loc"][-1]
    if isinstance(error.body, bytes):
        return "the body is not marked as JSON. Send `Content-Type: application/json`"
    if problem["type"] == "json_invalid":
        return f"the body is not valid JSON, at character {where}"
    return ": ".join(describe_mistake(problem))
