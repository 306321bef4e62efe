"""What a scenario did."""

import stat
from collections.abc import Mapping
from dataclasses import dataclass, field

from gatekeeper.workspace.process import Ending
from gatekeeper.workspace.stream import Stream


@dataclass(frozen=True)
class Result:
    """`files` are the declared files that the run wrote, with None for one that it deleted."""

    exit_code: int
    stdout: Stream
    stderr: Stream
    files: Mapping[str, Stream | None] = field(default_factory=dict)
    ending: Ending = "exited"
    # Only the search compares these two, old against new. Gold has neither.
    modes: Mapping[str, int] = field(default_factory=dict)  # of new folders, and of files that are not 644
    effects: Mapping[tuple[str, str], Stream] = field(default_factory=dict)  # the rest, by channel and name

    @property
    def crashed(self) -> bool:
        """Whether it printed a Python traceback."""
        return b"Traceback (most recent call last):" in self.stderr.data

    def streams(self) -> dict[tuple[str, str], Stream | None]:
        """Each stream under its channel and its name, in the order in which they are reported."""
        return {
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
        return found | dict(self.effects)
