"""Label a patch by inputs from the program's own tests, which the gate never sees."""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import harvest
from benchmarks.programs import Case, Program, write_tree
from benchmarks.releases import CACHE

_RUNNER = Path(__file__).with_name("in_process.py")


@dataclass(frozen=True)
class Run:
    case: Case
    digest: str
    lines: Mapping[str, Sequence[int]]


def run_cases(
    program: Program,
    root: Path,
    cases: Sequence[Case],
    swapped: Mapping[str, str],
    *,
    expected: Sequence[str] = (),
    trace: bool = False,
) -> list[Run]:
    """Run `cases` in one new process. It stops after the first whose digest is not the expected one."""
    request = {
        "launch": program.launch,
        "import_root": program.import_root,
        "package": program.package,
        "swapped": swapped,
        "trace": trace,
        "cases": [(case.args, case.stdin, expected[n] if expected else None) for n, case in enumerate(cases)],
    }
    done = subprocess.run(
        [sys.executable, "-W", "ignore", _RUNNER],
        input=json.dumps(request).encode(),
        cwd=root,
        env={"PATH": os.defpath, "PYTHONHASHSEED": "0", "LANG": "C"},
        capture_output=True,
        check=False,
    )
    runs = [Run(case, *json.loads(line)) for case, line in zip(cases, done.stdout.splitlines(), strict=False)]
    if done.returncode and not swapped:
        raise SystemExit(f"{program.name} could not be run:\n{done.stderr.decode()}")
    return [*runs, Run(cases[len(runs)], "died", {})] if done.returncode and len(runs) < len(cases) else runs


class Witnesses:
    """What the unpatched program does on each witness, and which lines each reaches."""

    def __init__(self, program: Program) -> None:
        self.program, self.root = program, CACHE / "trees" / f"{program.name}-{program.version}"
        if not self.root.exists():
            write_tree(program, self.root)
        self.runs = self._baseline(harvest.witnesses(program))
        self.scenario_lines = reached(run_cases(program, self.root, program.scenarios, {}, trace=True))
        self.witness_lines = reached(self.runs)

    def _baseline(self, cases: list[Case]) -> list[Run]:
        key = hashlib.sha256(repr((cases, sys.version)).encode() + _RUNNER.read_bytes()).hexdigest()[:12]
        stored = self.root.with_name(f"{self.root.name}-{key}.json")
        if not stored.exists():
            traced = run_cases(self.program, self.root, cases, {}, trace=True)
            again = run_cases(self.program, self.root, cases[::-1], {})[::-1]
            steady = [n for n, run in enumerate(traced) if run.digest == again[n].digest]
            stored.write_text(json.dumps([(n, traced[n].digest, traced[n].lines) for n in steady]))
        return [Run(cases[n], digest, lines) for n, digest, lines in json.loads(stored.read_bytes())]

    def difference(self, path: str, new: str, lines: Collection[int] | None) -> Case | None:
        """A witness on which `new` gives another result. With `lines`, only those that reach one run."""
        runs = [run for run in self.runs if lines is None or any(n in lines for n in run.lines.get(path, ()))]
        while runs:
            cases, expected = [run.case for run in runs], [run.digest for run in runs]
            last = run_cases(self.program, self.root, cases, {path: new}, expected=expected)
            if last[-1].digest == expected[len(last) - 1]:
                return None
            # State left by earlier cases must not decide a label: run this one alone, on both versions.
            case = last[-1].case
            alone = [run_cases(self.program, self.root, [case], swap)[0].digest for swap in ({}, {path: new})]
            if alone[0] != alone[1]:
                return case
            runs = runs[len(last) :]
        return None


def reached(runs: Sequence[Run]) -> dict[str, set[int]]:
    lines: dict[str, set[int]] = {}
    for run in runs:
        for path, numbers in run.lines.items():
            lines.setdefault(path, set()).update(numbers)
    return lines
