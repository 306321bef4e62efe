"""Judge each patch of a batch with `verify --base HEAD`, right after `record`.

python -m benchmarks.cleanups FOLDER [--only PATTERN] [--keep FOLDER]
"""

from __future__ import annotations

import argparse
import json
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.cleanups.batch import Patch, Program, read_batch
from benchmarks.programs import gatekeeper, record_and_commit


@dataclass(frozen=True)
class Judged:
    patch: Patch
    verdict: dict[str, Any]
    seconds: float

    @property
    def word(self) -> str:
        return str(self.verdict["verdict"])


def judge(program: Program, root: Path, only: str) -> Iterator[Judged]:
    patches = [patch for patch in program.patches if re.search(only, patch.id)]
    if patches and not root.exists():
        program.write(root)
        record_and_commit(root, program.scenarios)
    for patch in patches:
        changed = patch.changed_files(root)
        before = {path: (root / path).read_bytes() for path in changed}
        try:
            for path, data in changed.items():
                (root / path).write_bytes(data)
            started = time.perf_counter()
            done = gatekeeper(root, "verify", "--base", "HEAD", "--json")
            seconds = time.perf_counter() - started
        finally:
            for path, data in before.items():
                (root / path).write_bytes(data)
        yield Judged(patch, json.loads(done.stdout), seconds)


def summary(results: Sequence[Judged]) -> Iterator[str]:
    for label in ("wrong", "right"):
        chosen = [each for each in results if each.patch.label == label]
        if chosen:
            counts = Counter(each.word for each in chosen).most_common()
            shares = ", ".join(f"{number} {word} ({number / len(chosen):.0%})" for word, number in counts)
            yield f"{len(chosen)} {label}: {shares}; median {median(each.seconds for each in chosen):.1f} s"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batch", type=Path)
    parser.add_argument("--only", default="", help="a regular expression for the ids of the patches to judge")
    parser.add_argument("--keep", type=Path, help="a folder for the projects, and for each verdict as JSON")
    options = parser.parse_args()
    results = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        for program in read_batch(options.batch):
            for each in judge(program, folder / program.name, options.only):
                results.append(each)
                (folder / f"{each.patch.id}.json").write_text(json.dumps(each.verdict, indent=1))
                facts = f"{each.patch.label:6}{each.word:9}{each.verdict['reason']:17}{each.seconds:5.1f} s"
                print(f"{each.patch.id:22}{facts}  {each.patch.what[:70]}", flush=True)
    print(*summary(results), sep="\n")
    mistakes = {("wrong", "accepted"), ("right", "drift")}
    return int(any((each.patch.label, each.word) in mistakes for each in results))


if __name__ == "__main__":
    raise SystemExit(main())
