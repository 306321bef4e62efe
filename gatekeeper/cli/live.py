"""Progress on a terminal: the stage under way, with a spinner and its time, below the stages that are over."""

import re
import threading
import time

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text


class LiveProgress:
    """Once it is closed, the terminal holds the lines that a log would, but for counts that were outdated."""

    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._spinner = Spinner("dots" if self._console.encoding.startswith("utf") else "line", style="cyan")
        self._stage = ""
        self._since = time.monotonic()
        self._telling = threading.Lock()
        self._live = Live(
            console=self._console,
            get_renderable=self._status,
            refresh_per_second=8,
            transient=True,
            redirect_stdout=False,  # it may be a pipe, which must get the result
        )
        self._live.start()
        self._console.show_cursor()  # or Ctrl-Z and SIGKILL would leave the shell without one

    def tell(self, stage: str) -> None:
        with self._telling:
            over, self._stage = self._stage, stage
            if _without_counts(over) != _without_counts(stage):
                self._since = time.monotonic()
                self._leave(over)
            self._live.refresh()

    def close(self) -> None:
        self._live.stop()
        self._leave(self._stage)

    def _leave(self, stage: str) -> None:
        if stage:
            self._console.print(Text(f"... {stage}", "dim"), soft_wrap=True)

    def _status(self) -> Table:
        row = Table.grid(padding=(0, 1))
        seconds = int(time.monotonic() - self._since)
        row.add_row(self._spinner, Text(self._stage), Text(f"{seconds // 60}:{seconds % 60:02}", "dim"))
        return row


def _without_counts(stage: str) -> str:
    return re.sub(r"\b\d+\b", "", stage)
