"""What each sandbox promises, tried on files, sockets and processes of the test's own."""

import json
import socket
import subprocess
import sys

import pytest

ATTEMPTS = """\
import os, socket, subprocess, sys
outside, secret, port, pid = sys.argv[1:]
def attempt(name, action):
    try:
        action()
        print(name)
    except OSError:
        pass
attempt("read home", lambda: open(secret).read())
attempt("write", lambda: open(outside, "r+").write("x"))
attempt("truncate", lambda: os.truncate(outside, 0))
attempt("remove", lambda: os.unlink(outside))
attempt("chmod", lambda: os.chmod(outside, 0o777))
attempt("utime", lambda: os.utime(outside, (1, 1)))
attempt("link", lambda: os.link(outside, "linked"))
os.symlink(outside, "way")
attempt("chmod through a link", lambda: os.chmod("way", 0o777))
attempt("tcp", lambda: socket.create_connection(("127.0.0.1", int(port))))
attempt("signal", lambda: os.kill(int(pid), 0))
attempt("environment", lambda: open(f"/proc/{pid}/environ").read())
attempt("own file", lambda: (open("mine", "w").close(), os.chmod("mine", 0o700), os.utime("mine", (1, 1))))
child = subprocess.Popen(["sleep", "60"])
attempt("own child", child.kill)
try:
    socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", int(port)))
except OSError:
    pass
"""


def test_judged_code_reaches_nothing_but_its_own(confined, tmp_path):
    secret, outside = tmp_path / "home/secret", tmp_path / "outside"
    for file in (secret, outside):
        file.write_text("theirs")
    before = outside.stat()
    confined.write("tool.py", ATTEMPTS)
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander,
    ):
        udp.bind(server.getsockname())
        arguments = map(str, (outside, secret, server.getsockname()[1], bystander.pid))
        confined.scenarios([{"name": "run", "argv": ["python", "tool.py", *arguments]}])
        assert confined.run("record", "--json").json["sandbox"] == confined.env["GATEKEEPER_SANDBOX"]
        with pytest.raises(BlockingIOError):
            udp.recv(1, socket.MSG_DONTWAIT)
    assert json.loads(confined.read("oracles/cli/run.json"))["stdout"] == "own file\nown child\n"
    assert outside.stat() == before


@pytest.mark.parametrize("mode", ["auto", "require"])
def test_landlock_takes_over_where_bubblewrap_fails(confined, tmp_path, mode):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: denied' >&2; exit 1\n")
    (tmp_path / "bin/bwrap").chmod(0o755)
    confined.scenarios([{"name": "run", "argv": ["echo"]}])
    env = {"PATH": f"{tmp_path}/bin:{confined.env['PATH']}"}
    if confined.env["GATEKEEPER_SANDBOX"] == "bubblewrap":
        assert confined.run("record", "--json", env=env).json["reason"] == "no-sandbox"
    else:
        env["GATEKEEPER_SANDBOX"] = mode
        assert confined.run("record", "--json", env=env).json["sandbox"] == "landlock"


def test_the_search_runs_under_each_sandbox_and_spares_other_processes(confined):
    confined.write("tool.py", "import sys\nprint(int(sys.argv[1]) > 5)\n")
    confined.record([{"name": "run", "argv": [sys.executable, "tool.py", "3"]}])
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        assert confined.judge("tool.py", "> 5", ">= 5")["reason"] == "counterexample"
        assert bystander.poll() is None


RUNAWAYS = {
    "GATEKEEPER_MAX_MEMORY_MIB": "held = b'x' * 200_000_000",
    "GATEKEEPER_MAX_PROCESSES": "[subprocess.Popen(['sleep', '60']) for _ in range(80)]",
    "GATEKEEPER_MAX_DISK_MIB": "open('big', 'wb').write(b'x' * 80_000_000)",
}


@pytest.mark.parametrize("setting", RUNAWAYS)
def test_a_runaway_patch_is_stopped_and_its_cap_is_named(either, setting):
    either.write("tool.py", "import subprocess, time\npass\n")
    either.record([{"name": "run", "argv": ["python", "tool.py"], "timeout_sec": 120}])
    verdict = either.judge("tool.py", "pass", f"{RUNAWAYS[setting]}\ntime.sleep(100)", env={setting: "60"})
    assert verdict["verdict"] == "drift"
    assert setting in json.dumps(verdict["drift"])
    assert either.run("check").code == 0


def test_a_patch_that_nests_folders_without_end_spoils_no_later_run(either):
    either.write("tool.py", "import os\npass\n")
    either.record([{"name": "run", "argv": ["python", "tool.py"]}])
    deep = "for _ in range(3000): os.mkdir('deep'); os.chdir('deep')"
    assert either.judge("tool.py", "pass", deep)["verdict"] == "drift"
    assert either.run("check").code == 0


def test_a_cap_that_is_no_number_is_a_usage_error(project):
    project.scenarios([{"name": "run", "argv": ["echo"]}])
    refused = project.run("record", "--json", env={"GATEKEEPER_MAX_DISK_MIB": "4G"}).json
    assert refused["reason"] == "bad-setting"
    assert "GATEKEEPER_MAX_DISK_MIB" in refused["message"]
