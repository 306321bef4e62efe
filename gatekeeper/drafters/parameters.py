"""A chat request's parameters, and what to try when a server turns them down."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from gatekeeper.drafters.errors import Cause, Rejection
from gatekeeper.settings.schema import Endpoint

# The caps on output that are tried where the user set none. Reasoning needs 25,000 tokens, by OpenAI's advice.
# A server that can't give so many says so at once, and for free. Below the last, no edit fits.
CAPS = (32_768, 16_384, 8192, 4096, 2048, 1024)


@dataclass(frozen=True)
class Parameters:
    """Each step from one of these to the next gives something up, so the steps come to an end."""

    endpoint: Endpoint
    cap: int
    cap_name: str = (
        "max_tokens"  # Ollama and LM Studio ignore the newer name; reasoning models refuse this one
    )
    stream: bool = True
    stream_usage: bool = True
    takes_schema: bool = True

    @classmethod
    def first(cls, endpoint: Endpoint) -> "Parameters":
        return cls(endpoint, endpoint.max_output_tokens or CAPS[0])

    def request(self, prompt: str, schema: Mapping[str, object] | None) -> dict[str, object]:
        body: dict[str, object] = {
            "model": self.endpoint.model,
            "messages": [{"role": "user", "content": prompt}],
            self.cap_name: self.cap,
            "stream": self.stream,
        }
        if self.stream and self.stream_usage:
            body["stream_options"] = {"include_usage": True}
        if self.endpoint.temperature is not None:
            body["temperature"] = self.endpoint.temperature
        if schema and self.takes_schema:
            wrapped = {"name": "answer", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": wrapped}
        return body

    def after(self, rejection: Rejection, has_schema: bool) -> "Parameters | None":
        """The next to try, if others could help."""
        if rejection.asks_for_less:
            if self.endpoint.max_output_tokens or self.cap == CAPS[-1]:
                return None
            return replace(self, cap=CAPS[CAPS.index(self.cap) + 1])
        if rejection.cause is Cause.CAP_NAME and self.cap_name == "max_tokens":
            return replace(self, cap_name="max_completion_tokens")
        if rejection.cause is Cause.STREAM and self.stream:
            if self.stream_usage and "stream_options" in rejection.fields:
                return replace(self, stream_usage=False)
            return replace(self, stream=False)
        if has_schema and self.takes_schema and rejection.status in (400, 422):
            return replace(self, takes_schema=False)
        return None
