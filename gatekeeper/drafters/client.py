"""One question to an OpenAI-compatible endpoint, within a deadline and a size cap."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit, urlunsplit

import httpx
import tenacity

from gatekeeper import limits
from gatekeeper.drafters.protocol import Answer, Failure, read_answer
from gatekeeper.settings import Endpoint
from gatekeeper.verdict import GatekeeperError, Status

TRIES = 4
LONGEST_WAIT_SEC = 120
_backoff = tenacity.wait_exponential(multiplier=0.5) + tenacity.wait_random(0, 0.5)


class Client:
    """It remembers which parameters the server would not take."""

    def __init__(self, endpoint: Endpoint, progress: Callable[[str], None]) -> None:
        self._endpoint, self._progress = endpoint, progress
        self._cap_name = "max_tokens"
        self._takes_schema = True
        parts = urlsplit(endpoint.base_url)
        path = parts.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._url = urlunsplit(parts._replace(path=path, fragment=""))
        self._is_local = parts.hostname in ("localhost", "127.0.0.1", "::1")
        query = dict(parse_qsl(parts.query))
        azure = "api-version" in query or (parts.hostname or "").endswith(".azure.com")
        self._headers = {"Content-Type": "application/json"}
        if key := endpoint.key:
            self._headers |= {"api-key": key} if azure else {"Authorization": f"Bearer {key}"}
        self._secrets = [
            key,
            parts.password,
            *(value for name, value in query.items() if "key" in name.lower()),
        ]

    def ask(self, prompt: str, schema: Mapping[str, object] | None = None) -> Answer:
        """`schema` is a wish: some servers ignore it, so the caller checks the answer."""
        deadline = time.monotonic() + self._endpoint.timeout_sec
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(lambda error: isinstance(error, Failure) and error.passing),
            wait=lambda state: max(_failure(state).wait_sec or 0, _backoff(state)),
            stop=lambda state: (
                state.attempt_number >= TRIES
                or state.upcoming_sleep > min(LONGEST_WAIT_SEC, deadline - time.monotonic())
            ),
            before_sleep=lambda state: self._progress(
                self._scrubbed(
                    f"the endpoint {_failure(state)}; trying again in {state.upcoming_sleep:.0f} s"
                )
            ),
            reraise=True,
        )
        try:
            answer = retrying(self._negotiate, prompt, schema, deadline)
        except Failure as failure:
            message = f"{self._endpoint.shown} {self._scrubbed(str(failure))}\n{failure.advice}"
            raise GatekeeperError(Status.ENDPOINT, failure.reason, message) from None
        return replace(answer, text=self._scrubbed(answer.text, shortest=16))

    def _negotiate(self, prompt: str, schema: Mapping[str, object] | None, deadline: float) -> Answer:
        while True:
            body: dict[str, object] = {
                "model": self._endpoint.model,
                "messages": [{"role": "user", "content": prompt}],
                self._cap_name: self._endpoint.max_output_tokens,
            }
            if schema and self._takes_schema:
                wrapped = {"name": "answer", "strict": True, "schema": schema}
                body["response_format"] = {"type": "json_schema", "json_schema": wrapped}
            status, headers, content = self._post(json.dumps(body).encode(), deadline)
            if status == 400 and "max_tokens" in body and b"max_tokens" in content:
                self._cap_name = "max_completion_tokens"
            elif status in (400, 422) and "response_format" in body:
                self._takes_schema = False
            else:
                return read_answer(status, headers, content, self._scrubbed)

    def _post(self, body: bytes, deadline: float) -> tuple[int, Mapping[str, str], bytes]:
        late = Failure(
            "endpoint-timeout",
            f"gave no whole answer within {self._endpoint.timeout_sec:g} s",
            "Raise GATEKEEPER_TIMEOUT_SEC, or use a faster model.",
        )
        left = max(deadline - time.monotonic(), 0.001)
        content = bytearray()
        try:
            with httpx.stream(
                "POST",
                self._url,
                content=body,
                headers=self._headers,
                timeout=httpx.Timeout(left, connect=min(left, 15)),
                follow_redirects=False,  # the key and the source would follow
                trust_env=not self._is_local,  # a proxy can't reach this machine's server
            ) as response:
                # httpx's timeout is for each read, and some servers send blank lines to keep the line open.
                for chunk in response.iter_bytes():
                    content += chunk
                    if time.monotonic() > deadline:
                        raise late
                    if len(content) > limits.REPLY_BYTES:
                        size = f"sent over {limits.REPLY_BYTES // limits.MIB} MiB"
                        raise Failure("endpoint-bad-answer", size, "Check that the URL is a chat endpoint.")
                return response.status_code, response.headers, bytes(content)
        except httpx.ReadTimeout:
            raise late from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise Failure(
                "endpoint-unreachable",
                f"can't be reached ({str(error) or type(error).__name__})",
                "Start the server, or mend GATEKEEPER_BASE_URL.",
                passing=isinstance(error, httpx.TransportError),
            ) from None

    def _scrubbed(self, text: str, shortest: int = 4) -> str:
        """Servers quote a key back. In a draft, a short one such as "ollama" is a word and must stay."""
        for secret in self._secrets:
            if secret and len(secret) >= shortest:
                text = text.replace(secret, "<key>")
        return text


def _failure(state: tenacity.RetryCallState) -> Failure:
    failure = state.outcome.exception() if state.outcome else None
    assert isinstance(failure, Failure)
    return failure
