"""An endpoint's credentials: how they are sent, and how they are kept out of what a server quotes back."""

import base64
import json
from urllib.parse import parse_qs, quote, quote_plus, unquote, unquote_plus, urlsplit

from gatekeeper.settings.schema import Endpoint

BLANK = "<key>"
# Azure's model services. Other hosts under azure.com are its customers' own machines.
_AZURE_HOSTS = (
    ".openai.azure.com",
    ".openai.azure.us",
    ".openai.azure.cn",
    ".cognitiveservices.azure.com",
    ".services.ai.azure.com",
    ".api.cognitive.microsoft.com",
)
_SHORTEST = 4  # a shorter value, such as the 1 of "v=1", would be blanked in every number and word
_SHORTEST_IN_DRAFT = 16  # in code, a short key such as "ollama" is a word and must stay


def key_header(endpoint: Endpoint) -> dict[str, str]:
    if not endpoint.key:
        return {}
    parts = urlsplit(endpoint.base_url)
    if "api-version" in parse_qs(parts.query) or (parts.hostname or "").endswith(_AZURE_HOSTS):
        return {"api-key": endpoint.key}
    return {"Authorization": f"Bearer {endpoint.key}"}


class Scrubber:
    """Blanks out the key, the URL's user part and every value of its query, however they are escaped."""

    def __init__(self, endpoint: Endpoint) -> None:
        parts = urlsplit(endpoint.base_url)
        user = parts.username or ""
        password = parts.password or ""
        secrets = [endpoint.key or "", user, password]
        if user or password:
            secrets.append(base64.b64encode(unquote(f"{user}:{password}").encode()).decode())
        for pair in parts.query.split("&"):
            value = pair.partition("=")[2]
            secrets.append(value if len(value) >= _SHORTEST else pair)
        spellings: set[str] = set()
        for secret in secrets:
            for plain in (secret, unquote(secret), unquote_plus(secret)):
                escaped = json.dumps(plain)[1:-1]
                spellings |= {plain, quote(plain), quote_plus(plain), escaped, escaped.replace("/", r"\/")}
        self._spellings = sorted(spellings, key=len, reverse=True)  # one may be a part of another

    def message(self, text: str) -> str:
        for spelling in self._spellings:
            if len(spelling) >= _SHORTEST:
                text = text.replace(spelling, BLANK)
        return text

    def draft(self, text: str, prompt: str) -> str:
        """What the prompt held is the user's own code, such as the same `api-version`, and must stay."""
        for spelling in self._spellings:
            if len(spelling) >= _SHORTEST_IN_DRAFT and spelling not in prompt:
                text = text.replace(spelling, BLANK)
        return text
