"""What the API, the webhook and the pages all do: queue an order, and look a run up."""

from typing import Annotated

from fastapi import Query

from gatekeeper.bundle.goal import fit_to_store
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.service.config import Config
from gatekeeper.service.orders import CommentCommand, Order, Propose, Verify
from gatekeeper.service.runs import Run, Runs

_LONGEST_TEXT = 4000  # a stored order with a longer one could not be read back
_NO_RUN = Verdict(Status.USAGE, Reason.NO_RUN, "there is no such run.", hint="GET /v1/runs lists them.")

Before = Annotated[str | None, Query(pattern="^[0-9a-f]+$", description="The `next` of the page before.")]


def submit(config: Config, runs: Runs, order: Order, key: str | None) -> tuple[Run, bool]:
    """The run, and whether it is new."""
    stored: dict[str, object] = {"repo": config.listed(order.repo).name}
    if isinstance(order, Propose | CommentCommand) and order.goal:
        stored["goal"] = fit_to_store(order.goal, config.own_secrets, _LONGEST_TEXT)
    if isinstance(order, Verify):
        stored["waivers"] = {
            gap: fit_to_store(reason, config.own_secrets, _LONGEST_TEXT)
            for gap, reason in order.waivers.items()
        }
    return runs.submit(order.model_copy(update=stored), key)


def find_run(runs: Runs, name: str) -> Run:
    run = runs.find(name)
    if not run:
        raise GatekeeperError.of(_NO_RUN)
    return run
