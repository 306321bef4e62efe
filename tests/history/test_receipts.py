import json
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest

from gatekeeper.core import limits
from gatekeeper.core.reasons import Reason
from gatekeeper.core.receipt import Receipt
from gatekeeper.core.results import Judgement
from gatekeeper.core.verdict import (
    Difference,
    Drift,
    Evidence,
    FileEvidence,
    Gap,
    GatekeeperError,
    Status,
    Verdict,
)
from gatekeeper.history import receipts
from gatekeeper.oracle.project import Project
from gatekeeper.report.html import receipt_page
from tests.support.orders import WRONG

VERDICT = Verdict(
    Status.UNPROVEN,
    Reason.NOT_RUN,
    "<script>",
    diff=b"--- a/m.py\n+++ b/m.py\n@@ -4,2 +4,3 @@\n same\n--- a/old\n+<img src=x>\xe9\n+fine\n",
    drift=(Drift("one", (Difference("stdout", "its stdout", ("-a",)),), scenario={"argv": ["x"]}),),
    evidence=Evidence(1, 0, 2, (FileEvidence("m.py", True, gaps=(Gap(Reason.NOT_RUN, "never ran", 5),)),)),
)


@pytest.fixture
def found(project):
    project.scenarios([])
    return Project.find(project.root)


def keep(found, **more):
    return receipts.keep(found, Receipt(Judgement(VERDICT), "verify", "m.py", 1.0, **more))


def test_a_receipt_gives_back_the_same_verdict(found):
    name = keep(found).receipt
    assert receipts.find(found.repo, name[:4]).verdict == VERDICT


def test_the_oldest_are_dropped_at_the_bound(found, monkeypatch):
    monkeypatch.setattr(limits, "RECEIPTS_BYTES", 25_000)
    names = [keep(found, reply="x" * 10_000).receipt for _ in range(4)]
    assert [receipt.id for receipt in receipts.newest_first(found.repo)] == [names[3], names[2]]


def test_later_fields_are_passed_over_and_a_later_format_is_named(found):
    keep(found)
    [path] = (found.repo.git_dir / "gatekeeper/receipts").iterdir()
    data = json.loads(path.read_text())
    path.write_text(json.dumps({**data, "added_later": 1}))
    assert receipts.find(found.repo, None).target == "m.py"
    for text, said in ((json.dumps({**data, "format": 2}), "format 2"), ("{", "can't be read")):
        path.write_text(text)
        assert list(receipts.newest_first(found.repo)) == []
        with pytest.raises(GatekeeperError, match=said):
            receipts.find(found.repo, None)


def test_a_reason_from_a_later_version_is_listed_and_shown(project, found):
    keep(found)
    [path] = (found.repo.git_dir / "gatekeeper/receipts").iterdir()
    path.write_text(path.read_text().replace("not-run", "from-the-future"))
    result = project.run("show", "--json").json["receipt"]["result"]
    assert result["reason"] == result["evidence"]["files"][0]["gaps"][0]["reason"] == "from-the-future"
    assert "from-the-future" in project.run("log").out


def test_a_receipt_that_cannot_be_written_costs_only_a_warning(found):
    (found.repo.git_dir / "gatekeeper").write_text("")
    assert "no receipt was kept" in keep(found).verdict.warnings[0]


def test_the_page_marks_each_line_and_runs_nothing():
    page = receipt_page(
        Receipt(Judgement(VERDICT), "verify", "m.py", 1.0, goal="<a href=x>", reply="</pre><iframe>")
    )
    tags = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.add(tag)
    parser.feed(page)
    assert not tags & {"script", "img", "a", "iframe", "link"}
    page = receipt_page(Receipt(Judgement(replace(VERDICT, drift=())), "verify", "m.py", 1.0))
    rows = [row for row in page.split("\n") if row.startswith(('<tr class="added', '<tr class="removed'))]
    assert [row.removesuffix("</tr>").rpartition(">")[2] for row in rows] == [
        "no gap on this line",
        "never ran",
        "no gap on this line",
    ]


def test_log_and_show_give_the_exact_prompt_and_reply(orders, endpoint):
    endpoint.script = ["\x1b[2Jno", WRONG]
    orders.run("propose", "orders.py", "--attempts", "2", env=endpoint.env)
    last, first = orders.run("log", "--json").json["receipts"]
    assert (first["verdict"], last["verdict"]) == ("refused", "drift")
    receipt = orders.run("show", "--json").json["receipt"]
    assert (receipt["prompt"], receipt["reply"], receipt["drafter"]) == (
        endpoint.prompts[1],
        WRONG,
        "scripted",
    )
    assert receipt["result"]["drift"][0]["name"] == "office"
    assert "\\x1b[2Jno" in orders.run("show", first["id"]).out
    assert "behaviour drifts" in Path(orders.run("show", "--html", "--json").json["html"]).read_text()
