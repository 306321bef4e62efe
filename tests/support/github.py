"""GitHub's REST API on the loopback interface, as far as the bot uses it, with the limits that its docs give."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

REPO = "acme/shop"
TOKEN = "workflow-token"
BOT = {"login": "github-actions[bot]", "type": "Bot"}


class _Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        hub, url = self.server, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        hub.calls.append((self.command, url.path))
        headers = {}
        if hub.trouble:
            code, headers, *message = hub.trouble.pop(0)
            answer = {"message": "".join(message) or "trouble"}
        elif self.headers.get("Authorization") != f"Bearer {TOKEN}":
            code, answer = 401, {"message": "Bad credentials"}
        elif url.path in ("/graphql", "/api/graphql") and "/graphql" not in hub.denied:
            code, answer = 200, {"data": {"viewer": {"login": hub.bot["login"]}}}
        elif url.path.endswith(("/user", *hub.denied)) or (hub.read_only and self.command != "GET"):
            code, answer = 403, {"message": "Resource not accessible by integration"}
        else:
            code, answer = hub.answer(f"{self.command} {url.path.partition(f'/repos/{REPO}')[2]}", body)
        if isinstance(answer, list):
            query = dict(parse_qsl(url.query))
            size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
            answer = answer[(page - 1) * size : page * size]
        self.send_response(code)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST = do_PATCH = handle_any

    def log_message(self, *args):
        pass


class GitHub(ThreadingHTTPServer):
    """It has pull request 7, and lists `others` too.

    `trouble` holds the status, the headers and perhaps the message of each next answer, and `denied` the ends of
    paths that get 403. `bot` is the App whose token this is.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pull, self.others, self.denied, self.read_only = None, [], [], False
        self.comments, self.statuses, self.files, self.calls, self.trouble = [], {}, [], [], []
        self.bot = BOT
        self.permissions = {"keeper": "write", "triager": "read"}

    def open_pull(self, base, head, title="refactor: tidy", labels=(), fork=False):
        self.pull = {
            "number": 7,
            "state": "open",
            "title": title,
            "labels": [{"name": name} for name in labels],
            "base": {"ref": "main", "sha": base, "repo": {"full_name": REPO}},
            "head": {"ref": "topic", "sha": head, "repo": {"full_name": "guest/shop" if fork else REPO}},
        }

    def event(self, action="synchronize", sender="keeper", label=None):
        named = {"label": {"name": label}} if label else {}
        return {"action": action, "pull_request": self.pull, "sender": {"login": sender}, **named}

    def queue_event(self, base, head, action="checks_requested"):
        branch = f"refs/heads/gh-readonly-queue/{self.pull['base']['ref']}/pr-7-{base}"
        group = {"head_ref": branch, "head_sha": head, "base_sha": base}
        return {"action": action, "merge_group": group, "repository": {"full_name": REPO}}

    def waive(self, login, ids, association="MEMBER"):
        """Leave the comment, and give its event."""
        body = "\r\n".join(f"/gatekeeper waive {each} read by eye" for each in ids)
        comment = {
            "id": len(self.comments),
            "user": {"login": login},
            "body": body,
            "author_association": association,
        }
        self.comments.append(comment)
        issue = {"number": 7, "pull_request": {"url": ""}}
        return {
            "action": "created",
            "comment": comment,
            "issue": issue,
            "repository": {"full_name": REPO},
        }

    def state(self, commit):
        return next(each["state"] for each in self.statuses[commit] if each["context"] == "gatekeeper")

    def answer(self, call, body):
        if body and (len(body.get("body", "")) > 65536 or len(body.get("description", "")) > 140):
            return 422, {"message": "Validation Failed"}
        if call == "GET /pulls":
            return 200, [each for each in (self.pull, *self.others) if each["state"] == "open"]
        if call == "GET /pulls/7":
            return 200, self.pull
        if call == "GET /pulls/7/files":
            return 200, [{"filename": name} for name in self.files]
        if call == "GET /issues/7/comments":
            return 200, self.comments
        if call == "POST /issues/7/comments":
            self.comments.append({"id": len(self.comments), "user": self.bot, **body})
            return 201, self.comments[-1]
        if found := re.fullmatch(r"PATCH /issues/comments/(\d+)", call):
            self.comments[int(found[1])].update(body)
            return 200, self.comments[int(found[1])]
        if found := re.fullmatch(r"POST /statuses/(\w+)", call):
            self.statuses.setdefault(found[1], []).insert(0, body)
            return 201, body
        if found := re.fullmatch(r"GET /commits/(\w+)/statuses", call):
            return 200, self.statuses.get(found[1], [])
        if (found := re.fullmatch(r"GET /collaborators/(\w+)/permission", call)) and found[
            1
        ] in self.permissions:
            return 200, {"permission": self.permissions[found[1]]}
        return 404, {"message": "Not Found"}


@contextmanager
def serving():
    with GitHub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
