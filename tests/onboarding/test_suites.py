"""`init` finds a project's tests, and the commands then work with those alone."""

import base64
import hashlib
import subprocess
import sys
import tomllib

import pytest

from tests.support import shelf


def config_after_init(project, **how):
    ran = project.run("init", **how)
    assert ran.code == 0, ran.out + ran.err
    return tomllib.loads(project.read("oracles/gatekeeper.toml"))


def test_from_a_fresh_clone_to_an_accepted_step(sandboxed, endpoint):
    sandboxed.write("src/shelf/__init__.py", shelf.SOURCE)
    sandboxed.write("tests/test_shelf.py", shelf.TESTS)
    check = {"name": "tests", "argv": ["python", "-m", "pytest"], "env": {"PYTHONPATH": "src"}}
    assert config_after_init(sandboxed) == {"public_api": ["**"], "check": [check]}
    assert "9 tests pass" in sandboxed.run("record").out
    assert sandboxed.run("check").code == 0
    assert sandboxed.run("init", "--json").json["reason"] == "nothing-added"
    sandboxed.commit()
    endpoint.script = [
        f"<<<<<<< SEARCH\n    {shelf.LOOP}\n=======\n    return sum(prices)\n>>>>>>> REPLACE\n"
    ]
    ran = sandboxed.run("propose", "src/shelf/__init__.py", "--goal", "Use sum", "--apply", env=endpoint.env)
    assert ran.code == 0, ran.out + ran.err
    assert "sum(prices)" in sandboxed.read("src/shelf/__init__.py")
    [prompt] = endpoint.prompts
    assert "The tests reach these functions: total, label" in prompt
    assert "test_total" not in prompt


@pytest.mark.parametrize("manager", ["venv", "poetry", "conda"])
def test_the_projects_own_environment_is_found_and_left_as_it_is(sandboxed, manager, tmp_path):
    digest = base64.urlsafe_b64encode(hashlib.sha256(bytes(sandboxed.root)).digest()).decode()[:8]
    folder = {
        "venv": sandboxed.root / ".venv",
        "poetry": tmp_path / f"home/.cache/pypoetry/virtualenvs/shelf-{digest}-py3.11",
        "conda": tmp_path / "conda/envs/shelf",
    }[manager]
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (tmp_path / "home/.conda").mkdir()
    (tmp_path / "home/.conda/environments.txt").write_text(f"{tmp_path}/conda/envs/shelf\n")
    sandboxed.write("environment.yml", "name: shelf\n")
    sandboxed.write("shelf.py", shelf.SOURCE)
    sandboxed.write("tests/test_shelf.py", shelf.UNITTESTS)
    before = sorted(folder.rglob("*"))
    [check] = config_after_init(sandboxed)["check"]
    python = ".venv/bin/python" if manager == "venv" else str(folder / "bin/python")
    assert check["argv"] == [python, "-m", "unittest", "discover", "-s", "tests"]
    assert sorted(folder.rglob("*")) == before


def test_a_config_that_exists_keeps_its_text(sandboxed):
    sandboxed.write("shelf.py", shelf.SOURCE)
    sandboxed.write("test_shelf.py", shelf.UNITTESTS)
    own = '# ours\r\n[[check]]\r\nname = "tests"\r\nargv = ["true"]'
    sandboxed.write("oracles/gatekeeper.toml", b"\xef\xbb\xbf" + own.encode())
    assert [check["name"] for check in config_after_init(sandboxed)["check"]] == ["tests", "tests_2"]
    assert own in sandboxed.read("oracles/gatekeeper.toml")


def test_tests_that_cannot_run_are_named_with_the_cause(sandboxed):
    sandboxed.write("shelf.py", shelf.SOURCE)
    sandboxed.write("test_shelf.py", "import a_missing_requirement\n" + shelf.TESTS)
    ran = sandboxed.run("init")
    assert ran.code == 8
    assert "a_missing_requirement" in ran.out
    assert not (sandboxed.root / "oracles").exists()


def test_check_passes_over_the_failures_that_init_found_and_no_other(sandboxed):
    sandboxed.write("sums.py", "def add(a, b):\n    return a + b\n")
    tests = (
        "from sums import add\ndef test_one(): assert add(1, 1) == 2\ndef test_old(): assert not add(1, 1)\n"
    )
    sandboxed.write("test_sums.py", tests)
    assert sandboxed.run("init").code == 0
    assert sandboxed.run("check").code == 0
    sandboxed.write("sums.py", "def add(a, b):\n    return a * b\n")
    assert sandboxed.run("check").code == 3
