"""The sandboxes, and choosing one. A new sandbox implements `protocol.Sandbox`, and is listed here."""

import sys
from collections.abc import Callable

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.core.wording import listed
from gatekeeper.workspace.sandbox.bubblewrap import Bubblewrap
from gatekeeper.workspace.sandbox.landlock import Landlock
from gatekeeper.workspace.sandbox.protocol import Sandbox, Unavailable
from gatekeeper.workspace.sandbox.unconfined import Unconfined

_SANDBOXES: dict[str, Callable[[], Sandbox]] = {"bubblewrap": Bubblewrap, "landlock": Landlock}  # best first
_MODES = ("auto", "require", *_SANDBOXES, "off")

_CONSENT = "If the program can do no harm here, set GATEKEEPER_SANDBOX=off."
if sys.platform == "linux":
    NO_SANDBOX = f"`gatekeeper doctor` says how to get a sandbox. {_CONSENT}"
else:
    NO_SANDBOX = f"Only Linux has a sandbox, so run Gatekeeper in a Linux container or VM. {_CONSENT}"


def find(names: tuple[str, ...] = tuple(_SANDBOXES)) -> Sandbox:
    """The first of these that works here. Raises `Unavailable`, with the cause for each."""
    if sys.platform != "linux":
        raise Unavailable("only Linux has a sandbox. Run Gatekeeper in a Linux container or VM")
    causes = []
    for name in names:
        try:
            return _SANDBOXES[name]()
        except Unavailable as cause:
            causes.append(str(cause))
    raise Unavailable(".\n".join(causes))


def choose(mode: str) -> Sandbox:
    """The sandbox to use under a value of GATEKEEPER_SANDBOX."""
    if mode not in _MODES:
        message = f"GATEKEEPER_SANDBOX is {mode!r}. Its values are {listed(_MODES)}."
        raise GatekeeperError(Status.USAGE, Reason.BAD_SETTING, message)
    if mode == "off":
        return Unconfined()
    try:
        return find((mode,)) if mode in _SANDBOXES else find()
    except Unavailable as cause:
        if mode == "auto":
            return Unconfined()
        message = f"a sandbox is required, but none works here.\n{cause}."
        raise GatekeeperError(Status.USAGE, Reason.NO_SANDBOX, message) from None
