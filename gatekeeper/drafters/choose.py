"""The drafter that the settings ask for."""

from collections.abc import Callable

from gatekeeper.drafters.builtin import BuiltinDrafter
from gatekeeper.drafters.draft import Drafter
from gatekeeper.settings import Settings
from gatekeeper.verdict import GatekeeperError, Status


def choose_drafter(settings: Settings, goal: str | None, progress: Callable[[str], None]) -> Drafter:
    if endpoint := settings.endpoint():
        from gatekeeper.drafters.client import Client
        from gatekeeper.drafters.model import ModelDrafter

        return ModelDrafter(endpoint.model, Client(endpoint, progress).ask, settings.max_prompt_bytes)
    if goal:
        raise GatekeeperError(
            Status.USAGE,
            "goal-needs-model",
            "the built-in drafter is no model, and can't read a goal. "
            "Drop --goal, or set GATEKEEPER_BASE_URL and GATEKEEPER_MODEL.",
        )
    return BuiltinDrafter()
