"""Taking secrets out of what is stored or shown. A prompt is never redacted: it is sent whole, or withheld."""

import functools
import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from gatekeeper.core.encoding import decode_lossless
from gatekeeper.core.verdict import Difference, Drift, Evidence, Gap, Verdict
from gatekeeper.secrets.allowing import not_allowed
from gatekeeper.secrets.bare import PRIVATE_KEY, is_random, without_private_keys
from gatekeeper.secrets.own import own_secrets, secrets_near
from gatekeeper.secrets.scan import evident_secrets
from gatekeeper.secrets.secret import Secret

DIFF_REDACTED = "a secret was taken out of the diff, so it can't be applied as it is shown."
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")  # CI puts it in variables, such as CACHE_KEY
_PIECE = 12  # this much of a random key is in no text by chance
_WORD = re.compile(r"[\w+/=-]{20,}", re.ASCII)


class Redactor:
    """Program output and prose lose all that is evidently a secret.

    Diffs and data are read by programs, so they lose only the user's own values.
    """

    def __init__(self, own: Iterable[Secret], allowed: Collection[str] = ()) -> None:
        self._allowed = allowed
        self._own = [secret for secret in own if secret.fingerprint not in allowed]

    @classmethod
    def here(cls) -> "Redactor":
        """For this process's environment and folder."""
        try:
            return cls(secrets_near(Path.cwd()))
        except OSError:  # the folder has been removed
            return cls(own_secrets([os.environ]))

    def text(self, text: str) -> str:
        return self._without_evident(_without(self._own, text))

    def _without_evident(self, text: str) -> str:
        evident = self.evident_in(text)
        if any(secret.kind == PRIVATE_KEY for secret in evident):
            text = without_private_keys(text, _mark(PRIVATE_KEY))
        for secret in sorted(evident, key=lambda each: -len(each.value)):
            if secret.kind != PRIVATE_KEY:
                text = text.replace(secret.value, _mark(secret.kind))
        return text

    def evident_in(self, text: str) -> list[Secret]:
        return not_allowed(evident_secrets(text), text, self._allowed)

    def data(self, value: Any) -> Any:
        if isinstance(value, str) and not _COMMIT.fullmatch(value):
            return _without([secret for secret in self._own if not secret.is_plain_word], value)
        if isinstance(value, Mapping):
            return {name: self.data(inner) for name, inner in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self.data, value))
        return value

    def verdict(self, verdict: Verdict) -> Verdict:
        verdict = _with_diff(verdict, self.data)
        return replace(
            verdict,
            message=self.text(verdict.message),
            drift=tuple(map(self._drift, verdict.drift)),
            evidence=verdict.evidence and self._evidence(verdict.evidence),
            warnings=tuple(map(self.text, verdict.warnings)),
            hint=self.text(verdict.hint),
        )

    def for_storage(self, verdict: Verdict) -> Verdict:
        """As `verdict`, but the diff too loses all that is evidently a secret."""
        return _with_diff(self.verdict(verdict), self._in_code)

    def _in_code(self, code: str) -> str:
        return self._without_evident(self.data(code))

    def _drift(self, drift: Drift) -> Drift:
        return replace(
            drift,
            differences=tuple(map(self._difference, drift.differences)),
            cause=drift.cause and self.text(drift.cause),
            scenario=self.data(drift.scenario),
            command=drift.command and self._in_code(drift.command),
            test=drift.test and self._in_code(drift.test),
        )

    def _difference(self, difference: Difference) -> Difference:
        lines = difference.lines
        whole = "\n".join(lines)  # a private key spans them
        cleaned = self.text(whole)
        if cleaned != whole:
            lines = tuple(cleaned.split("\n"))
        return replace(difference, summary=self.data(difference.summary), lines=lines)

    def _evidence(self, evidence: Evidence) -> Evidence:
        files = []
        for file in evidence.files:
            parts = tuple(replace(part, detail=self.data(part.detail)) for part in file.parts)
            files.append(replace(file, gaps=tuple(map(self._gap, file.gaps)), parts=parts))
        failing = tuple(map(self.text, evidence.failing_tests))
        return replace(
            evidence,
            files=tuple(files),
            failing_tests=failing,
            closing_inputs=self.data(evidence.closing_inputs),
        )

    def _gap(self, gap: Gap) -> Gap:
        waiver = gap.waiver and replace(gap.waiver, reason=self.text(gap.waiver.reason))
        return replace(
            gap, message=self.text(gap.message), waiver=waiver, code=tuple(map(self.text, gap.code))
        )


def redacted(verdict: Verdict) -> Verdict:
    return Redactor.here().verdict(verdict)


def holds(text: str, secret: Secret) -> bool:
    """Whether `text` has the value, whole or in part, as it is or escaped."""
    return any(_places_of(secret, text))


def _with_diff(verdict: Verdict, clean: Callable[[str], str]) -> Verdict:
    if not verdict.diff:
        return verdict
    diff = clean(decode_lossless(verdict.diff)).encode(errors="surrogateescape")
    if diff == verdict.diff or DIFF_REDACTED in verdict.warnings:
        return replace(verdict, diff=diff)
    return replace(verdict, diff=diff).with_warnings(DIFF_REDACTED)


def _mark(kind: str) -> str:
    return f"<withheld: {kind}>"


def _without(secrets: Iterable[Secret], text: str) -> str:
    places = []
    for secret in secrets:
        places += [(start, end, secret.kind) for start, end in _places_of(secret, text)]
    pieces: list[str] = []
    done = 0  # the text up to here is copied or withheld
    for start, end, kind in sorted(places):
        if not pieces or start > done:  # places that touch or overlap share one mark
            pieces += [text[done:start], _mark(kind)]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def _places_of(secret: Secret, text: str) -> Iterator[tuple[int, int]]:
    for spelling in _spellings(secret.value):
        start = text.find(spelling)
        while start >= 0:
            yield start, start + len(spelling)
            start = text.find(spelling, start + 1)


@functools.lru_cache(maxsize=1024)
def _spellings(value: str) -> frozenset[str]:
    """The value as programs print it, and the pieces that are left of a key when its line is cut short."""
    spellings = {value, json.dumps(value)[1:-1], repr(value)[1:-1], quote(value, "", errors="replace")}
    for word in filter(is_random, _WORD.findall(value)):
        spellings.update(word[at : at + _PIECE] for at in range(len(word) - _PIECE + 1))
    return frozenset(spellings)
