"""A probe plan: instrumented files, and what their numbered probes mean. It is the same for every language.

An instrumented program reports through one shared file, the coverage map. That starts with the numbers of
`MAP_HEADER`. Then comes a log of `LOG_BYTES`, whose entries fuzzing/observations.py describes. Last is a byte
for each probe, which the program sets to 1 when it gets there.

A language that can't write into the middle of a file appends to a trace beside the map, and reads that itself.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Container, Hashable, Iterable, Mapping
from dataclasses import dataclass, field

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage

# We write the mutant to switch on, its processor time in ms, and whether to observe the run. The program writes
# a sum over the values that the watched statements read, one for the sampled statements, and the log's length.
MAP_HEADER = struct.Struct("6q")
LOG_BYTES = 1 << 16
TRACE_SUFFIX = ".trace"  # after the path of the coverage map
NO_PROBE = 0  # no program sets it


@dataclass(frozen=True)
class Location:
    """A statement. `probe` is set when it runs."""

    path: str
    side: Side
    line: int
    probe: int


@dataclass(frozen=True)
class ProbedStatement:
    """A statement of a program that is measured as a whole."""

    path: str
    function: str | None
    function_line: int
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
    site: int = (
        NO_PROBE  # under which the value that it tests is logged, if trying all values can rule it out
    )


@dataclass(frozen=True)
class ValueGoal:
    """A kind of value that some input must bring to an operation that only one version has."""

    location: Location
    site: int  # under which the operand's values are logged
    probe: int  # set when the operand is of that kind
    type_probe: int  # set when it is of a type that has that kind; if it never is, the goal does not apply
    message: str
    can_be_ruled_out: bool  # by trying every kind in one field; not so where it takes two
    # Kinds that show that made-up values get to the operand. If they came and this one did not, something on
    # the way there keeps it out.
    signs_of_steering: Coverage


@dataclass(frozen=True)
class Mutant:
    """A small deliberate fault, behind a switch. Its probe is set when a run gets to it."""

    location: Location
    message: str  # what it means if it survives
    group: Hashable  # mutants of one group ask the same question, so one kill answers it for all
    is_perturbation: bool  # it puts a value slightly off, so it exists only where such a value turned up
    # If it has no switch: makes the instrumented file with this fault in it, from the path of the coverage map.
    text: Callable[[str], bytes] | None = None
    telling: str = ""  # characters that an input must be rich in to kill it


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
    value_goals: tuple[ValueGoal, ...] = ()
    hazards: tuple[CoverageGoal, ...] = ()  # the reverse of goals: each is a gap if some input does reach it
    # From the trace, and whether the run is observed, to the probes that it reached and its entries for the log.
    trace_readers: tuple[Callable[[bytes, bool], tuple[Coverage, bytes]], ...] = ()

    def followed_by(self, later: ProbePlan) -> ProbePlan:
        """The two as one plan. The probes of `later` must start at this one's size."""
        return ProbePlan(
            later.size,
            {**self.files, **later.files},
            self.goals + later.goals,
            {**self.mutants, **later.mutants},
            self.focus | later.focus,
            self.value_goals + later.value_goals,
            self.hazards + later.hazards,
            self.trace_readers + later.trace_readers,
        )


def unmet_goals(plan: ProbePlan, reached: Coverage, swept_sites: Container[int]) -> list[CoverageGoal]:
    return [goal for goal in plan.goals if goal.probe not in reached and goal.site not in swept_sites]


def surviving_mutants(plan: ProbePlan, reached: Coverage, killed: Iterable[int]) -> list[int]:
    """Those whose group has no kill. A value that can't be put slightly off, such as an object, makes none."""
    answered = {plan.mutants[probe].group for probe in killed}
    found = []
    for probe, mutant in plan.mutants.items():
        if mutant.group not in answered and (probe in reached or not mutant.is_perturbation):
            found.append(probe)
    return found


def unmet_value_goals(plan: ProbePlan, reached: Coverage, settled_sites: Container[int]) -> list[ValueGoal]:
    """Those that apply, and whose kind of value neither came nor was ruled out."""
    unmet = []
    for goal in plan.value_goals:
        is_ruled_out = (
            goal.can_be_ruled_out and goal.site in settled_sites
        ) or reached & goal.signs_of_steering
        if goal.type_probe in reached and goal.probe not in reached and not is_ruled_out:
            unmet.append(goal)
    return unmet
