"""The object that an instrumented file's probes call. languages/plan.py describes the coverage map."""

from __future__ import annotations

import builtins
import mmap
import os
import sys
import zlib

from gatekeeper.languages.python.runtime.kinds import (
    KIND_NUMBER,
    is_plain_collection,
    kinds_of,
    kinds_of_pair,
)
from gatekeeper.languages.python.runtime.observer import Observer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

HEADER_BYTES, LOG_BYTES = 48, 1 << 16
MUTANT, CPU_MS, OBSERVE, STATE, SAMPLE, LOG_USED = range(6)

# For one run. Past these, a loop over a large input would spend most of its time in here.
MOST_WATCHED = 5000
MOST_CLASSIFIED = 400
MOST_LOGGED_A_SITE = 6
SIMPLE = (int, float, bool, type(None))
PLAIN = frozenset((*SIMPLE, str, list, tuple, dict, set))


class Probe:
    def __init__(self, coverage_map: str, tree: str) -> None:
        file = os.open(coverage_map, os.O_RDWR)
        self.whole_map = memoryview(mmap.mmap(file, 0))
        os.close(file)
        self.numbers = self.whole_map[:HEADER_BYTES].cast("q")
        self.log_area = self.whole_map[HEADER_BYTES : HEADER_BYTES + LOG_BYTES]
        self.reached = self.whole_map[HEADER_BYTES + LOG_BYTES :]
        self.coverage_map, self.tree = coverage_map, tree
        self.code: dict[object, object] = {}  # what loader.py has compiled
        self.packages: set[str] = set()  # those that hold an instrumented file
        self.observer = Observer(self.log)
        self.rounds: set[tuple[int, int]] = set()
        self.last: Any = None
        self.begin_run()

    def begin_run(self) -> None:
        self.is_observing = bool(self.numbers[OBSERVE])
        self.observer.begin_run(self.is_observing)
        self.timed = 0
        self.seen: set[int] = set()
        self.looks = self.classified = 0
        self.held: dict[int, Any] = {}
        self.logged: dict[int, set[tuple[str, ...]]] = {}

    def log(self, *fields: str) -> None:
        """UTF-8 never holds the two bytes that end a field and an entry."""
        entry = b"\xfe".join([field.encode("utf-8", "surrogatepass") for field in fields]) + b"\xff"
        used = self.numbers[LOG_USED]
        if used + len(entry) <= LOG_BYTES:
            self.log_area[used : used + len(entry)] = entry
            self.numbers[LOG_USED] = used + len(entry)

    def log_once(self, site: int, *fields: str) -> None:
        logged = self.logged.setdefault(site, set())
        if fields not in logged and len(logged) < MOST_LOGGED_A_SITE:
            logged.add(fields)
            self.log(*fields)

    # Mutants

    def is_on(self, probe: int) -> bool:
        self.reached[probe] = 1
        if self.numbers[MUTANT] != probe:
            return False
        if self.timed != os.getpid():  # it may loop for ever; CPU time doesn't depend on the machine's load
            import signal

            self.timed = os.getpid()
            signal.setitimer(signal.ITIMER_PROF, self.numbers[CPU_MS] / 1000)
        return True

    def perturb(self, probe: int, value: object) -> object:
        """A value of the same type, slightly off. For a value that has none, the mutant is not reached."""
        if isinstance(value, bool):
            return value != self.is_on(probe)
        if isinstance(value, (int, float)):
            return value + 1 if self.is_on(probe) else value
        if type(value) is str:
            return value + "X" if self.is_on(probe) else value
        if type(value) is bytes:
            return value + b"X" if self.is_on(probe) else value
        if (type(value) is list or type(value) is tuple) and value and self.is_on(probe):
            return value[1:]
        if type(value) is dict and value and self.is_on(probe):
            return dict(list(value.items())[1:])
        return value

    # Coverage

    def condition(self, probe: int, value: object) -> bool:
        truth = bool(value)
        self.reached[probe + truth] = 1
        return truth

    def operand(self, probe: int, value: object) -> object:
        """Like `condition`, but it hands the value on, and so may not ask the program's own objects."""
        self.reached[probe + (type(value) not in PLAIN or bool(value))] = 1
        return value

    def member(self, probe: int, value: object, items: tuple[object, ...]) -> object:
        if type(value) in PLAIN and value in items:
            self.reached[probe + items.index(value)] = 1
        return value

    def enter(self, probe: int) -> None:
        """A loop may run in several frames at once, as in a recursion."""
        if not self.reached[probe]:
            self.rounds.discard((probe, id(sys._getframe(1))))

    def repeat(self, probe: int) -> None:
        if not self.reached[probe]:
            loop = probe, id(sys._getframe(1))
            self.reached[probe] = loop in self.rounds
            self.rounds.add(loop)

    # Comparison feedback

    def left(self, value: object) -> object:
        self.last = value
        return value

    def right(self, site: int, value: Any) -> object:
        """Log that `value` was compared with, or looked for in, what `left` was last given."""
        if self.is_observing and len(self.logged.get(site, ())) < MOST_LOGGED_A_SITE:
            ones, others = words_of(self.last), words_of(value)
            if len(ones) > len(others):
                ones, others = others, ones
            for one in ones[:2]:
                self.log_once(site, "compared", str(site), one, *others)
        return value

    def matched(self, site: int, value: object) -> object:
        """Log that the regular expression which `left` was last given is matched against `value`."""
        pattern = self.last
        if self.is_observing and type(value) is str:
            if type(pattern) is str:
                self.log_once(site, "matched", value[:200], "0", pattern[:4000])
            elif type(pattern).__module__ == "re" and type(getattr(pattern, "pattern", None)) is str:
                self.log_once(site, "matched", value[:200], str(pattern.flags), pattern.pattern[:4000])
        return value

    # Kinds of value. Each site has a probe for each kind.

    def note(self, site: int, value: object) -> object:
        self.held[site] = value
        if self.classified < MOST_CLASSIFIED:
            self.classified += 1
            self.reach(site, kinds_of(value))
            self.trace(site, value)
        return value

    def note_second(self, site: int, value: object) -> object:
        first = self.held.pop(site, None)
        if self.classified < MOST_CLASSIFIED:
            self.reach(site, kinds_of_pair(first, value))
            self.trace(site, value)
        return value

    def note_keys(self, site: int, key: Callable[[object], object] | None) -> object:
        """Stand in for the key function of a sort, `min` or `max`, to see ties."""
        if key is None:
            return None
        seen = set()

        def noting(item: object) -> object:
            value = key(item)
            text = repr(words_of(value))
            self.reach(site, ["keys", "tie"] if text in seen else ["keys"])
            seen.add(text)
            self.trace(site, value)
            return value

        return noting

    def reach(self, site: int, kinds: list[str]) -> None:
        for kind in kinds:
            self.reached[site + KIND_NUMBER[kind]] = 1

    def trace(self, site: int, value: object) -> object:
        """Log a value that the changed code handles, so that it can be found in the input."""
        if self.is_observing and (words := words_of(value)):
            self.log_once(site, "value", str(site), *words)
        return value

    # Inner values

    def watch(self, site: int, value: object) -> object:
        """Sum over the different values. How often each is seen may change in a right patch."""
        if value is not None and self.looks < MOST_WATCHED:
            self.looks += 1
            digest = zlib.crc32(self.sketch(value).encode("utf-8", "replace"), site)
            if digest not in self.seen:
                self.seen.add(digest)
                self.numbers[STATE] += digest
        return value

    def watch_items(self, site: int, value: object) -> object:
        self.watch(site, list(value) if type(value) is tuple else value)
        return value

    def sample(self, site: int, value: object) -> object:
        if self.looks < MOST_WATCHED:
            self.looks += 1
            self.numbers[SAMPLE] += zlib.crc32(self.sketch(value).encode("utf-8", "replace"), site)
        return value

    def sketch(self, value: object, is_item: bool = False) -> str:
        """Enough of a value to tell it from most others, made without running any of the program's code."""
        if type(value) is str:
            return value[:2000].replace(self.tree, "")
        if type(value) is bytes:
            return repr(value[:2000])
        if type(value) in SIMPLE:
            return hex(value) if type(value) is int else repr(value)
        if type(value) is list and not is_item:  # a tuple may well become an object in a right patch
            ends = (*value[:4], *value[-2:])
            return f"{len(value)}[{','.join([self.sketch(item, True) for item in ends])}]"
        return ""


def words_of(value: Any, depth: int = 2) -> list[str]:
    """A value as it might be written in an input. A collection gives its first items."""
    kind = type(value)
    if kind is str:
        return [value[:200]]
    if kind is bytes:
        return [value[:200].decode("utf-8", "surrogateescape")]
    if kind is float or (kind is int and value.bit_length() < 200):
        return [repr(value)]
    if kind.__module__.startswith("pathlib") or kind.__module__ == "decimal":
        return [str(value)]
    words = []
    if depth and (is_plain_collection(value) or isinstance(value, tuple)):
        items = tuple.__iter__(value) if isinstance(value, tuple) else value
        for item, _ in zip(items, range(12)):
            words += words_of(item, depth - 1)
    return words[:12]


def install_probe(coverage_map: str, tree: str) -> Probe:
    probe = vars(builtins)["_gatekeeper_"] = Probe(coverage_map, tree)
    return probe
