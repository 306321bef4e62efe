"""One call to a forge's API, with the retries that are safe."""

import re
import time
from collections.abc import Mapping
from typing import Any

import httpx

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.transport.http import CONNECTION_ERRORS, Failure, open_client, retry_after, retrying

RATE_LIMIT_WAIT_SEC = 60  # what GitHub asks for where it names no time; it doubles with each try
_LATER = "Try again later."


class Api:
    """Close it after use."""

    def __init__(self, root: str, token: str | None) -> None:
        self._root = root
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = open_client(root, headers, httpx.Timeout(30))

    def close(self) -> None:
        self._http.close()

    def call(
        self, method: str, path: str, body: object = None, *, absent: tuple[int, ...] = (), once: bool = False
    ) -> Any:
        """The answer's JSON, or None for a status in `absent`.

        With `once`, a request that may have been carried out is not sent again.
        """
        return self._call(self._root, method, path, body, absent, once)

    def query(self, text: str) -> Any:
        """The data that GitHub's GraphQL API gives, or None if this token may not ask."""
        root = self._root.removesuffix("/v3")
        answer = self._call(root, "POST", "/graphql", {"query": text}, (401, 403, 404), False)
        return answer and answer.get("data")

    def _call(
        self, root: str, method: str, path: str, body: object, absent: tuple[int, ...], once: bool
    ) -> Any:
        try:
            for attempt in retrying():
                with attempt:
                    response = self._send(method, root + path, body, once)
                    if not response.is_success:
                        _raise_if_limited(response, attempt.retry_state.attempt_number)
                        if response.status_code in absent:
                            return None
                        raise _failure(response.status_code, once)
        except Failure as failure:
            message = f"{root} {failure} for {method} {path.partition('?')[0]}. {failure.advice}"
            raise GatekeeperError(Status.ENDPOINT, failure.reason, message) from None
        return response.json() if response.content else None

    def _send(self, method: str, url: str, body: object, once: bool) -> httpx.Response:
        try:
            return self._http.request(method, url, json=body)
        except CONNECTION_ERRORS as error:
            unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            what = f"can't be reached ({type(error).__name__})"
            raise Failure(Reason.FORGE_FAILED, what, _LATER, passing=unsent or not once) from None


def _failure(status: int, once: bool) -> Failure:
    what = f"answered {status}"
    if status >= 500 or status == 408:
        return Failure(Reason.FORGE_FAILED, what, _LATER, passing=not once)
    reason = Reason.FORGE_DENIED if status == 403 else Reason.FORGE_FAILED
    return Failure(reason, what, "Check the repo's name, the token, and what the token may do.")


def _raise_if_limited(response: httpx.Response, tries: int) -> None:
    """GitHub sends a rate limit as 403 too, and a secondary one may show in nothing but its body."""
    if response.status_code not in (403, 429):
        return
    wait_sec = _asked_wait(response.headers)
    if wait_sec is None:
        if response.status_code == 403 and not re.search(r"(?i)rate.limit|abuse.detection", response.text):
            return
        wait_sec = RATE_LIMIT_WAIT_SEC * 2 ** (tries - 1)
    advice = f"The token has met a rate limit. Try again in {wait_sec:.0f} s or more."
    raise Failure(
        Reason.FORGE_FAILED, f"answered {response.status_code}", advice, passing=True, wait_sec=wait_sec
    )


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    if (seconds := retry_after(headers)) is not None:
        return seconds
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(float(reset) - time.time(), 1)
    return None
