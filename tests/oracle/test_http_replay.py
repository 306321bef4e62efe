import gzip
import json
import secrets
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gatekeeper.oracle.credentials import Scrubber

SESSION = secrets.token_hex(12)
CLIENTS = {
    "urllib": "import json, urllib.request as u; get = lambda url: json.load(u.urlopen(url))",
    "requests": "import requests; get = lambda url: requests.get(url, verify='cert.pem').json()",
    "httpx": "import httpx; get = lambda url: httpx.get(url).json()",
}
TOTAL = """
    import json, sys, urllib.error, urllib.request

    def fetch(url):
        try:
            return json.load(urllib.request.urlopen(url))["sizes"]
        except urllib.error.HTTPError as error:
            sys.exit(f"the server said {error.code}")
        except OSError:
            sys.exit("no answer")

    def total(sizes):
        result = 0
        for size in sizes:
            result += size
        return result

    print(total(fetch("URL/sizes")))
"""
RUN = {"name": "a", "argv": ["python", "t.py"], "http": "replay"}


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        reply = {"sizes": [3, 4, 9]}
        if "/login" in self.path:
            reply = {"access_token": SESSION, "echo": self.headers["Authorization"], "next_page_token": "p2"}
        body = json.dumps(reply).encode()
        self.send_response(200)
        if "gzip" in self.headers.get("Accept-Encoding", ""):
            body = gzip.compress(body)
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Set-Cookie", f"sid={SESSION}; Path=/")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def api(context=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"{'https' if context else 'http'}://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("client", CLIENTS)
def test_https_is_recorded_once_and_replayed_with_the_server_gone(confined, tmp_path, client):
    key, cert = tmp_path / "key", confined.root / "cert.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", cert], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, key)
    with api(context) as url:
        confined.write("t.py", f"{CLIENTS[client]}\nprint(get('{url}/sizes?all=1'))\n")
        # The certificate was not yet valid at this time.
        confined.record([{**RUN, "env": {"SSL_CERT_FILE": "cert.pem"}, "clock": "2020-01-01T00:00:00"}])
    gold = json.loads(confined.read("oracles/cli/a.json"))
    assert gold["stdout"] == "{'sizes': [3, 4, 9]}\n"
    assert gold["requests"] == {"content": f"GET {url}/sizes?all=1\n"}
    assert confined.run("check").code == 0

    [drift] = confined.judge("t.py", "all=1", "all=true")["drift"]
    assert [each["channel"] for each in drift["differences"]] == ["http"]


def test_credentials_stay_out_of_the_oracle_and_a_replay_needs_none(project):
    token, written = secrets.token_hex(16), secrets.token_hex(10)
    project.write("oracles/gatekeeper.toml", 'pass_env = ["API_TOKEN"]')
    project.env["API_TOKEN"] = token
    with api() as url:
        program = f"""
            import os, requests
            http, token = requests.Session(), os.environ["API_TOKEN"]
            said = http.get("{url}/login/" + token, headers={{"Authorization": "Bearer " + token}}).json()
            print(said["next_page_token"])
            http.get("{url}/a", auth=("me", token), params={{"api_key": "{written}", "jwt": said["access_token"]}})
        """
        project.write("t.py", program)
        project.record([RUN])
    stored = "".join(path.read_text() for path in (project.root / "oracles").rglob("*.json"))
    assert not [secret for secret in (token, written, SESSION) if secret in stored]
    assert json.loads(project.read("oracles/cli/a.json"))["stdout"] == "p2\n"

    del project.env["API_TOKEN"]
    assert project.run("check").code == 0
    assert project.judge("t.py", '"Bearer "', '"Token "')["reason"] == "drift"


def test_the_search_varies_the_replies(confined):
    with api() as url:
        confined.write("t.py", TOTAL.replace("URL", url))
        confined.record([RUN])
    verdict = confined.judge("t.py", "except OSError", "except urllib.error.URLError")
    scenario = verdict["drift"][0]["scenario"]
    assert scenario["http"][0]["error"] == "timeout"
    confined.record([RUN, scenario])  # with no server

    loop = "    result = 0\n    for size in sizes:\n        result += size\n    return result\n"
    assert confined.judge("t.py", loop, "    return sum(set(sizes))\n")["reason"] == "counterexample"
    assert confined.judge("t.py", loop, "    return sum(sizes)\n")["verdict"] == "accepted"


def test_record_says_when_it_got_no_reply_or_saw_no_request(project):
    with api() as url:
        project.write("t.py", TOTAL.replace("URL", url))
    project.scenarios([RUN, {**RUN, "name": "b", "argv": ["echo"]}])
    message = project.run("record", "--json").json["message"]
    assert '"a" was not recorded: a request got no reply' in message
    assert '"b" was not recorded: it sent no request' in message
    assert not (project.root / "oracles/http").exists()


def test_edited_replies_make_the_gold_stale(project):
    with api() as url:
        project.write("t.py", TOTAL.replace("URL", url))
        project.record([RUN])
    project.write("oracles/http/a.json", project.read("oracles/http/a.json").replace("3, 4", "4, 3"))
    assert project.run("check", "--json").json["reason"] == "stale-gold"


@pytest.mark.parametrize(
    ("line", "scrubbed"),
    [
        ("Authorization: Basic bWU6cHc=", "Authorization: Basic X"),
        ("X-Api-Key: abc", "X-Api-Key: X"),
        ("Cookie: a=1; b=2", "Cookie: a=X; b=X"),
        ("Set-Cookie: a=1; Path=/", "Set-Cookie: a=X; Path=/"),
        (
            "Location: https://me:pw@example.com/?sig=abc&page=2",
            "Location: https://X@example.com/?sig=X&page=2",
        ),
        ("Content-Type: text/plain", "Content-Type: text/plain"),
    ],
)
def test_a_header_loses_only_its_credentials(line, scrubbed):
    assert Scrubber({}, lambda name, value: "X").header(line) == scrubbed
