"""Run `audit` and `triggers` on real script-heavy projects, and compare the findings with their labels."""

import json
import os
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.releases import CACHE


@dataclass(frozen=True)
class Toolchain:
    repo: str
    commit: str
    scenarios: tuple[str, ...] = ()  # lines of shell; with none, only the audit runs
    true_findings: frozenset[str] = frozenset()  # model-labelled, as path:line


_IN_A_NEW_REPO = (
    'PATH="$PWD:$PWD/bin:$PATH"; cd "$TMPDIR"; git init -q -b master; git config user.name A; '
    "git config user.email a@example.com; git commit -q --allow-empty -m one; "
    "export GIT_AUTHOR_DATE='2020-01-01 00:00Z'; "
)
TOOLCHAINS = (
    Toolchain(
        "pyenv/pyenv",
        "bec9a562a59e48a730fe3320fe90c6999c82886c",
        tuple(
            f"bin/pyenv {words}"
            for words in (
                "help",
                "versions",
                "version",
                "init - bash",
                "rehash",
                "which sh",
                "install --list",
            )
        ),
    ),
    Toolchain(
        "tj/git-extras",
        "184d37e98015643f162e1d09fb0b203d9a9f6dbd",
        tuple(
            f"{_IN_A_NEW_REPO}{{ {line}; }} >/dev/null"
            for line in ("touch a; git wip; git unwip", "git summary", "git ignore x", "git count --all")
        ),
        frozenset({"bin/git-unwip:9"}),
    ),
    Toolchain(
        "basecamp/omarchy",
        "2c8639ffbdab557af084642065f8c2cd73d830ed",
        tuple(
            f'OMARCHY_PATH="$PWD" PATH="$PWD/bin:$PATH" omarchy {words}'
            for words in ("--help", "theme list", "theme current", "channel current")
        ),
        frozenset({"config/omarchy/hooks/post-boot.d/weather.sample:8"}),
    ),
    Toolchain(
        "sonic-net/sonic-utilities",
        "691b1bbc4fd2b71657d1b0b334c37136deb51526",
        true_findings=frozenset(
            "scripts/asic_config_check:76 scripts/asic_config_check:77 scripts/fast-reboot:626 "
            "scripts/fast-reboot:627".split()
        ),
    ),
    Toolchain(
        "hestiacp/hestiacp",
        "d128cc6f37f2fb7599325cb2a7cf791cd2f874ad",
        true_findings=frozenset({"install/upgrade/manual/migrate_multiphp.sh:81"}),
    ),
    Toolchain("raspiblitz/raspiblitz", "c5def56588acce308bb643ef4eb1772fcb3135af"),
    Toolchain("MichaIng/DietPi", "d52164f8c3633b862ce5efa1b49662f301471316"),
    Toolchain("mynodebtc/mynode", "1b2dd4f0c1bc1dc0848f7a2f25ff54f9fff70098"),
    Toolchain("openshift-metal3/dev-scripts", "655d6bacdea8c5b7632c64a32ddb6f920cd3d941"),
    Toolchain("nvie/gitflow", "15aab26490facf285acef56cb5d61025eacb3a69"),
    Toolchain("pi-hole/pi-hole", "1837b754b945eeab6ad5976443b38b983eb96e6e"),
    Toolchain("dokku/dokku", "33896f5d7efc3b03d0ea94934d8413cddbce07fd"),
    Toolchain("mail-in-a-box/mailinabox", "b162b96da2b9bbaf48d1d2862af16431c1386ad1"),
    Toolchain("ClusterLabs/resource-agents", "bf01ad08baf1a9352eed88bd79df3c0b28c13fa9"),
)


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
    for toolchain in TOOLCHAINS:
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
        if toolchain.scenarios:
            answer = gatekeeper("triggers", folder)
            print(f"  triggers: {dict(Counter(file['coverage'] for file in answer['files']))}")
            print("".join(f"  warning: {warning}\n" for warning in answer["warnings"]), end="")
    print(f"findings: {tally['true']} true, {tally['false']} false; {tally['unparsed']} files not parsed")
    return int(tally["false"] * 10 > tally["true"] + tally["false"])


if __name__ == "__main__":
    sys.exit(main())
