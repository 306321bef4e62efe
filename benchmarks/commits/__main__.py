"""Judge real commits with `verify --base`, each by an oracle that is recorded on its parent.

python -m benchmarks.commits CLONES [--set development|held-out] [--only PATTERN] [--keep FOLDER]

CLONES is a folder with a clone of each project, named as its file in projects/ is.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.commits.projects import Commit, Project, read_projects
from benchmarks.programs import environment, gatekeeper, record_and_commit


def judge(project: Project, commit: Commit, clones: Path, root: Path) -> tuple[dict[str, Any], float]:
    env = {"PATH": f"{project.environment_for(commit)}{os.pathsep}{environment()['PATH']}"}
    if not root.exists():
        project.write_tree(clones, commit.parent, root)
        record_and_commit(root, project.scenarios_for(commit), env)
        for entry in root.iterdir():
            if entry.name not in (".git", "oracles"):
                (shutil.rmtree if entry.is_dir() and not entry.is_symlink() else os.unlink)(entry)
        project.write_tree(clones, commit.id, root)
        for command in (["add", "-A", "--force"], ["commit", "-q", "--no-verify", "-m", "Refactor"]):
            subprocess.run(["git", *command], cwd=root, env=environment(), check=True)
    started = time.perf_counter()
    done = gatekeeper(root, "verify", "--base", "HEAD^", "--head", "HEAD", "--json", env=env)
    return json.loads(done.stdout), time.perf_counter() - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--set", choices=("development", "held-out"))
    parser.add_argument("--only", default="", help="a regular expression for PROJECT-COMMIT")
    parser.add_argument("--keep", type=Path, help="a folder for the repos, and for each verdict as JSON")
    options = parser.parse_args()
    words: dict[str, Counter[str]] = {"right": Counter(), "wrong": Counter()}
    times = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        for project in read_projects():
            for commit in project.commits:
                name = f"{project.name}-{commit.id[:7]}"
                if options.set in (None, project.set) and re.search(options.only, name):
                    verdict, seconds = judge(project, commit, options.clones, folder / name)
                    (folder / f"{name}.json").write_text(json.dumps(verdict, indent=1))
                    words[commit.label][verdict["verdict"]] += 1
                    times.append(seconds)
                    facts = f"{commit.label:6}{verdict['verdict']:9}{verdict['reason']:17}{seconds:6.1f} s"
                    print(f"{name:28}{facts}  {commit.kind}", flush=True)
    for label, counts in words.items():
        print(
            f"{counts.total()} {label}: {', '.join(f'{number} {word}' for word, number in counts.most_common())}"
        )
    print(f"median {median(times):.1f} s, longest {max(times):.1f} s")
    return int(bool(words["wrong"]["accepted"] or words["right"]["drift"]))


if __name__ == "__main__":
    raise SystemExit(main())
