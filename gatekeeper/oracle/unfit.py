"""Results that say more about the machine than about the program, and so must not become gold."""

import os
import re
import signal
from pathlib import Path

from gatekeeper.core.encoding import for_display
from gatekeeper.oracle.compare import how_it_ended
from gatekeeper.oracle.result import Result
from gatekeeper.workspace.caps import SETTINGS

_DEADLY_NAMES = "SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGSEGV SIGTERM SIGSYS".split()
_DEADLY = {128 + signal.Signals[name]: name for name in _DEADLY_NAMES}  # by exit code
# Python gives these the same statuses as a program's own errors, so only its last line tells them apart.
_PYTHON_FAILED = re.compile(
    r"ModuleNotFoundError: .*|\S*python[\d.]*: (No module named|can't open file|Error while finding module).*"
)


def cannot_start(result: Result, sandbox: str) -> str | None:
    last = for_display(result.stderr.data).strip().rpartition("\n")[2]
    if result.exit_code == 127 and last.startswith("vcrpy does not load"):
        return f'{last}. "http" needs the program to run on Python 3.10 or later'
    by_shell = result.exit_code == 127 and last.endswith(("not found", "No such file or directory"))
    if not (result.ending == "missing" or by_shell or (result.exit_code and _PYTHON_FAILED.fullmatch(last))):
        return None
    advice = "Check argv, and that the program is installed and on PATH"
    if sandbox != "none":
        advice += "; if it needs a folder outside the repo, add that to GATEKEEPER_SANDBOX_PATHS"
    return f"the program did not start ({last.removeprefix('bwrap: ').removeprefix('execvp ')}). {advice}"


def tells_place(result: Result, top: Path) -> bool:
    """Whether it holds the repo's own path, and so would differ in another checkout."""
    return any(stream and os.fsencode(top) in stream.data for stream in result.streams().values())


def why_unfit(result: Result, sandbox: str) -> str | None:
    for number, step in enumerate(result.earlier, 1):
        if problem := why_unfit(step, sandbox):
            return f"in step {number}, {problem}"
    if result.ending == "timeout":
        return 'it timed out. Raise its "timeout_sec", or give it less to do'
    if result.ending in ("flood", "depth"):
        return f"it {how_it_ended(result)}. Give it less to do"
    if result.ending in SETTINGS:
        return f"it {how_it_ended(result)}. Raise that setting, or give it less to do"
    if result.exit_code in _DEADLY:
        return f"it was killed by the signal {_DEADLY[result.exit_code]}. Fix the crash first"
    return cannot_start(result, sandbox)
