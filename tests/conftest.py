import difflib
import json
import os
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from gatekeeper.workspace import sandbox
from gatekeeper.workspace.sandbox.protocol import Unavailable
from tests.support.endpoint import serving
from tests.support.orders import set_up

BIN = Path(sys.executable).parent
# Each test has a new home, and would compile the secret scanner's rules again, which takes seconds.
RULE_CACHE = os.environ.setdefault("KF_RULE_CACHE_DIR", str(Path.home() / ".cache/gatekeeper-tests/rules"))


def working(name):
    """Within a sandbox, as for a trigger, another may not start."""
    try:
        return sandbox.find((name,))
    except Unavailable:
        return None


SANDBOXES = {name: working(name) for name in ("bubblewrap", "landlock")}
BWRAP = SANDBOXES["bubblewrap"] and SANDBOXES["bubblewrap"].program


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class GitProject:
    """A real git repo, and Gatekeeper's real command line run inside it."""

    def __init__(self, root, home):
        self.root = root
        self.launcher = []
        self.env = {
            "PATH": os.pathsep.join([str(BIN), "/usr/local/bin", "/usr/bin", "/bin"]),
            "HOME": str(home),
            "GATEKEEPER_DEBUG": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
            "KF_RULE_CACHE_DIR": RULE_CACHE,
        }
        if BWRAP:
            self.env["PATH"] += os.pathsep + os.path.dirname(BWRAP)
        else:
            self.env["GATEKEEPER_SANDBOX"] = "off"
        root.mkdir(parents=True)
        home.mkdir(exist_ok=True)
        self.git("init", "-q", "-b", "main")
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.com")

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.root, env=self.env, capture_output=True, check=True)
        return done.stdout.decode()

    def write(self, path, content):
        """Write bytes as they are, or text with its common indent removed."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return file

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def scenarios(self, scenarios):
        self.write("oracles/scenarios.json", json.dumps(scenarios))

    def commit(self, message="step"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def record(self, scenarios):
        """Write the scenarios, record their gold and commit everything."""
        self.scenarios(scenarios)
        recorded = self.run("record")
        assert recorded.code == 0, recorded.out + recorded.err
        self.commit()

    def judge(self, path, old, new, *options, **how):
        """Verify a diff that replaces `old` by `new` in a file, and return the JSON verdict."""
        before = self.read(path)
        assert old in before
        lines = [text.splitlines(keepends=True) for text in (before, before.replace(old, new))]
        diff = "".join(difflib.unified_diff(*lines, f"a/{path}", f"b/{path}"))
        ran = self.run("verify", "-", "--json", *options, stdin=diff, **how)
        assert ran.out, ran.err
        assert ran.json["exit_code"] == ran.code
        return ran.json

    def without_sandboxes(self, folder):
        """From now on the machine looks 32-bit, which Landlock's sandbox is not for. Gives a PATH with no bwrap."""
        self.launcher = [shutil.which("linux32")]
        (folder / "bin").mkdir()
        (folder / "bin/git").symlink_to(shutil.which("git"))
        return {"PATH": f"{BIN}:{folder / 'bin'}", "GATEKEEPER_SANDBOX": "auto"}

    def start(self, *args, env=None, cwd=None):
        return subprocess.Popen(
            [*self.launcher, BIN / "gatekeeper", *map(str, args)],
            cwd=self.root / (cwd or ""),
            env={**self.env, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def run(self, *args, env=None, stdin=b"", cwd=None):
        with self.start(*args, env=env, cwd=cwd) as process:
            try:
                out, err = process.communicate(stdin.encode() if isinstance(stdin, str) else stdin, 600)
            finally:
                process.kill()
        return Ran(process.returncode, out.decode(errors="replace"), err.decode(errors="replace"))


@pytest.fixture
def project(tmp_path):
    return GitProject(tmp_path / "repo", tmp_path / "home")


@pytest.fixture
def sandboxed(project):
    if not BWRAP:
        pytest.skip("needs bubblewrap")
    project.env["GATEKEEPER_SANDBOX"] = "require"
    return project


def under(mode, project):
    if mode != "off" and not SANDBOXES[mode]:
        pytest.skip(f"needs {mode}")
    project.env["GATEKEEPER_SANDBOX"] = mode
    return project


@pytest.fixture(params=[*SANDBOXES, "off"])
def either(request, project):
    """The project, once under each sandbox and once without."""
    return under(request.param, project)


@pytest.fixture(params=SANDBOXES)
def confined(request, project):
    """The project, once under each sandbox."""
    return under(request.param, project)


@pytest.fixture
def endpoint():
    with serving() as server:
        yield server


@pytest.fixture
def orders(project):
    """The example program, recorded and committed."""
    return set_up(project)


def pytest_sessionfinish(session):
    """CI installs every program that a test needs, so there a skip is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("GATEKEEPER_TESTS_NO_SKIP") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
