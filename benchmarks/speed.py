"""Time `check` against a serial loop and `verify` in a large repo against a small one; weigh a flood.

python -m benchmarks.speed [--rounds N] [--only check|size|flood ...]
"""

from __future__ import annotations

import argparse
import dataclasses
import itertools
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.changes import unified_diff
from benchmarks.end_to_end import SCRIPTS
from benchmarks.programs import BIN, PROGRAMS, environment, gatekeeper, record_and_commit, set_up, write_tree
from benchmarks.serial import serial_loop

Result = tuple[str, float, float, str]  # title, measured, the most allowed, unit
FLOOD_MB = 500


def medians(rounds: int, *jobs: Callable[[], object]) -> list[float]:
    """The jobs take turns, so that a busy moment hits each alike. A first round warms the caches."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds + 1):
        for job, taken in zip(jobs, times, strict=True):
            started = time.perf_counter()
            job()
            taken.append(time.perf_counter() - started)
    return [median(taken[1:]) for taken in times]


def succeed(root: Path, *args: str | Path) -> None:
    done = gatekeeper(root, *args)
    if done.returncode:
        raise SystemExit(f"`gatekeeper {args[0]}` failed in {root}:\n{done.stdout}{done.stderr}")


def check(folder: Path, rounds: int) -> Iterator[Result]:
    for program in PROGRAMS.values():
        turns = zip(range(24), itertools.cycle(program.scenarios))
        cases = tuple(dataclasses.replace(case, name=f"{case.name}_{number}") for number, case in turns)
        root = set_up(dataclasses.replace(program, scenarios=cases), folder)
        ours, plain = medians(
            rounds, partial(succeed, root, "check"), partial(serial_loop, program, root, cases)
        )
        yield f"check of 24, {program.name}: {ours:.2f} s against {plain:.2f} s", ours / plain, 0.7, "x"


def size(folder: Path, rounds: int) -> Iterator[Result]:
    program, script = PROGRAMS["sqlparse"], SCRIPTS["sqlparse"]
    old, patch = (program.sdist() / script.target).read_text("utf-8"), folder / "step.diff"
    patch.write_text(unified_diff(script.target, old, script.step(old)))
    jobs = []
    for count in (200, 20_000):
        root = folder / f"files-{count}"
        write_tree(program, root)
        for number in range(count - sum(path.is_file() for path in root.rglob("*"))):
            filler = root / f"vendor/part_{number // 100}/module_{number}.py"
            filler.parent.mkdir(parents=True, exist_ok=True)
            filler.write_text("".join(f"def step_{n}(x):\n    return x + {number}\n\n\n" for n in range(25)))
        record_and_commit(root, [program.scenario(case) for case in program.scenarios])
        jobs.append(partial(succeed, root, "verify", patch))
    small, large = medians(rounds, *jobs)
    yield (
        f"warm verify, 20,000 files against 200: {large:.2f} s against {small:.2f} s",
        large / small,
        1.5,
        "x",
    )


def flood(folder: Path, _rounds: int) -> Iterator[Result]:
    root = folder / "flood"
    root.mkdir()
    (root / "flood.py").write_text(
        f"for _ in range({FLOOD_MB}):\n    print(('x' * 99 + '\\n') * 10_000, end='')\n"
    )
    record_and_commit(root, [{"name": "flood", "argv": ["python", "flood.py"], "timeout_sec": 300}])
    command = [str(BIN / "gatekeeper"), "check"]
    with subprocess.Popen(command, cwd=root, env=environment(), stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"`gatekeeper check` failed in {root}.")
    yield (
        f"peak memory of check under {FLOOD_MB} MB of output",
        usage.ru_maxrss / 1000,
        100,
        " MB",
    )  # Linux: kB


def main() -> int:
    parts = {"check": check, "size": size, "flood": flood}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, medians of {options.rounds} rounds")
    missed = False
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:
            for title, measured, limit, unit in parts[name](Path(folder), options.rounds):
                missed |= measured > limit
                outcome = "MISSED" if measured > limit else "met"
                print(f"{title:66} {measured:6.2f}{unit}, at most {limit}{unit}: {outcome}", flush=True)
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
