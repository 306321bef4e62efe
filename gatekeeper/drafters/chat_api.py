"""What a chat endpoint's response means, in each vendor's dialect. Pure: bytes and headers in."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from gatekeeper.core.encoding import for_display
from gatekeeper.core.reasons import Reason
from gatekeeper.drafters.body import Body
from gatekeeper.drafters.dialect import as_count, as_object, as_text, has_reasoning
from gatekeeper.drafters.errors import Cause, Rejection
from gatekeeper.transport.http import Failure

# Vendors' finish reasons. One that is in none of these lists does not count as a whole answer.
_WHOLE = re.compile(
    r"|null|stop(_sequence|ped)?|eos(_token)?|end(_turn)?|complete[d]?|finish(ed)?|normal|tool_calls|function_call"
)
_LENGTH = re.compile(r"length|max_(output_)?tokens|model_length|model_context_window_exceeded")
_DECLINED = re.compile(
    r"content_filter.*|safety|recitation|refusal|prohibited_content|blocklist|spii|sensitive|error"
)


@dataclass(frozen=True)
class Answer:
    text: str
    stopped: str | None = (
        None  # why the text is not a whole answer: "length", "declined", or the server's word
    )
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    reasoned: bool = False  # whether reasoning that is not in `text` took some of the output tokens


def read_answer(status: int, headers: Mapping[str, str], body: Body, scrub: Callable[[str], str]) -> Answer:
    """`scrub` takes keys out of a server's words, before they are cut short."""
    if 300 <= status < 400:
        advice = "Redirects are not followed. Set GATEKEEPER_BASE_URL to the final address."
        raise Failure(Reason.ENDPOINT_ERROR, f"answered {status}, a redirect", advice)
    data = as_object(body.value())
    choice = as_object(data.get("choices"))
    error = data.get("error") or choice.get("error")
    if error or not 200 <= status < 300:
        fields = as_object(error) or data
        words = fields.get("message") or error or for_display(body.unread)
        rejection = Rejection(status, headers, fields, " ".join(scrub(str(words)).split()))
        if rejection.cause is Cause.CAP_REACHED:  # GPT-5's way to say that reasoning took all the tokens
            return Answer("", "length", reasoned=True)
        raise rejection
    message = choice.get("message")
    if not isinstance(message, dict):
        advice = "Check that GATEKEEPER_BASE_URL is an OpenAI-compatible endpoint."
        raise Failure(
            Reason.ENDPOINT_BAD_ANSWER, f"answered {status}, but not with a chat completion", advice
        )
    usage = as_object(data.get("usage"))
    reasoning_tokens = as_count(as_object(usage.get("completion_tokens_details")).get("reasoning_tokens"))
    refusal = message.get("refusal")
    return Answer(
        _well_formed(as_text(refusal or message.get("content"))),
        "declined" if refusal else _early_stop_reason(scrub(str(choice.get("finish_reason") or ""))),
        as_count(usage.get("prompt_tokens")),
        as_count(usage.get("completion_tokens")),
        has_reasoning(message) or bool(reasoning_tokens),
    )


def _early_stop_reason(finish_reason: str) -> str | None:
    word = finish_reason.lower()
    if _WHOLE.fullmatch(word):
        return None
    if _LENGTH.fullmatch(word):
        return "length"
    if _DECLINED.fullmatch(word):
        return "declined"
    return word[:60]


def _well_formed(text: str) -> str:
    """JSON can hold half a surrogate pair, which no file can. A stream may bring the halves apart."""
    joined = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return joined.encode(errors="replace").decode()
