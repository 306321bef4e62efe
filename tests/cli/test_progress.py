"""Progress and Ctrl-C, on a real pseudo-terminal and through pipes."""

import json
import os
import pty
import select
import subprocess
import termios
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import pyte

from benchmarks.service_processes import until
from tests.conftest import BIN
from tests.support import tiny
from tests.support.interrupting import interrupting

SLOW = "import time\ntime.sleep(600)\n"


class Terminal:
    """What a person would see."""

    def __init__(self, master):
        self.master = master
        self.screen = pyte.Screen(120, 80)
        self._stream = pyte.ByteStream(self.screen)

    def lines(self):
        with suppress(OSError):  # the program has ended
            while select.select([self.master], [], [], 0)[0]:
                self._stream.feed(os.read(self.master, 65536))
        return [line.rstrip() for line in self.screen.display if line.strip()]

    def line_with(self, text):
        return until(lambda: next((line for line in self.lines() if text in line), None))

    def type(self, keys):
        os.write(self.master, keys)


@contextmanager
def on_a_terminal(project, *args, stdout=None):
    master, slave = pty.openpty()
    termios.tcsetwinsize(slave, (80, 120))
    env = project.env | {"TERM": "xterm", "LANG": "C.UTF-8"}
    argv = ["setsid", "--ctty", BIN / "gatekeeper", *args]
    streams = {"stdin": slave, "stdout": stdout or slave, "stderr": slave}
    with subprocess.Popen(argv, cwd=project.root, env=env, **streams) as process:
        os.close(slave)
        try:
            yield process, Terminal(master)
        finally:
            process.kill()
            os.close(master)


def test_a_terminal_shows_the_stage_live_and_ctrl_c_tells_what_is_settled(project):
    tiny.set_up(project).write("shop.py", tiny.SOURCE + SLOW)
    with on_a_terminal(project, "verify") as (process, terminal):
        live = terminal.line_with("on the patched tree")
        assert not live.startswith("...")
        until(lambda: terminal.line_with("on the patched tree") != live)  # it moves while nothing happens
        terminal.type(b"\x03")
        terminal.line_with("interrupted: ")
        assert process.wait(60) == 130
        assert [line for line in terminal.lines() if "^C" not in line] == [
            "... running 1 scenario on the baseline, twice",
            "... running 1 scenario on the patched tree",
            "settled so far:",
            "  1 of 1 scenario matched gold on the baseline",
            "interrupted: stopped before the end. Run it again to go on.",
        ]
        assert not terminal.screen.cursor.hidden


def test_live_progress_leaves_stdout_to_the_result(project):
    with on_a_terminal(tiny.set_up(project), "check", "--json", stdout=subprocess.PIPE) as (
        process,
        terminal,
    ):
        assert json.loads(process.stdout.read())["verdict"] == "clean"
        assert terminal.lines() == ["... running 1 scenario"]


def test_live_progress_makes_way_for_a_question(project, endpoint):
    endpoint.script = [f"shop.py\n```python\n{tiny.RIGHT}```\n"]
    tiny.set_up(project).env |= endpoint.env
    with on_a_terminal(project, "loop", "shop.py", "--review", "--goal", "rename", "--steps", "1") as (
        process,
        terminal,
    ):
        terminal.line_with("[y]es")
        assert terminal.lines()[-1].endswith("[q]uit:")
        terminal.type(b"y\n")
        terminal.line_with("1 step landed")
        assert process.wait(60) == 0
        assert any(line.startswith("... step 1 of 1") for line in terminal.lines())


def test_a_pipe_gets_plain_lines_and_rich_is_not_loaded(project, endpoint):
    endpoint.script = [f"shop.py\n```python\n{tiny.WRONG}```\n"]
    env = endpoint.env | {"PYTHONPROFILEIMPORTTIME": "1", "TERM": "xterm"}
    ran = tiny.set_up(project).run("propose", "shop.py", "--goal", "tidy", "--attempts", "1", env=env)
    assert "\n... running 1 scenario on the patched tree\n" in ran.err and "\x1b" not in ran.err
    imported = {line.rpartition("|")[2].strip() for line in ran.err.splitlines()}
    assert "httpx" in imported and "rich" not in imported


def test_an_interrupted_check_names_the_scenarios_that_differ_so_far(project):
    """On one processor four run at a time, so the last starts only when the quick ones are both done."""
    word = uuid.uuid4().hex
    for name in "abcdef":
        project.write(f"{name}.sh", "echo 1")
    project.record([{"name": name, "argv": ["sh", f"{name}.sh"], "timeout_sec": 600} for name in "abcdef"])
    project.write("b.sh", "echo 2")
    for name in "cde":
        project.write(f"{name}.sh", "sleep 600")
    project.write("f.sh", f"sh -c 'sleep 600; : {word}'")
    project.launcher = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    with interrupting(project, "check") as stop_at:
        until(lambda: is_running(word))
        assert stop_at("running")["settled"] == [
            "1 of 6 scenarios matched gold on the working tree",
            "not matching gold on the working tree: b",
        ]


def is_running(word):
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if word.encode() in path.read_bytes():
                return True
    return False


def test_an_interrupted_search_tells_of_the_last_draft_alone(project, endpoint):
    slow = tiny.SOURCE.replace(
        "    total =", "    if count != 2:\n        import time\n        time.sleep(600)\n    total ="
    )
    endpoint.script = [f"shop.py\n```python\n{source}```\n" for source in (tiny.WRONG, slow)]
    tiny.set_up(project).env |= endpoint.env
    with interrupting(project, "propose", "shop.py", "--goal", "tidy") as stop_at:
        result = stop_at("comparing old and new")
    receipt = project.run("log", "--json").json["receipts"][0]["id"]
    assert (result["verdict"], result["evidence"]) == ("interrupted", None)
    assert result["settled"][:3] == [
        "1 of 1 scenario matched gold on the baseline",
        f"attempt 1: drift (drift); see it with: gatekeeper show {receipt}",
        "1 of 1 scenario matched gold on the patched tree",
    ]
    assert result["settled"][3].startswith("derived inputs on which old and new agreed")
