# Run at the top of an instrumented file, with BOARD and TREE set. It reports through a shared file:
# six 64-bit numbers, and then a byte for each mark. The numbers are the fault to switch on and its CPU time
# in ms, a sum over the values seen and their count, and a sum over the values sampled and their count.
import builtins
import mmap
import os
import zlib

MOST_SEEN = 50_000
SIMPLE = (int, float, bool, type(None))
PLAIN = frozenset((*SIMPLE, str, list, tuple, dict, set))


class Probe:
    def __init__(self, board: str, tree: str) -> None:
        file = os.open(board, os.O_RDWR)
        view = memoryview(mmap.mmap(file, 0))
        os.close(file)
        self.numbers, self.marks = view[:48].cast("q"), view[48:]
        self.tree = tree
        self.rounds: dict[int, int] = {}
        self.timed = 0

    def on(self, mark: int) -> bool:
        self.marks[mark] = 1
        if self.numbers[0] != mark:
            return False
        if (
            self.timed != os.getpid()
        ):  # a fault may loop for ever; CPU time doesn't depend on the machine's load
            import signal

            self.timed = os.getpid()
            signal.setitimer(signal.ITIMER_PROF, self.numbers[1] / 1000)
        return True

    def perturb(self, mark: int, value: object) -> object:
        """A value of the same type, slightly off. For a value that has none, the fault is not reached."""
        if isinstance(value, bool):
            return value != self.on(mark)
        if isinstance(value, (int, float)):
            return value + 1 if self.on(mark) else value
        if type(value) is str:
            return value + "X" if self.on(mark) else value
        if type(value) is bytes:
            return value + b"X" if self.on(mark) else value
        if (type(value) is list or type(value) is tuple) and value and self.on(mark):
            return value[1:]
        if type(value) is dict and value and self.on(mark):
            return dict(list(value.items())[1:])
        return value

    def test(self, mark: int, value: object) -> bool:
        way = bool(value)
        self.marks[mark + way] = 1
        return way

    def way(self, mark: int, value: object) -> object:
        """Like `test`, but it hands the value on, and so may not ask the program's own objects."""
        self.marks[mark + (type(value) not in PLAIN or bool(value))] = 1
        return value

    def among(self, mark: int, value: object, items: "tuple[object, ...]") -> object:
        if type(value) in PLAIN and value in items:
            self.marks[mark + items.index(value)] = 1
        return value

    def enter(self, mark: int) -> None:
        self.rounds[mark] = 0

    def repeat(self, mark: int) -> None:
        self.marks[mark] |= self.rounds[mark]
        self.rounds[mark] = 1

    def see(self, site: int, value: object) -> object:
        if value is not None and self.numbers[3] < MOST_SEEN:
            self.numbers[2] += zlib.crc32(self.sketch(value, 2).encode("utf-8", "replace"), site)
            self.numbers[3] += 1
        return value

    def sample(self, value: object) -> object:
        if self.numbers[5] < MOST_SEEN:
            self.numbers[4] += zlib.crc32(self.sketch(value, 2).encode("utf-8", "replace"))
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
    vars(builtins)["_gatekeeper_"] = Probe(globals()["BOARD"], globals()["TREE"])
