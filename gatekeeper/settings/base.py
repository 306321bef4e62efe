"""Merging and checking a group of settings, with pydantic-settings."""

from collections.abc import Mapping, Sequence
from typing import Self

from pydantic import ValidationError
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from gatekeeper.settings.sources import bad_setting

Layers = Sequence[Mapping[str, str]]


class _LayerSource(EnvSettingsSource):
    """One layer of variables. The library's own `.env` source would expand `${NAME}`, and can't read UTF-16."""

    def __init__(self, settings_cls: type[BaseSettings], layer: Mapping[str, str]) -> None:
        super().__init__(settings_cls)
        self.env_vars = layer


class LayeredSettings(BaseSettings):
    """The field `name` is set by the variable GATEKEEPER_NAME, in the first layer that has it."""

    model_config = SettingsConfigDict(
        alias_generator=lambda name: f"GATEKEEPER_{name.upper()}",
        case_sensitive=True,
        frozen=True,
        validate_default=False,
    )

    @classmethod
    def from_layers(cls, layers: Layers) -> Self:
        try:
            return cls(layers=layers)  # type: ignore[call-arg]
        except ValidationError as error:
            problem = error.errors()[0]
            raise bad_setting(f"{problem['loc'][0]}: {problem['msg']}. Fix or unset it.") from None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        assert isinstance(init_settings, InitSettingsSource)
        return tuple(_LayerSource(settings_cls, layer) for layer in init_settings.init_kwargs["layers"])
