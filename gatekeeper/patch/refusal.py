"""Why a reply gives no change."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Refusal:
    """`reason` is a stable slug. `message` is one sentence, fit for the user and for the model."""

    reason: str
    message: str


class Unreadable(Exception):
    """Carries a refusal up to `read_reply`, which returns it. It never leaves this package."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.refusal = Refusal(reason, message)


def cut_off() -> Unreadable:
    return Unreadable("cut-off", "the reply was cut off before the edit ended")
