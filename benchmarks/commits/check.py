"""Check the labels by running the programs: `python -m benchmarks.commits.check CLONES [--only PATTERN]`.

Every scenario must run at every parent without a traceback. A right commit must agree with its parent
on every scenario and on every witness of its project. A wrong one must differ on its own witness.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.commits.projects import Commit, Project, Witness, read_projects, write_files

TRACEBACK = "Traceback (most recent call last):\n"
SECONDS_FOR_A_RUN = 60


@dataclass(frozen=True)
class Outcome:
    """What a user sees. Of a traceback only the exception's type is kept, and it is cut from `stderr`."""

    status: int
    stdout: bytes
    stderr: str
    exception: str | None
    samples: Mapping[str, bytes]


@dataclass(frozen=True)
class Tree:
    """An exported revision: the commit or its parent."""

    project: Project
    commit: Commit
    root: Path

    def run(self, argv: Sequence[str], stdin: str | None, inputs: Mapping[str, str]) -> Outcome:
        samples = self.root / "samples"
        shutil.rmtree(samples)
        write_files({**self.project.files, **inputs}, self.root)
        path = f"{self.project.environment_for(self.commit)}{os.pathsep}{os.defpath}"
        done = subprocess.run(
            argv,
            cwd=self.root,
            env={"PATH": path, "LC_ALL": "C.UTF-8", **self.commit.env},
            input=(stdin or "").encode(),
            capture_output=True,
            timeout=SECONDS_FOR_A_RUN,
            check=False,
        )
        stderr, exception = split_traceback(done.stderr.decode(errors="backslashreplace"))
        files = {
            str(file.relative_to(samples)): file.read_bytes() for file in samples.rglob("*") if file.is_file()
        }
        return Outcome(done.returncode, done.stdout, stderr, exception, files)

    def run_witness(self, witness: Witness) -> Outcome:
        return self.run([*self.commit.launch, *witness.args], witness.stdin, witness.files)


def split_traceback(stderr: str) -> tuple[str, str | None]:
    """What was printed before any traceback, and the type of the last exception."""
    if TRACEBACK not in stderr:
        return stderr, None
    found = re.search(r"^[\w.]+", stderr.rpartition(TRACEBACK)[2], re.MULTILINE)
    return stderr.partition(TRACEBACK)[0], found[0] if found else "an unknown exception"


def scenario_problems(before: Tree, after: Tree) -> Iterator[str]:
    for scenario in before.project.scenarios_for(before.commit):
        name, argv, stdin = scenario["name"], scenario["argv"], scenario.get("stdin")
        outcome = before.run(argv, stdin, {})
        if outcome.exception:
            yield f"scenario {name} ends in {outcome.exception} at the parent"
        if str(before.root) in outcome.stdout.decode(errors="replace") + outcome.stderr:
            yield f"scenario {name} prints an absolute path at the parent"
        if before.commit.label == "right" and after.run(argv, stdin, {}) != outcome:
            yield f"labelled right, but differs on scenario {name}"


def witness_problems(before: Tree, after: Tree) -> Iterator[str]:
    commit = before.commit
    if commit.label == "right" and commit.witness is None:
        for other in before.project.commits:
            if other.witness and before.run_witness(other.witness) != after.run_witness(other.witness):
                yield f"labelled right, but differs on the witness of {other.id[:10]}"
    elif commit.label == "wrong" and commit.witness is not None:
        if before.run_witness(commit.witness) == after.run_witness(commit.witness):
            yield "labelled wrong, but agrees with its parent on its witness"
    else:
        yield "must be labelled either right with no witness, or wrong with one"


def problems_of(project: Project, commit: Commit, clones: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as temporary:
        before = Tree(project, commit, Path(temporary).resolve() / "before")
        after = Tree(project, commit, Path(temporary).resolve() / "after")
        project.write_tree(clones, commit.parent, before.root)
        project.write_tree(clones, commit.id, after.root)
        return [*scenario_problems(before, after), *witness_problems(before, after)]


def main() -> int:
    parser = argparse.ArgumentParser(description="Check the labels by running the programs.")
    parser.add_argument("clones", type=Path, help="a folder that holds a clone of each project, by its name")
    parser.add_argument(
        "--only", default="", metavar="PATTERN", help="a regular expression to search for in PROJECT/COMMIT"
    )
    options = parser.parse_args()
    chosen = [
        (project, commit)
        for project in read_projects()
        for commit in project.commits
        if re.search(options.only, f"{project.name}/{commit.id}")
    ]
    if not chosen:
        parser.error(f"no commit matches {options.only}")
    count = 0
    for project, commit in chosen:
        problems = problems_of(project, commit, options.clones)
        count += len(problems)
        for line in problems or ["ok"]:
            print(f"{project.name}/{commit.id[:10]}: {line}", flush=True)
    print(f"{len(chosen)} commits checked, {count} problems")
    return 1 if count else 0


if __name__ == "__main__":
    raise SystemExit(main())
