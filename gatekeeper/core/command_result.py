"""What a command returns: a verdict, and the command's own fields."""

from dataclasses import MISSING, dataclass, field, replace
from typing import Any, Self

from gatekeeper.core.verdict import Verdict

JSON_IF = "json_if"  # the key in a field's metadata that `core.codec` reads


@dataclass(frozen=True)
class CommandResult:
    """Each command has a subclass. Its fields are public, since `--json` prints them beside the verdict's."""

    verdict: Verdict

    def with_verdict(self, verdict: Verdict) -> Self:
        return replace(self, verdict=verdict)


def json_if(name: str) -> Any:
    """A field that defaults to None, and is in the JSON only if the field `name` is set. That may be itself."""
    return field(default=None, kw_only=True, metadata={JSON_IF: name})


def not_in_json(default: object = MISSING) -> Any:
    """A field that only a renderer reads."""
    return field(default=default, kw_only=True, metadata={JSON_IF: None})
