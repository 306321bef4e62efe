"""What is read from a script's source, in the same form for every language."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

UNKNOWN = "\0"  # in a piece of text, a part that only the run would tell
COMMITS = "\0commits"  # among the origins of a text: the repo's commit messages
OWN = "\0own:"  # among the origins of a text, before words that the script itself may have put there
STDERR = "\0stderr"  # among the origins of a text: it may hold what its writers send to stderr
MIXED = "\0mixed"  # among the origins of a text: it may be reworded, or come from somewhere else
PARAMETER, REST = "\1", "\2"  # before a digit: that argument of a function, or all from that one on
SUCCEEDS = "\0succeeds"  # among the deeds of an arm: it ends with status 0, in so many words
STATUSES = frozenset(range(256))

Word = tuple[str, ...]
"""The texts that one word of a command may stand for."""
Command = tuple[Word, ...]
Way = Literal["named", "installed", "relayed"]
"""How a call leads to its targets: itself, to a copy outside the project, or through a function or program."""
Purpose = Literal["printed", "warned", "told", "kept", "committed", "other"]
"""Where a text goes: to stdout, to stderr, to a function that may print it, into a variable, or into a commit."""


@dataclass(frozen=True)
class Call:
    """A place that starts or loads another file. With no targets, only the run would tell which."""

    targets: tuple[str, ...]
    line: int
    loads: bool = False  # an import or `source`, as against a new process
    mark_at: int | None = None  # where a mark that it ran can go: a byte in shell, a column in Python
    way: Way = "named"


@dataclass(frozen=True)
class Use:
    """A command that may be a shell function, of this file or another."""

    words: Command
    line: int
    mark_at: int


@dataclass(frozen=True)
class Text:
    line: int
    text: str
    use: Purpose = "other"


@dataclass(frozen=True)
class Match:
    """A decision that hangs on a pattern in what `origins` wrote."""

    line: int
    pattern: str
    syntax: Literal["plain", "glob", "regex"]
    origins: frozenset[str]
    whole: bool = False  # the pattern must be all of the text
    any_case: bool = False

    @property
    def writers(self) -> frozenset[str]:
        return frozenset(origin for origin in self.origins if not origin.startswith((OWN, STDERR, MIXED)))

    @property
    def own_words(self) -> list[str]:
        return [origin.removeprefix(OWN) for origin in self.origins if origin.startswith(OWN)]


@dataclass(frozen=True)
class Exit:
    line: int
    code: int


@dataclass(frozen=True)
class Arm:
    """One way that a caller goes, the statuses that lead there, and whether it treats them as a failure."""

    line: int
    statuses: frozenset[int]
    fails: bool
    effects: tuple[str, ...] = ()  # its statements, but for those that only print


@dataclass(frozen=True)
class ExitStatusCheck:
    """What a caller does with the exit status of one call."""

    callees: tuple[str, ...]
    arms: tuple[Arm, ...]
    passed_on: bool = False  # the status also goes where the arms don't tell, as in `exit $status`
    loads: bool = False  # the callee is sourced: there is no process to be missing or killed
    copied: bool = False  # the call names a file outside the project, which is taken for a copy of the callee

    @property
    def named(self) -> dict[int, int]:
        """The particular statuses that are told from the rest, each with the line that does so."""
        sides = ((min(arm.statuses, STATUSES - arm.statuses, key=len), arm.line) for arm in self.arms[::-1])
        return {code: line for side, line in sides if len(side) < 32 for code in side if code}


@dataclass(frozen=True)
class Script:
    path: str
    language: Literal["shell", "python", "other"]
    source: bytes
    calls: tuple[Call, ...] = ()
    texts: tuple[Text, ...] = ()
    matches: tuple[Match, ...] = ()
    exits: tuple[Exit, ...] = ()
    handlings: tuple[ExitStatusCheck, ...] = ()
    has_dynamic_access: bool = True  # it may run or read files that it doesn't name
    defines: frozenset[str] = frozenset()  # shell functions
    borrows: frozenset[str] = frozenset()  # commands that roam, unless a sourced file defines them
    uses: tuple[Use, ...] = ()
    bodies: tuple[tuple[str, range], ...] = ()  # each function or class, and its lines
    mentions: frozenset[tuple[str, int]] = frozenset()  # each name that may be of one, and its line
    relays: Mapping[str, tuple[Command, ...]] = field(default_factory=dict)  # by function, with placeholders
    wraps: bool = False  # it becomes a program that it is given, whose status it then has
    empty: bool = False
    problem: Text | None = None  # why it can't be parsed


def compared(operator: str, number: int) -> frozenset[int] | None:
    """The statuses for which `status OPERATOR number` holds."""
    below, same = frozenset(range(min(number, 256))), STATUSES & {number}
    table = {"==": same, "<": below, "<=": below | same}
    table |= {"!=": STATUSES - same, ">=": STATUSES - below, ">": STATUSES - below - same}
    return table.get(operator)


def mirrored(operator: str) -> str:
    return operator.translate(str.maketrans("<>", "><"))
