"""The few settings that every session needs. They are read without pydantic, so that `check` starts fast."""

import math
from collections.abc import Mapping

from gatekeeper.core import limits
from gatekeeper.settings.sources import bad_setting, cache_folder, config_folder
from gatekeeper.workspace import caps
from gatekeeper.workspace.pool import WorkspaceSettings

BUDGET = "GATEKEEPER_BUDGET_SEC"


def workspace_settings(variables: Mapping[str, str]) -> WorkspaceSettings:
    paths = variables.get("GATEKEEPER_SANDBOX_PATHS", "").split(":")
    return WorkspaceSettings(
        sandbox_mode=sandbox_mode(variables),
        sandbox_paths=tuple(filter(None, paths)),
        caps=_caps(variables),
        cache_folder=cache_folder(),
        config_folder=config_folder(),
    )


def sandbox_mode(variables: Mapping[str, str]) -> str:
    return variables.get("GATEKEEPER_SANDBOX", "auto").lower()


def budget_seconds(variables: Mapping[str, str]) -> float:
    if BUDGET not in variables:
        return limits.SEARCH_SECONDS
    text = variables[BUDGET]
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise bad_setting(f"{BUDGET} is {text!r}. Set it to a number of seconds above 0, or unset it.")


def _caps(variables: Mapping[str, str]) -> caps.Caps:
    chosen: dict[str, int] = {}
    for cap, name in caps.SETTINGS.items():
        if text := variables.get(name):
            if not (text.isascii() and text.isdecimal() and 0 < len(text.lstrip("0")) < 10):
                raise bad_setting(f"{name} is {text!r}. Set it to a whole number above 0, or unset it.")
            chosen[cap] = int(text)
    return caps.Caps(**chosen)
