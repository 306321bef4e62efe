"""Score one scanner on one batch."""

import argparse
import random
import time

from benchmarks.leaks.batches import BATCHES
from benchmarks.leaks.cases import Planted, clean_files, planted, planted_in_real_code
from benchmarks.leaks.scanners import SCANNERS, Scan

LEAST_FOUND, MOST_WITHHELD = 0.99, 0.02


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batch", choices=BATCHES)
    parser.add_argument("--scanner", choices=SCANNERS, default="gatekeeper")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--list", action="store_true", help="print each miss and each false alarm")
    options = parser.parse_args()
    batch, rng = BATCHES[options.batch], random.Random(options.seed)
    files = clean_files(batch)

    started = time.monotonic()
    scan = SCANNERS[options.scanner]()
    scan("token = 1\n")
    print(f"{options.scanner} on {options.batch}: started in {time.monotonic() - started:.2f} s")
    written = _found(scan, list(planted(batch, rng)), "written contexts", options.list)
    real = _found(scan, list(planted_in_real_code(batch, files, rng)), "real code", options.list)
    withheld = _withheld(scan, files, options.list)
    return int(min(written, real) < LEAST_FOUND or withheld > MOST_WITHHELD)


def _found(scan: Scan, cases: list[Planted], where: str, lists: bool) -> float:
    found = 0
    for case in cases:
        if case.is_among(scan(case.text)):
            found += 1
        elif lists:
            print(f"missed {case.kind}: {case.text!r}")
    print(f"found in {where}: {found} of {len(cases)} ({found / len(cases):.1%})")
    return found / len(cases)


def _withheld(scan: Scan, files: dict[str, str], lists: bool) -> float:
    withheld = 0
    for path, text in files.items():
        if values := scan(text):
            withheld += 1
            if lists:
                print(f"withheld {path}: {[value[:70] for value in values[:4]]}")
    print(f"clean files withheld: {withheld} of {len(files)} ({withheld / len(files):.1%})")
    return withheld / len(files)


if __name__ == "__main__":
    raise SystemExit(main())
