"""Leaving each proposed scenario only the pins that it needs, and suggesting masks for what still varies."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace

from gatekeeper.core.wording import listed
from gatekeeper.onboarding.volatile import suggest_masks
from gatekeeper.oracle.conditions import GET_FAKETIME, GET_VCR, libfaketime, vcr_packages
from gatekeeper.oracle.config import CONFIG
from gatekeeper.oracle.exchanges import Exchange, Replay
from gatekeeper.oracle.pinning import fully_pinned, with_fewest_pins
from gatekeeper.oracle.result import REQUESTS
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.session import Session
from gatekeeper.oracle.unfit import why_unfit

_USES_HTTP = re.compile(
    rb"(?m)^\s*(import( [\w., ]*,)?|from) +"
    rb"(urllib\.request|urllib import.*\brequest|http\.client|http import.*\bclient|requests|httpx|urllib3|aiohttp)\b"
)
_USES_CLOCK = re.compile(rb"\.(now|today|utcnow|localtime|strftime)\(|\$\(date\b|`date\b")
# While commands are tried, no request leaves the machine. Each gets this reply.
_STAND_IN = Replay((Exchange(headers=("Content-Type: application/json",), body="{}"),) * 8, is_inline=True)


def pinned(scenario: Scenario, sources: Mapping[str, bytes]) -> Scenario:
    uses_http = vcr_packages() and any(map(_USES_HTTP.search, sources.values()))
    return replace(fully_pinned(scenario), http=_STAND_IN if uses_http else None)


def missing_helpers(sources: Mapping[str, bytes]) -> list[str]:
    warnings = []
    if not libfaketime() and any(map(_USES_CLOCK.search, sources.values())):
        warnings.append(f"the program reads the clock, which can't be pinned here. {GET_FAKETIME}.")
    if not vcr_packages() and any(map(_USES_HTTP.search, sources.values())):
        warnings.append(f"the program may send HTTP requests, and replaying those needs vcrpy. {GET_VCR}")
    return warnings


def steadied(
    session: Session, scenarios: Sequence[Scenario], may_send: bool
) -> tuple[list[Scenario], list[str]]:
    """Those that are fit to record, and warnings. Without `may_send`, no request may change a server's data."""
    masked = session.project.masks.masked
    known = list(map(masked, session.run(scenarios)))
    fewest = with_fewest_pins(session, [replace(each, clock=None, seed=None) for each in scenarios], known)
    kept, warnings = [], []
    needs: dict[str, list[str]] = {}
    for scenario, first, (loosest, second) in zip(scenarios, known, fewest, strict=True):
        command = shlex.join(scenario.argv)
        patterns = [] if first == second else suggest_masks(first, second)
        if problem := why_unfit(first, session.sandbox):
            warnings.append(f"`{command}` was left out: {problem}.")
        elif first != second and not patterns:
            warnings.append(f"`{command}` was left out: two runs differ in more than a narrow mask can hide.")
        elif (
            REQUESTS in first.effects
            and not may_send
            and re.search(rb"(?m)^(?!GET |HEAD )\w", first.effects[REQUESTS].data)
        ):
            warnings.append(
                f"`{command}` was left out: `record` would send its made-up data to a real server. "
                f"If that is safe, add it with `gatekeeper init -- COMMAND`."
            )
        else:
            kept.append(replace(loosest, http=Replay() if REQUESTS in first.effects else None))
            for pattern in patterns:
                needs.setdefault(pattern, []).append(f'"{scenario.name}"')
    for pattern, names in needs.items():
        quoted = f"'''{pattern}'''" if "'" in pattern else f"'{pattern}'"
        warnings.append(
            f"two runs of {listed(names)} differ. Add this to {CONFIG}, and give the reason:\n"
            f'  [[volatile]]\n  pattern = {quoted}\n  reason = ""'
        )
    return kept, warnings
