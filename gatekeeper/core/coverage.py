"""A set of probes: those that a run reached, or those that belong to some code."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Coverage:
    """It is one integer with a byte for each probe, so a run's coverage map becomes a set in a single step."""

    _bytes: int = 0

    @classmethod
    def of(cls, probes: Iterable[int]) -> Coverage:
        packed = 0
        for probe in probes:
            packed |= 1 << 8 * probe
        return cls(packed)

    @classmethod
    def from_map(cls, coverage_map: bytes) -> Coverage:
        """The map has a byte for each probe: 1 if it was reached, and 0 if not."""
        return cls(int.from_bytes(coverage_map, "little"))

    def __contains__(self, probe: int) -> bool:
        return bool(self._bytes >> 8 * probe & 1)

    def __or__(self, other: Coverage) -> Coverage:
        return Coverage(self._bytes | other._bytes)

    def __and__(self, other: Coverage) -> Coverage:
        return Coverage(self._bytes & other._bytes)

    def __sub__(self, other: Coverage) -> Coverage:
        return Coverage(self._bytes & ~other._bytes)

    def __le__(self, other: Coverage) -> bool:
        return not self._bytes & ~other._bytes

    def __len__(self) -> int:
        return self._bytes.bit_count()
