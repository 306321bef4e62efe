"""Ctrl-C at a chosen point of a command."""

import json
import signal
from contextlib import contextmanager


@contextmanager
def interrupting(project, *args):
    """Gives a function that waits for a line of progress, sends Ctrl-C, and returns the JSON result."""

    def stop_at(text):
        assert any(text.encode() in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate(timeout=180)
        assert process.returncode == 130
        return json.loads(out)

    with project.start(*args, "--json") as process:
        try:
            yield stop_at
        finally:
            process.kill()
