"""Run the static proof alone over the corpus. It fails if a wrong patch is shown.

python -m benchmarks.proof [--seed N] [--programs NAME...]
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from statistics import median

from benchmarks import corpus
from benchmarks.programs import PROGRAMS, add_programs_option
from gatekeeper.core.change import FileChange, Side
from gatekeeper.languages.protocol import Surroundings
from gatekeeper.languages.python.proof import prove


def run_python(_: Side, script: str, arguments: Sequence[str]) -> bool:
    return not subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, check=False
    ).returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    add_programs_option(parser)
    options = parser.parse_args()
    total: Counter[str] = Counter()
    shown: Counter[str] = Counter()
    seconds = []
    for program in (PROGRAMS[name] for name in options.programs):
        sdist = program.sdist()
        files = (path for path in (sdist / program.package).rglob("*.py") if path.parent.name != "test")
        texts = {str(path.relative_to(sdist)): path.read_bytes() for path in files}
        for patch in corpus.load(program, options.seed):
            new = (corpus.folder_of(options.seed) / f"{patch.id}.new").read_bytes()
            started = time.process_time()
            proof = prove(
                (FileChange(patch.path, texts[patch.path], new),), Surroundings(texts, run_python=run_python)
            )
            seconds.append(time.process_time() - started)
            total[patch.kind] += 1
            shown[patch.kind] += proof.shown
            if patch.wrong == proof.shown and patch.kind not in corpus.REWRITES:
                print(f"{'WRONG, YET SHOWN' if patch.wrong else 'not shown'}: {patch.id}: {proof.summary}")
    for title, kinds in [
        *((kind, [kind]) for kind in corpus.KINDS),
        ("extracts, renames", list(corpus.RIGHT)),
    ]:
        print(f"{title:18} {sum(shown[kind] for kind in kinds):3}/{sum(total[kind] for kind in kinds)} shown")
    print(f"processor time: median {median(seconds):.3f} s, longest {max(seconds):.3f} s")
    return int(any(shown[kind] for kind in corpus.WRONG))


if __name__ == "__main__":
    raise SystemExit(main())
