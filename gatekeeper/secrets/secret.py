"""A value that must not get out."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

_LONGEST_WORD = 12  # keeps a long lower-case password from being taken for a common word


@dataclass(frozen=True)
class Secret:
    kind: str
    value: str = field(repr=False)

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.value)

    @property
    def is_plain_word(self) -> bool:
        """As "postgres" is, which code and output hold for reasons of their own."""
        return self.value.isalpha() and self.value.islower() and len(self.value) <= _LONGEST_WORD


def fingerprint(value: str) -> str:
    return hashlib.sha256(value.encode(errors="backslashreplace")).hexdigest()[:16]


def distinct(secrets: Iterable[Secret]) -> list[Secret]:
    """Each value once, under the first kind that claims it."""
    by_value: dict[str, Secret] = {}
    for secret in secrets:
        by_value.setdefault(secret.value, secret)
    return list(by_value.values())
