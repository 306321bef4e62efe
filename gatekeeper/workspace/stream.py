"""A program's output, held in bounded memory however much of it there is."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from gatekeeper.core.limits import KEPT_OUTPUT_BYTES

Mask = Callable[[bytes], bytes]


@dataclass(frozen=True)
class Stream:
    """All the bytes; or, past the limit, the first of them and digests of all, raw and masked."""

    data: bytes
    digest: str | None = None
    masked_digest: str | None = None


class Capture:
    """Collects a stream. `renames` turns a scratch tree's paths back into those that the user knows."""

    def __init__(self, mask: Mask = bytes, renames: Mapping[bytes, bytes] | None = None) -> None:
        self._mask = mask
        self._renames = renames or {}
        self._pending = bytearray()
        self._head = b""
        self._raw = hashlib.sha256()
        self._masked = hashlib.sha256()
        self.size = 0

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self._pending += chunk
        while len(self._pending) > 4 * KEPT_OUTPUT_BYTES:
            # Cut after a line, at a place that the bytes decide and not the timing of reads.
            end = self._pending.rfind(b"\n", 0, 4 * KEPT_OUTPUT_BYTES) + 1 or 4 * KEPT_OUTPUT_BYTES
            self._digest(self._take(end))

    def finish(self) -> Stream:
        rest = self._take(len(self._pending))
        if not self._head and len(rest) <= KEPT_OUTPUT_BYTES:
            return Stream(rest)
        self._digest(rest)
        return Stream(self._head, self._raw.hexdigest(), self._masked.hexdigest())

    def _take(self, end: int) -> bytes:
        piece = bytes(self._pending[:end])
        del self._pending[:end]
        for scratch, known in self._renames.items():
            piece = piece.replace(scratch, known)
        return piece

    def _digest(self, piece: bytes) -> None:
        self._head = self._head or piece[:4096]
        self._raw.update(piece)
        self._masked.update(self._mask(piece))
