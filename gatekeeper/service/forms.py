"""The routes that take a form: signing in and out, and starting a run."""

import hmac
from collections.abc import Mapping
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Request, Response
from pydantic import Field, TypeAdapter, ValidationError
from starlette.responses import RedirectResponse

from gatekeeper.core.encoding import for_display
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.service import pages
from gatekeeper.service.access import COOKIE, SIGN_IN_SECONDS, Access
from gatekeeper.service.answers import code_of
from gatekeeper.service.config import Config
from gatekeeper.service.intake import submit
from gatekeeper.service.orders import Propose, Verify, describe_mistake
from gatekeeper.service.runs import Runs

_ORDER: TypeAdapter[Verify | Propose] = TypeAdapter(Annotated[Verify | Propose, Field(discriminator="kind")])
_ORDER_FIELDS = {*Verify.model_fields, *Propose.model_fields}
_WAIVE = "waive."  # and a gap's id: the field that holds the reason
_NOT_OURS = (
    "this form was not sent from this service's own page, or is too old. Open the page again, and resend it."
)


async def _fields(request: Request) -> dict[str, str]:
    """Of a form that the browser does not say is another site's. Over plain HTTP it may say nothing."""
    if request.headers.get("sec-fetch-site", "same-origin") not in ("same-origin", "none"):
        raise GatekeeperError(Status.USAGE, Reason.CROSS_SITE, _NOT_OURS)
    pairs = parse_qsl(for_display(await request.body()))
    return {name: value.replace("\r\n", "\n").strip(" \t\n") for name, value in pairs}


async def _own_fields(request: Request) -> dict[str, str]:
    """Of a form that we gave to this visitor."""
    fields = await _fields(request)
    if not hmac.compare_digest(
        fields.get("form_token", "").encode(), request.state.visitor.form_token.encode()
    ):
        raise GatekeeperError(Status.USAGE, Reason.CROSS_SITE, _NOT_OURS)
    return fields


def signing_in(access: Access) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/sign-in")
    def signed_in_already() -> Response:
        return _go_to("")

    # It needs no form token: whoever can forge this form has the service's token.
    @router.post("/sign-in")
    def sign_in(request: Request, fields: Annotated[dict[str, str], Depends(_fields)]) -> Response:
        then = fields.get("then", "")
        if not access.is_token(fields.get("token", "").encode()):
            return pages.sign_in_page(request, then, is_wrong=True)
        return _with_cookie(_go_to(then), request, access.new_cookie(), SIGN_IN_SECONDS)

    @router.post("/sign-out", dependencies=[Depends(_own_fields)])
    def sign_out(request: Request) -> Response:
        return _with_cookie(_go_to(""), request, "", 0)

    return router


def starting_runs(config: Config, runs: Runs) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    def form(request: Request, values: Mapping[str, str], problems: dict[str, str], code: int) -> Response:
        """`problems` are by field; one of the whole form is under ""."""
        return pages.page(
            request,
            "new.html",
            code,
            values=values,
            problems=problems,
            repos=[repo.name for repo in config.repos],
            model=config.model.model,
        )

    @router.get("/new")
    def new_run(request: Request) -> Response:
        """The query fills the form in."""
        return form(request, request.query_params, {}, 200)

    @router.post("/new")
    def start_run(request: Request, fields: Annotated[dict[str, str], Depends(_own_fields)]) -> Response:
        try:
            order = _ORDER.validate_python(_order_in(fields))
            # A double click makes one run. A form that is edited and sent again makes another.
            key = f"form {fields['once']} {order.model_dump_json()}" if fields.get("once") else None
            run, _ = submit(config, runs, order, key)
        except ValidationError as error:
            return form(request, fields, dict(map(describe_mistake, error.errors())), 422)
        except GatekeeperError as error:
            return form(request, fields, {"": error.verdict.message}, code_of(error.verdict))
        return _go_to(f"runs/{run.id}")

    return router


def fields_of(order: Verify | Propose) -> dict[str, object]:
    """The form, filled in as for this order."""
    fields = order.model_dump(exclude_defaults=True)
    waivers = fields.pop("waivers", {})
    return fields | {_WAIVE + gap: reason for gap, reason in waivers.items()}


def _order_in(fields: Mapping[str, str]) -> dict[str, object]:
    """A field that is left empty gets its default."""
    filled = {name: value for name, value in fields.items() if value}
    order: dict[str, object] = {name: value for name, value in filled.items() if name in _ORDER_FIELDS}
    if waivers := {name.removeprefix(_WAIVE): why for name, why in filled.items() if name.startswith(_WAIVE)}:
        order["waivers"] = waivers
    return order


def _go_to(address: str) -> Response:
    """With ./ before it, no text can name another host."""
    return RedirectResponse(f"./{address}", 303)


def _with_cookie(response: Response, request: Request, value: str, seconds: int) -> Response:
    """With no path, it holds wherever a proxy has put the service. Lax lets a link from the forge open signed in."""
    has_tls = request.headers.get("origin", "").startswith("https:")  # behind a proxy, only the browser knows
    response.set_cookie(COOKIE, value, seconds, path=None, secure=has_tls, httponly=True, samesite="lax")
    return response
