"""Which model to ask, if any, and how much may be sent to it."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import Field, SecretStr

from gatekeeper.settings.base import LayeredSettings, Layers
from gatekeeper.settings.sources import bad_setting, layers, without_blanks

OPENAI_URL = "https://api.openai.com/v1"


@dataclass(frozen=True)
class Endpoint:
    base_url: str = field(repr=False)  # its query or user part may hold a key
    model: str
    key: str | None = field(repr=False)
    max_output_tokens: int | None  # None: as many as the server takes, up to what reasoning needs
    timeout_sec: float
    temperature: float | None = None  # None: the server's own, which is all that reasoning models take

    @property
    def shown(self) -> str:
        parts = urlsplit(self.base_url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


class Settings(LayeredSettings):
    base_url: str | None = Field(None, repr=False)
    model: str | None = None
    api_key: SecretStr | None = None
    max_prompt_bytes: int = Field(96_000, gt=0)
    max_output_tokens: int | None = Field(None, gt=0)
    temperature: float | None = Field(None, ge=0, le=2)
    timeout_sec: float = Field(600, gt=0, le=86_400)
    parallel_attempts: int = Field(1, ge=1, le=16)

    def endpoint(self) -> Endpoint | None:
        """None means the built-in drafter."""
        key = self.api_key.get_secret_value() if self.api_key else None
        if not self.base_url:
            if key or self.model:
                named = "GATEKEEPER_API_KEY is set" if key else "a model is named"
                raise bad_setting(
                    f"{named}, but no endpoint. Set GATEKEEPER_BASE_URL; OpenAI's is {OPENAI_URL}."
                )
            return None
        if not _is_http(self.base_url):
            raise bad_setting(
                "the base URL is not an http or https URL, such as http://localhost:11434/v1. Fix it."
            )
        if _has_split_password(self.base_url):
            raise bad_setting(
                "the base URL has an @ after its host. Percent-encode any /, ?, # or @ in its credentials."
            )
        if key and not (key.isascii() and key.isprintable()):
            raise bad_setting(
                "the API key holds a line break or a character that is not ASCII. Copy it again."
            )
        endpoint = Endpoint(
            self.base_url, self.model or "", key, self.max_output_tokens, self.timeout_sec, self.temperature
        )
        if not self.model:
            raise bad_setting(
                f"{endpoint.shown} is named, but no model. Set GATEKEEPER_MODEL, or pass --model."
            )
        return endpoint


def load(root: Path | None, *, base_url: str | None = None, model: str | None = None) -> Settings:
    """The arguments are the flags, which come before every other source."""
    flags = without_blanks({"GATEKEEPER_BASE_URL": base_url, "GATEKEEPER_MODEL": model})
    sources = [flags, *layers(root)]
    settings = Settings.from_layers(sources)
    if settings.base_url or settings.api_key:
        return settings
    url, key = _openai_url_and_key(sources, has_model=bool(settings.model))
    return settings.model_copy(update={"base_url": url, "api_key": SecretStr(key) if key else None})


def _openai_url_and_key(sources: Layers, has_model: bool) -> tuple[str | None, str | None]:
    """A URL gets only the key written beside it, so that a vendor's key never goes to another host."""
    for source in sources:
        if "OPENAI_BASE_URL" in source:
            return source["OPENAI_BASE_URL"], source.get("OPENAI_API_KEY")
    for source in sources:
        if has_model and "OPENAI_API_KEY" in source:
            return OPENAI_URL, source["OPENAI_API_KEY"]
    return None, None


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        usable = bool(parts.hostname) and parts.port != 0 and url.isprintable() and " " not in url
    except ValueError:
        return False
    return usable and parts.scheme in ("http", "https")


def _has_split_password(url: str) -> bool:
    """In http://me:1/2@host the host is "me", and the rest of the password would be shown as the path."""
    parts = urlsplit(url)
    return "@" in parts.path.replace("/@", "") + parts.query.partition("=")[0] + parts.fragment
