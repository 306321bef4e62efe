"""Several requests in flight together."""

import queue
import threading
from collections.abc import Callable

from gatekeeper.core.verdict import GatekeeperError
from gatekeeper.drafters.chat_api import Answer


def at_once(ask: Callable[[], Answer], count: int) -> tuple[list[Answer], list[GatekeeperError]]:
    """The answers in the order in which they came, and the failures.

    It waits for all, so that no request outlives its round and every token is counted.
    """
    if count == 1:
        return [ask()], []
    ended = queue.SimpleQueue[Answer | BaseException]()

    def work() -> None:
        try:
            ended.put(ask())
        except BaseException as error:  # noqa: BLE001 (the caller's thread raises it)
            ended.put(error)

    # An executor's threads are joined at exit, so Ctrl-C would have to wait for the model.
    for _ in range(count):
        threading.Thread(target=work, daemon=True).start()
    answers, errors = [], []
    for _ in range(count):
        match ended.get():
            case GatekeeperError() as error:
                errors.append(error)
            case BaseException() as crash:
                raise crash
            case answer:
                answers.append(answer)
    return answers, errors
