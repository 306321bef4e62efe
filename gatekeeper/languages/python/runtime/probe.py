# Run as an instrumented file is loaded, with COVERAGE_MAP and TREE set. It installs the object that the
# file's probes call. languages/plan.py describes the coverage map.
import builtins
import mmap
import os
import zlib

MOST_SEEN = 50_000
SIMPLE = (int, float, bool, type(None))
PLAIN = frozenset((*SIMPLE, str, list, tuple, dict, set))


class Probe:
    def __init__(self, coverage_map: str, tree: str) -> None:
        file = os.open(coverage_map, os.O_RDWR)
        view = memoryview(mmap.mmap(file, 0))
        os.close(file)
        self.numbers, self.reached = view[:48].cast("q"), view[48:]
        self.tree = tree
        self.rounds: dict[int, int] = {}
        self.timed = 0

    def is_on(self, probe: int) -> bool:
        self.reached[probe] = 1
        if self.numbers[0] != probe:
            return False
        if (
            self.timed != os.getpid()
        ):  # a mutant may loop for ever; CPU time doesn't depend on the machine's load
            import signal

            self.timed = os.getpid()
            signal.setitimer(signal.ITIMER_PROF, self.numbers[1] / 1000)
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

    def condition(self, probe: int, value: object) -> bool:
        truth = bool(value)
        self.reached[probe + truth] = 1
        return truth

    def operand(self, probe: int, value: object) -> object:
        """Like `condition`, but it hands the value on, and so may not ask the program's own objects."""
        self.reached[probe + (type(value) not in PLAIN or bool(value))] = 1
        return value

    def member(self, probe: int, value: object, items: "tuple[object, ...]") -> object:
        if type(value) in PLAIN and value in items:
            self.reached[probe + items.index(value)] = 1
        return value

    def enter(self, probe: int) -> None:
        self.rounds[probe] = 0

    def repeat(self, probe: int) -> None:
        self.reached[probe] |= self.rounds[probe]
        self.rounds[probe] = 1

    def watch(self, site: int, value: object) -> object:
        if value is not None and self.numbers[3] < MOST_SEEN:
            self.numbers[2] += zlib.crc32(self.sketch(value, 2).encode("utf-8", "replace"), site)
            self.numbers[3] += 1
        return value

    def sample(self, site: int, value: object) -> object:
        if self.numbers[5] < MOST_SEEN:
            self.numbers[4] += zlib.crc32(self.sketch(value, 2).encode("utf-8", "replace"), site)
            self.numbers[5] += 1
        return value

    def sketch(self, value: object, depth: int) -> str:
        """Enough of a value to tell it from most others, made without running any of the program's code."""
        if type(value) is str:
            return value[:2000].replace(self.tree, "")
        if type(value) is bytes:
            return repr(value[:2000])
        if type(value) in SIMPLE:
            return hex(value) if type(value) is int else repr(value)
        if type(value) is list or type(value) is tuple:
            ends = (*value[:4], *value[-2:]) if depth else ()
            return f"{len(value)}[{','.join([self.sketch(item, depth - 1) for item in ends])}]"
        return str(len(value)) if type(value) is dict or type(value) is set else ""


if not hasattr(builtins, "_gatekeeper_"):
    vars(builtins)["_gatekeeper_"] = Probe(globals()["COVERAGE_MAP"], globals()["TREE"])
