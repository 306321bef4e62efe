import asyncio
import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from gatekeeper.mcp import server as mcp_server
from tests.support.orders import RENAMED, RIGHT, SOURCE, WRONG, edit, set_up

TOP = Path(__file__).parents[2]


def test_an_mcp_client_hears_verdicts_but_no_output_and_nothing_hidden(project):
    set_up(project, hidden=["small"])
    program = str(Path(sys.executable).with_name("gatekeeper"))
    server = StdioServerParameters(command=program, args=["mcp"], cwd=project.root, env=project.env)

    async def talk():
        async with Client(server) as client:

            async def call(name, **arguments):
                return (await client.call_tool(name, arguments)).structured_content

            tools = {tool.name for tool in (await client.list_tools()).tools}
            results = [await call("check"), await call("verify", patch=RIGHT)]
            results.append(await call("verify", patch=edit("495", "496"), target="orders.py"))
            results.append(await call("verify", patch=RIGHT, target="../outside.py"))
            results.append(await call("strength", paths=["orders.py"]))
            project.write("orders.py", SOURCE.replace("Total", "Sum"))
            return tools, [*results, await call("check"), await call("verify", patch=RIGHT)]

    tools, results = asyncio.run(talk())
    assert tools == {"check", "verify", "strength"}
    assert [result["exit_code"] for result in results] == [0, 0, 3, 2, 0, 3, 8]
    assert results.pop(4)["files"][0]["loaded"]  # it quotes the source, and so the words below
    assert "office" in results[4]["message"]
    assert not any(word in json.dumps(results) for word in ("small", "4.95", "Total", "Sum"))


def test_an_mcp_client_hears_progress_while_a_tool_is_silent(orders, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    for name, value in orders.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(mcp_server, "HEARTBEAT_SEC", 0.01)
    heard, enough = [], threading.Event()

    async def hear(progress, total, message):
        heard.append(progress)
        if len(heard) == 3:
            enough.set()

    async def talk():
        # The tool stands still at its first stage until the client has heard three times.
        async with Client(mcp_server.build(orders.root, lambda stage: enough.wait(60))) as client:
            return await client.call_tool("check", {}, progress_callback=hear)

    assert asyncio.run(talk()).structured_content["exit_code"] == 0
    assert len(heard) >= 3 and heard == sorted(set(heard))


@pytest.mark.parametrize("hidden", [[], ["small"]])
def test_an_mcp_client_hears_each_stage_unless_a_scenario_is_hidden(project, hidden):
    set_up(project, hidden=hidden)
    program = str(Path(sys.executable).with_name("gatekeeper"))
    server = StdioServerParameters(command=program, args=["mcp"], cwd=project.root, env=project.env)
    heard = []

    async def hear(progress, total, message):
        heard.append(message.rpartition(" (")[0])

    async def talk():
        async with Client(server) as client:
            return await client.call_tool("verify", {"patch": WRONG}, progress_callback=hear)

    assert asyncio.run(talk()).structured_content["verdict"] == "drift"
    stages = ["running 2 scenarios on the baseline, twice", "running 2 scenarios on the patched tree"]
    assert list(dict.fromkeys(heard)) == (["running"] if hidden else ["running", *stages])


def test_pre_commit_stops_a_commit_that_drifts(orders, tmp_path):
    hooks = type(orders)(tmp_path / "hooks", tmp_path / "home")
    shutil.copy(TOP / ".pre-commit-hooks.yaml", hooks.root)
    hooks.commit()
    source = {"repo": str(hooks.root), "rev": hooks.git("rev-parse", "HEAD").strip()}
    config = {"repos": [{**source, "hooks": [{"id": "gatekeeper-check"}, {"id": "gatekeeper-verify"}]}]}
    orders.write(".pre-commit-config.yaml", json.dumps(config))
    orders.commit()

    def run(*argv):
        return subprocess.run(argv, cwd=orders.root, env=orders.env, capture_output=True, text=True)

    assert run("pre-commit", "install").returncode == 0
    orders.write("orders.py", SOURCE.replace(">= BULK", "> BULK"))
    stopped = run("git", "commit", "-am", "wrong")
    assert (stopped.returncode, stopped.stderr.count("exit code: 3")) == (1, 2)
    orders.write("orders.py", RENAMED)
    assert run("git", "commit", "-am", "right").returncode == 0
    assert orders.git("show", "HEAD:orders.py") == RENAMED
