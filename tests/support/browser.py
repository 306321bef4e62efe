"""A real browser, and what every page must be like in it."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

PHONE, DESK = {"width": 390, "height": 800}, {"width": 1280, "height": 800}
# Another name for the loopback address. A browser does not trust it as it does 127.0.0.1.
PLAIN_HOST = "gate.test"
_RULES = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]


@contextmanager
def browsing():
    """A page. It fails the test if a script breaks, or if anything is loaded from another host or is blocked."""
    if not shutil.which("chromium"):
        pytest.skip("needs chromium; .ci/programs installs it")
    problems = []

    def on_request(request):
        if urlsplit(request.url).hostname not in (None, "127.0.0.1", PLAIN_HOST):
            problems.append(request.url)

    def on_message(message):
        if not message.text.startswith("Failed to load resource"):  # as for each error page
            problems.append(message.text)

    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        flags = [f"--host-resolver-rules=MAP {PLAIN_HOST} 127.0.0.1", "--no-proxy-server"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        context = browser.new_context(viewport=DESK, permissions=["clipboard-read", "clipboard-write"])
        context.set_default_timeout(120_000)
        context.on("request", on_request)
        context.on("console", on_message)
        context.on("weberror", lambda error: problems.append(error.error))
        yield context.new_page()
    assert not problems, problems


def assert_usable(page, picture):
    """By axe's rules, wide and light, and narrow and dark; and by keyboard. Leaves screenshots named `picture`."""
    for name, size, scheme in (("phone", PHONE, "dark"), ("desk", DESK, "light")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        page.screenshot(path=f"{picture}-{name}.png", full_page=True, caret="initial")
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        found = Axe().run(page, options={"runOnly": _RULES, "resultTypes": ["violations"]})
        assert not found.violations_count, found.generate_report()
    controls = page.locator("a, button, input, select, textarea, summary").filter(visible=True)
    controls.evaluate_all("all => window.unreached = new Set(all)")
    for _ in range(controls.count() + 2):
        page.keyboard.press("Tab")
        page.evaluate("unreached.delete(document.querySelector(':focus-visible'))")
    assert page.evaluate("[...unreached].map(each => each.outerHTML)") == []


def tab_to(page, control):
    for _ in range(100):
        if control.evaluate("each => each === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {control}")
