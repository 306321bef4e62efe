"""Check the labels of one library's patches, without Gatekeeper.

python -m benchmarks.libraries.check FILE FOLDER [--only PATTERN]

Every patch must pass the tests that pass without it. The witness of a wrong patch must pass without
the patch and fail with it. With a right patch, the exerciser must print what it prints without.
The library is unpacked in FOLDER.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.libraries.batch import Library, applied


def run(python: Path, root: Path, *args: str) -> subprocess.CompletedProcess[bytes]:
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONHASHSEED": "0"}
    return subprocess.run([python, *args], cwd=root, env=env, capture_output=True, check=False, timeout=300)


def passing_tests(python: Path, root: Path) -> set[str]:
    with tempfile.NamedTemporaryFile(suffix=".xml") as report:
        run(python, root, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"--junitxml={report.name}")
        cases = ElementTree.parse(report.name).iter("testcase")
    bad = ("failure", "error", "skipped")
    passed = [case for case in cases if not any(child.tag in bad for child in case)]
    return {f"{case.get('classname')}.{case.get('name')}" for case in passed}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="a regular expression for the ids of the patches")
    options = parser.parse_args()
    library = Library.read(options.file)
    root = options.folder.resolve() / library.name
    python = library.write(root)
    passing = passing_tests(python, root)
    exercised = run(python, root, "-c", library.exerciser)
    print(f"{len(passing)} tests pass; the exerciser prints {len(exercised.stdout.splitlines())} lines")
    if exercised.returncode or not passing:
        raise SystemExit(f"The tests or the exerciser do not run:\n{exercised.stderr.decode()}")
    mislabelled = 0
    for patch in library.patches:
        if not re.search(options.only, patch.id):
            continue
        witness = (patch.witness or {}).get("code", "")
        problems = ["its witness fails without it"] if run(python, root, "-c", witness).returncode else []
        with applied(patch, root):
            if lost := passing - passing_tests(python, root):
                problems.append(f"it fails {min(lost)}")
            if patch.label == "wrong" and not run(python, root, "-c", witness).returncode:
                problems.append("its witness passes with it")
            if (
                patch.label == "right"
                and run(python, root, "-c", library.exerciser).stdout != exercised.stdout
            ):
                problems.append("the exerciser prints something else")
        print(f"{patch.id:24}{'; '.join(problems) or 'ok'}", flush=True)
        mislabelled += bool(problems)
    return int(bool(mislabelled))


if __name__ == "__main__":
    raise SystemExit(main())
