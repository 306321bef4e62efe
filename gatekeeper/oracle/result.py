"""What a scenario did."""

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
        }
