"""Why an endpoint turned a request down, and what its user can do.

Vendors share no error codes, and some have none, so their words count too. They choose only the advice and
the parameters of the next request, never a verdict.
"""

import re
from collections.abc import Mapping
from enum import Enum
from typing import Any

from gatekeeper.core.reasons import Reason
from gatekeeper.drafters.dialect import as_count, as_object
from gatekeeper.transport.http import Failure, retry_after

_WORDS_SHOWN = 400  # an error may be a whole web page
_WORDS_READ = 4000  # and some quote the prompt, whose words say nothing of the cause


class Cause(Enum):
    """Each value is the advice."""

    KEY = "Set GATEKEEPER_API_KEY to a key for this endpoint."
    CREDIT = "Add credit to the account, or raise its spending limit."
    ACCESS = "Check that the key may use this model."
    MODEL = "Check GATEKEEPER_MODEL, and that the base URL has the vendor's whole path, such as /v1."
    API_VERSION = (
        "Put a newer api-version in GATEKEEPER_BASE_URL, or use Azure's /openai/v1 path, which has none."
    )
    CONTEXT = (
        "The prompt and the reply don't fit the model's context. Lower GATEKEEPER_MAX_PROMPT_BYTES or "
        "GATEKEEPER_MAX_OUTPUT_TOKENS, or give the server a larger context."
    )
    CAP_TOO_HIGH = "Lower GATEKEEPER_MAX_OUTPUT_TOKENS to what this model allows."
    CAP_REACHED = "Raise GATEKEEPER_MAX_OUTPUT_TOKENS."
    CAP_NAME = (
        "The server takes neither max_tokens nor max_completion_tokens. Check that this is a chat model."
    )
    TEMPERATURE = "Unset GATEKEEPER_TEMPERATURE, or give a value that this model allows."
    STREAM = "Check that the key may use this model, and that it is a chat model."
    FILTER = "The vendor's content filter stopped the prompt. See what is sent with `gatekeeper bundle`."
    PROXY = "Put the proxy's user name and password in HTTPS_PROXY or HTTP_PROXY."
    RATE = "Wait, or check the account's rate limits."
    REQUEST = "Check GATEKEEPER_MODEL and GATEKEEPER_BASE_URL against what the server says."
    SERVER = "Try again later, or look at the server's log."


_BY_STATUS = {
    401: Cause.KEY,
    402: Cause.CREDIT,
    403: Cause.ACCESS,
    404: Cause.MODEL,
    405: Cause.MODEL,
    407: Cause.PROXY,
    408: Cause.SERVER,
    409: Cause.SERVER,
    413: Cause.CONTEXT,
    429: Cause.RATE,
}
_CAP = r"max_?(completion_|new_|output_?)?tokens"
# For a status that says only "bad request". The first that is found in the error's fields wins.
_BY_WORDS = {
    Cause.KEY: r"api[ _-]?key",
    Cause.CREDIT: r"credit balance|billing",
    Cause.API_VERSION: r"api[ _-]?version",
    Cause.FILTER: r"content[ _](filter|policy)",
    Cause.CAP_REACHED: r"output limit was reached",
    Cause.CONTEXT: r"context[ _](length|size|window|limit)|max_model_len|too long|too many (input )?tokens|token count",
    Cause.CAP_TOO_HIGH: rf"{_CAP}.*(\b\d{{4,}}\b|too (large|high)|exceed|range)|\b\d{{4,}}\b.*{_CAP}",
    Cause.CAP_NAME: _CAP,
    Cause.TEMPERATURE: r"temperature",
    Cause.STREAM: r"\bstream",
    Cause.MODEL: r"model_not_found|(invalid|unknown|valid) model|model.*(not (found|exist))",
}


class Rejection(Failure):
    """An error that the server answered with. `error` is its JSON object, and `words` its message, scrubbed."""

    def __init__(self, status: int, headers: Mapping[str, str], error: Mapping[str, Any], words: str) -> None:
        self.status = status
        if status < 400:  # an error inside a 200
            self.status = as_count(error.get("code")) or status
        self.fields = _fields(error, words)
        self.cause = _cause(self.status, self.fields)
        wait_sec = retry_after(headers) or _retry_delay(error)
        what = f"answered {self.status}"
        if words:
            what += f": {words[:_WORDS_SHOWN]}"
        advice = self.cause.value
        if wait_sec:
            advice += f" It asks for a wait of {wait_sec:.0f} s."
        is_busy = self.status != 200 or bool(re.search("overloaded|server_error|rate_limit", self.fields))
        passing = is_busy and self.cause in (Cause.RATE, Cause.SERVER)
        super().__init__(Reason.ENDPOINT_ERROR, what, advice, passing=passing, wait_sec=wait_sec)

    @property
    def asks_for_less(self) -> bool:
        """Whether a lower cap on output may be taken. Some count it against credit, or tokens a minute."""
        if self.cause is Cause.RATE:
            return "request too large" in self.fields
        if self.cause is Cause.CREDIT:
            return "max_tokens" in self.fields
        return self.cause in (Cause.CONTEXT, Cause.CAP_TOO_HIGH)


def _fields(error: Mapping[str, Any], words: str) -> str:
    """All that may name the cause. OpenRouter passes its provider's error on as `metadata.raw`."""
    named = [error.get(name) for name in ("code", "type", "param")]
    raw = as_object(error.get("metadata")).get("raw")
    return " ".join(str(part) for part in (*named, words, raw) if isinstance(part, str))[:_WORDS_READ].lower()


def _cause(status: int, fields: str) -> Cause:
    if "insufficient_quota" in fields:
        return Cause.CREDIT
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    if status >= 500:
        # Some local servers and gateways answer 500 to a prompt that is too long.
        return Cause.CONTEXT if re.search(r"context[ _](length|size|window)", fields) else Cause.SERVER
    for cause, pattern in _BY_WORDS.items():
        if re.search(pattern, fields):
            return cause
    return Cause.REQUEST if status >= 400 else Cause.SERVER


def _retry_delay(error: Mapping[str, Any]) -> float | None:
    """Gemini's wait is in the body, as a google.rpc.RetryInfo such as "13.5s"."""
    details = error.get("details")
    if not isinstance(details, list):
        return None
    for detail in details:
        if delay := re.fullmatch(r"(\d{1,9}(?:\.\d+)?)s", str(as_object(detail).get("retryDelay"))):
            return float(delay[1])
    return None
