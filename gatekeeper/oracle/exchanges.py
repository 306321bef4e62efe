"""The HTTP replies that a scenario is given, and their file under `oracles/http/`."""

import base64
import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from gatekeeper.core.encoding import bad_file, decode_user_file
from gatekeeper.oracle.schema import Number, String, Table, Words, parse_json, read_table

EXCHANGES = "oracles/http"
_FORMAT = 1


class Exchange(Table, frozen=True, omit_defaults=True):
    """A reply, and the request that it is for. One with an `error` stands for a request that got none."""

    method: String = ""
    url: String = ""
    status: Annotated[int, Meta(ge=100, le=599, description="a status from 100 to 599")] = 200
    headers: Words = ()
    body: String = ""
    body_base64: String = ""
    error: Annotated[Literal["timeout", "refused"], Meta(description='"timeout" or "refused"')] | None = None

    def __post_init__(self) -> None:
        if wrong := [header for header in self.headers if ":" not in header]:
            raise ValueError(f'"headers" has "{wrong[0]}". Write each as "Name: value".')
        try:
            _ = self.data
        except ValueError as error:
            raise ValueError(f"its body can't be turned into bytes ({error}). Fix it.") from None

    @property
    def data(self) -> bytes:
        return base64.b64decode(self.body_base64, validate=True) if self.body_base64 else self.body.encode()

    def with_data(self, data: bytes) -> "Exchange":
        try:
            return msgspec.structs.replace(self, body=data.decode(), body_base64="")
        except UnicodeDecodeError:
            return msgspec.structs.replace(self, body="", body_base64=base64.b64encode(data).decode())


@dataclass(frozen=True)
class Replay:
    exchanges: tuple[Exchange, ...] = ()
    # Variables that held credentials when this was recorded. A replay gives each a dummy value.
    variables: tuple[str, ...] = ()
    is_inline: bool = False  # the scenario lists its replies itself, so `record` asks no server
    is_live: bool = False  # this run is the one that asks the real servers

    @property
    def dummies(self) -> dict[str, str]:
        return {name: dummy_for(name) for name in self.variables}

    def as_json(self) -> list[dict[str, Any]]:
        return [msgspec.to_builtins(exchange) for exchange in self.exchanges]


class _ExchangesFile(Table, frozen=True):
    format: Number
    exchanges: Any
    variables: Words = ()


def dummy_for(name: str) -> str:
    return f"dummy-{name.lower()}"


def exchanges_path(name: str) -> str:
    return f"{EXCHANGES}/{name}.json"


def read_exchanges(tables: object, place: str) -> tuple[Exchange, ...]:
    if not isinstance(tables, list):
        raise bad_file(place, 'must have a list of replies, such as [{"status": 404, "body": "gone"}].')
    return tuple(read_table(table, Exchange, f"{place}, reply {n}") for n, table in enumerate(tables, 1))


def load_replay(data: bytes, path: str) -> Replay:
    file = read_table(parse_json(decode_user_file(data, path), path), _ExchangesFile, path)
    if file.format != _FORMAT:
        raise bad_file(
            path, f"has format {file.format}, and this Gatekeeper reads {_FORMAT}. Upgrade Gatekeeper."
        )
    return Replay(read_exchanges(file.exchanges, path), file.variables)


def dump_replay(replay: Replay) -> bytes:
    data = {"format": _FORMAT, "variables": replay.variables, "exchanges": replay.as_json()}
    return (json.dumps(data, indent=2) + "\n").encode()
