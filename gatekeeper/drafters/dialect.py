"""Reading a JSON value whose type differs from vendor to vendor."""

import json
from collections.abc import Mapping
from typing import Any


def parsed(content: bytes | bytearray) -> object:
    """None if it is not JSON."""
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return None


def as_object(value: object) -> Mapping[str, Any]:
    """The value if it is an object, or the first of an array of them."""
    if isinstance(value, list) and value:
        value = value[0]
    return value if isinstance(value, dict) else {}


def as_count(value: object) -> int | None:
    return value if isinstance(value, int) and value > 0 else None


def as_text(content: object) -> str:
    """A message's content, which may be null, or a list of parts."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    texts = []
    for part in map(as_object, content):
        if part.get("type", "text") == "text" and isinstance(part.get("text"), str):
            texts.append(part["text"])
    return "".join(texts)


def has_reasoning(message: Mapping[str, Any]) -> bool:
    return bool(message.get("reasoning_content") or message.get("reasoning"))
