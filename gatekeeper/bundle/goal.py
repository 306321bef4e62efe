"""A goal that has to be stored before it is sent. A fingerprint stands in for each secret in it."""

import re
from collections.abc import Iterable

from gatekeeper.secrets.bare import PRIVATE_KEY
from gatekeeper.secrets.scan import find_secrets
from gatekeeper.secrets.secret import Secret

_MARK = re.compile(r"<withheld: fingerprint ([0-9a-f]{16})>")


def fit_to_store(goal: str, own: Iterable[Secret], longest: int) -> str:
    marks = []
    cleaned = goal
    secrets = sorted(find_secrets(goal, own), key=lambda secret: -len(secret.value))
    for secret in secrets:
        marks.append(f"<withheld: fingerprint {secret.fingerprint}>")
        cleaned = cleaned.replace(secret.value, marks[-1])
    # A find in base 64, or a private key's first lines, leave the rest of the secret behind.
    is_partial = any(secret.value not in goal or secret.kind == PRIVATE_KEY for secret in secrets)
    if is_partial or len(cleaned) > longest:
        return " ".join(marks)[:longest]
    return cleaned


def fingerprints_in(goal: str) -> list[str]:
    """Of the secrets that `fit_to_store` took out."""
    return list(dict.fromkeys(_MARK.findall(goal)))
