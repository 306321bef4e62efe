"""The plain oracle that Gatekeeper is measured against: one subprocess after another."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.programs import Case, Program, environment

TIMEOUT = 15


def serial_loop(program: Program, root: Path, cases: Sequence[Case]) -> list[object]:
    """The exit status and the output of each case."""
    env = environment({"TZ": "UTC", "LANG": "C", "PYTHONHASHSEED": "0", "PYTHONPATH": program.import_root})
    results: list[object] = []
    for case in cases:
        command = [sys.executable, *program.launch, *case.args]
        try:
            done = subprocess.run(
                command,
                input=case.stdin.encode(),
                cwd=root,
                env=env,
                capture_output=True,
                timeout=TIMEOUT,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return [*results, "timeout"]
        results.append((done.returncode, done.stdout, done.stderr))
    return results
