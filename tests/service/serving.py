"""The service under test, as its users reach it."""

import hashlib
import hmac
import shutil
from contextlib import contextmanager

import httpx
import pytest

from benchmarks import service_processes
from benchmarks.service_processes import until
from tests.support.orders import random_key

TOKEN, SECRET = random_key("t", 24), random_key("s", 25)


def need(*programs):
    for program in ("bwrap", *programs):
        if not shutil.which(program):
            pytest.skip(f"needs {program}; .ci/programs installs it")


def settings(project, **more):
    named = {"repos": project.root, "token": TOKEN, "webhook_secret": SECRET, **more}
    return {**project.env, **{f"GATEKEEPER_{name.upper()}": str(value) for name, value in named.items()}}


def signed(api, event, body, secret=SECRET):
    signature = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    headers = {"X-GitHub-Event": event, "X-Hub-Signature-256": f"sha256={signature}"}
    return api.post("/v1/webhook", content=body, headers=headers)


class Api(httpx.Client):
    def queue(self, **order):
        response = self.post("/v1/runs", json={"repo": "repo", **order})
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def finished(self, name):
        return until(lambda: (run := self.get(f"/v1/runs/{name}").json())["state"] == "done" and run)

    def verdict(self, **order):
        return self.finished(self.queue(**order))["verdict"]


@contextmanager
def serving(folder, env, *options):
    need()
    with (
        service_processes.serve(folder, env, *options) as (process, url),
        Api(base_url=url, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60, trust_env=False) as api,
    ):
        api.process, api.url = process, url
        yield api
