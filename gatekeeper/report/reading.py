"""A verdict's JSON object, read back. It may come from a job that is not trusted."""

from collections.abc import Mapping
from dataclasses import replace

from pydantic import TypeAdapter

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.report.data import SCHEMA, as_data

_VERDICT = TypeAdapter(Verdict)
_COMMON = as_data(Verdict(Status.OK, Reason.OK, "")).keys()
_AS_THEY_ARE = ("reason", "message", "diff", "drift", "evidence", "sandbox", "warnings")


def from_data(data: object) -> Verdict:
    """Raises ValueError unless `data` is a verdict."""
    if not isinstance(data, Mapping) or data.get("schema") != SCHEMA:
        raise ValueError(f"not a verdict of schema {SCHEMA}")
    fields = {name: data[name] for name in _AS_THEY_ARE if name in data}
    verdict = _VERDICT.validate_python({**fields, "status": data.get("exit_code")})
    return replace(verdict, details={name: value for name, value in data.items() if name not in _COMMON})
