"""The pages, in a real browser. The screenshots are left in the test's temporary folder."""

import base64
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from gatekeeper.service.run_pages import PAGE_SIZE
from tests.conftest import GitProject
from tests.service.serving import TOKEN, serving, settings
from tests.support import advice, tiny
from tests.support.browser import PHONE, PLAIN_HOST, assert_usable, browsing, tab_to
from tests.support.orders import random_key
from tests.support.tiny import commit_on

MARKUP = "<img src=x onerror=alert(1)>"
SELECTION = "getSelection().toString()"


@pytest.fixture
def page():
    with browsing() as page:
        yield page


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    project = tiny.set_up(GitProject(folder / "repo", folder / "home"))
    with serving(folder, settings(project)) as api:
        api.project = project
        yield api


@pytest.fixture
def idle(project, tmp_path):
    """A service whose runs stay queued."""
    repos = f"{tiny.set_up(project).root},{tmp_path / 'other'}"
    with serving(tmp_path, settings(project, repos=repos, max_queue=60), "--no-worker") as api:
        yield api


def sign_in(page, address):
    page.goto(address)
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def press(page, role, name):
    tab_to(page, page.get_by_role(role, name=name))
    page.keyboard.press("Enter")


def copied(page, api, button):
    page.get_by_role("button", name=button).click()
    expect(page.get_by_role("status")).to_have_text("copied")
    reader = page.context.new_page()
    reader.goto(f"{api.url}/healthz")
    text = reader.evaluate("navigator.clipboard.readText()")
    reader.close()
    return text


