"""A verdict as the JSON object that `--json` prints."""

from dataclasses import asdict

from gatekeeper.core.verdict import Verdict
from gatekeeper.secrets.redaction import redacted

SCHEMA = 1


def as_data(verdict: Verdict) -> dict[str, object]:
    verdict = redacted(verdict)
    return {
        "schema": SCHEMA,
        "verdict": verdict.word,
        "exit_code": int(verdict.status),
        "reason": verdict.reason,
        "message": verdict.message,
        "diff": None if verdict.diff is None else verdict.diff.decode(errors="backslashreplace"),
        "drift": [asdict(drift) for drift in verdict.drift],
        "evidence": asdict(verdict.evidence) if verdict.evidence else None,
        "sandbox": verdict.sandbox,
        "warnings": list(verdict.warnings),
        **verdict.details,
    }
