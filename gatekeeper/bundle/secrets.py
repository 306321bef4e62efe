"""Finding secrets in text that is about to leave.

detect-secrets' detectors are called directly. Its own driver would skip `Client("...")` lines and files that
are not UTF-8, obey inline ignore comments, and send each find to its vendor to be verified.
"""

import functools
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
from detect_secrets.filters import heuristic
from detect_secrets.plugins.base import BasePlugin, RegexBasedDetector
from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString, HighEntropyStringsPlugin

from gatekeeper.setting_sources import looks_secret

SHORTEST_VALUE = 8  # a shorter one, such as "1" or "true", is in every program
_SHORTEST_RANDOM = 16  # below this, a number or a colour looks as random as a key
# The scanner wants quotes round a key that it has no pattern for. A comment or a goal has none.
_PREFIXED = re.compile(
    r"(?<![\w-])(?:sk-|[sr]k_|gsk_|hf_|xai-|pplx-|r8_|AIza|github_pat_)[\w-]{24,}", re.ASCII
)
_LONG_WORD = re.compile(r"[\w+-]{32,}", re.ASCII)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
_NOT_SECRET = re.compile(r"GIT_AUTHOR_|GIT_CONFIG_KEY_")


@dataclass(frozen=True)
class Secret:
    kind: str
    value: str = field(repr=False)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.value.encode(errors="backslashreplace")).hexdigest()[:16]


def own_secrets(layers: Iterable[Mapping[str, str]]) -> list[Secret]:
    """The values of the caller's secret variables, and the passwords in any URL among the others."""
    found = []
    for name, value in (item for layer in layers for item in layer.items()):
        is_path = os.path.isabs(value) and os.path.exists(value)  # as in SSH_AUTH_SOCK
        if looks_secret(name) and not is_path and not _NOT_SECRET.match(name):
            found.append(Secret(f"the value of {name}", value.strip()))
        found += [Secret(f"the password in {name}", password) for password in _URL_PASSWORD.findall(value)]
    return [secret for secret in found if len(secret.value) >= SHORTEST_VALUE]


def find_secrets(text: str, own: Iterable[Secret]) -> list[Secret]:
    """Each value once, under the first kind that claims it."""
    found = [secret for secret in own if secret.value in text]
    lines = text.split("\n")
    for line, following in dict.fromkeys(zip(lines, [*lines[1:], ""], strict=True)):
        found += _in_line(line, following)
    return list({secret.value: secret for secret in reversed(found)}.values())[::-1]


@functools.cache
def _detectors() -> list[BasePlugin]:
    classes: Mapping[str, type[BasePlugin]] = get_mapping_from_secret_type_to_class()
    return [detector() for kind, detector in sorted(classes.items()) if kind != "Public IP (ipv4)"]


def _in_line(line: str, following: str) -> Iterator[Secret]:
    for detector in _detectors():
        values = list(detector.analyze_string(line))
        if values and detector.secret_type == "Private Key":
            # The header is the same for all keys, and so would its fingerprint be.
            yield Secret("Private Key", f"{line}\n{following}".strip())
        elif values and isinstance(detector, RegexBasedDetector):
            # Some report only a group, such as "ghp".
            matches = (match[0] for pattern in detector.denylist for match in pattern.finditer(line))
            yield from (Secret(detector.secret_type, value) for value in matches)
        else:
            yield from (Secret(detector.secret_type, v) for v in values if _is_plausible(v, detector))
    entropy = Base64HighEntropyString()
    for word in _PREFIXED.findall(line) + [w for w in _LONG_WORD.findall(line) if _is_plausible(w, entropy)]:
        if re.search(r"\d", word) or not (word.islower() or "_" in word[4:]):
            yield Secret("API key", word)


def _is_plausible(value: str, detector: BasePlugin) -> bool:
    if isinstance(detector, HighEntropyStringsPlugin):
        alphabet = any(run in value.lower() for run in ("abcdefg", "0123456789"))
        return (
            len(value) >= _SHORTEST_RANDOM
            and not alphabet
            and detector.calculate_shannon_entropy(value) > detector.entropy_limit
        )
    harmless = (heuristic.is_templated_secret, heuristic.is_prefixed_with_dollar_sign)
    return not heuristic.is_not_alphanumeric_string(value) and not any(test(value) for test in harmless)
