"""The routes."""

import logging
from importlib.metadata import version
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Body, FastAPI, Header, Query, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from gatekeeper.bundle.goal import fit_to_store
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.forge.events import is_signed
from gatekeeper.service import pages
from gatekeeper.service.auth import WEBHOOK, Guard, as_json, refusal
from gatekeeper.service.config import Config
from gatekeeper.service.metrics import Metrics
from gatekeeper.service.orders import CommentCommand, Order, Propose, Verify
from gatekeeper.service.runs import Run, Runs
from gatekeeper.service.webhooks import order_in

_LONGEST_GOAL = 4000  # a stored order with a longer one could not be read back
_CODES = {
    Reason.BAD_SIGNATURE: 401,
    Reason.UNLISTED_REPO: 403,
    Reason.NO_RUN: 404,
    Reason.KEY_REUSED: 409,
    Reason.QUEUE_FULL: 429,
}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    200: {"description": "The run that this key made before.", "model": Run},
    403: {"description": "The repo is not on the operator's list."},
    409: {"description": "The key was used for another request."},
    413: {"description": "The body is too large."},
    422: {"description": "The body is not a valid request."},
    429: {"description": "The queue is full."},
}
Before = Annotated[str | None, Query(pattern="^[0-9a-f]+$", description="The `next` of the page before.")]


class RunList(BaseModel):
    runs: list[Run]
    next: str | None = Field(description="Pass it as `before` for older runs.")


def build(config: Config, runs: Runs, token: str) -> ASGIApp:
    app = FastAPI(title="Gatekeeper", version=version("patch-gatekeeper"), redoc_url=None)
    # This only tells OpenAPI of the token. The guard is what checks it.
    app.include_router(_api(config, runs), dependencies=[Security(HTTPBearer(auto_error=False))])
    for kind in (GatekeeperError, RequestValidationError, HTTPException, sa.exc.OperationalError):
        app.add_exception_handler(kind, _answer_error)

    @app.post(WEBHOOK, status_code=202)
    async def webhook(request: Request) -> Response:
        """For GitHub's and Gitea's pull request and comment events. It takes their signature, not the token."""
        body = await request.body()
        headers = request.headers
        if not is_signed(body, headers, config.webhook_secret):
            message = (
                "the signature is missing or wrong. The hook's secret must be GATEKEEPER_WEBHOOK_SECRET."
            )
            raise GatekeeperError(Status.USAGE, Reason.BAD_SIGNATURE, message)
        asked = order_in(headers.get("x-gitea-event") or headers.get("x-github-event", ""), body)
        if not asked:
            return as_json({"id": None})
        run, is_new = await run_in_threadpool(_submit, config, runs, *asked)
        return as_json({"id": run.id}, 202 if is_new else 200)

    @app.head("/healthz", include_in_schema=False)
    @app.get("/healthz")
    def health() -> dict[str, bool]:
        """200 if the database answers. It needs no token."""
        runs.query("SELECT 1")
        return {"ok": True}

    @app.get("/", include_in_schema=False)
    def list_page(before: Before = None) -> Response:
        return pages.list_page(runs.newest(pages.PAGE_SIZE, before), [repo.name for repo in config.repos])

    @app.get("/runs/{id}", include_in_schema=False)
    def run_page(id: str) -> Response:
        return pages.run_page(_find_run(runs, id))

    return Guard(app, token)


def _api(config: Config, runs: Runs) -> APIRouter:
    api = APIRouter()

    @api.post("/v1/runs", status_code=202, response_model=Run, responses=_REFUSALS)
    def queue_a_run(
        order: Annotated[Verify | Propose, Body(discriminator="kind")],
        idempotency_key: Annotated[str | None, Header(max_length=255)] = None,
    ) -> Response:
        """The same key and body give the same run, so a request can safely be sent again."""
        run, is_new = _submit(config, runs, order, f"api {idempotency_key}" if idempotency_key else None)
        return as_json(_run_data(run), 202 if is_new else 200, {"Location": f"/v1/runs/{run.id}"})

    @api.get("/v1/runs", response_model=RunList)
    def list_runs(limit: Annotated[int, Query(ge=1, le=200)] = 50, before: Before = None) -> Response:
        """The newest first."""
        found = runs.newest(limit, before)
        return as_json(
            {"runs": list(map(_run_data, found)), "next": found[-1].id if len(found) == limit else None}
        )

    @api.get("/v1/runs/{id}", response_model=Run)
    def get_a_run(id: str) -> Response:
        return as_json(_run_data(_find_run(runs, id)))

    @api.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(Metrics(runs)), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return api


def _submit(config: Config, runs: Runs, order: Order, key: str | None) -> tuple[Run, bool]:
    stored = {"repo": config.listed(order.repo).name}
    if isinstance(order, Propose | CommentCommand) and order.goal:
        stored["goal"] = fit_to_store(order.goal, config.own_secrets, _LONGEST_GOAL)
    return runs.submit(order.model_copy(update=stored), key)


def _find_run(runs: Runs, name: str) -> Run:
    run = runs.find(name)
    if not run:
        raise GatekeeperError(Status.USAGE, Reason.NO_RUN, "there is no such run. GET /v1/runs lists them.")
    return run


def _run_data(run: Run) -> dict[str, object]:
    return {**run.model_dump(mode="json", exclude={"verdict"}), "verdict": run.verdict}


def _answer_error(_: Request, error: Exception) -> Response:
    """Every failure is a verdict's JSON object, as on the command line."""
    if isinstance(error, GatekeeperError):
        code = _CODES.get(error.verdict.reason, 400)
        return refusal(code, error.verdict, {"Retry-After": "30"} if code == 429 else None)
    if isinstance(error, RequestValidationError):
        return refusal(
            422, Verdict(Status.USAGE, Reason.BAD_ARGUMENT, f"{_describe_mistake(error)}. See /docs.")
        )
    if isinstance(error, HTTPException):
        return refusal(
            error.status_code, Verdict(Status.USAGE, Reason.BAD_ARGUMENT, f"{error.detail}. See /docs.")
        )
    logging.getLogger("gatekeeper").warning("the database failed: %s", str(error).partition("\n")[0])
    return refusal(
        503, Verdict(Status.FAILED, Reason.NO_DATABASE, "the database does not answer. Try again later.")
    )


def _describe_mistake(error: RequestValidationError) -> str:
    problem = error.errors()[0]
    kind = problem["type"]
    where = problem["loc"][-1]
    if isinstance(error.body, bytes):
        return "the body is not marked as JSON. Send `Content-Type: application/json`"
    if kind == "json_invalid":
        return f"the body is not valid JSON, at character {where}"
    if kind.startswith("union_tag"):
        return 'kind: must be "verify" or "propose"'
    if kind == "string_pattern_mismatch" and where in ("ref", "base"):
        return f"{where}: must be the plain name of a branch, a tag or a commit"
    return f"{where}: {problem['msg']}"
