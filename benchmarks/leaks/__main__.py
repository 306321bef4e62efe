"""Score one scanner on one batch."""

import argparse
import random
import time

from benchmarks.leaks.batches import BATCHES
from benchmarks.leaks.cases import clean_files, planted
from benchmarks.leaks.scanners import SCANNERS

LEAST_FOUND, MOST_WITHHELD = 0.99, 0.02


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batch", choices=BATCHES)
    parser.add_argument("--scanner", choices=SCANNERS, default="gatekeeper")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--list", action="store_true", help="print each miss and each false alarm")
    options = parser.parse_args()
    batch = BATCHES[options.batch]
    cases, files = list(planted(batch, random.Random(options.seed))), clean_files(batch)

    started = time.monotonic()
    scan = SCANNERS[options.scanner]()
    scan("token = 1\n")
    start_up = time.monotonic() - started
    found = withheld = 0
    for case in cases:
        # One find withholds the whole prompt, and a context alone holds nothing to find.
        if scan(case.text):
            found += 1
        elif options.list:
            print(f"missed {case.kind}: {case.text!r}")
    for path, text in files.items():
        if values := scan(text):
            withheld += 1
            if options.list:
                print(f"withheld {path}: {[value[:70] for value in values[:4]]}")
    print(
        f"{options.scanner} on {options.batch}: found {found} of {len(cases)} ({found / len(cases):.1%}), "
        f"withheld {withheld} of {len(files)} clean files ({withheld / len(files):.1%}), "
        f"started in {start_up:.2f} s"
    )
    return int(found < LEAST_FOUND * len(cases) or withheld > MOST_WITHHELD * len(files))


if __name__ == "__main__":
    raise SystemExit(main())
