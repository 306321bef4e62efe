"""What a chat endpoint's response means, in each vendor's dialect. Pure: bytes and headers in."""

import json
import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

_SIZE_ADVICE = (
    "If the prompt is too long for the model, lower GATEKEEPER_MAX_PROMPT_BYTES or "
    "GATEKEEPER_MAX_OUTPUT_TOKENS, or give the server a larger context."
)
_ADVICE = {
    400: _SIZE_ADVICE,
    401: "Set GATEKEEPER_API_KEY to a key for this endpoint.",
    402: "Add credit to the account.",
    403: "Check that the key may use this model.",
    404: "Check GATEKEEPER_MODEL, and that the base URL has the vendor's whole path, such as /v1.",
    413: _SIZE_ADVICE,
    429: "Wait, or check the account's quota.",
}


@dataclass(frozen=True)
class Answer:
    text: str
    stopped: str | None = None  # why the text is not a whole answer: "length" or "declined"
    prompt_tokens: int | None = None
    reply_tokens: int | None = None


class Failure(Exception):
    """Its text follows the endpoint's name in a sentence. `passing` says that another try may work."""

    def __init__(
        self, reason: str, what: str, advice: str, *, passing: bool = False, wait_sec: float | None = None
    ) -> None:
        super().__init__(what)
        self.reason, self.advice, self.passing, self.wait_sec = reason, advice, passing, wait_sec


def read_answer(
    status: int, headers: Mapping[str, str], content: bytes, scrub: Callable[[str], str]
) -> Answer:
    """`scrub` takes keys out of a server's words, before they are cut short."""
    try:
        data = json.loads(content)
    except (ValueError, RecursionError):
        data = None
    if 300 <= status < 400:
        advice = "Redirects are not followed. Set GATEKEEPER_BASE_URL to the final address."
        raise Failure("endpoint-error", f"answered {status}, a redirect", advice)
    body = _object(data)
    choice = _object(body.get("choices"))
    error = body.get("error") or choice.get("error")
    if error or not 200 <= status < 300:
        fields = _object(error)
        words = fields.get("message") or error or body.get("message") or content.decode(errors="replace")
        raise _error(status, fields, " ".join(scrub(str(words)).split())[:400], headers)
    if not isinstance(message := choice.get("message"), dict):
        advice = "Check that GATEKEEPER_BASE_URL is an OpenAI-compatible endpoint."
        raise Failure("endpoint-bad-answer", f"answered {status}, but not with a chat completion", advice)
    usage, finish = _object(body.get("usage")), choice.get("finish_reason")
    declined = message.get("refusal") or finish in ("content_filter", "error")
    return Answer(
        _text(message.get("refusal") or message.get("content")),
        "declined" if declined else "length" if finish == "length" else None,
        _number(usage.get("prompt_tokens")),
        _number(usage.get("completion_tokens")),
    )


def _error(status: int, fields: Mapping[str, Any], words: str, headers: Mapping[str, str]) -> Failure:
    code = status if status >= 400 else _number(fields.get("code")) or status  # an error inside a 200
    no_quota = "insufficient_quota" in (fields.get("code"), fields.get("type"))
    wait_sec = retry_after(headers)
    advice = _ADVICE.get(code, "Try again later, or look at the server's log.")
    return Failure(
        "endpoint-error",
        f"answered {code}" + (f": {words}" if words else ""),
        advice + (f" It asks for a wait of {wait_sec:.0f} s." if wait_sec else ""),
        passing=(code in (408, 409, 429) or code >= 500) and not no_quota,
        wait_sec=wait_sec,
    )


def retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(seconds, 0)
    with suppress(KeyError, ValueError, OverflowError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0)
    return None


def _object(value: object) -> Mapping[str, Any]:
    """The value if it is an object, or the first of an array of them."""
    first = value[0] if isinstance(value, list) and value else value
    return first if isinstance(first, dict) else {}


def _number(value: object) -> int | None:
    return value if isinstance(value, int) and value > 0 else None


def _text(content: object) -> str:
    if isinstance(content, list):
        parts = [part for part in map(_object, content) if part.get("type", "text") == "text"]
        content = "".join(text for part in parts if isinstance(text := part.get("text"), str))
    # JSON can hold half a surrogate pair, which no file can.
    return content.encode(errors="replace").decode() if isinstance(content, str) else ""
