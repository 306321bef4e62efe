"""Run `audit` and `triggers` on real script-heavy projects, and compare the findings with their labels."""

import json
import os
import subprocess
import sys
import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.releases import CACHE


@dataclass(frozen=True)
class Toolchain:
    repo: str
    commit: str
    scenarios: Sequence[str] = ()
    true_findings: Sequence[str] = ()


def toolchains(repos: Sequence[str]) -> list[Toolchain]:
    """The projects of these names, or all."""
    batches = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    known = {repo: Toolchain(repo, **fields) for batch in batches.values() for repo, fields in batch.items()}
    if unknown := [repo for repo in repos if repo not in known]:
        raise SystemExit(f"not in benchmarks/toolchains.toml: {', '.join(unknown)}")
    return [known[repo] for repo in repos or known]


def checked_out(toolchain: Toolchain) -> Path:
    folder = CACHE / "toolchains" / f"{toolchain.repo.partition('/')[2]}-{toolchain.commit[:8]}"
    if not (folder / "oracles").is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        fetch = ("fetch", "--quiet", "--depth=1", f"https://github.com/{toolchain.repo}", toolchain.commit)
        for words in (("init", "--quiet"), fetch, ("checkout", "--quiet", toolchain.commit)):
            subprocess.run(["git", *words], cwd=folder, check=True)
        (folder / "oracles").mkdir()
    scenarios = [
        {"name": f"s{n}", "argv": ["bash", "-c", line]} for n, line in enumerate(toolchain.scenarios)
    ]
    (folder / "oracles/scenarios.json").write_text(json.dumps(scenarios))
    return folder


def gatekeeper(command: str, folder: Path) -> Any:
    argv = [sys.executable, "-m", "gatekeeper", command, "--json"]
    env = {**os.environ, "GATEKEEPER_SANDBOX": "require"}  # these are other people's scripts
    answer = json.loads(subprocess.run(argv, cwd=folder, env=env, stdout=subprocess.PIPE, check=False).stdout)
    if answer["verdict"] not in ("clean", "findings"):
        raise SystemExit(f"{command} failed in {folder}: {answer['message']}")
    return answer


def main() -> int:
    tally: Counter[str] = Counter()
    for toolchain in toolchains(sys.argv[1:]):
        print(toolchain.repo, flush=True)
        folder = checked_out(toolchain)
        audit = gatekeeper("audit", folder)
        print(f"  {audit['scripts']} scripts")
        for finding in audit["findings"]:
            place = f"{finding['path']}:{finding['line']}"
            is_true = place in toolchain.true_findings
            tally[
                label := "unparsed" if finding["rule"] == "unparsed" else "true" if is_true else "false"
            ] += 1
            print(f"  {label:8}  {place}: {finding['message']}")
        places = {f"{finding['path']}:{finding['line']}" for finding in audit["findings"]}
        tally["missed"] += len(set(toolchain.true_findings) - places)
        if toolchain.scenarios:
            answer = gatekeeper("triggers", folder)
            print(f"  triggers: {dict(Counter(file['coverage'] for file in answer['files']))}")
            print("".join(f"  warning: {warning}\n" for warning in answer["warnings"]), end="")
    print(f"findings: {tally['true']} true, {tally['false']} false; {tally['unparsed']} files not parsed")
    print(f"{tally['missed']} places that are labelled true are not found")
    return int(tally["false"] * 10 > tally["true"] + tally["false"])


if __name__ == "__main__":
    sys.exit(main())
