"""The pages that the command line writes, in a real browser. Screenshots are left in the temporary folder."""

from pathlib import Path

from playwright.sync_api import expect

from gatekeeper.core.reasons import Reason
from gatekeeper.core.receipt import Receipt
from gatekeeper.core.results import Judgement
from gatekeeper.core.verdict import Difference, Drift, Evidence, FileEvidence, Gap, GapWaiver, Status, Verdict
from gatekeeper.report.html import receipt_page
from tests.support.browser import assert_usable, browsing, tab_to
from tests.support.orders import SOURCE

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_receipt_and_the_strength_page_are_usable(orders, tmp_path):
    def open_page(*command):
        page.goto(Path(orders.run(*command, "--html", "--json").json["html"]).as_uri())

    with browsing() as page:
        open_page("strength")
        expect(page.locator("tr.removed").first).to_contain_text("no")
        assert_usable(page, tmp_path / "strength")

        orders.write("orders.py", SOURCE.replace(">= BULK", "> BULK"))
        assert orders.run("verify").code == 3
        open_page("show")
        expect(page.locator("article h3")).to_contain_text(['scenario "office" changed'])
        assert_usable(page, tmp_path / "drift")


def test_each_drift_and_each_gap_is_a_block_of_its_own(tmp_path):
    difference = Difference("stdout", "stdout", ("- " + "long" * 80, f"+ {MARKUP}"))
    scenario = {"name": "found", "argv": ["tool", MARKUP]}
    first = Drift(
        "plain", (difference,), "derived", cause="the clock", scenario=scenario, test="def test(): ..."
    )
    drift = (first, *(Drift(f"other {number}", (difference,)) for number in range(6)))
    gaps = (
        Gap(Reason.NOT_RUN, "line 2 never ran", 2, id="0a1b", function="f", advice=f"Add {MARKUP}."),
        Gap(Reason.NOT_RUN, "line 9 never ran", 9, id="2c3d", waiver=GapWaiver("it is dead", "keeper")),
    )
    evidence = Evidence(2, 0, 40, (FileEvidence("m.py", ran=True, gaps=gaps),))
    verdict = Verdict(Status.DRIFT, Reason.DRIFT, MARKUP, b"", drift, evidence, warnings=("a mask is broad",))
    file = tmp_path / "receipt.html"
    file.write_text(receipt_page(Receipt(Judgement(verdict), "verify", "m.py", 1.0, reply=MARKUP)))
    with browsing() as page:
        page.goto(file.as_uri())
        blocks = page.locator("article")
        for text in ("plain", "the clock", f"+ {MARKUP}", '"name": "found"', "def test()"):
            expect(blocks.first).to_contain_text(text)
        for text in ("m.py, in f", "line 2 never ran", f"Add {MARKUP}.", "0a1b"):
            expect(blocks.nth(7)).to_contain_text(text)
        expect(blocks.nth(8)).to_contain_text("waived by keeper")
        expect(blocks.filter(visible=True)).to_have_count(7)
        tab_to(page, page.get_by_text("2 more"))
        page.keyboard.press("Enter")
        expect(blocks.filter(visible=True)).to_have_count(9)
        assert page.locator("img").count() == 0
        assert_usable(page, tmp_path / "blocks")
