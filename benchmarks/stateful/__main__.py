"""`init` and `record` on five real programs; then `check` a day later in another clone, and two patches.

python -m benchmarks.stateful [--only PATTERN] [--keep FOLDER] [--clones FOLDER]
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from benchmarks.cleanups.batch import Patch
from benchmarks.programs import environment, gatekeeper
from benchmarks.releases import release
from gatekeeper.oracle.conditions import libfaketime

PAGE = b"""# ls

> List what a folder holds.
> More information: <https://example.com/ls>.

- List one name a line:

`ls -1 {{path/to/folder}}`

- List hidden files too:

`ls {{[-a|--all]}}`
"""
A_DAY_LATER = {
    "LD_PRELOAD": str(libfaketime()),
    "FAKETIME": "+1d",
    "NO_FAKE_STAT": "1",
}
# The variables are set once Gatekeeper has started, so that only the programs that it runs get the other date.
LATER = f"import os, gatekeeper.entry as it; os.environ.update({A_DAY_LATER!r}); it.main()"
MOST_SECONDS = 120


class Pages(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        is_known = self.path.endswith("/common/ls.md")
        self.send_response(200 if is_known else 404)
        self.end_headers()
        self.wfile.write(PAGE if is_known else b"no such page\n")

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serving() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def git(root: Path, *words: str) -> None:
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
    subprocess.run(["git", *identity, *words], cwd=root, env=environment(), check=True, capture_output=True)


def commit(root: Path) -> None:
    git(root, "add", "-A")
    git(root, "commit", "-q", "-m", "Add files")


def set_up(name: str, program: dict[str, Any], folder: Path, clones: Path | None) -> dict[str, str]:
    """Make the repo `folder/first`, and give the variables with which a user would run it."""
    root = folder / "first"
    folder.mkdir(parents=True)
    if "clone" in program:
        git(folder, "clone", "-q", str(clones / name) if clones else program["clone"], "first")
        git(root, "checkout", "-q", program["commit"])
        return {}
    shutil.copytree(release(name, program["version"], program["sha256"]), root)
    git(root, "init", "-q")
    commit(root)
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    if requires := program.get("requires"):
        subprocess.run([folder / "venv/bin/pip", "install", "-q", *requires], check=True, capture_output=True)
    return {"PATH": f"{folder / 'venv/bin'}{os.pathsep}{environment()['PATH']}"}


def pass_env(root: Path, names: list[str]) -> None:
    config = root / "oracles/gatekeeper.toml"
    config.parent.mkdir(exist_ok=True)
    rest = re.sub(r"(?m)^pass_env.*\n", "", config.read_text()) if config.exists() else ""
    config.write_text(f"pass_env = {json.dumps(names)}\n{rest}")


def measure(name: str, program: dict[str, Any], folder: Path, clones: Path | None) -> bool:
    env = set_up(name, program, folder, clones)
    root, passed = folder / "first", list(program.get("addresses", ()))

    def run(label: str, *words: str) -> tuple[dict[str, Any], float]:
        started = time.perf_counter()
        verdict: dict[str, Any] = json.loads(gatekeeper(root, *words, "--json", env=env).stdout)
        (folder / f"{label}.json").write_text(json.dumps(verdict, indent=1))
        return verdict, time.perf_counter() - started

    with serving() as url:
        if passed:
            env |= {variable: url + path for variable, path in program["addresses"].items()}
            pass_env(root, passed)
        made, seconds = run("init", "init")
        recorded, _ = run("record", "record")
    commit(root)
    git(folder, "clone", "-q", "first", "second")
    pass_env(folder / "second", [*passed, *A_DAY_LATER])
    command = [sys.executable, "-c", LATER, "check", "--json"]
    checked = subprocess.run(
        command, cwd=folder / "second", env=environment(env), capture_output=True, check=False
    )
    later = json.loads(checked.stdout)
    reach = made["coverage"]["statements_run"] / made["coverage"]["statements"]
    line = f"{name:13}init {seconds:3.0f} s, {len(made['added'])} scenarios, {reach:.0%} of statements"
    line += f"; record {recorded['verdict']}; a day later {later['verdict']}"
    is_met = seconds < MOST_SECONDS and not recorded["exit_code"] and not later["exit_code"]
    for label, wanted in (("right", "accepted"), ("wrong", "drift")):
        for path, data in Patch(name, label, "", program[label]).changed_files(root).items():
            (root / path).write_bytes(data)
        verdict, seconds = run(label, "verify", "--base", "HEAD")
        git(root, "checkout", "-q", ".")
        line += f"; {label} {verdict['verdict']} ({verdict['reason']}, {seconds:.0f} s)"
        is_met &= verdict["verdict"] == wanted
    print(line, flush=True)
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the names of the programs")
    parser.add_argument(
        "--keep", type=Path, help="a new folder for the projects, and for each result as JSON"
    )
    parser.add_argument(
        "--clones", type=Path, help="a folder with a clone named todo.sh, to use and not download"
    )
    options = parser.parse_args()
    programs = tomllib.loads(Path(__file__).with_name("programs.toml").read_text("utf-8"))
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        outcomes = [
            measure(name, program, folder / name, options.clones)
            for name, program in programs.items()
            if re.search(options.only, name)
        ]
    return int(not all(outcomes))


if __name__ == "__main__":
    raise SystemExit(main())
