"""What the proof found, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from gatekeeper.core.change import Side

SAME_OPERATIONS = "the same operations in the same order"
INERT_ONLY = "only imports, references, annotations, docstrings or spelling differ"
LAYOUT_ONLY = "comments and layout only"


@dataclass(frozen=True)
class Region:
    path: str
    side: Side
    first: int
    last: int


@dataclass(frozen=True)
class ProofPart:
    """A function, a definition or some other statements that the change touches."""

    path: str
    name: str
    steps: tuple[str, ...] = ()  # what was shown
    obstacle: str | None = None  # why it was not
    regions: tuple[Region, ...] = ()  # the lines that must then be tested
    other_values: bool = False  # the obstacle is the same operation on values that may differ

    def touches(self, path: str) -> bool:
        return path == self.path or any(region.path == path for region in self.regions)


@dataclass(frozen=True)
class Doubt:
    """Something that the change may have broken, and that running the changed lines would not show."""

    path: str
    message: str
    line: int | None = None
    side: Side = Side.NEW


@dataclass(frozen=True)
class Proof:
    """All that is in no part with an obstacle is shown to behave as before. Not shown does not mean different."""

    parts: tuple[ProofPart, ...]
    doubts: tuple[Doubt, ...] = ()
    rebound: Mapping[str, frozenset[str]] = field(
        default_factory=dict
    )  # names that mean something else, by file
    # By module and name: where a global is now, or None if it was removed as dead code.
    relocated: Mapping[tuple[str, str], tuple[str, str] | None] = field(default_factory=dict)
    lost_members: frozenset[str] = (
        frozenset()
    )  # methods and attributes that were renamed, or removed as dead code
    imports: Callable[[str], bool] = lambda path: (
        False
    )  # tries that with a changed file, unless it is a script

    @property
    def open_paths(self) -> set[str]:
        return {region.path for part in self.parts for region in part.regions}

    @property
    def shown(self) -> bool:
        return not self.doubts and not any(part.obstacle for part in self.parts)

    @property
    def summary(self) -> str:
        """The steps that were shown, or else the first obstacle."""
        obstacles = [part.obstacle for part in self.parts if part.obstacle] + [
            each.message for each in self.doubts
        ]
        return obstacles[0] if obstacles else summarise([step for part in self.parts for step in part.steps])

    def is_open(self, path: str, side: Side, line: int) -> bool:
        regions = (region for part in self.parts for region in part.regions)
        return any(
            (each.path, each.side) == (path, side) and each.first <= line <= each.last for each in regions
        )


def summarise(steps: list[str]) -> str:
    slight = (SAME_OPERATIONS, INERT_ONLY, LAYOUT_ONLY)
    telling = [step for step in dict.fromkeys(steps) if step not in slight]
    return "; ".join(telling) or next((step for step in slight if step in steps), SAME_OPERATIONS)
