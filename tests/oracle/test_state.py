"""Scenarios with steps, files in the home folder, and databases."""

import base64
import json
import sqlite3

import pytest

from gatekeeper.oracle.databases import with_rows
from gatekeeper.workspace.stream import Stream

NOTES = """
    import pathlib, sys

    STORE = pathlib.Path.home() / ".notes"

    def add(notes, note):
        if note not in notes:
            notes.append(note)
        return notes

    notes = STORE.read_text().splitlines() if STORE.exists() else []
    if sys.argv[1] == "add":
        STORE.write_text("".join(f"{note}\\n" for note in add(notes, sys.argv[2])))
        print("added")
    else:
        print(*notes, sep="\\n")
"""
LEDGER = """
    import sqlite3, sys

    db = sqlite3.connect("ledger.db")
    db.execute("PRAGMA journal_mode = wal")
    db.execute("CREATE TABLE IF NOT EXISTS sums (name TEXT, cents INTEGER)")
    db.execute("INSERT INTO sums VALUES (?, ?)", (sys.argv[1], 250))
    db.commit()
"""


def step(*words):
    return {"argv": ["python", "notes.py", *words]}


ADD_THEN_LIST = {
    "name": "two",
    "steps": [step("add", "milk"), step("add", "tea"), step("list")],
    "files": ["~/.notes"],
}


def test_steps_share_a_home_and_each_has_its_result(either):
    either.write("notes.py", NOTES)
    either.record([ADD_THEN_LIST])
    gold = json.loads(either.read("oracles/cli/two.json"))
    assert gold["stdout"] == "milk\ntea\n"
    assert [each["stdout"] for each in gold["earlier_steps"]] == ["added\n", "added\n"]
    assert gold["files"] == {"~/.notes": {"content": "milk\ntea\n"}}
    assert either.run("check").code == 0

    either.write("notes.py", NOTES.replace('"added"', '"Added"'))
    ran = either.run("check")
    assert ran.code == 3
    assert "stdout of step 1" in ran.out


def test_editing_an_earlier_step_makes_the_gold_stale(project):
    project.write("notes.py", NOTES)
    project.record([ADD_THEN_LIST])
    project.scenarios([{**ADD_THEN_LIST, "steps": [step("add", "milk", "x"), *ADD_THEN_LIST["steps"][1:]]}])
    assert project.run("check", "--json").json["reason"] == "stale-gold"


def test_the_search_repeats_a_step(confined):
    confined.write("notes.py", NOTES)
    confined.record([ADD_THEN_LIST])
    old = "    if note not in notes:\n        notes.append(note)\n    return notes\n"
    assert (
        confined.judge("notes.py", old, "    return notes if note in notes else [*notes, note]\n")["verdict"]
        == "accepted"
    )

    verdict = confined.judge("notes.py", old, "    return [*notes, note]\n")
    assert verdict["reason"] == "counterexample"
    confined.record([ADD_THEN_LIST, verdict["drift"][0]["scenario"]])
    assert confined.judge("notes.py", old, "    return [*notes, note]\n")["reason"] == "drift"


def test_strength_counts_every_step(sandboxed):
    sandboxed.write("notes.py", NOTES)
    sandboxed.record([ADD_THEN_LIST])
    [file] = sandboxed.run("strength", "--json").json["files"]
    assert not [line for function in file["functions"] for line in function["lines_missed"]]


@pytest.mark.parametrize(
    ("scenario", "said"),
    [
        ({"steps": []}, '"steps" must be a list'),
        ({"steps": [step("list")], "argv": ["x"]}, 'both "steps" and "argv"'),
        ({"steps": [step("list"), {"args": ["x"]}]}, 'step 2: has the unknown key "args"'),
        ({"argv": ["x"], "clock": "tomorrow"}, '"clock" must be an ISO time'),
        ({"argv": ["x"], "seed": "1"}, '"seed" must be a whole number'),
        ({"argv": ["x"], "http": True}, '"http" must be "replay"'),
        ({"argv": ["x"], "http": [{"status": 7}]}, 'reply 1: "status" must be a status'),
    ],
)
def test_a_bad_key_is_named(project, scenario, said):
    project.scenarios([{"name": "a", **scenario}])
    ran = project.run("record")
    assert ran.code == 2
    assert said in ran.out + ran.err


def test_a_database_is_compared_by_its_rows(project):
    project.write("ledger.py", LEDGER)
    project.record([{"name": "a", "argv": ["python", "ledger.py", "tea"], "files": ["ledger.db"]}])
    assert "sums: ('tea', 250)" in project.read("oracles/cli/a.json")

    # Other bytes, and an exit that leaves the rows in the journal.
    detour = 'db.executescript("CREATE TABLE gone (x); DROP TABLE gone"); __import__("os")._exit(0)'
    project.write("ledger.py", LEDGER.replace("db.commit()", detour).replace("TEXT, ", "TEXT,   "))
    assert project.run("check").code == 0

    project.write("ledger.py", LEDGER.replace("250", "25"))
    assert "+ sums: ('tea', 25)" in project.run("check").out


def test_gold_that_holds_a_database_as_bytes_still_passes(project, tmp_path):
    with sqlite3.connect(tmp_path / "made.db") as db:
        db.execute("CREATE TABLE t (x)")
    data = (tmp_path / "made.db").read_bytes()
    project.write("seed.bin", data)
    argv = ["cp", "seed.bin", "out.db"]
    project.scenarios([{"name": "a", "argv": argv, "files": ["out.db"]}])
    files = {"out.db": {"content": "", "content_base64": base64.b64encode(data).decode()}}
    gold = {"name": "a", "argv": argv, "exit_code": 0, "stdout": "", "stderr": "", "files": files}
    project.write("oracles/cli/a.json", json.dumps(gold))
    assert project.run("check").code == 0


def test_a_damaged_database_stays_as_its_bytes():
    files = {"x.db": Stream(b"SQLite format 3\0" + bytes(range(256)) * 20)}
    assert with_rows(files) == files
