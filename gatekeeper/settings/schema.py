"""Which model to ask, if any, and how much may be sent to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.settings.sources import layers

PREFIX = "GATEKEEPER_"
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


class Settings(BaseSettings):
    model_config = SettingsConfigDict(frozen=True)

    base_url: str | None = Field(None, repr=False)
    model: str | None = None
    api_key: SecretStr | None = None
    max_prompt_bytes: int = Field(96_000, gt=0)
    max_output_tokens: int | None = Field(None, gt=0)
    temperature: float | None = Field(None, ge=0, le=2)
    timeout_sec: float = Field(600, gt=0, le=86_400)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return (init_settings,)  # `load` feeds it: the library's own .env reader would trust a tracked file

    def endpoint(self) -> Endpoint | None:
        """None means the built-in drafter."""
        key = self.api_key.get_secret_value() if self.api_key else None
        if not self.base_url:
            if key or self.model:
                named = "GATEKEEPER_API_KEY is set" if key else "a model is named"
                raise _bad(f"{named}, but no endpoint. Set GATEKEEPER_BASE_URL; OpenAI's is {OPENAI_URL}.")
            return None
        if not _is_http(self.base_url):
            raise _bad("the base URL is not an http or https URL, such as http://localhost:11434/v1. Fix it.")
        if _has_split_password(self.base_url):
            raise _bad(
                "the base URL has an @ after its host. Percent-encode any /, ?, # or @ in its credentials."
            )
        if key and not (key.isascii() and key.isprintable()):
            raise _bad("the API key holds a line break or a character that is not ASCII. Copy it again.")
        endpoint = Endpoint(
            self.base_url, self.model or "", key, self.max_output_tokens, self.timeout_sec, self.temperature
        )
        if not self.model:
            raise _bad(f"{endpoint.shown} is named, but no model. Set GATEKEEPER_MODEL, or pass --model.")
        return endpoint


def load(root: Path | None, *, base_url: str | None = None, model: str | None = None) -> Settings:
    """The arguments are the flags, which come before every other source. An empty value counts as unset."""
    sources = [{f"{PREFIX}BASE_URL": base_url or "", f"{PREFIX}MODEL": model or ""}, *layers(root)]
    values = {
        name: value for name in Settings.model_fields if (value := _first(sources, PREFIX + name.upper()))
    }
    if not values.keys() & {"base_url", "api_key"}:
        values |= _openai_pair(sources, "model" in values)
    try:
        return Settings(**values)  # type: ignore[arg-type]
    except ValidationError as error:
        problem = error.errors()[0]
        raise _bad(f"{PREFIX}{str(problem['loc'][0]).upper()}: {problem['msg']}. Fix or unset it.") from None


def _first(sources: Sequence[Mapping[str, str]], name: str) -> str:
    return next((value for source in sources if (value := source.get(name, "").strip())), "")


def _openai_pair(sources: Sequence[Mapping[str, str]], has_model: bool) -> dict[str, str]:
    """A URL gets only the key written beside it, so that a vendor's key never goes to another host."""
    for source in sources:
        if url := _first([source], "OPENAI_BASE_URL"):
            return {"base_url": url, "api_key": _first([source], "OPENAI_API_KEY")}
    key = _first(sources, "OPENAI_API_KEY")
    return {"base_url": OPENAI_URL, "api_key": key} if key and has_model else {}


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


def _bad(message: str) -> GatekeeperError:
    return GatekeeperError(Status.USAGE, Reason.BAD_SETTING, message)
