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
_NOTHING = ("true",)  # no script runs, so each is either on paper or an orphan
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
    Toolchain(
        "raspiblitz/raspiblitz",
        "c5def56588acce308bb643ef4eb1772fcb3135af",
        true_findings=frozenset(
            "home.admin/setup.scripts/controlSetupDialog.sh:106 "
            "home.admin/setup.scripts/controlSetupDialog.sh:154 "
            "home.admin/setup.scripts/controlSetupDialog.sh:196 "
            "home.admin/setup.scripts/controlSetupDialog.sh:226 "
            "home.admin/setup.scripts/controlSetupDialog.sh:270".split()
        ),
    ),
    Toolchain(
        "MichaIng/DietPi",
        "d52164f8c3633b862ce5efa1b49662f301471316",
        true_findings=frozenset("dietpi/func/dietpi-banner:790 dietpi/func/dietpi-banner:791".split()),
    ),
    Toolchain("mynodebtc/mynode", "1b2dd4f0c1bc1dc0848f7a2f25ff54f9fff70098"),
    Toolchain("openshift-metal3/dev-scripts", "655d6bacdea8c5b7632c64a32ddb6f920cd3d941"),
    Toolchain("nvie/gitflow", "15aab26490facf285acef56cb5d61025eacb3a69"),
    Toolchain("pi-hole/pi-hole", "1837b754b945eeab6ad5976443b38b983eb96e6e"),
    Toolchain("dokku/dokku", "33896f5d7efc3b03d0ea94934d8413cddbce07fd"),
    Toolchain("mail-in-a-box/mailinabox", "b162b96da2b9bbaf48d1d2862af16431c1386ad1"),
    Toolchain("ClusterLabs/resource-agents", "bf01ad08baf1a9352eed88bd79df3c0b28c13fa9"),
    # Batch 1
    Toolchain(
        "Security-Onion-Solutions/securityonion",
        "1cef75d6d3894d28beb4ad9268f9c97ffb40ded7",
        true_findings=frozenset({"salt/soc/files/bin/salt-relay.sh:141"}),
    ),
    Toolchain(
        "AllskyTeam/allsky",
        "3f5b4f14b3df969fa38dac26e3bda538dba24ad1",
        true_findings=frozenset({"scripts/saveImage.sh:100"}),
    ),
    Toolchain("nextcloud/nextcloudpi", "cfa7818cf033df8ccb153c8efad465155f236618"),
    Toolchain(
        "docker-mailserver/docker-mailserver",
        "c9b015ddc869b277c16dd20ef4a70e595c72d022",
        ("bash target/bin/setup help", "bash target/bin/addalias help"),
    ),
    Toolchain("vyos/vyos-1x", "3710c5879f5733d05aae6e156f74d62b73821b2d"),
    Toolchain("RetroPie/RetroPie-Setup", "63572f391f077c07ba3de5593c4c422daf00e8a6"),
    Toolchain(
        "tmux-plugins/tmux-resurrect",
        "cff343cf9e81983d3da0c8562b01616f12e8d548",
        tuple(
            f'tmux() {{ :; }}; export -f tmux; HOME="$TMPDIR" {line}'
            for line in ("./resurrect.tmux", "scripts/restore.sh", "scripts/check_tmux_version.sh 1.9")
        ),
    ),
    Toolchain(
        "kworkflow/kworkflow",
        "8358ca2ee84059553729d43011d173b90eae0727",
        tuple(f'HOME="$TMPDIR" ./kw {words}' for words in ("help", "version", "config -h", "maintainers -h")),
    ),
    # Batch 2
    Toolchain("swizzin/swizzin", "1bb13215fb16368e13859cddbed48fb9a3e6169c"),
    Toolchain("armbian/build", "82a0c923f91f75211cade3ee703fc06372c840e5"),
    Toolchain("nextcloud/vm", "de64ffba666ca3b987e31a12037ca5b7a115da97"),
    Toolchain("xapi-project/sm", "471cf7ed7163f4f66c1e1ef9caafb1e353e70b56"),
    Toolchain("FalconChristmas/fpp", "9531348fd73898e6248403a844b9a6decf303ea0"),
    Toolchain("openhab/openhabian", "eae71488579dd4ec42003571f600d2d96cd6f68c", _NOTHING),
    Toolchain("openstack/devstack", "493835a61a996731a7031861f80c7629acd5d6f2", _NOTHING),
    Toolchain("tmux-plugins/tpm", "99469c4a9b1ccf77fade25842dc7bafbc8ce9946", _NOTHING),
    # Batch 3
    Toolchain(
        "openaps/oref0",
        "88cf032aa74ff25f69464a7d9cd601ee3940c0b3",
        _NOTHING,
        true_findings=frozenset(
            "bin/oref0-pump-loop.sh:162 bin/oref0-pump-loop.sh:404 bin/oref0-pump-loop.sh:749".split()
        ),
    ),
    Toolchain("MiczFlor/RPi-Jukebox-RFID", "d8ab3383cb00d054ee6624f48bd1da3942ae26b2", _NOTHING),
    Toolchain("moode-player/moode", "90e22e3e4b761a68dbcac427acbc0da1593ff7af", _NOTHING),
    Toolchain("Botspot/pi-apps", "b85806a495033d412578cd17013e5a15272f0e6d"),
    Toolchain(
        "snaptec/openWB",
        "8d253afa14793fface9f558c1ba7c7664d710358",
        true_findings=frozenset("loadvars.sh:532 modules/soc_volvo/main.sh:70".split()),
    ),
    Toolchain("GameServerManagers/LinuxGSM", "80350f308adcd3e658ef38efa5d2fd33f0a35027"),
    # Batch 4
    Toolchain("rear/rear", "64967a22c4ccb86e91ce3356ddcc1f97ae08bbec"),
    Toolchain("CISOfy/lynis", "52ed89ce353fb6f87ab969e6d707e5e19335d295"),
    Toolchain(
        "centminmod/centminmod",
        "f3601cfa0934c174c60840e4c63d546d43fa9018",
        true_findings=frozenset(
            "inc/datamanager.inc:976 inc/datamanager.inc:1122 inc/datamanager.inc:1123 "
            "inc/datamanager.inc:1124".split()
        ),
    ),
    Toolchain("cardano-community/guild-operators", "1a1f4e41f22c53742faa2040ac6ba81fc141131e"),
    Toolchain("dragoonDorise/EmuDeck", "863ab69d81f66a4c9c0cf65bf642fb96ccc4ca2c"),
    Toolchain(
        "intel/lkp-tests",
        "bbbc29c495d9617f28dbc8b799cf0dac9a1ca54e",
        true_findings=frozenset({"tools/test_install.sh:57"}),
    ),
    Toolchain("oVirt/vdsm", "fd4b0df20b9bc79864ba0d11c3c1140fb1de194a"),
    Toolchain("ivan-hc/AM", "fe7effec4fb9b405c8a85fd05fad921837f3e435"),
    # Batch 5
    Toolchain("pivpn/pivpn", "aa96de7d27bfe4b9b00b8abe8fda80bb8e2bb81b", _NOTHING),
    Toolchain("dracutdevs/dracut", "5d2bda46f4e75e85445ee4d3bd3f68bf966287b9"),
    Toolchain("apache/yetus", "999f7e3f944782126d72ca374ef1bca3cbb6afdb"),
    Toolchain("openmediavault/openmediavault", "45858fa94f2da45d584103e3ce469bdc1d6479a3"),
    Toolchain("Nachtzuster/BirdNET-Pi", "88985a3a6fb1931a33f26ba1c46717a2a444c5b7", _NOTHING),
    Toolchain("opnsense/core", "f95e81516ee0e2fb184f06bb7f858d3dd45da9cc"),
    Toolchain("kdave/xfstests", "63a29724a85f1999e49bf0a9bf0d22643b6116e5"),
    Toolchain("raspberrypi/rpi-eeprom", "86759b04b22173e10186139ac3ae4debcd0d7252", _NOTHING),
    # Batch 6
    Toolchain(
        "nwdigitalradio/n7nix",
        "bcebc0be64de0f8de8680dd2d85ac9d32de78360",
        true_findings=frozenset(
            "bin/setalsa-default.sh:105 bin/setalsa-drx35.sh:191 bin/setalsa-fmt3000_tm733.sh:136 "
            "bin/setalsa-ft817.sh:99 bin/setalsa-ic208h.sh:134 bin/setalsa-ic7000.sh:92 "
            "bin/setalsa-ic706.sh:95 bin/setalsa-ic706_ft817.sh:91 bin/setalsa-ic7300.sh:76 "
            "bin/setalsa-id880_drx35.sh:136 bin/setalsa-id880h.sh:134 bin/setalsa-kx2.sh:86 "
            "bin/setalsa-tmv71a.sh:132 config/core_install.sh:263 direwolf/config.sh:205".split()
        ),
    ),
    Toolchain("rrobinett/wsprdaemon", "de0cc8f33d51c9b91d4a79bba856b68acfe5b7c2"),
    Toolchain("openoms/joininbox", "3115bd91af8b39a40c75009163ef2e1424020e95"),
    Toolchain("Percona-QA/percona-qa", "473d5e8cb9776615a695e2110be04c61a75ccaee"),
    Toolchain("distributed-system-analysis/pbench", "013bccbd0a31ceee2e62f8939c3b518130fc14ac"),
    Toolchain(
        "kata-containers/tests",
        "02cdce9ec4467933437d36c1012cad860f6588d2",
        true_findings=frozenset({"metrics/lib/common.bash:250"}),
    ),
    Toolchain("Seagate/cortx-hare", "4e9a91b00b22bc6685213f03c738eaae0d21a541"),
    Toolchain("YunoHost/yunohost", "4c1371d53b7a90d5f0d3e1e6a410b23c8cef0f5d"),
    # Batch 7
    Toolchain(
        "marcone/teslausb",
        "0de4deb7422b43c0969b25da749b96562db76af7",
        ("bash tools/resize-image.sh", "bash tools/resize-image.sh 1G missing.img"),
    ),
    Toolchain(
        "scylladb/scylla-monitoring",
        "8338154eef52806795d0106dd79edd15840c5bde",
        ("./start-all.sh --version", "./kill-all.sh -h", "./generate-dashboards.sh -h"),
    ),
    Toolchain(
        "bats-core/bats-core",
        "d22e41faad59f5fd942a88c992b4913a27a460c4",
        ("bin/bats --version", "bin/bats --help"),
    ),
    Toolchain("km4ack/pi-build", "e7e42c4cb5643c0eceb1ae82e11c36925101b78f"),
    Toolchain("jekhokie/raspberry-noaa-v2", "848cbf35897c42a0624932da3fa2f615427503de"),
    Toolchain("BritishAmateurTelevisionClub/portsdown4", "8dfb760257fa72eb5815c40bc260747dabe1feb2"),
    Toolchain(
        "AndyTaylorTweet/Pi-Star_Binaries_sbin",
        "8e2935dd347591d2a31143dd2a6d5a2ef9a70a77",
        true_findings=frozenset({"pistar-watchdog:261"}),
    ),
    Toolchain("sdr-enthusiasts/docker-planefence", "92312bb790bd06dbb8ab1438aa3d34160e235628"),
    Toolchain("dirkhh/adsb-feeder-image", "3814b8e6313c2edc6dd50846bee6511f6842c71d"),
    Toolchain("roleoroleo/yi-hack-MStar", "c57fe5668532f03f9cca1b37989a39f3d7c323fe"),
    Toolchain("linuxboot/heads", "aedae4ff33848b2df77893b7d8cc95052202d495"),
    Toolchain("framps/raspiBackup", "85ee8162dccb8685fe5b7674917c66d4c4afa93c"),
    Toolchain("kwindrem/SetupHelper", "d9ded5decd3ecbcfd3990fe7f78012bdde09ff6b"),
    Toolchain("Linaro/test-definitions", "4212946b414ed0a3d305e054f973d423ef0e00b9"),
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
