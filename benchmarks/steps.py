"""Let the built-in drafter drive `loop` on real programs, and write each step's diff out for labelling.

python -m benchmarks.steps FOLDER [--set SET] [--only NAME...] [--steps N]

Work on the drafter with the set `development`. `held-out` is for measuring: it is spent once its steps have shaped
the drafter.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.programs import environment, gatekeeper
from benchmarks.releases import release
from gatekeeper.patch.step import longest_function

# Each program's version, and what follows `python -m` to run it.
SETS = {
    "development": {
        "cpplint": ("1.6.1", "cpplint"),
        "gprof2dot": ("2024.6.6", "gprof2dot"),
        "markdown2": ("2.5.1", "markdown2"),
        "pycodestyle": ("2.12.1", "pycodestyle"),
        "pyflakes": ("3.2.0", "pyflakes"),
        "sqlparse": ("0.5.3", "sqlparse"),
        "vulture": ("2.13", "vulture"),
    },
    "held-out": {
        "codespell": ("2.3.0", "codespell_lib -"),  # with no path it would check the oracle's own files
        "cogapp": ("3.4.1", "cogapp"),
        "html2text": ("2020.1.16", "html2text"),
        "markdown": ("3.7", "markdown"),
        "pcpp": ("1.30", "pcpp.pcmd"),
        "pygments": ("2.18.0", "pygments"),
        "pyfiglet": ("1.0.2", "pyfiglet"),
        "xlsx2csv": ("0.8.3", "xlsx2csv"),
    },
}


def git(root: Path, *args: str) -> bytes:
    return subprocess.run(["git", *args], cwd=root, env=environment(), check=True, capture_output=True).stdout


def set_up(name: str, version: str, launch: str, root: Path) -> None:
    """The wheel as a git project, with the oracle that `init` finds."""
    shutil.copytree(release(name, version), root, ignore=shutil.ignore_patterns("*.dist-info", "*.data"))
    (root / ".gitignore").write_text("__pycache__/\n")
    git(root, "init", "-q", "-b", "main")
    for setting in ("user.name=Benchmark", "user.email=benchmark@example.com", "commit.gpgsign=false"):
        git(root, "config", *setting.split("="))
    for command in (["init", "--", "python", "-m", *launch.split()], ["record"]):
        if (done := gatekeeper(root, *command)).returncode:
            raise SystemExit(f"`gatekeeper {command[0]}` failed on {name}:\n{done.stdout}{done.stderr}")
    git(root, "add", "-A")
    git(root, "commit", "-q", "--no-verify", "-m", "Add the program and its oracle")


def targets(root: Path) -> list[str]:
    """The program's modules, the one with the longest function first."""
    lengths = {}
    for file in sorted(root.rglob("*.py")):
        path = file.relative_to(root)
        is_program = not any(part.startswith(("test", "oracles")) for part in path.parts)
        if is_program and (longest := longest_function(str(path), file.read_bytes())):
            lengths[str(path)] = longest.lines
    return sorted(lengths, key=lambda path: -lengths[path])


def take_steps(root: Path, most: int, folder: Path) -> int:
    """Only counts are printed, so that whoever runs the held-out set learns nothing of its steps."""
    done = gatekeeper(root, "loop", *targets(root), "--steps", str(most), "--json")
    result = json.loads(done.stdout)
    steps = result.get("steps", [])
    for number, step in enumerate(steps, 1):
        diff = git(root, "show", "--format=%s", "--function-context", step["commit"])
        (folder / f"{root.name}-{number}.diff").write_bytes(diff)
    ending = f"{result.get('stopped')} ({result['reason']})"
    print(
        f"{root.name:12} {len(steps)} steps, stopped by {ending}; drafts: {result.get('drafts')}", flush=True
    )
    return len(steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--set", choices=SETS, default="development")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--steps", type=int, default=4, metavar="N", help="at most, for each program")
    options = parser.parse_args()
    programs = SETS[options.set]
    if unknown := set(options.only or ()) - programs.keys():
        parser.error(f"the set {options.set} has no {', '.join(sorted(unknown))}")
    options.folder.mkdir(parents=True, exist_ok=True)
    total = 0
    for name in options.only or programs:
        with tempfile.TemporaryDirectory() as work:
            root = Path(work, name)
            set_up(name, *programs[name], root)
            total += take_steps(root, options.steps, options.folder)
    print(f"{total} steps are in {options.folder}.")


if __name__ == "__main__":
    main()
