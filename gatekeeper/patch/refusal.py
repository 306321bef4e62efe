"""Why a reply gives no change."""

from dataclasses import dataclass

from gatekeeper.core.reasons import Reason


@dataclass(frozen=True)
class Refusal:
    """`message` is one sentence, fit for the user and for the model."""

    reason: Reason
    message: str


class Unreadable(Exception):
    """Carries a refusal up to `read_reply`, which returns it. It never leaves this package."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.refusal = Refusal(reason, message)


def cut_off() -> Unreadable:
    return Unreadable(Reason.CUT_OFF, "the reply was cut off before the edit ended")
