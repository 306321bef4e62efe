"""A chat endpoint on the loopback interface, which answers from a script."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """A response as it is. With `drip`, blank lines follow it for ever; with `stall`, silence does."""

    status: int
    body: object = b""
    headers: dict = field(default_factory=dict)
    drip: bool = False
    stall: bool = False


def completion(content, finish="stop", usage=None, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    return Raw(200, {"choices": [choice], "usage": usage})


def delta(content=None, finish=None, **more):
    return {"choices": [{"delta": {"content": content, **more}, "finish_reason": finish}]}


def events(*data, **how):
    """A stream. Text is sent as it is, and anything else as JSON."""
    texts = [each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in data]
    body = "".join(f"data: {text}\n\n" for text in texts).encode()
    return Raw(200, body, {"Content-Type": "text/event-stream"}, **how)


def streamed(text):
    pieces = [delta(text[at : at + 7]) for at in range(0, len(text), 7)]
    return events(delta("", role="assistant"), *pieces, delta(finish="stop"), "[DONE]")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:  # requests may come together
            self.server.requests.append({"path": self.path, "headers": self.headers, "body": body})
            answer = self.server.script[min(len(self.server.requests), len(self.server.script)) - 1]
        answer = answer() if callable(answer) else answer
        if not isinstance(answer, Raw):
            answer = streamed(answer) if body.get("stream", True) else completion(answer)
        with suppress(OSError):
            self.send_response(answer.status)
            for header in answer.headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(
                answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
            )
            if answer.stall:
                self.rfile.read()  # until the client hangs up
            while answer.drip:
                self.wfile.write(b"\n")
                time.sleep(0.02)

    def log_message(self, *args):
        pass


class Endpoint(ThreadingHTTPServer):
    """`script` holds a reply's text, a `Raw`, or a function that gives one. Its last entry repeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests = ["no"], []
        self.lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.env = {"GATEKEEPER_BASE_URL": self.url, "GATEKEEPER_MODEL": "scripted"}

    @property
    def prompts(self):
        return [request["body"]["messages"][0]["content"] for request in self.requests]


@contextmanager
def serving():
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
