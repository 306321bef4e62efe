"""Judge the corpus by three rules: bytes alone, bytes plus changed-line coverage, and `gatekeeper verify`.

python -m benchmarks.accuracy [--seed N] [--sample N] [--programs NAME...] [--kinds KIND...]

Each verdict is appended to a JSON-lines file, and a second run takes up where the first stopped.
"""

from __future__ import annotations

import argparse
import json
import random
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict
from pathlib import Path

from benchmarks import changes, corpus
from benchmarks.corpus import Patch
from benchmarks.programs import PROGRAMS, add_programs_option, gatekeeper, set_up
from benchmarks.scores import Row, report
from benchmarks.serial import serial_loop
from benchmarks.witnesses import reached, run_cases


class Judge:
    """Judges the patches of one program."""

    def __init__(self, name: str, seed: int) -> None:
        self.program, self.folder = PROGRAMS[name], corpus.folder_of(seed)
        self.root = set_up(self.program, self.folder / "projects")
        self.gold = serial_loop(self.program, self.root, self.program.scenarios)
        checked = gatekeeper(self.root, "check")  # also warms what Gatekeeper keeps between runs
        if checked.returncode:
            raise SystemExit(
                f"{self.root} is not green. Remove it and run again.\n{checked.stdout}{checked.stderr}"
            )

    def judge(self, patch: Patch) -> Row:
        same, bytes_seconds = self._bytes_alone(patch)
        started = time.perf_counter()
        covered = same and self._changed_lines_ran(patch)
        coverage_seconds = bytes_seconds + time.perf_counter() - started

        started = time.perf_counter()
        done = gatekeeper(self.root, "verify", "--json", self.folder / f"{patch.id}.diff")
        gate_seconds = time.perf_counter() - started
        try:
            verdict = json.loads(done.stdout)
        except ValueError:
            verdict = {"verdict": "failed", "reason": "no-json", "message": done.stderr}
        verdict.pop("diff", None)
        return Row(
            id=patch.id,
            accepted={"bytes": same, "coverage": covered, "gate": done.returncode == 0},
            seconds={"bytes": bytes_seconds, "coverage": coverage_seconds, "gate": gate_seconds},
            verdict=verdict,
        )

    def _bytes_alone(self, patch: Patch) -> tuple[bool, float]:
        with tempfile.TemporaryDirectory() as folder:
            tree = shutil.copytree(self.root, Path(folder, "tree"), ignore=shutil.ignore_patterns(".git"))
            target = tree / patch.path
            shutil.copyfile(self.folder / f"{patch.id}.new", target)
            for stale in target.parent.glob(f"__pycache__/{target.stem}.*"):
                stale.unlink()
            started = time.perf_counter()
            same = serial_loop(self.program, tree, self.program.scenarios) == self.gold
            return same, time.perf_counter() - started

    def _changed_lines_ran(self, patch: Patch) -> bool:
        """Every statement that the patch writes ran; for a patch that only deletes, every one that it deletes."""
        old = (self.root / patch.path).read_text("utf-8")
        new = (self.folder / f"{patch.id}.new").read_text("utf-8")
        _, added = changes.changed_lines(old, new)
        if not changes.statements_on(new, added):
            return patch.covered
        runs = run_cases(self.program, self.root, self.program.scenarios, {patch.path: new}, trace=True)
        return changes.all_ran(new, added, reached(runs).get(patch.path, ()))


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    add_programs_option(parser)
    parser.add_argument(
        "--kinds", nargs="+", choices=corpus.KINDS, default=list(corpus.KINDS), metavar="KIND"
    )
    parser.add_argument("--ids", nargs="+", metavar="ID", help="only these patches")
    parser.add_argument("--sample", type=int, metavar="N", help="a seeded sample of N patches")
    parser.add_argument("--jobs", type=int, default=1, help="more than 1 distorts the times")
    parser.add_argument(
        "--results", type=Path, metavar="FILE", help="default: results.jsonl beside the corpus"
    )
    parser.add_argument("--again", action="store_true", help="judge anew the patches that have a result")
    parser.add_argument("--report-only", action="store_true", help="judge nothing; report the results so far")
    return parser.parse_args()


def main() -> int:
    options = _options()
    folder = corpus.folder_of(options.seed)
    patches = [
        patch
        for name in options.programs
        for patch in corpus.load(PROGRAMS[name], options.seed, options.kinds)
    ]
    random.Random(options.seed).shuffle(patches)  # so that a run that is cut short is a fair sample
    patches = [p for p in patches if not options.ids or p.id in options.ids]
    patches = patches[: options.sample]

    results: Path = options.results or folder / "results.jsonl"
    lines = results.read_text().splitlines() if results.exists() else []
    rows = {row.id: row for row in (Row(**json.loads(line)) for line in lines)}
    waiting = [] if options.report_only else [p for p in patches if options.again or p.id not in rows]
    judges = {name: Judge(name, options.seed) for name in sorted({patch.program for patch in waiting})}
    pool = ThreadPoolExecutor(options.jobs)
    try:
        futures = [pool.submit(judges[patch.program].judge, patch) for patch in waiting]
        for number, future in enumerate(as_completed(futures), 1):
            row = future.result()
            if row.word == "interrupted":
                raise KeyboardInterrupt
            rows[row.id] = row
            with results.open("a") as file:
                file.write(json.dumps(asdict(row)) + "\n")
            print(f"{number}/{len(waiting)} {row.id}: {row.word}, {row.seconds['gate']:.1f} s", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)

    met = report([(patch, rows[patch.id]) for patch in patches if patch.id in rows])
    print(
        f"\nVerdicts: {results}\nOne patch: cd {folder}/projects/PROGRAM && gatekeeper verify ../../ID.diff"
    )
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())
