"""Streamed replies: as bytes, over a connection, and in `propose`."""

import json
import socket

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatekeeper.core import limits
from gatekeeper.drafters.body import Body
from gatekeeper.drafters.chat_api import read_answer
from gatekeeper.drafters.connection import Watch
from gatekeeper.transport import http as network
from gatekeeper.transport.http import Failure
from tests.drafters.test_client import connect, failure, no_backoff  # noqa: F401
from tests.support.endpoint import Raw, completion, delta, events, streamed
from tests.support.orders import RIGHT

quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)
STOP = delta(finish="stop")


def read(content, size=1000):
    body = Body()
    for at in range(0, len(content), size):
        body.feed(content[at : at + size])
    return read_answer(200, {}, body, str)


@quick
@given(
    st.lists(st.text("a \n\r\u2028é😀:", max_size=5), max_size=6),
    st.sampled_from([b"\n", b"\r\n", b"\r"]),
    st.sampled_from([b"", b"\n\n", b": ping\n\n", b"\xef\xbb\xbf", b"event: message\n"]),
    st.sampled_from([(STOP,), ("[DONE]",), (STOP, "[DONE]")]),
    st.integers(1, 50),
)
def test_a_stream_gives_its_text_however_it_is_cut_into_chunks(pieces, line_end, opening, ending, size):
    content = opening + events(*map(delta, pieces), *ending).body
    answer = read(content.replace(b"\n", line_end), size)
    assert (answer.text, answer.stopped) == ("".join(pieces), None)


def test_a_stream_that_ends_at_any_byte_before_its_finish_is_no_answer():
    content = events(delta("a"), delta("b"), STOP).body.rstrip()
    for end in range(len(content)):
        with pytest.raises(Failure):
            read(content[:end])
    assert read(content).text == "ab"


def test_reasoning_usage_and_split_characters():
    halves = [json.dumps(delta(half)) for half in ("\ud83d", "\ude00")]
    usage = {"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 4}}
    answer = read(events({"choices": []}, delta(reasoning_content="no"), *halves, STOP, usage).body)
    assert (answer.text, answer.reasoned, answer.prompt_tokens, answer.reply_tokens) == ("😀", True, 3, 4)


@pytest.mark.parametrize(
    ("middle", "tries", "said"),
    [
        (b'data: {"error": {"code": 502, "message": "upstream"}}\n\n', network.TRIES, "upstream"),
        (b'event: error\ndata: {"type": "overloaded_error", "message": "busy"}\n\n', network.TRIES, "busy"),
        (b'error: {"code": 401, "message": "who"}\n\n', 1, "who"),
        (b'{"error": "bare"}\n', 1, "bare"),
        (b'data: {"choices": [{"delta": {"cont\n\n', network.TRIES, "not a JSON object"),
    ],
)
def test_trouble_inside_a_stream_drops_its_text(endpoint, middle, tries, said):
    endpoint.script = [Raw(200, events(delta("a")).body + middle + events(STOP, "[DONE]").body)]
    assert said in failure(endpoint.url).message
    assert len(endpoint.requests) == tries


def test_a_stream_that_breaks_off_is_asked_for_again_from_its_start(endpoint):
    dropped = Raw(200, events(delta("b")).body, {"Content-Length": "9999"})
    endpoint.script = [events(delta("a")), dropped, "whole"]
    assert connect(endpoint.url).ask("hi").text == "whole"


def test_either_kind_is_read_whatever_was_asked_for_and_however_it_is_labelled(endpoint):
    plain = Raw(200, completion("plain").body, {"Content-Type": "text/event-stream"})
    endpoint.script = [plain, Raw(400, {"error": {"param": "stream"}}), Raw(200, streamed("unasked").body)]
    chat = connect(endpoint.url)
    assert [chat.ask("hi").text for _ in range(2)] == ["plain", "unasked"]
    assert [request["body"]["stream"] for request in endpoint.requests] == [True, True, False]


def test_a_connection_that_stays_open_after_the_end_is_not_waited_for(endpoint):
    endpoint.script = [events(delta("a"), "[DONE]", stall=True)]
    assert connect(endpoint.url, timeout=3600).ask("hi").text == "a"


def test_a_stream_that_stalls_meets_the_deadline(endpoint):
    endpoint.script = [events(delta("a"), stall=True)]
    assert failure(endpoint.url, timeout=0.5).reason == "endpoint-timeout"


def test_the_watch_keeps_a_connection_alive_and_ends_a_read_that_has_no_timeout(endpoint):
    endpoint.script = [events(stall=True)]
    with httpx.Client(timeout=None, trust_env=False) as http, Watch(2) as watch:
        with http.stream("POST", endpoint.url, json={}, extensions={"trace": watch.trace}) as response:
            connection = response.extensions["network_stream"].get_extra_info("socket")
            assert connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
            response.read()
        assert watch.expired


def test_the_size_cap_counts_a_streams_text_and_not_its_wrapping():
    wrapped = events({**delta("a"), "id": "x" * limits.MIB}).body
    assert read(wrapped * 9 + events(STOP).body, limits.MIB).text == "a" * 9
    with pytest.raises(Failure, match="8 MiB"):
        read(events(delta("a" * limits.MIB)).body * 9, limits.MIB)
    with pytest.raises(Failure, match="64 MiB"):
        read(wrapped * 65, limits.MIB)


def test_reasoning_that_uses_up_the_cap_names_the_setting_and_is_no_slip_of_form(orders, endpoint):
    endpoint.script = [events(delta(reasoning_content="hm"), delta(finish="length"), "[DONE]")]
    verdict = orders.run("propose", "orders.py", "--json", env=endpoint.env).json
    assert (verdict["reason"], len(endpoint.prompts)) == ("cut-off", 3)
    assert "GATEKEEPER_MAX_OUTPUT_TOKENS" in verdict["message"] and "--attempts" not in verdict["message"]
    assert all("unified diff" in prompt for prompt in endpoint.prompts)


def test_a_reply_that_the_server_gave_up_on_is_no_patch(orders, endpoint):
    endpoint.script = [completion(RIGHT, "insufficient_system_resource"), RIGHT]
    verdict = orders.run("propose", "orders.py", "--json", env=endpoint.env).json
    assert [attempt["verdict"] for attempt in verdict["attempts"]] == ["refused", "accepted"]
