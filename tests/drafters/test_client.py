import base64
import socket
import threading
import time
from email.utils import formatdate
from urllib.parse import quote, unquote

import pytest

from gatekeeper.core import limits
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.drafters import client
from gatekeeper.drafters.credentials import key_header
from gatekeeper.settings.schema import Endpoint
from gatekeeper.transport import http as network
from gatekeeper.transport.http import retry_after
from tests.support.endpoint import Raw, completion, delta, events
from tests.support.orders import random_key

KEY = random_key()


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(network, "_backoff", lambda state: 0)


def connect(url, key=KEY, timeout=30, cap=100, temperature=None):
    return client.Client(Endpoint(url, "m", key, cap, timeout, temperature), lambda message: None)


def failure(url, **more):
    with pytest.raises(GatekeeperError) as caught:
        connect(url, **more).ask("hi")
    assert caught.value.verdict.status is Status.ENDPOINT
    return caught.value.verdict


def test_the_request_is_the_least_that_every_vendor_takes(endpoint):
    connect(endpoint.url + "/").ask("hi")
    connect(endpoint.url, key=None).ask("hi")
    keyed, bare = endpoint.requests
    assert keyed["body"] == {
        "model": "m",
        "messages": [{"role": "user", "content": "hi"}],
        "max_tokens": 100,
        "stream": True,
        "stream_options": {"include_usage": True},
    }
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
    always = {"model", "messages", "stream", "stream_options"}
    assert [sorted(request["body"].keys() - always) for request in endpoint.requests] == [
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
        (completion("a", "content_filter: RECITATION"), "a", "declined"),
        (completion("a", "MAX_TOKENS"), "a", "length"),
        (completion("a", "eos_token"), "a", None),
        (completion("a", "insufficient_system_resource"), "a", "insufficient_system_resource"),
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
        (Raw(200, {"error": {"code": 502, "message": "upstream"}}), network.TRIES, "upstream"),
        (Raw(503), network.TRIES, "503"),
        (Raw(200, b"<html>"), 1, "not with a chat completion"),
        (Raw(200, {"choices": []}), 1, "not with a chat completion"),
        (Raw(307, headers={"Location": "/elsewhere"}), 1, "redirect"),
        (Raw(200, b"x" * (limits.REPLY_BYTES + 1)), 1, "MiB"),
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


def error(status, message, **fields):
    return Raw(status, {"error": {"message": message, **fields}})


def caps(endpoint):
    return [
        each["body"].get("max_tokens") or each["body"]["max_completion_tokens"] for each in endpoint.requests
    ]


def test_a_temperature_is_sent_only_if_one_is_set(endpoint):
    connect(endpoint.url, temperature=0).ask("hi")
    assert endpoint.requests[0]["body"]["temperature"] == 0


@pytest.mark.parametrize(
    ("host", "header"),
    [("shop.openai.azure.com", "api-key"), ("vllm.eastus.cloudapp.azure.com", "Authorization")],
)
def test_only_azures_model_services_get_its_header(host, header):
    assert list(key_header(Endpoint(f"https://{host}/v1", "m", KEY, None, 1))) == [header]


def test_a_reasoning_model_gets_room_by_default(endpoint):
    unsupported = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    unverified = "Your organization must be verified to stream this model."
    endpoint.script = [error(400, unsupported), error(400, unverified, param="stream"), "ok"]
    assert connect(endpoint.url, cap=None).ask("hi").text == "ok"
    body = endpoint.requests[-1]["body"]
    assert (body["max_completion_tokens"] >= 25_000, body["stream"], "stream_options" in body) == (
        True,
        False,
        False,
    )


def test_a_server_that_knows_no_stream_options_still_streams(endpoint):
    endpoint.script = [
        Raw(422, {"detail": [{"loc": ["body", "stream_options"], "msg": "Extra input"}]}),
        "ok",
    ]
    assert connect(endpoint.url).ask("hi").text == "ok"
    assert endpoint.requests[-1]["body"]["stream"] is True


@pytest.mark.parametrize(
    "refusal",
    [
        Raw(400, {"object": "error", "message": "This model's maximum context length is 8192 tokens."}),
        error(400, "max_tokens is too large: 32768. This model supports at most 4096 completion tokens"),
        error(400, "Invalid max_tokens value, the valid range of max_tokens is [1, 4096]"),
        error(402, "This request requires more credits, or fewer max_tokens."),
        error(413, "Request too large for model on tokens per minute"),
        error(429, "Request too large for this model on tokens per min"),
        events({"error": {"code": 400, "message": "too much", "type": "exceed_context_size_error"}}),
    ],
    ids=lambda refusal: refusal.status,
)
def test_the_default_cap_comes_down_to_what_a_server_takes(endpoint, refusal):
    endpoint.script = [lambda: refusal if caps(endpoint)[-1] > 5000 else "ok"]
    chat = connect(endpoint.url, cap=None)
    assert [chat.ask("hi").text for _ in range(2)] == ["ok", "ok"]
    assert caps(endpoint) == [32768, 16384, 8192, 4096, 4096]
    assert "max_tokens" in endpoint.requests[-1]["body"]
    failure(endpoint.url, cap=9000)
    assert set(caps(endpoint)[5:]) == {9000}


def test_a_prompt_that_never_fits_does_not_lower_the_cap_of_the_next(endpoint):
    endpoint.script = [error(400, "no", code="context_length_exceeded")]
    chat = connect(endpoint.url, cap=None)
    with pytest.raises(GatekeeperError, match="GATEKEEPER_MAX_PROMPT_BYTES"):
        chat.ask("long")
    endpoint.script = ["ok"]
    assert (chat.ask("short").text, caps(endpoint)[-1]) == ("ok", 32768)


@pytest.mark.parametrize(
    ("answer", "advised"),
    [
        (Raw(400, [{"error": {"code": 400, "message": "API key not valid."}}]), "GATEKEEPER_API_KEY"),
        (error(400, "Model o1 is enabled only for api versions 2024-12-01-preview and later"), "/openai/v1"),
        (error(400, "Unsupported value", param="temperature"), "GATEKEEPER_TEMPERATURE"),
        (error(400, "The response was filtered", code="content_filter"), "content filter"),
        (error(400, "x is not a valid model ID"), "GATEKEEPER_MODEL"),
        (error(400, "Something else"), "what the server says"),
        (error(429, "You exceeded your quota", code="insufficient_quota"), "Add credit"),
        (Raw(429, [{"error": {"message": "slow", "details": [{}, {"retryDelay": "130.4s"}]}}]), "130 s"),
    ],
    ids=lambda value: getattr(value, "status", None),
)
def test_the_advice_fits_the_cause(endpoint, answer, advised):
    endpoint.script = [answer]
    advice = failure(endpoint.url, cap=None).message.partition("\n")[2]
    assert advised in advice and "PROMPT_BYTES" not in advice
    assert len(endpoint.requests) == 1


def test_the_health_check_passes_a_model_that_reasons_or_is_slow(endpoint):
    spent = error(400, "Could not finish the message because max_tokens or model output limit was reached.")
    endpoint.script = [spent, events(delta(reasoning_content="hm"), stall=True), Raw(401)]
    connect(endpoint.url, cap=32_000).check()
    connect(endpoint.url, cap=32_000, timeout=2).check()
    assert caps(endpoint) == [32_000, 32_000]
    with pytest.raises(GatekeeperError, match="401"):
        connect(endpoint.url).check()


def test_no_part_of_the_urls_credentials_is_quoted_back(endpoint):
    user, password, token, bare = (
        random_key("u", 12),
        random_key("p", 13),
        random_key("t", 14),
        random_key("b", 15),
    )
    url = endpoint.url.replace("//", f"//{user}:{password}%2F@") + f"?sig={token}%2B%3D&v=1&{bare}"

    def echo():
        sent = endpoint.requests[-1]
        basic = sent["headers"]["Authorization"]
        pair = base64.b64decode(basic.split()[1]).decode()
        return error(503, f"{unquote(sent['path'])} {quote(sent['path'])} {basic} {pair}")

    endpoint.script, said = [echo], []
    with pytest.raises(GatekeeperError, match="answered 503") as caught:
        client.Client(Endpoint(url, "m", None, 100, 30), said.append).ask("hi")
    basic = endpoint.requests[0]["headers"]["Authorization"].split()[1]
    assert said
    for text in (*said, str(caught.value)):
        assert not any(secret in text for secret in (user, password, token, bare, basic))


def test_a_value_of_the_url_that_the_code_holds_stays_in_the_draft(endpoint):
    endpoint.script = [code := 'VERSION = "2024-12-01-preview"']
    assert connect(endpoint.url + "?api-version=2024-12-01-preview").ask(code).text == code


@pytest.fixture
def proxy_setting(monkeypatch):
    """Sets the only proxy. No host counts as local, so that the loopback server is reached through it."""
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setattr(network, "_is_local", lambda url: False)
    return lambda url: monkeypatch.setenv("ALL_PROXY", url)


@pytest.mark.parametrize("proxy", ["socks4://me:{}@127.0.0.1:1", "http://me:{}@127.0.0.1:port"])
def test_a_bad_proxy_setting_is_named_without_its_password(endpoint, proxy_setting, proxy):
    proxy_setting(proxy.format(KEY))
    with pytest.raises(GatekeeperError, match="ALL_PROXY") as caught:
        connect(endpoint.url).ask("hi")
    assert (caught.value.verdict.reason, KEY in str(caught.value)) == ("bad-setting", False)


def test_a_socks_proxy_that_answers_nonsense_is_named(endpoint, proxy_setting):
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def answer():
            with listener.accept()[0] as connection:
                connection.recv(100)
                connection.sendall(b"not socks")

        threading.Thread(target=answer, daemon=True).start()
        proxy_setting(f"socks5://127.0.0.1:{listener.getsockname()[1]}")
        assert "ALL_PROXY" in failure(endpoint.url).message
