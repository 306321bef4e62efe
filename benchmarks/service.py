"""Send jobs to two workers on PostgreSQL, kill one midway, and compare with the same jobs run directly.

    python -m benchmarks.service [--jobs 200]

The program is tiny, which is the service's worst case: its own costs then weigh the most.
"""

import argparse
import json
import os
import re
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from benchmarks.service_processes import GATEKEEPER, postgres, serve, until, worker

AT_ONCE = 4  # two workers, each with the default of two jobs
WAITING = 20  # new jobs are sent as old ones end, so that submissions go on through the kill
SOURCE = """\
import sys


def price(count):
    total = count * 3
    return total + 1


print(price(len(sys.argv)))
"""


def make_repo(root: Path, env: dict[str, str], jobs: int) -> list[str]:
    """A branch for each job: a right rename and a wrong constant by turns."""

    def run(*argv: str) -> None:
        subprocess.run(argv, cwd=root, env=env, check=True, capture_output=True)

    (root / "oracles").mkdir(parents=True)
    (root / "shop.py").write_text(SOURCE)
    scenarios = [{"name": f"of{count}", "argv": ["python", "shop.py", *"x" * count]} for count in range(3)]
    (root / "oracles/scenarios.json").write_text(json.dumps(scenarios))
    run("git", "init", "-b", "main")
    run("git", "config", "user.name", "Benchmark")
    run("git", "config", "user.email", "benchmark@example.com")
    run(GATEKEEPER, "record")
    run("git", "add", "-A")
    run("git", "commit", "-m", "Start")
    for number in range(jobs):
        run("git", "switch", "-c", f"job-{number}", "main")
        old, new = ("* 3", f"* {number + 3}") if number % 2 else ("total", f"cost_{number}")
        (root / "shop.py").write_text(SOURCE.replace(old, new))
        run("git", "commit", "-am", "Refactor")
    run("git", "switch", "main")
    return [f"job-{number}" for number in range(jobs)]


def directly(root: Path, env: dict[str, str], branches: list[str]) -> tuple[float, dict[str, str]]:
    def verify(branch: str) -> str:
        argv = [GATEKEEPER, "verify", "--base", "main", "--head", branch, "--json"]
        return str(json.loads(subprocess.run(argv, cwd=root, env=env, capture_output=True).stdout)["verdict"])

    started = time.monotonic()
    with ThreadPoolExecutor(AT_ONCE) as pool:
        verdicts = dict(zip(branches, pool.map(verify, branches), strict=True))
    return time.monotonic() - started, verdicts


class Load:
    def __init__(self, api: httpx.Client) -> None:
        self.api = api
        self.answers: list[float] = []

    def done(self) -> int:
        return int(re.findall(r'gatekeeper_runs{state="done"} (\d+)', self.api.get("/metrics").text)[0])

    def submit(self, branch: str) -> None:
        started = time.monotonic()
        order = {"kind": "verify", "repo": "shop", "ref": branch, "base": "main"}
        self.api.post("/v1/runs", json=order, headers={"Idempotency-Key": branch}).raise_for_status()
        self.answers.append(time.monotonic() - started)

    def send(self, branches: list[str], victim: subprocess.Popen[bytes]) -> float:
        started, sent = time.monotonic(), 0

        def top_up() -> bool:
            nonlocal sent
            done = self.done()
            if done >= len(branches) // 2:
                victim.kill()
            for branch in branches[sent : done + WAITING]:
                self.submit(branch)
                sent += 1
            time.sleep(0.2)
            return done >= len(branches)

        until(top_up, patience=10 * len(branches) + 60)
        return time.monotonic() - started


def measure(folder: Path, jobs: int) -> bool:
    root, token = folder / "shop", secrets.token_hex(16)
    env = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "HOME": str(folder / "home")}
    branches = make_repo(root, env, jobs)
    direct_seconds, expected = directly(root, env, branches)
    with postgres(folder) as database:
        env |= {"GATEKEEPER_REPOS": str(root), "GATEKEEPER_TOKEN": token, "GATEKEEPER_DATABASE_URL": database}
        with (
            serve(folder, env, "--no-worker") as (_, url),
            worker(folder, env, "killed") as victim,
            worker(folder, env, "spared"),
            httpx.Client(
                base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False
            ) as api,
        ):
            load = Load(api)
            seconds = load.send(branches, victim)
            for branch in branches:  # as a forge that delivers everything again
                Load(api).submit(branch)
            runs = (page := api.get("/v1/runs").json())["runs"]
            while page["next"]:
                runs += (page := api.get("/v1/runs", params={"before": page["next"]}).json())["runs"]
    verdicts = {run["request"]["ref"]: run["verdict"]["verdict"] for run in runs if run["verdict"]}
    logs = "".join((folder / f"{name}.log").read_text() for name in ("killed", "spared"))
    ended_twice = sum(times > 1 for times in Counter(re.findall(r"run (\w+): ", logs)).values())
    doubled = len(runs) - len(verdicts) + ended_twice
    taken_over = sum(any("takes over" in line for line in run["progress"]) for run in runs)
    agreed = sum(verdicts.get(branch) == word for branch, word in expected.items())
    ratio = direct_seconds / seconds
    print(f"verdicts: {len(verdicts)} of {jobs} {dict(Counter(verdicts.values()))}; {agreed} as run directly")
    print(
        f"lost: {jobs - len(verdicts)}; doubled: {doubled}; taken over from the killed worker: {taken_over}"
    )
    print(
        f"submission: median {statistics.median(load.answers) * 1000:.0f} ms, slowest {max(load.answers) * 1000:.0f} ms"
    )
    print(f"directly {direct_seconds:.1f} s, through the service {seconds:.1f} s: throughput {ratio:.2f}x")
    return agreed == jobs and not doubled and taken_over > 0 and max(load.answers) < 5 and ratio >= 0.8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=200)
    jobs = parser.parse_args().jobs
    with tempfile.TemporaryDirectory(prefix="gatekeeper-service-") as folder:
        sys.exit(0 if measure(Path(folder), jobs) else 1)


if __name__ == "__main__":
    main()
