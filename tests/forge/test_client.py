import time
from contextlib import closing

import pytest

from gatekeeper.core.verdict import GatekeeperError
from gatekeeper.forge.client import Client, Forge
from gatekeeper.transport import http as network
from tests.support import github

SECONDARY = (403, {"x-ratelimit-remaining": "4000"}, "You have exceeded a secondary rate limit.")


@pytest.fixture
def hub():
    with github.serving() as server:
        yield server


@pytest.fixture
def client(hub):
    with closing(Client(Forge(hub.url, hub.url, github.TOKEN), github.REPO)) as client:
        yield client


@pytest.fixture
def waits(monkeypatch):
    """The seconds of each wait, which is not waited."""
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


def set_status(client):
    client.set_status("a" * 40, "gatekeeper", "success", "fine", None)


@pytest.mark.parametrize("api", ["", "/api/v3"])
def test_an_app_keeps_one_comment_and_leaves_that_of_another_bot(hub, api):
    other = {"id": 0, "user": github.BOT, "body": "<!-- mark -->\nnot ours"}
    hub.bot, hub.comments = {"login": "shop-gate[bot]"}, [dict(other)]
    for text in ("first", "second"):
        with closing(Client(Forge(hub.url, hub.url + api, github.TOKEN), github.REPO)) as client:
            client.keep_comment(7, "mark", text)
    assert [each["body"] for each in hub.comments] == [other["body"], "<!-- mark -->\nsecond"]


def test_a_token_that_cannot_learn_its_name_is_taken_for_the_workflows(hub, client):
    hub.denied = ["/graphql"]
    client.keep_comment(7, "mark", "first")
    client.keep_comment(7, "mark", "second")
    assert len(hub.comments) == 1


def test_a_secondary_rate_limit_is_waited_out_for_longer_each_time(hub, client, waits):
    hub.trouble = [SECONDARY] * 2
    set_status(client)
    assert (waits, hub.state("a" * 40)) == ([60, 120], "success")


@pytest.mark.parametrize(
    "trouble",
    [
        SECONDARY,
        (429, {}),
        (403, {"Retry-After": "3600"}),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(2**33)}),
    ],
)
def test_a_rate_limit_that_lasts_is_not_blamed_on_the_tokens_rights(hub, client, waits, trouble):
    hub.trouble = [trouble] * network.TRIES
    with pytest.raises(GatekeeperError, match="rate limit") as caught:
        set_status(client)
    assert caught.value.verdict.reason == "forge-failed"
    assert all(wait <= network.LONGEST_WAIT_SEC for wait in waits)


def test_a_status_is_sent_again_but_a_comment_that_may_have_been_made_is_not(hub, client, waits):
    hub.trouble = [(502, {})]
    set_status(client)
    hub.answer = lambda call, body: (502, {}) if body else (200, [])
    with pytest.raises(GatekeeperError, match="502"):
        client.keep_comment(7, "mark", "text")
    assert [path.split("/")[4] for method, path in hub.calls if method == "POST"] == ["statuses"] * 2 + [
        "issues"
    ]


def test_a_socks_proxy_may_be_set_and_a_bad_one_is_named(monkeypatch):
    forge = Forge("https://forge.invalid", "https://forge.invalid/api/v1", None)  # it is never called
    monkeypatch.delenv("all_proxy", raising=False)
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:1")
    Client(forge, github.REPO).close()
    monkeypatch.setenv("ALL_PROXY", "socks4://127.0.0.1:1")
    with pytest.raises(GatekeeperError, match="ALL_PROXY"):
        Client(forge, github.REPO)
