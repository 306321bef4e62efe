import json

from tests.conftest import under
from tests.service.serving import serving, settings
from tests.support.orders import random_key

TOTAL = "    total = 0\n"


def branch_with(project, name, code):
    """A branch on which the example program runs `code` too."""
    project.git("switch", "-qc", name)
    project.write("orders.py", project.read("orders.py").replace(TOTAL, f"{TOTAL}    {code}\n").encode())
    project.commit()
    project.git("switch", "-q", "main")


def test_no_secret_reaches_the_database(orders, endpoint, tmp_path):
    in_goal, passed, in_patch = random_key("sk-", 42), random_key("", 21), random_key("sk-", 43)
    orders.write("oracles/gatekeeper.toml", 'pass_env = ["SERVICE_TOKEN"]\n')
    orders.commit()
    branch_with(orders, "leaky", f"import os; print(os.environ['SERVICE_TOKEN'])  # {in_patch}")
    env = settings(orders, data=tmp_path / "data", pass_env="SERVICE_TOKEN")
    with serving(tmp_path, {**env, **endpoint.env, "SERVICE_TOKEN": passed}) as api:
        order = {"kind": "propose", "repo": "repo", "target": "orders.py", "goal": f"use {in_goal}"}
        first, again = (api.post("/v1/runs", json=order, headers={"Idempotency-Key": "a"}) for _ in range(2))
        assert (first.status_code, again.status_code) == (202, 200)
        assert api.finished(first.json()["id"])["verdict"]["reason"] == "secret"
        assert api.verdict(kind="verify", ref="leaky")["verdict"] == "drift"
        seen = api.get("/v1/runs").content
    assert not endpoint.requests
    for path in (tmp_path / "data").glob("runs.sqlite*"):
        seen += path.read_bytes()
    for secret in (in_goal, passed, in_patch):
        assert secret.encode() not in seen


def test_a_job_gets_the_operators_sandbox_and_caps_and_a_runaway_spoils_no_later_run(orders, tmp_path):
    branch_with(orders, "hungry", "import time; held = b'x' * (300 << 20); time.sleep(5)")
    nests = "import os; [(os.mkdir('output'), os.chdir('output')) for _ in range(1000)]"
    branch_with(orders, "deep", nests)
    with serving(tmp_path, settings(under("landlock", orders), max_memory_mib=100)) as api:
        hungry = api.verdict(kind="verify", ref="hungry")
        assert hungry["sandbox"] == "landlock"
        assert "GATEKEEPER_MAX_MEMORY_MIB" in json.dumps(hungry["drift"])
        assert api.verdict(kind="verify", ref="deep")["verdict"] == "drift"
        assert api.verdict(kind="verify", ref="main")["verdict"] == "clean"
