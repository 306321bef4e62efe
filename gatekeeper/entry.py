"""What the `gatekeeper` command runs first. It imports next to nothing, so that it is ready for Ctrl-C."""

import os
import sys

_INTERRUPTED, _USAGE = 130, 2


def main() -> None:
    if os.name != "posix":
        sys.stderr.write("Gatekeeper does not run on Windows itself. Install it in WSL 2, or use Docker.\n")
        sys.exit(_USAGE)
    try:
        import signal

        for stop in (signal.SIGINT, signal.SIGTERM):  # a script's background job starts with SIGINT ignored
            signal.signal(stop, signal.default_int_handler)
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under nohup
            signal.signal(signal.SIGHUP, signal.default_int_handler)
        from gatekeeper.cli.main import main as run_command

        try:
            run_command()
        finally:  # the command is over, and has its status
            for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(stop, signal.SIG_IGN)
    except KeyboardInterrupt:  # while loading, or while an earlier one was being reported
        sys.exit(_INTERRUPTED)