def test_a_run_is_reviewed_from_start_to_end_by_keyboard(api, page, tmp_path):
    tiny.commit_on(api.project, "topic", f'{tiny.WRONG}print("{MARKUP}")\n')
    page.goto(f"{api.url}/new?base=main")
    expect(page.get_by_label("Token")).to_be_focused()
    page.keyboard.type("wrong\n")
    expect(page.locator("main")).to_contain_text("That is not the token")
    assert_usable(page, tmp_path / "sign-in")
    tab_to(page, page.get_by_label("Token"))
    page.keyboard.type(f"{TOKEN}\n")

    expect(page.get_by_label("Base")).to_have_value("main")
    tab_to(page, page.get_by_label("Branch, tag or commit"))
    page.keyboard.type(f'"{MARKUP}\u3000\n')
    expect(page.locator("#ref-help")).to_contain_text("must be the plain name")
    expect(page.locator("#ref")).to_have_value(f'"{MARKUP}\u3000')
    assert_usable(page, tmp_path / "form")
    tab_to(page, page.locator("#ref"))
    page.keyboard.type("topic\n")

    expect(page.locator("h1")).to_have_text("drift")
    expect(page.locator("article")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0
    assert_usable(page, tmp_path / "drift")

    for source, word in ((tiny.UNPROVEN, "unproven"), (tiny.RIGHT, "accepted")):
        tiny.commit_on(api.project, "topic", source)
        press(page, "link", "Run again")
        expect(page.locator("#ref")).to_have_value("topic")
        press(page, "button", "Start the run")
        expect(page.locator("h1")).to_have_text(word)
        assert_usable(page, tmp_path / word)

    press(page, "link", "Gatekeeper")
    page.get_by_role("searchbox").fill("topic")
    expect(page.locator(".word").nth(2)).to_have_text("drift")
    assert_usable(page, tmp_path / "list")
    page.get_by_label("Status").select_option("unproven")
    press(page, "button", "Filter")
    expect(page.locator(".word")).to_have_text(["unproven"])
    press(page, "button", "Sign out")
    expect(page.locator("h1")).to_have_text("Sign in")
    assert page.context.cookies() == []


def test_gaps_are_waived_on_the_page(api, page, tmp_path):
    tiny.commit_on(api.project, "unseen", tiny.UNPROVEN)
    first = api.finished(api.queue(kind="verify", ref="unseen"))
    gaps = [gap["id"] for gap in first["verdict"]["evidence"]["files"][0]["gaps"]]
    key = random_key("sk-proj-", 48)
    sign_in(page, f"{api.url}/runs/{first['id']}")
    expect(page.locator(".banner")).not_to_contain_text("--waive")
    for some, word in ((gaps[:1], "unproven"), (gaps[1:], "accepted")):
        for gap in some:
            page.locator("article", has_text=gap).get_by_text("Waive it").click()
            page.locator("article", has_text=gap).get_by_label("Why").fill(f'"dead" {MARKUP} {key}')
        assert_usable(page, tmp_path / "waiving")
        with page.expect_navigation():
            page.get_by_role("button", name="Judge again").first.click()
        expect(page.locator("h1")).to_have_text(word)
        expect(page.locator("article.waived").first).to_contain_text(f'"dead" {MARKUP}')
    last = api.get("/v1/runs").json()["runs"][0]
    assert (last["verdict"]["reason"], list(last["request"]["waivers"])) == ("waived", gaps)
    assert key not in str(last)
    page.get_by_role("link", name="Run again").click()
    expect(page.get_by_label("Waive gap")).to_have_count(len(gaps))


def test_a_refresh_keeps_the_scroll_position_the_selection_and_the_focus(project, endpoint, page, tmp_path):
    may_answer = threading.Event()
    endpoint.script = [lambda: may_answer.wait(180) and f"shop.py\n```python\n{tiny.RIGHT}```\n"]
    with serving(tmp_path, settings(tiny.set_up(project)) | endpoint.env) as api:
        sign_in(page, api.url)
        page.get_by_role("link", name="Start one").click()
        page.get_by_role("link", name="Propose a step").click()
        page.get_by_label("File").fill("shop.py")
        page.get_by_label("Goal").fill("rename total\nto cost")
        assert_usable(page, tmp_path / "propose")
        page.get_by_role("button", name="Start the run").click()
        line = page.locator("#progress li", has_text="drafting with scripted")
        expect(line).to_be_visible()
        assert_usable(page, tmp_path / "running")

        page.set_viewport_size(PHONE | {"height": 300})
        page.get_by_role("link", name="As JSON").focus()
        page.evaluate("scrollTo(0, 200)")
        line.evaluate("each => getSelection().selectAllChildren(each)")
        selected = page.evaluate(SELECTION)
        place = page.locator("#asked").bounding_box()
        may_answer.set()
        expect(page.locator("h1")).to_have_text("accepted")
        expect(page.get_by_role("status")).to_contain_text("accepted: propose shop.py")
        assert page.evaluate(SELECTION) == selected != ""
        assert page.locator("#asked").bounding_box()["y"] == pytest.approx(place["y"], abs=1)
        expect(page.get_by_role("link", name="As JSON")).to_be_focused()

        patched = page.locator("main").inner_html()
        page.reload()
        assert page.locator("main").inner_html() == patched
        assert "rename total\nto cost" in endpoint.prompts[0]


def test_the_list_is_filtered_and_paged_and_stays_put_as_runs_arrive(idle, page):
    refs = [f"topic-{number}" for number in range(2 * PAGE_SIZE + 2)]
    idle.queue(kind="verify", repo="other", ref="größe&50%+#_")
    for ref in refs:
        idle.queue(kind="verify", ref=ref)
    titles = [f"verify {ref}" for ref in reversed(refs)]
    listed = page.locator("#runs a")
    sign_in(page, f"{idle.url}/?repo=repo")
    for link, start in (("Older", 1), ("Older", 2), ("Newer", 1), ("Newer", 0)):
        page.get_by_role("link", name=link).click()
        expect(listed).to_have_text(titles[start * PAGE_SIZE :][:PAGE_SIZE])
    expect(page.get_by_role("link", name="Newer")).to_have_count(0)

    page.get_by_role("searchbox").fill("half typed")
    watched = listed.nth(12)
    watched.evaluate("each => { each.scrollIntoView(); getSelection().selectAllChildren(each) }")
    place = watched.bounding_box()
    idle.queue(kind="verify", ref="late")
    expect(listed.first).to_have_text("verify late")
    assert (page.evaluate(SELECTION), listed.nth(13).bounding_box()) == (
        titles[12],
        pytest.approx(place, abs=1),
    )
    expect(page.get_by_role("searchbox")).to_have_value("half typed")

    page.get_by_label("Repo").select_option("")
    for words, found in (("%+#_", ["verify größe&50%+#_"]), ("TOPIC-51 verify", titles[:1]), (MARKUP, [])):
        page.get_by_role("searchbox").fill(words)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        expect(listed).to_have_text(found)
        expect(page.get_by_role("searchbox")).to_have_value(words)

    page.context.clear_cookies()
    expect(page.get_by_role("alert")).to_contain_text("signed out")


@pytest.mark.parametrize(
    ("header", "host", "button"),
    [
        ("# caf\u00e9 \\xe9\r\n".encode(), "127.0.0.1", "Copy the diff"),
        ("# caf\u00e9 \\xe9\r\n".encode(), PLAIN_HOST, "Copy the diff"),
        (b"# coding: latin-1\r\n# caf\xe9 \\xe9\r\n", "127.0.0.1", "Copy as a command"),
    ],
    ids=["CRLF", "CRLF over plain HTTP", "not UTF-8"],
)
def test_a_diff_that_is_downloaded_or_copied_applies_byte_for_byte(
    project, page, tmp_path, header, host, button
):
    old, new = (header + line + b"\r\nprint(4)" for line in (b"", b"\t# \x0c "))
    project.write("app/shop.py", old)
    project.write("app/oracles/scenarios.json", '[{"name": "one", "argv": ["python", "shop.py"]}]')
    assert project.run("record", cwd="app").code == 0
    project.commit()
    tiny.commit_on(project, "topic", {"app/shop.py": new.replace(b"4", b"5"), "app/added.txt": "new\n"})

    def assert_applies(command, stdin=b""):
        subprocess.run(command, shell=True, input=stdin, cwd=project.root, env=project.env, check=True)
        project.git("add", "-A")
        assert project.git("diff", "--cached", "--name-only", "topic") == ""
        project.git("reset", "-q", "--hard")

    with serving(tmp_path, settings(project, repos=f"{project.root}#app")) as api:
        run = api.finished(api.queue(kind="verify", ref="topic"))
        sign_in(page, f"{api.url.replace('127.0.0.1', host)}/runs/{run['id']}")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the diff").click()
        diff = download.value.path().read_bytes()
        apply, _, name = page.locator("#change p code").inner_text().rpartition(" ")
        assert name == download.value.suggested_filename
        assert_applies(apply, diff)
        text = copied(page, api, button)
    if button == "Copy the diff":
        assert text.encode() == diff == run["verdict"]["diff"].encode()
    else:
        assert_applies(text)
        assert base64.b64decode(run["verdict"]["diff_base64"]) == diff


def test_a_diff_that_lost_a_secret_is_shown_but_not_offered(api, page):
    key = random_key("sk-proj-", 48)
    tiny.commit_on(api.project, "leak", f'{tiny.WRONG}api_key = "{key}"\n')
    run = api.finished(api.queue(kind="verify", ref="leak"))["id"]
    sign_in(page, f"{api.url}/runs/{run}")
    expect(page.locator("#change")).to_contain_text("<withheld")
    assert key not in page.content()
    assert page.locator("#change button, #change a").count() == 0
    assert api.get(f"/runs/{run}/diff").json()["reason"] == "no-diff"


def test_an_error_is_a_page_for_a_browser_and_json_for_the_api(api, page, tmp_path):
    sign_in(page, api.url)
    for path, code, said in [
        ("/runs/0", 404, "no such run"),
        ("/?status=other", 422, "status"),
        ("/?q=%00", 422, "q"),
        ("/sign-out", 405, "Not Allowed"),
        ("/a/b/c", 404, "nothing at this address"),
    ]:
        assert page.goto(api.url + path).status == code
        expect(page.locator(".banner")).to_contain_text(said)
        assert api.get(path).json()["verdict"] == "usage"
    assert_usable(page, tmp_path / "error")
    page.get_by_role("link", name="Go to the runs").click()
    expect(page.locator("h1")).to_have_text("Runs")
    assert page.goto(f"{api.url}/v1/runs/0").json()["reason"] == "no-run"


def test_the_reference_has_every_route_and_object(api, page, tmp_path):
    sign_in(page, f"{api.url}/docs")
    described = api.get("/openapi.json").json()
    routes = [
        f"{method.upper()} {path}" for path, methods in described["paths"].items() for method in methods
    ]
    expect(page.locator("h3")).to_have_text([*routes, *described["components"]["schemas"]])
    expect(page.locator("#Verify")).to_contain_text("allow_unproven")
    assert_usable(page, tmp_path / "docs")


@contextmanager
def another_site(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.parametrize("host", ["127.0.0.1", PLAIN_HOST])
def test_another_sites_form_does_nothing(idle, page, tmp_path, host):
    """That site is on another port of the same host, so the browser does send the cookie."""
    ours = idle.url.replace("127.0.0.1", host)
    sign_in(page, ours)
    fields = (
        '<input name="kind" value="verify"><input name="repo" value="repo"><input name="ref" value="main">'
    )
    with another_site(tmp_path) as theirs:
        for path, code in (("/new", 403), ("/sign-out", 403), ("/v1/runs", 401)):
            (tmp_path / f"{code}.html").write_text(
                f'<form method="post" action="{ours}{path}">{fields}</form>'
            )
            page.goto(f"{theirs.replace('127.0.0.1', host)}/{code}.html?{path}")
            with page.expect_navigation() as answer:
                page.evaluate("document.forms[0].submit()")
            assert answer.value.status == code
    assert idle.get("/v1/runs").json()["runs"] == []
    page.goto(f"{ours}/new?ref=main")
    page.get_by_role("button", name="Start the run").click()
    expect(page.locator("h1")).to_have_text("queued")


def test_the_pages_advice_alone_takes_a_drifting_and_an_unproven_branch_to_green(page, sandboxed, tmp_path):
    shop = advice.set_up(sandboxed)

    def judge(branch, heading):
        page.goto(f"{api.url}/runs/{api.queue(kind='verify', ref=branch)}")
        expect(page.get_by_role("heading", level=1)).to_have_text(heading, timeout=180_000)

    def land(command, branch):
        shop.git("switch", "-q", branch)
        advice.paste(shop, advice.command_in(advice.paste(shop, command), "git switch"))
        advice.paste(shop, "git switch main && git merge -")
        advice.paste(shop, f"git switch {branch} && git merge --no-edit main && git switch main")

    with serving(tmp_path, settings(shop, data=tmp_path / "data")) as api:
        sign_in(page, api.url)
        commit_on(shop, "tidy", advice.edited(advice.HARMLESS, advice.SLIP))
        judge("tidy", "drift")
        expect(page.get_by_text("shop.py:8, in price")).to_be_visible()
        expect(page.get_by_text("not at fault for this drift").first).to_be_visible()
        assert advice.paste(shop, copied(page, api, "Copy it as commands, to run")).endswith("0.00\n")
        land(copied(page, api, "Copy it as a command that adds it"), "tidy")
        commit_on(shop, "tidy", advice.edited(advice.HARMLESS))
        judge("tidy", "accepted")

        commit_on(shop, "greet", advice.edited(advice.UNSEEN))
        judge("greet", "unproven")
        expect(page.get_by_text('13 | return f"Hello, {name}"')).to_be_visible()
        land(copied(page, api, "Copy it as a command").replace("COMMAND", "python shop.py test 1"), "greet")
        judge("greet", "accepted")
