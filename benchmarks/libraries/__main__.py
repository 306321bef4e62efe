"""Judge each patch of a batch with `verify --base HEAD`, right after `init` and `record`.

python -m benchmarks.libraries FOLDER [--only PATTERN] [--keep FOLDER] [--peers]

With --peers, pytest alone and Selfsame judge each patch too.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import timeit
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.cleanups.batch import Patch
from benchmarks.libraries.batch import Library, applied, read_batch
from benchmarks.libraries.check import passing_tests
from benchmarks.programs import gatekeeper

SELFSAME = "selfsame==0.3.0"
_SELFSAME_SECONDS = 60


@dataclass(frozen=True)
class Judged:
    patch: Patch
    words: dict[str, str]  # each judge's verdict
    reason: str
    seconds: float  # of Gatekeeper's verdict, less one run of the tests


def prepare(library: Library, root: Path) -> Path:
    is_new = not root.exists()
    python = library.write(root)
    if is_new:
        git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
        subprocess.run([*git, "init", "--quiet"], cwd=root, check=True)
        (root / ".git/info/exclude").write_text(".venv\n.selfsame\n__pycache__\n*.egg-info\n.coverage\n")
        for command in ("init", "record"):
            if (done := gatekeeper(root, command)).returncode:
                raise SystemExit(f"`gatekeeper {command}` failed in {root}:\n{done.stdout}{done.stderr}")
        subprocess.run([*git, "add", "--all"], cwd=root, check=True)
        subprocess.run([*git, "commit", "--quiet", "--message", "Base"], cwd=root, check=True)
    return python


def by_selfsame(python: Path, root: Path, patch: Patch, installed: Path) -> str:
    """It is told the package that the patch changes, and replays the changed functions. Status 0 is accepted."""
    package = patch.edits[0][0].removeprefix("src/").partition("/")[0].removesuffix(".py")
    verify = [str(python), str(installed / "bin/selfsame"), "verify", "--base", "HEAD", "--changed-only"]
    # It causes this warning itself, and some projects make every warning an error.
    tests = [str(python), "-m", "pytest", "-q", "-W", "ignore::pytest.PytestAssertRewriteWarning"]
    done = subprocess.run(
        ["timeout", str(_SELFSAME_SECONDS), *verify, "--modules", package, "--", *tests],
        cwd=root,
        env=os.environ | {"PYTHONPATH": str(installed), "PYTHONDONTWRITEBYTECODE": "1"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    return {0: "accepted", 1: "drift"}.get(done.returncode, "no verdict")


def judge(library: Library, folder: Path, only: str, selfsame: Path | None) -> Iterator[Judged]:
    patches = [patch for patch in library.patches if re.search(only, patch.id)]
    if not patches:
        return
    root = folder / library.name
    python = prepare(library, root)
    passing = passing_tests(python, root)
    suite_seconds = min(timeit.repeat(lambda: passing_tests(python, root), number=1, repeat=2))
    for patch in patches:
        with applied(patch, root):
            started = time.perf_counter()
            done = gatekeeper(root, "verify", "--base", "HEAD", "--json")
            seconds = time.perf_counter() - started - suite_seconds
            (folder / f"{patch.id}.json").write_text(done.stdout)
            verdict = json.loads(done.stdout)
            words = {"Gatekeeper": verdict["verdict"]}
            if selfsame:
                words["pytest"] = "drift" if passing - passing_tests(python, root) else "accepted"
                words["Selfsame"] = by_selfsame(python, root, patch, selfsame)
        yield Judged(patch, words, verdict["reason"], seconds)


def summary(results: Sequence[Judged]) -> Iterator[str]:
    for judge_name in results[0].words:
        for label in ("wrong", "right"):
            counts = Counter(each.words[judge_name] for each in results if each.patch.label == label)
            shares = ", ".join(f"{number} {word}" for word, number in counts.most_common())
            yield f"{judge_name}, {counts.total()} {label}: {shares}"
    yield f"median verify, beyond one run of the tests: {median(each.seconds for each in results):.1f} s"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batch", type=Path)
    parser.add_argument("--only", default="", help="a regular expression for the ids of the patches to judge")
    parser.add_argument("--keep", type=Path, help="a folder for the libraries, and for each verdict as JSON")
    parser.add_argument("--peers", action="store_true")
    options = parser.parse_args()
    results = []
    with tempfile.TemporaryDirectory() as temporary:
        selfsame = Path(temporary, "selfsame") if options.peers else None
        if selfsame:
            subprocess.run(
                [sys.executable, "-m", "pip", "install", "--quiet", "--target", selfsame, SELFSAME],
                check=True,
            )
        for library in read_batch(options.batch):
            for each in judge(library, (options.keep or Path(temporary)).resolve(), options.only, selfsame):
                results.append(each)
                words = "".join(f"{word:11}" for word in each.words.values())
                print(
                    f"{each.patch.id:16}{each.patch.label:6}{words}{each.reason:17}{each.seconds:5.1f} s",
                    flush=True,
                )
    print(*summary(results), sep="\n")
    mistakes = {("wrong", "accepted"), ("right", "drift")}
    return int(any((each.patch.label, each.words["Gatekeeper"]) in mistakes for each in results))


if __name__ == "__main__":
    raise SystemExit(main())
