"""The application, and the routes of its API."""

from importlib.metadata import version
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Body, Depends, FastAPI, Header, Query, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.forge.events import is_signed
from gatekeeper.service import pages
from gatekeeper.service.access import Access
from gatekeeper.service.answers import answer_error, as_json
from gatekeeper.service.config import Config
from gatekeeper.service.forms import signing_in, starting_runs
from gatekeeper.service.guard import WEBHOOK, Guard
from gatekeeper.service.intake import Before, find_run, submit
from gatekeeper.service.metrics import Metrics
from gatekeeper.service.orders import Propose, Verify
from gatekeeper.service.run_filter import RunFilter
from gatekeeper.service.run_pages import showing_runs
from gatekeeper.service.runs import Run, Runs
from gatekeeper.service.webhooks import order_in

_REFUSALS: dict[int | str, dict[str, Any]] = {
    200: {"description": "The run that this key made before.", "model": Run},
    403: {"description": "The repo is not on the operator's list."},
    409: {"description": "The key was used for another request."},
    413: {"description": "The body is too large."},
    422: {"description": "The body is not a valid request."},
    429: {"description": "The queue is full."},
}


class RunList(BaseModel):
    runs: list[Run]
    next: str | None = Field(description="Pass it as `before` for older runs.")


def build(config: Config, runs: Runs, token: str) -> ASGIApp:
    app = FastAPI(title="Gatekeeper", version=version("patch-gatekeeper"), docs_url=None, redoc_url=None)
    # This only tells OpenAPI of the token. The guard is what checks it.
    bearer = Security(HTTPBearer(auto_error=False))
    app.include_router(
        _api(config, runs), dependencies=[bearer], responses={"4XX": {"description": "A refusal."}}
    )
    for kind in (GatekeeperError, RequestValidationError, HTTPException, sa.exc.OperationalError, Exception):
        app.add_exception_handler(kind, answer_error)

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
        run, is_new = await run_in_threadpool(submit, config, runs, *asked)
        return as_json({"id": run.id}, 202 if is_new else 200)

    @app.head("/healthz", include_in_schema=False)
    @app.get("/healthz")
    def health() -> dict[str, bool]:
        """200 if the database answers. It needs no token."""
        runs.query("SELECT 1")
        return {"ok": True}

    @app.get("/docs", include_in_schema=False)
    def reference(request: Request) -> Response:
        return pages.page(request, "docs.html", api=app.openapi())

    access = Access(token)
    for router in (showing_runs(config, runs), starting_runs(config, runs), signing_in(access)):
        app.include_router(router)
    return Guard(app, access)


def _api(config: Config, runs: Runs) -> APIRouter:
    api = APIRouter()

    @api.post("/v1/runs", status_code=202, response_model=Run, responses=_REFUSALS)
    def queue_a_run(
        order: Annotated[Verify | Propose, Body(discriminator="kind")],
        idempotency_key: Annotated[str | None, Header(max_length=255)] = None,
    ) -> Response:
        """The same key and body give the same run, so a request can safely be sent again."""
        run, is_new = submit(config, runs, order, f"api {idempotency_key}" if idempotency_key else None)
        return as_json(_run_data(run), 202 if is_new else 200, {"Location": f"/v1/runs/{run.id}"})

    @api.get("/v1/runs", response_model=RunList)
    def list_runs(
        wanted: Annotated[RunFilter, Depends()],
        limit: Annotated[int, Query(ge=1, le=200)] = 50,
        before: Before = None,
    ) -> Response:
        """The newest first."""
        found = runs.newest(limit, before, wanted)
        return as_json(
            {"runs": list(map(_run_data, found)), "next": found[-1].id if len(found) == limit else None}
        )

    @api.get("/v1/runs/{id}", response_model=Run)
    def get_a_run(id: str) -> Response:
        return as_json(_run_data(find_run(runs, id)))

    @api.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(Metrics(runs)), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return api


def _run_data(run: Run) -> dict[str, object]:
    return {**run.model_dump(mode="json", exclude={"verdict"}), "verdict": run.verdict}
