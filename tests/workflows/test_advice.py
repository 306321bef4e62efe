"""Following a verdict's own words, with no knowledge of the code, leads to green."""

import json
import re
import subprocess
from random import Random

import pytest

from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.shell_form import as_shell
from tests.support.advice import HARMLESS, SLIP, UNSEEN, command_in, edited, paste, set_up


@pytest.fixture
def shop(sandboxed):
    return set_up(sandboxed)


def test_drift_on_a_branch_names_its_input_and_its_function_and_can_be_kept(shop):
    base = shop.git("rev-parse", "HEAD").strip()
    shop.git("switch", "-c", "tidy")
    shop.write("shop.py", edited(HARMLESS, SLIP))
    shop.commit()
    head = shop.git("rev-parse", "HEAD").strip()
    said = shop.run("verify", "--base", "main", "--head", "tidy").out
    assert f"judged: {head[:10]} against {base[:10]}: shop.py" in said
    assert re.findall("at fault: (.*)", said) == ["shop.py:8, in price"]
    assert "land on the base first" in said
    assert paste(shop, re.search(r"(?s)\(export HOME.*?\)\n", said)[0]).endswith("refund\n")

    added = paste(shop, command_in(said, "gatekeeper add"))
    paste(shop, command_in(added, "git switch"))
    paste(shop, "git switch main && git merge - && git switch tidy && git merge --no-edit main")
    assert shop.run("verify", "--base", "main", "--json").json["reason"] == "drift"

    shop.write("shop.py", edited(HARMLESS))
    assert shop.run("verify", "--base", "main").code == 0


def test_a_new_helper_and_its_constant_share_the_fault_of_their_caller(shop):
    constant = ("import hashlib, sys\n", "import hashlib, sys\nLEAST = 1\n")
    helper = ("def greeting(", "def is_refund(cents):\n    return cents < LEAST\n\ndef greeting(")
    shop.write("shop.py", edited(HARMLESS, ("cents < 0", "is_refund(cents)"), helper, constant))
    [drift] = shop.run("verify", "--json").json["drift"]
    assert [each["function"] for each in drift["at_fault"]] == ["price", "is_refund", None]


def test_a_gap_quotes_the_code_and_its_advice_closes_it(shop):
    shop.write("shop.py", edited(UNSEEN))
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
    shop.write("shop.py", edited(SLIP))  # the patch is applied in the meantime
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


def test_add_takes_steps_and_pins_the_clock_where_it_matters(shop):
    note = ["sh", "-c", "date +%F >> ~/notes"]
    typed = ["--", *note, "--then", *note, "--then", "sh", "-c", "cat ~/notes"]
    said = shop.run("add", "--json", *typed).json
    assert not said["warnings"]
    assert json.loads(shop.read(f"oracles/cli/{said['added'][0]}.json"))["stdout"] == "2024-11-13\n" * 2
    assert shop.run("add", "--json", *typed).json["reason"] == "nothing-added"
    assert shop.run("add", "--", "python", "shop.py", "milk", "1").code == 0
    assert "clock" not in json.loads(shop.read("oracles/scenarios.json"))[-1]
    assert shop.run("add", "--", "--then").code == 2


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
