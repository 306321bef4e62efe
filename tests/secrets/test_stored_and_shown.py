import json
import os

import pytest

from gatekeeper.core.reasons import Reason
from gatekeeper.core.receipt import Receipt
from gatekeeper.core.results import Judgement, ReviewResult
from gatekeeper.core.verdict import Difference, Drift, Status, Verdict
from gatekeeper.report.data import as_data
from gatekeeper.report.html import receipt_page
from gatekeeper.report.junit import as_junit
from gatekeeper.report.markdown import as_markdown
from gatekeeper.report.notes import as_notes
from gatekeeper.secrets.own import own_secrets
from gatekeeper.secrets.redaction import Redactor
from tests.support.orders import random_key

TOKEN = random_key("", 33)
SCENARIO = {"name": "plain", "argv": ["python3", "m.py"]}
PROGRAM = "import os\nprint('start')\n"
PRINTS = "print('start', os.environ['SERVICE_TOKEN'])"


@pytest.fixture
def passing(project):
    """A project whose program is given a secret."""
    project.env["SERVICE_TOKEN"] = TOKEN
    project.write("oracles/gatekeeper.toml", 'pass_env = ["SERVICE_TOKEN"]\n')
    project.write("m.py", PROGRAM)
    project.record([SCENARIO])
    return project


def stored(folder):
    return "".join(path.read_text() for path in folder.rglob("*") if path.is_file())


def has_part_of(key, text):
    return any(key[at : at + 12] in text for at in range(len(key) - 11))


@pytest.mark.parametrize("padding", [0, 140], ids=["whole", "cut short"])
def test_a_secret_that_a_patch_prints_is_in_no_verdict_and_no_receipt(passing, padding):
    verdict = passing.judge("m.py", "print('start')", f"print('.' * {padding}, os.environ['SERVICE_TOKEN'])")
    assert verdict["verdict"] == "drift"
    assert "<withheld: the value of SERVICE_TOKEN>" in json.dumps(verdict["drift"])
    assert not has_part_of(TOKEN, json.dumps(verdict) + stored(passing.root / ".git/gatekeeper/receipts"))


def test_a_receipt_keeps_no_diff_with_a_key_in_it(passing):
    key = random_key("sk-", 41)
    verdict = passing.judge("m.py", "print('start')", f"print('begin')  # {key}")
    assert verdict["verdict"] == "drift"
    assert key not in stored(passing.root / ".git/gatekeeper/receipts")
    assert "the receipt does not keep it" in passing.run("show").out


def test_output_with_a_secret_is_not_recorded_until_it_is_masked(passing):
    passing.write("m.py", PROGRAM.replace("print('start')", PRINTS))
    checked = passing.run("check")
    refused = passing.run("record", "--update", "--reason", "logs")
    assert (checked.code, refused.code) == (Status.DRIFT, Status.NO_ORACLE)
    assert "its stdout holds a secret (the value of SERVICE_TOKEN)" in refused.out
    assert TOKEN not in checked.out + refused.out + stored(passing.root / "oracles")
    mask = "[[volatile]]\npattern = '(?<=start )\\w+'\nreason = 'a token'\n"
    passing.write("oracles/gatekeeper.toml", passing.read("oracles/gatekeeper.toml") + mask)
    assert passing.run("record", "--update", "--reason", "logs").code == 0
    assert TOKEN not in stored(passing.root / "oracles")


def test_a_vendors_key_in_a_written_file_is_not_recorded_unless_it_is_allowed(project):
    key = random_key("sk_" + "live_", 24)
    project.write("local.txt", f"{key}\n")
    project.write("m.py", "open('out.txt', 'w').write(open('local.txt').read())\n")
    project.scenarios([{**SCENARIO, "files": ["out.txt"]}])
    refused = project.run("record", "--json").json
    assert "its file out.txt holds a secret" in refused["message"]
    assert key not in json.dumps(refused) + stored(project.root / "oracles")
    project.write("oracles/gatekeeper.toml", "\n".join(refused["message"].split("\n")[1:4]))
    assert project.run("record").code == 0


def test_digests_ids_and_a_common_password_are_still_recorded(project):
    project.write(".env", "DB_PASSWORD=postgres\n")
    project.write("m.py", f"print('postgres', 'order_{random_key('', 25)}', '{os.urandom(20).hex()}')\n")
    project.record([SCENARIO])
    assert "postgres order_" in project.read("oracles/cli/plain.json")


def test_no_form_of_report_shows_a_secret(monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", TOKEN)
    drift = Drift("plain", (Difference("stdout", "stdout", (f"+ {TOKEN}",)),))
    diff = f"--- a/m.py\n+++ b/m.py\n@@ -1 +1 @@\n-x\n+{TOKEN}\n".encode()
    verdict = Verdict(Status.DRIFT, Reason.DRIFT, f"it said {TOKEN}", diff, (drift,))
    for report in (
        as_markdown(ReviewResult(verdict), True),
        as_junit(verdict),
        as_notes(ReviewResult(verdict)),
        receipt_page(Receipt(Judgement(verdict), "verify", "m.py", 1.0)),
    ):
        assert "withheld" in str(report)
        assert TOKEN not in str(report)


def test_escaped_values_and_private_keys_are_taken_out():
    redactor = Redactor(own_secrets([{"DB_PASSWORD": 'open "ses/ame"'}]))
    assert "ses" not in redactor.text(r'"open \"ses/ame\"" and open%20%22ses%2Fame%22')
    body = [random_key("", 64), random_key("", 63)]
    shown = redactor.text("\n+ ".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *body]))
    assert not any(has_part_of(line, shown) for line in body)


def test_a_commit_id_is_kept_though_a_variable_holds_it(monkeypatch):
    commit = os.urandom(20).hex()
    monkeypatch.setenv("CACHE_KEY", f"linux-{commit}")
    result = ReviewResult(Verdict(Status.DRIFT, Reason.DRIFT, "it drifts."), base=commit, first_drift=commit)
    assert as_data(result)["first_drift"] == commit
