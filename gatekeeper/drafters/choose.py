"""The drafter that the settings ask for."""

from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.drafters.builtin import BuiltinDrafter
from gatekeeper.drafters.draft import Drafter
from gatekeeper.settings.schema import Settings


def choose_drafter(settings: Settings, goal: str | None, progress: Progress) -> Drafter:
    if endpoint := settings.endpoint():
        from gatekeeper.drafters.client import Client
        from gatekeeper.drafters.model import ModelDrafter

        ask = Client(endpoint, progress).ask
        return ModelDrafter(endpoint.model, ask, settings.max_prompt_bytes, settings.parallel_attempts)
    if goal:
        raise GatekeeperError(
            Status.USAGE,
            Reason.GOAL_NEEDS_MODEL,
            "the built-in drafter is not a model, and can't read a goal. "
            "Drop --goal, or set GATEKEEPER_BASE_URL and GATEKEEPER_MODEL.",
        )
    return BuiltinDrafter()
