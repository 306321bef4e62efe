import os
import subprocess

import pytest

from gatekeeper.core.verdict import Status
from tests.conftest import BIN


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_under_stdout_is_named_and_fails_the_command(orders):
    del orders.env["GATEKEEPER_DEBUG"]
    for args in (["check", "--json"], ["check"], ["bundle", "orders.py"], ["show", "--json"], ["--help"]):
        with open("/dev/full", "wb") as full:
            command = [BIN / "gatekeeper", *args]
            done = subprocess.run(
                command, cwd=orders.root, env=orders.env, stdout=full, stderr=subprocess.PIPE
            )
        assert done.returncode == Status.FAILED, args
        assert b"No space left on device" in done.stderr
        assert b"Traceback" not in done.stderr
        assert b"Exception ignored" not in done.stderr
