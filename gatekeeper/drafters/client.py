"""One question to an OpenAI-compatible endpoint, within a deadline and a size cap."""

import json
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from urllib.parse import urlsplit, urlunsplit

import httpx

from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.drafters.body import Body, broke_off
from gatekeeper.drafters.chat_api import Answer, read_answer
from gatekeeper.drafters.connection import Watch
from gatekeeper.drafters.credentials import Scrubber, key_header
from gatekeeper.drafters.errors import Rejection
from gatekeeper.drafters.parameters import Parameters
from gatekeeper.settings.schema import Endpoint
from gatekeeper.transport.http import CONNECTION_ERRORS, Failure, is_proxied, open_client, retrying

CONNECT_SEC = 15  # so that a host which drops packets leaves time for more tries
CHECK_SEC = 60  # enough for a local server to load its model; a person is waiting


class _StillWriting(Failure):
    """The deadline passed while tokens were arriving."""


class Client:
    """It remembers the parameters that the server last took."""

    def __init__(self, endpoint: Endpoint, progress: Progress) -> None:
        self._endpoint = endpoint
        self._progress = progress
        self._parameters = Parameters.first(endpoint)
        self._scrubber = Scrubber(endpoint)
        parts = urlsplit(endpoint.base_url)
        path = parts.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._url = urlunsplit(parts._replace(path=path, fragment=""))

    def ask(self, prompt: str, schema: Mapping[str, object] | None = None) -> Answer:
        """`schema` is a wish: some servers ignore it, so the caller checks the answer."""
        with self._failure_as_error():
            answer = self._ask(prompt, schema, self._endpoint.timeout_sec)
        return replace(answer, text=self._scrubber.draft(answer.text, prompt))

    def check(self) -> None:
        """Raise unless the model answers a request like a draft's. One that is slow to finish is healthy."""
        with self._failure_as_error(), suppress(_StillWriting):
            self._ask("Answer with the word: ready", None, min(self._endpoint.timeout_sec, CHECK_SEC))

    @contextmanager
    def _failure_as_error(self) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            message = f"{self._endpoint.shown} {failure}\n{failure.advice}"
            raise GatekeeperError(Status.ENDPOINT, failure.reason, message) from None

    def _ask(self, prompt: str, schema: Mapping[str, object] | None, seconds: float) -> Answer:
        deadline = time.monotonic() + seconds

        def tell(failure: Failure, wait_sec: float) -> None:
            self._progress(f"the endpoint {failure}; trying again in {wait_sec:.0f} s")

        parameters = self._parameters

        def negotiate() -> Answer:
            nonlocal parameters
            while True:
                try:
                    return self._post(parameters.request(prompt, schema), deadline, seconds)
                except Rejection as rejection:
                    others = parameters.after(rejection, bool(schema))
                    if not others:
                        raise
                    parameters = others

        answer = retrying(deadline, tell)(negotiate)
        if parameters.cap < self._parameters.cap:
            self._progress(f"the endpoint takes no more than {parameters.cap} output tokens here")
        self._parameters = parameters
        return answer

    def _post(self, request: Mapping[str, object], deadline: float, seconds: float) -> Answer:
        left = max(deadline - time.monotonic(), 0.001)
        headers = {"Content-Type": "application/json", **key_header(self._endpoint)}
        timeout = httpx.Timeout(left, connect=min(left, CONNECT_SEC))
        content = json.dumps(request).encode()
        body = Body()
        response = None
        with open_client(self._url, headers, timeout) as http, Watch(left) as watch:
            try:
                with http.stream(
                    "POST", self._url, content=content, extensions={"trace": watch.trace}
                ) as response:
                    for chunk in response.iter_bytes():
                        body.feed(chunk)
                        if body.is_over or watch.expired:
                            break
            except CONNECTION_ERRORS as error:
                if not body.is_whole_stream:
                    if watch.expired or isinstance(error, httpx.ReadTimeout):
                        raise _late(body, seconds) from None
                    raise (self._connection_failure(error) if response is None else broke_off()) from None
            if watch.expired and not body.is_whole_stream:
                raise _late(body, seconds)
        assert response is not None
        return read_answer(response.status_code, response.headers, body, self._scrubber.message)

    def _connection_failure(self, error: Exception) -> Failure:
        what = f"can't be reached ({self._scrubber.message(str(error)) or type(error).__name__})"
        if _is_untrusted(error):
            advice = "Its certificate is not trusted. Set SSL_CERT_FILE to the certificate of its authority."
            return Failure(Reason.ENDPOINT_UNREACHABLE, what, advice)
        advice = "Start the server, or fix GATEKEEPER_BASE_URL."
        if is_proxied(self._url):
            advice = "A proxy is set: check HTTPS_PROXY, HTTP_PROXY and ALL_PROXY, then GATEKEEPER_BASE_URL."
        return Failure(
            Reason.ENDPOINT_UNREACHABLE, what, advice, passing=isinstance(error, httpx.TransportError)
        )


def _is_untrusted(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def _late(body: Body, seconds: float) -> Failure:
    if body.is_writing:
        advice = "Raise GATEKEEPER_TIMEOUT_SEC, lower GATEKEEPER_MAX_OUTPUT_TOKENS, or use a faster model."
        return _StillWriting(Reason.ENDPOINT_TIMEOUT, f"was still writing after {seconds:g} s", advice)
    advice = "Look at the server's log. If the model is only slow, raise GATEKEEPER_TIMEOUT_SEC."
    return Failure(Reason.ENDPOINT_TIMEOUT, f"gave no whole answer within {seconds:g} s", advice)
