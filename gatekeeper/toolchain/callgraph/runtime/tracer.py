# Run at the top of a traced file, with LOG and FILE (its number) set. The lines that it appends to LOG
# are described in tracing.py. It imports nothing that an interpreter has not loaded already.
import builtins
import os
import sys

LAUNCHES = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "pty.spawn")


class Tracer:
    def __init__(self, log: str) -> None:
        self.log = log
        self.files: dict[str, int] = {}
        self.seen: set[str] = set()
        sys.addaudithook(self.audit)

    def write(self, *words: object) -> None:
        try:
            file = os.open(self.log, os.O_WRONLY | os.O_APPEND)
            os.write(file, " ".join(map(str, words)).encode() + b"\n")
            os.close(file)
        except OSError:  # the program has given up the right to; its calls then count as not seen
            pass

    def stack(self) -> list[str]:
        """The traced files and lines that are running now, innermost first."""
        frame, found = sys._getframe().f_back, []
        while frame:
            if frame.f_code.co_filename in self.files:
                found.append(f"{self.files[frame.f_code.co_filename]}:{frame.f_lineno}")
            frame = frame.f_back
        return found

    def audit(self, event: str, _: object) -> None:
        if event in LAUNCHES:
            self.write("call", os.getpid(), *self.stack())

    def __call__(self, place: str) -> None:
        """An import is about to run. It may find its module loaded already."""
        if place not in self.seen:
            self.seen.add(place)
            self.write("import", os.getpid(), place)

    def enter(self, name: str, number: int) -> None:
        self.files[name] = number
        if importers := self.stack()[1:]:
            self.write("load", number, *importers)
        else:
            self.write("start", number, *self.ancestry())

    def ancestry(self) -> list[int]:
        found = [os.getpid(), os.getppid()]
        try:
            while found[-1] > 1:
                with open(f"/proc/{found[-1]}/stat", "rb") as file:
                    found.append(int(file.read().rpartition(b")")[2].split()[1]))
        except OSError:
            pass
        return found


if not hasattr(builtins, "_gatekeeper_calls_"):
    vars(builtins)["_gatekeeper_calls_"] = Tracer(globals()["LOG"])
vars(builtins)["_gatekeeper_calls_"].enter(sys._getframe(1).f_code.co_filename, globals()["FILE"])
