"""Results as JSON data, and back. Nothing here takes secrets out: the caller does that.

There are two layouts of the same fields. The public one is what `--json` prints, the service stores and
`ci --post` reads. The other is a receipt's. Both keep a diff byte for byte.

Reading checks every type, since the data may come from a job that is not trusted. It passes over fields that it
does not know, since a later version may add some.
"""

import base64
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any, TypeVar

from gatekeeper.core.command_result import JSON_IF, CommandResult
from gatekeeper.core.verdict import Verdict

SCHEMA = 1

Data = dict[str, Any]
_T = TypeVar("_T")
_Result = TypeVar("_Result", bound=CommandResult)
_adapters: dict[type, Any] = {}  # one takes milliseconds to build, and `log` reads many receipts


def to_public(result: CommandResult) -> Data:
    verdict = result.verdict
    return {
        "schema": SCHEMA,
        "verdict": verdict.word,
        "exit_code": verdict.status.value,
        **_verdict_fields(verdict, diff_errors="backslashreplace"),
        **_exact_diff(verdict.diff or b""),
        **own_fields(result),
    }


def from_public(data: object, kind: type[_Result]) -> _Result:
    """Raises ValueError unless `data` is a result of that kind."""
    if not isinstance(data, Mapping) or data.get("schema") != SCHEMA:
        raise ValueError(f"not a verdict of schema {SCHEMA}")
    verdict = {**data, "status": data.get("exit_code")}
    if isinstance(exact := data.get("diff_base64"), str):
        verdict["diff"] = base64.b64decode(exact)
    return _result(kind, verdict, data)


def to_stored(result: CommandResult) -> Data:
    # JSON keeps a lone surrogate as an escape, so a diff that is not UTF-8 comes back exactly.
    return {
        "status": result.verdict.status.value,
        **_verdict_fields(result.verdict, diff_errors="surrogateescape"),
        "details": own_fields(result),
    }


def from_stored(data: Data, kind: type[_Result]) -> _Result:
    return _result(kind, data, data.get("details", {}))


def own_fields(result: CommandResult) -> Data:
    """What a command adds to the fields of its verdict."""
    data = {}
    for field in fields(result):
        if field.name == "verdict":
            continue
        if JSON_IF in field.metadata:
            needed = field.metadata[JSON_IF]
            if needed is None or getattr(result, needed) is None:
                continue
        data[field.name] = _plain(getattr(result, field.name))
    return data


def validated(kind: type[_T], data: Mapping[str, object]) -> _T:
    """The dataclass with these fields. Raises ValueError if one is missing or has the wrong type."""
    # `check` only writes results, and must not wait for this import.
    from pydantic import TypeAdapter

    if kind not in _adapters:
        _adapters[kind] = TypeAdapter(kind)
    value: _T = _adapters[kind].validate_python(data)
    return value


def _verdict_fields(verdict: Verdict, diff_errors: str) -> Data:
    return {
        "reason": _plain(verdict.reason),
        "message": verdict.full_message,
        "diff": None if verdict.diff is None else verdict.diff.decode(errors=diff_errors),
        "drift": _plain(verdict.drift),
        "evidence": _plain(verdict.evidence),
        "sandbox": verdict.sandbox,
        "warnings": list(verdict.warnings),
        **({"judged": _plain(verdict.judged)} if verdict.judged else {}),
    }


def _exact_diff(diff: bytes) -> Data:
    """For a diff that is not UTF-8, since the field `diff` then has escapes in place of some bytes."""
    try:
        diff.decode()
    except UnicodeDecodeError:
        return {"diff_base64": base64.b64encode(diff).decode()}
    return {}


def _result(kind: type[_Result], verdict: Data, own: Mapping[str, object]) -> _Result:
    diff = verdict.get("diff")
    if isinstance(diff, str):
        diff = diff.encode(errors="surrogateescape")
    return validated(kind, {**own, "verdict": {**verdict, "diff": diff, "hint": ""}})


def _plain(value: object) -> object:
    if isinstance(value, Enum):
        return value.value
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {name: _plain(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    return value
