import os
import signal
import time
from pathlib import Path

import pytest

from gatekeeper.workspace.child import Children
from tests.workspace.test_scratch_trees import eventually

MODULE = """\
import json, os, time
from gatekeeper.workspace.child import serve

heard = []

def task():
    heard.append(json.loads(os.read(0, 100)))
    os.write(0, json.dumps([heard, os.getpid(), os.getppid()]).encode() + b"\\n")
    time.sleep(600 * (heard[-1] == "linger"))

serve(task)
"""


@pytest.fixture
def children(tmp_path):
    (tmp_path / "echo.py").write_text(MODULE)
    made = Children("echo", {"PYTHONPATH": str(tmp_path)})
    yield made
    with made.one():
        pass


def ask(children, word, finished=True):
    with children.one() as child:
        child.send(word)
        answer = child.receive(time.monotonic() + 60)
        child.is_idle = finished
    return answer


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    except OSError:
        return True


def test_tasks_share_a_start_and_nothing_else(children):
    (first, _, parent), (second, _, same_parent) = ask(children, "one"), ask(children, "two")
    assert (first, second, parent) == (["one"], ["two"], same_parent)


def test_a_task_that_is_left_midway_is_killed(children):
    _, pid, parent = ask(children, "linger", finished=False)
    assert eventually(lambda: has_ended(pid) and has_ended(parent))
    assert ask(children, "next")[0] == ["next"]


def test_one_that_died_while_idle_is_replaced(children):
    parent = ask(children, "one")[2]
    os.killpg(parent, signal.SIGKILL)
    assert eventually(lambda: has_ended(parent))
    assert ask(children, "two")[0] == ["two"]
