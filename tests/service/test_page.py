"""The page, in a real browser. The screenshots are left in the test's temporary folder."""

import shutil
import threading

from playwright.sync_api import expect, sync_playwright

from tests.service.serving import TOKEN, need, serving, settings
from tests.support import tiny

MARKUP = "<img src=x onerror=alert(1)>"


def test_the_list_and_a_run_update_while_it_runs(project, endpoint, tmp_path):
    need("chromium")
    tiny.commit_on(tiny.set_up(project), "wrong", f'{tiny.WRONG}print("{MARKUP}")\n')
    tiny.commit_on(project, "unseen", tiny.UNPROVEN)
    may_answer, problems = threading.Event(), []
    endpoint.script = [lambda: may_answer.wait(180) and f"shop.py\n```python\n{tiny.RIGHT}```\n"]
    expect.set_options(timeout=120_000)
    with serving(tmp_path, settings(project) | endpoint.env) as api, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(http_credentials={"username": "anyone", "password": TOKEN})
        page.on("console", lambda message: problems.append(message.text))
        page.goto(api.url)
        expect(page.locator("main")).to_contain_text("There are none")

        api.queue(kind="verify", ref="wrong")
        api.queue(kind="verify", ref="unseen")
        api.queue(kind="propose", target="shop.py", goal="rename total")
        expect(page.locator(".word")).to_have_text(["running", "unproven", "drift"])
        page.screenshot(path=tmp_path / "list.png")

        page.get_by_text("propose shop.py").click()
        expect(page.locator("#progress")).to_contain_text("drafting with scripted")
        may_answer.set()
        expect(page.locator("h1")).to_have_text("accepted")
        expect(page.locator("tr.added").first).to_contain_text("cost = count * 3")

        page.get_by_role("link", name="Gatekeeper").click()
        page.get_by_text("verify unseen").click()
        expect(page.locator("td.gap").first).to_be_visible()
        page.screenshot(path=tmp_path / "unproven.png", full_page=True)

        page.go_back()
        page.set_viewport_size({"width": 420, "height": 800})
        page.emulate_media(color_scheme="dark")
        page.get_by_text("verify wrong").click()
        expect(page.locator("#found")).to_contain_text(MARKUP)
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 420
        page.screenshot(path=tmp_path / "drift.png", full_page=True)
    assert problems == []
