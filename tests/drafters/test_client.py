import socket
import time
from email.utils import formatdate

import pytest

from gatekeeper import limits
from gatekeeper.drafters import client
from gatekeeper.drafters.protocol import retry_after
from gatekeeper.settings import Endpoint
from gatekeeper.verdict import GatekeeperError, Status
from tests.endpoint import Raw, completion
from tests.orders import random_key

KEY = random_key()


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(client, "_backoff", lambda state: 0)


def connect(url, key=KEY, timeout=30):
    return client.Client(Endpoint(url, "m", key, 100, timeout), lambda message: None)


def failure(url, **more):
    with pytest.raises(GatekeeperError) as caught:
        connect(url, **more).ask("hi")
    assert caught.value.verdict.status is Status.ENDPOINT
    return caught.value.verdict


def test_the_request_is_the_least_that_every_vendor_takes(endpoint):
    connect(endpoint.url + "/").ask("hi")
    connect(endpoint.url, key=None).ask("hi")
    keyed, bare = endpoint.requests
    assert keyed["body"] == {"model": "m", "messages": [{"role": "user", "content": "hi"}], "max_tokens": 100}
    assert (keyed["path"], keyed["headers"]["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert "Authorization" not in bare["headers"]


def test_azure_keeps_its_query_and_gets_its_own_header(endpoint):
    connect(endpoint.url + "?api-version=2024-10-21").ask("hi")
    [request] = endpoint.requests
    assert request["path"] == "/v1/chat/completions?api-version=2024-10-21"
    assert (request["headers"]["api-key"], request["headers"]["Authorization"]) == (KEY, None)


def test_parameters_that_a_server_rejects_are_not_sent_again(endpoint):
    endpoint.script = [Raw(400, {"error": {"param": "max_tokens"}}), Raw(400, {"error": "no schemas"}), "ok"]
    chat = connect(endpoint.url)
    assert [chat.ask("hi", {"type": "object"}).text for _ in range(2)] == ["ok", "ok"]
    assert [sorted(request["body"].keys() - {"model", "messages"}) for request in endpoint.requests] == [
        ["max_tokens", "response_format"],
        ["max_completion_tokens", "response_format"],
        ["max_completion_tokens"],
        ["max_completion_tokens"],
    ]


@pytest.mark.parametrize(
    ("answer", "text", "stopped"),
    [
        (
            completion([{"type": "thinking", "text": "x"}, {"type": "text", "text": "a"}, {"text": "b"}]),
            "ab",
            None,
        ),
        (completion(None), "", None),
        (completion("a", "length"), "a", "length"),
        (completion("a", "content_filter"), "a", "declined"),
        (completion(None, refusal="no"), "no", "declined"),
        (completion(f"\ud800 {KEY}"), "? <key>", None),
    ],
)
def test_the_shapes_of_an_answer(endpoint, answer, text, stopped):
    endpoint.script = [answer]
    got = connect(endpoint.url).ask("hi")
    assert (got.text, got.stopped) == (text, stopped)


@pytest.mark.parametrize(
    ("answer", "tries", "said"),
    [
        (Raw(401, {"error": {"message": f"bad key {KEY}"}}), 1, "bad key <key>"),
        (Raw(404, b"<html>"), 1, "/v1"),
        (Raw(400, [{"error": {"message": "in an array"}}]), 1, "in an array"),
        (Raw(429, {"error": {"code": "insufficient_quota"}}), 1, "429"),
        (Raw(429, headers={"Retry-After": "121"}), 1, "121 s"),
        (Raw(200, {"error": "as a string"}), 1, "as a string"),
        (Raw(200, {"error": {"code": 502, "message": "upstream"}}), client.TRIES, "upstream"),
        (Raw(503), client.TRIES, "503"),
        (Raw(200, b"<html>"), 1, "not with a chat completion"),
        (Raw(200, {"choices": []}), 1, "not with a chat completion"),
        (Raw(307, headers={"Location": "/elsewhere"}), 1, "redirect"),
        (Raw(200, b" " * (limits.REPLY_BYTES + 1)), 1, "MiB"),
    ],
    ids=lambda value: getattr(value, "status", None),
)
def test_failures_are_named_and_only_passing_ones_are_retried(endpoint, answer, tries, said):
    endpoint.script = [answer]
    assert said in failure(endpoint.url).message
    assert len(endpoint.requests) == tries


def test_a_busy_server_is_asked_again(endpoint):
    endpoint.script = [Raw(429, headers={"retry-after-ms": "1", "Retry-After": "500"}), Raw(408), "ok"]
    assert connect(endpoint.url).ask("hi").text == "ok"


def test_retry_after_may_be_a_date_or_nonsense():
    assert 3000 < retry_after({"retry-after": formatdate(time.time() + 3600, usegmt=True)}) <= 3600
    assert retry_after({"retry-after": "nan", "retry-after-ms": "soon"}) is None


def test_keep_alive_lines_do_not_stretch_the_deadline(endpoint):
    endpoint.script = [Raw(200, drip=True)]
    assert failure(endpoint.url, timeout=0.5).reason == "endpoint-timeout"


def test_a_server_that_is_not_listening():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        assert failure(f"http://127.0.0.1:{held.getsockname()[1]}").reason == "endpoint-unreachable"
