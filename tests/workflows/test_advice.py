"""Following a verdict's own words, with no knowledge of the code, leads to green."""

import re
import subprocess
from random import Random

import pytest

from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.shell_form import as_shell

SHOP = """\
import hashlib, sys

def label(name):
    return name.strip().title()

def price(cents):
    if cents < 0:
        return "refund"
    return "%.2f" % (cents / 100)

def greeting(name):
    if hashlib.sha256(name.encode()).hexdigest().startswith("9f86d081"):
        return "Hello, " + name
    return "Hi"

print(greeting(sys.argv[1]), label(sys.argv[1]), price(int(sys.argv[2])))
"""
HARMLESS = ("    return name.strip().title()", "    stripped = name.strip()\n    return stripped.title()")
SLIP = ("cents < 0", "cents <= 0")
UNSEEN = ('"Hello, " + name', 'f"Hello, {name}"')


@pytest.fixture
def shop(sandboxed):
    sandboxed.write("shop.py", SHOP)
    sandboxed.record([{"name": "tea", "argv": ["python", "shop.py", "tea", "250"]}])
    return sandboxed


def edit(project, *edits):
    text = SHOP
    for old, new in edits:
        text = text.replace(old, new)
    project.write("shop.py", text)


def paste(project, command):
    done = subprocess.run(
        ["bash", "-c", command], cwd=project.root, env=project.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def command_in(text, start):
    return re.search(rf"(?m)^ +({start}.*)", text)[1]


def test_drift_on_a_branch_names_its_input_and_its_function_and_can_be_kept(shop):
    base = shop.git("rev-parse", "HEAD").strip()
    shop.git("switch", "-c", "tidy")
    edit(shop, HARMLESS, SLIP)
    shop.commit()
    head = shop.git("rev-parse", "HEAD").strip()
    said = shop.run("verify", "--base", "main", "--head", "tidy").out
    assert f"judged: {head[:10]} against {base[:10]}: shop.py" in said
    assert re.findall("at fault: (.*)", said) == ["shop.py:8, in price"]
    assert "land on the base first" in said
    assert paste(shop, re.search(r"(?s)\(export HOME.*?\)\n", said)[0]).endswith("refund\n")

    added = paste(shop, command_in(said, "gatekeeper add"))
    paste(shop, command_in(added, "git switch"))
    paste(shop, "git switch main && git merge more-scenarios && git switch tidy && git merge --no-edit main")
    assert shop.run("verify", "--base", "main", "--json").json["reason"] == "drift"

    edit(shop, HARMLESS)
    assert shop.run("verify", "--base", "main").code == 0


def test_a_gap_quotes_the_code_and_its_advice_closes_it(shop):
    edit(shop, UNSEEN)
    said = shop.run("verify", "--base", "HEAD").out
    assert '13 | return f"Hello, {name}"' in said
    added = paste(
        shop, command_in(said, "gatekeeper add .*COMMAND").replace("COMMAND", "python shop.py test 1")
    )
    paste(shop, command_in(added, "git add"))
    assert shop.run("verify", "--base", "HEAD", "--json").json["reason"] == "tested"
    assert UNSEEN[1] in shop.read("shop.py")


def test_add_takes_the_counterexample_of_the_last_verdict_once(shop):
    assert shop.judge("shop.py", *SLIP)["judged"]["files"] == ["shop.py"]
    edit(shop, SLIP)  # the patch is applied in the meantime
    [name] = shop.run("add", "--json").json["added"]
    assert "0.00" in shop.read(f"oracles/cli/{name}.json")
    assert shop.run("add", "--json").json["reason"] == "nothing-added"
    assert shop.run("check").code == 3


def test_add_keeps_the_inputs_that_closed_a_gap(shop):
    verdict = shop.judge("shop.py", '        return "refund"', '        return "re" + "fund"[:4]')
    assert verdict["evidence"]["closing_inputs"]
    names = shop.run("add", "--json").json["added"]
    assert any("refund" in shop.read(f"oracles/cli/{name}.json") for name in names)
    assert shop.run("check").code == 0


def test_a_message_spells_the_code_as_the_file_does(shop):
    verdict = shop.judge("shop.py", 'return "Hi"', 'return "Hi".replace("\\x00",  "")')
    messages = [gap["message"] for gap in verdict["evidence"]["files"][0]["gaps"]]
    assert any('`"Hi".replace("\\x00",  "")`' in message for message in messages)


def test_any_input_survives_being_pasted_and_leaves_the_project_alone(tmp_path):
    random = Random(0)
    (tmp_path / "project").mkdir()
    for _ in range(40):
        word, value, text = ("".join(random.choices("a '\"\\%$`-\n\t\r\x1b!é\u202e", k=5)) for _ in range(3))
        stdin = text.encode() + random.choice([b"", b"\0\xff7"])
        argv = ("sh", "-c", 'printf %s "$1$X"; tee made', "sh", word)
        command = as_shell(Scenario("a", argv, stdin, {"X": value}))
        assert command.replace("\n", "").isprintable()
        env = {"PATH": "/usr/bin:/bin", "TMPDIR": str(tmp_path)}
        done = subprocess.run(["bash", "-c", command], cwd=tmp_path / "project", env=env, capture_output=True)
        assert done.stdout == (word + value).encode() + stdin
    assert not list((tmp_path / "project").iterdir())
