"""What a scenario did."""

from __future__ import annotations

import stat
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from gatekeeper.workspace.process import Ending, Outcome
from gatekeeper.workspace.stream import Stream

# Effects, by channel and name.
PROCESSES = ("process", "the programs that it starts")
SLEEP = ("sleep", "the time that it sleeps")
REQUESTS = ("http", "the requests that it sends")


@dataclass(frozen=True)
class Result:
    """`files` are the declared files that the run wrote, with None for one that it deleted.

    With several steps, the exit code and the two streams are those of the last one that ran.
    """

    exit_code: int
    stdout: Stream
    stderr: Stream
    files: Mapping[str, Stream | None] = field(default_factory=dict)
    ending: Ending = "exited"
    # Of new folders, and of files that are not 644. Only the search compares them, old against new.
    modes: Mapping[str, int] = field(default_factory=dict)
    # Gold has sleeps only under a clock, and requests only under a replay.
    effects: Mapping[tuple[str, str], Stream] = field(default_factory=dict)
    earlier: tuple[
        Result, ...
    ] = ()  # of the steps before, each with no more than an exit code and two streams

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Result:
        *earlier, last = outcomes
        steps = tuple(cls(each.exit_code, each.stdout, each.stderr) for each in earlier)
        return cls(last.exit_code, last.stdout, last.stderr, ending=last.ending, earlier=steps)

    @property
    def steps(self) -> tuple[Result, ...]:
        return (*self.earlier, self)

    @property
    def crashed(self) -> bool:
        """Whether it printed a Python traceback."""
        return any(b"Traceback (most recent call last):" in step.stderr.data for step in self.steps)

    def with_each_step(self, change: Callable[[Result], Result]) -> Result:
        if not self.earlier:
            return change(self)
        return replace(change(replace(self, earlier=())), earlier=tuple(map(change, self.earlier)))

    def streams(self) -> dict[tuple[str, str], Stream | None]:
        """Each stream under its channel and its name, in the order in which they are reported."""
        found: dict[tuple[str, str], Stream | None] = {}
        for number, step in enumerate(self.earlier, 1):
            found["exit_code", f"the exit code of step {number}"] = Stream(b"%d\n" % step.exit_code)
            found["stdout", f"stdout of step {number}"] = step.stdout
            found["stderr", f"stderr of step {number}"] = step.stderr
        return {
            **found,
            ("stdout", "stdout"): self.stdout,
            ("stderr", "stderr"): self.stderr,
            **{("file", f"file {path}"): self.files[path] for path in sorted(self.files)},
            **self.other_streams(),
        }

    def other_streams(self) -> dict[tuple[str, str], Stream]:
        """Its modes and effects. One that is not there is as good as empty."""
        found = {}
        for path, mode in sorted(self.modes.items()):
            name = f"folder {path}" if stat.S_ISDIR(mode) else f"the mode of {path}"
            found["file", name] = Stream(f"{stat.filemode(mode)}\n".encode())
        return found | dict(sorted(self.effects.items()))


def time_slept(seconds: float) -> Stream | None:
    return Stream(b"%.3f s\n" % seconds) if round(seconds, 3) else None
