"""What the clients of a model and of a forge share: how they connect, and when they try again."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx
import socksio
import tenacity

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status

TRIES = 4  # with the backoff below, this rides out a restart of a few seconds
LONGEST_WAIT_SEC = 120  # a server that asks for more is out of quota, and a person should hear of it
_backoff = tenacity.wait_exponential(multiplier=0.5) + tenacity.wait_random(0, 0.5)
# httpx lets the errors of a SOCKS proxy, and of a host name's encoding, through as they are.
CONNECTION_ERRORS = (httpx.HTTPError, httpx.InvalidURL, socksio.SOCKSError, UnicodeError)


class Failure(Exception):
    """A call that failed. Its text follows the server's name in a sentence. `passing`: another try may work."""

    def __init__(
        self, reason: Reason, what: str, advice: str, *, passing: bool = False, wait_sec: float | None = None
    ) -> None:
        super().__init__(what)
        self.reason = reason
        self.advice = advice
        self.passing = passing
        self.wait_sec = wait_sec


def open_client(url: str, headers: Mapping[str, str], timeout: httpx.Timeout) -> httpx.Client:
    """A client for the server at `url`, through the proxy that the environment names."""
    try:
        return httpx.Client(
            headers=headers,
            timeout=timeout,
            follow_redirects=False,  # the key and the body would follow
            trust_env=not _is_local(url),
        )
    except UnicodeError:
        raise _bad_setting("the key or token holds a character that is not ASCII. Copy it again.") from None
    except (ValueError, httpx.InvalidURL):  # its text would quote the proxy's URL, which may hold a password
        raise _bad_setting(
            "HTTPS_PROXY, HTTP_PROXY, ALL_PROXY or NO_PROXY (or its lower-case form) can't be used. A proxy's "
            "URL starts with http://, https://, socks5:// or socks5h://. Fix or unset it."
        ) from None
    except OSError as error:
        raise _bad_setting(
            f"the certificates that SSL_CERT_FILE or SSL_CERT_DIR names can't be read ({error.strerror}). "
            "Fix or unset it."
        ) from None


def is_proxied(url: str) -> bool:
    parts = urlsplit(url)
    if _is_local(url) or proxy_bypass(parts.hostname or ""):
        return False
    return not getproxies().keys().isdisjoint({parts.scheme, "all"})


def _is_local(url: str) -> bool:
    """A proxy can't reach this machine's server."""
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def retrying(
    deadline: float = math.inf, on_retry: Callable[[Failure, float], None] | None = None
) -> tenacity.Retrying:
    """Tries again after a passing `Failure`. `deadline` is monotonic; `on_retry` hears the wait in seconds."""

    def wait(state: tenacity.RetryCallState) -> float:
        return max(_failure(state).wait_sec or 0, _backoff(state))

    def stop(state: tenacity.RetryCallState) -> bool:
        longest = min(LONGEST_WAIT_SEC, deadline - time.monotonic())
        return state.attempt_number >= TRIES or state.upcoming_sleep > longest

    def tell(state: tenacity.RetryCallState) -> None:
        if on_retry:
            on_retry(_failure(state), state.upcoming_sleep)

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda error: isinstance(error, Failure) and error.passing),
        wait=wait,
        stop=stop,
        before_sleep=tell,
        reraise=True,
    )


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a response asks us to wait."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            seconds = float(headers[name]) * unit
            if math.isfinite(seconds):
                return max(seconds, 0)
    with suppress(KeyError, ValueError, OverflowError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0)
    return None


def _failure(state: tenacity.RetryCallState) -> Failure:
    failure = state.outcome.exception() if state.outcome else None
    assert isinstance(failure, Failure)
    return failure


def _bad_setting(message: str) -> GatekeeperError:
    return GatekeeperError(Status.USAGE, Reason.BAD_SETTING, message)
