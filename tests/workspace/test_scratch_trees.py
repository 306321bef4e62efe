import json
import os
import signal
import socket
import subprocess
import time
import uuid
from pathlib import Path

import pytest

WRECKER = (
    "cat d/f; ls d; rm -r d; ln -s {outside} d; echo x >> top; mkdir -p new/deep; chmod 0 new; touch ~/h"
)


def stdout(project, name="run"):
    return json.loads(project.read(f"oracles/cli/{name}.json"))["stdout"]


def running(word):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [file] if word.encode() in file.read_bytes() else []
        except OSError:
            continue
    return found


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


@pytest.mark.parametrize("files", [0, 100, 400], ids=["scanned", "first-scanned", "notified"])
def test_each_run_gets_a_fresh_tree_whatever_the_last_one_did(either, tmp_path, files):
    (outside := tmp_path / "outside").mkdir()
    (outside / "f").write_text("theirs")
    for number in range(files):
        either.write(f"many/{number}", "")
    either.write("d/f", "1\n")
    either.write("top", "t\n")
    argv = ["sh", "-c", "cat top; ls ~; test -e new && echo left; " + WRECKER.format(outside=outside)]
    either.record([{"name": f"run{n}", "argv": argv} for n in range(9)])
    assert {stdout(either, f"run{n}") for n in range(9)} == {"t\n1\nf\n"}
    assert either.run("check").code == 0
    assert (outside / "f").read_text() == "theirs"
    assert either.git("status", "--porcelain") == ""


def test_the_tree_has_untracked_and_ignored_files_and_history_but_no_secrets(either):
    either.write(".gitignore", "version.py\n.env\n")
    either.commit("the subject")
    for name in ("version.py", "untracked", ".env", "sub/.env.local"):
        either.write(name, "A=1\n")
    either.git("config", "remote.origin.url", "private")
    os.symlink(either.root / ".env", either.root / "link")
    line = (
        "ls -A . sub; cat link 2>/dev/null; git config remote.origin.url; git log -1 --format=%s; git tag t"
    )
    either.scenarios([{"name": "run", "argv": ["sh", "-c", line]}])
    assert either.run("record").code == 0
    assert (
        stdout(either).split()
        == ".: .git .gitignore link oracles sub untracked version.py sub: the subject".split()
    )
    assert either.git("tag") == ""


def test_a_same_length_edit_within_a_second_is_seen(either):
    either.write("main.py", "import lib")
    stamp = either.write("lib.py", "print(1)").stat()
    either.record([{"name": "run", "argv": ["python", "main.py"]}])
    os.utime(either.write("lib.py", "print(2)"), ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert either.run("check").code == 3


def test_a_file_that_becomes_a_folder_and_back_is_followed(project):
    project.write("thing", "file\n")
    project.record([{"name": "run", "argv": ["sh", "-c", "cat thing* thing/* 2>/dev/null"]}])
    (project.root / "thing").unlink()
    project.write("thing/inner", "folder\n")
    assert "+ folder" in project.run("check").out
    project.git("checkout", "-f", ".")
    assert project.run("check").code == 0


def test_the_sandbox_has_no_network_no_home_and_no_way_to_write_outside(sandboxed, tmp_path):
    (secret := tmp_path / "home/secret").write_text("s")
    with socket.create_server(("127.0.0.1", 0)) as server:
        sandboxed.write(
            "tool.py",
            f"""\
            import os, socket, sys
            print(socket.socket().connect_ex(("127.0.0.1", {server.getsockname()[1]})) == 0)
            print(os.path.exists({str(secret)!r}), os.access(sys.prefix, os.W_OK))
            open({str(sandboxed.root / "written")!r}, "w")
            """,
        )
        sandboxed.record([{"name": "run", "argv": ["python", "tool.py"]}])
        assert stdout(sandboxed) == "False\nFalse False\n"
        assert not (sandboxed.root / "written").exists()
        sandboxed.write("oracles/gatekeeper.toml", "network = true")
        shown = sandboxed.run("check", env={"GATEKEEPER_SANDBOX_PATHS": str(secret.parent)}).out
    assert "+ True\n    + True False" in shown


def test_a_grandchild_that_holds_the_pipe_is_ended(either):
    word = uuid.uuid4().hex
    either.record([{"name": "run", "argv": ["sh", "-c", f"sh -c 'sleep 600; : {word}' & echo done"]}])
    assert stdout(either) == "done\n"
    assert eventually(lambda: not running(word))


@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)]
)
def test_a_stopped_run_leaves_nothing_behind(either, stop, status):
    word = uuid.uuid4().hex
    either.write("run.sh", "echo 1")
    either.record([{"name": "run", "argv": ["sh", "run.sh"], "timeout_sec": 600}])
    either.write("run.sh", f"touch litter; sh -c 'sleep 600; : {word}'")
    with either.start("check", "--json") as process:
        assert eventually(lambda: running(word))
        process.send_signal(stop)
        out, _ = process.communicate(timeout=60)
    assert process.returncode == status
    assert status < 0 or json.loads(out)["verdict"] == "interrupted"
    assert eventually(lambda: not running(word))
    either.git("checkout", "run.sh")
    assert either.git("status", "--porcelain", "--ignored") == ""
    assert either.run("check").code == 0


def test_runs_at_once_keep_out_of_each_others_way(project):
    project.record([{"name": f"run{n}", "argv": ["sh", "-c", "mkdir mine && sleep 0.1"]} for n in range(4)])
    processes = [project.start("check") for _ in range(3)]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0, 0, 0]


def test_a_hooks_git_variables_do_not_reach_our_git(project, tmp_path):
    project.record([{"name": "run", "argv": ["echo"]}])
    subprocess.run(["git", "init", "-q", tmp_path / "other"], check=True)
    index = (project.root / ".git/index").read_bytes()
    env = {
        "GIT_DIR": str(tmp_path / "other/.git"),
        "GIT_WORK_TREE": str(tmp_path / "other"),
        "GIT_INDEX_FILE": "x",
    }
    assert project.run("verify", "--base", "HEAD", env=env).code == 0
    assert (project.root / ".git/index").read_bytes() == index


def test_the_cache_of_a_deleted_repo_is_swept(project, tmp_path):
    project.record([{"name": "run", "argv": ["echo"]}])
    project.root = project.root.rename(tmp_path / "moved")
    assert project.run("check").code == 0
    assert [link.resolve() for link in (tmp_path / "home/.cache/gatekeeper").glob("*/*/repo")] == [
        project.root
    ]
