"""A real Gitea on the loopback interface, with an owner, a bot and a guest."""

import os
import subprocess
from contextlib import contextmanager

import httpx

from benchmarks.service_processes import AS_A_USER, free_port, running, until
from tests.support.orders import random_key

PASSWORD = random_key("p", 20)
REPO = "owner/shop"
_CONFIG = """
RUN_USER = nobody
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
"""


class Gitea(httpx.Client):
    def call(self, method, path, user="owner", **body):
        """A path that doesn't start with a slash is below the repo's."""
        path = path if path.startswith("/") else f"/repos/{REPO}/{path}"
        response = self.request(method, f"/api/v1{path}", json=body or None, auth=(user, PASSWORD))
        assert response.is_success, response.text
        return response.json() if response.content else None

    def status(self, commit, wanted):
        """Wait for the commit's status to be `wanted`, and give its description."""

        def look():
            found = self.call("GET", f"commits/{commit}/status")["statuses"] or []
            return [each for each in found if (each["context"], each["status"]) == ("gatekeeper", wanted)]

        return until(look)[0]["description"]

    def said(self, number):
        return [
            each for each in self.call("GET", f"issues/{number}/comments") if each["user"]["login"] == "bot"
        ]


@contextmanager
def serving(folder):
    folder.mkdir()
    port = free_port()
    (folder / "app.ini").write_text(_CONFIG.format(folder=folder, port=port))
    gitea = [*AS_A_USER, "gitea", "--config", str(folder / "app.ini")]
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "USER": "nobody"}
    with (
        running([*gitea, "web"], folder / "log.txt", "Starting new Web server", env),
        Gitea(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
    ):
        owner = ["--username=owner", f"--password={PASSWORD}", "--email=owner@example.com", "--admin"]
        subprocess.run([*gitea, "admin", "user", "create", *owner], env=env, check=True, capture_output=True)
        for name in ("bot", "guest"):
            account = {"username": name, "password": PASSWORD, "email": f"{name}@example.com"}
            client.call("POST", "/admin/users", must_change_password=False, **account)
        client.call("POST", "/user/repos", name="shop", private=True, default_branch="main")
        client.call("PUT", "collaborators/bot", permission="admin")
        client.call("PUT", "collaborators/guest", permission="read")
        scopes = ["write:repository", "write:issue", "read:user"]
        client.token = client.call("POST", "/users/bot/tokens", "bot", name="gate", scopes=scopes)["sha1"]
        client.url = f"http://127.0.0.1:{port}"
        client.remote = f"http://owner:{PASSWORD}@127.0.0.1:{port}/{REPO}.git"
        yield client
