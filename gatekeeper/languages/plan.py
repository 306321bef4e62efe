"""A probe plan: instrumented files, and what their numbered probes mean. It is the same for every language.

An instrumented program reports through one shared file, the coverage map. That starts with the numbers of
`MAP_HEADER`, and then has a byte for each probe, which the program sets to 1 when it gets there.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage

# We write the mutant to switch on, and its processor time in ms. The program writes a sum over the values
# that the watched statements read and their count, and the same two for the sampled statements.
MAP_HEADER = struct.Struct("6q")
NO_PROBE = 0  # no program sets it


@dataclass(frozen=True)
class Location:
    """A statement. `probe` is set when it runs."""

    path: str
    side: Side
    line: int
    probe: int


@dataclass(frozen=True)
class CoverageGoal:
    """A probe that some input must reach. `message` is what to say if none does."""

    location: Location
    probe: int
    message: str
    is_branch: bool = False
    is_counted: bool = True  # a moved statement must run on both sides, but is one statement in the figures


@dataclass(frozen=True)
class Mutant:
    """A small deliberate fault, behind a switch. Its probe is set when a run gets to it."""

    location: Location
    message: str  # what it means if it survives
    is_perturbation: bool  # it puts a value slightly off, so it exists only where such a value turned up


@dataclass(frozen=True)
class InstrumentedFile:
    """`text` makes its bytes, from the path of the coverage map and the path of the scratch folder."""

    text: Callable[[str, str], bytes]
    loaded: int  # the probe that says that a program loaded it
    failed: int  # the probe that says that the instrumented copy could not be loaded


@dataclass(frozen=True)
class ProbePlan:
    size: int = NO_PROBE + 1  # one more than the highest probe
    files: Mapping[str, InstrumentedFile] = field(default_factory=dict)
    goals: tuple[CoverageGoal, ...] = ()
    mutants: Mapping[int, Mutant] = field(default_factory=dict)  # by probe
    focus: Coverage = field(default_factory=Coverage)  # the changed statements, which the search heads for

    def followed_by(self, later: ProbePlan) -> ProbePlan:
        """The two as one plan. The probes of `later` must start at this one's size."""
        return ProbePlan(
            later.size,
            {**self.files, **later.files},
            self.goals + later.goals,
            {**self.mutants, **later.mutants},
            self.focus | later.focus,
        )
