"""The patched copy must be the one that runs, however the program is installed and started."""

import subprocess
import sys

import pytest

PYPROJECT = """\
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
[project]
name = "greeter"
version = "1"
[project.scripts]
greet = "greeter.cli:main"
[tool.setuptools]
packages = ["greeter"]
package-dir = {{greeter = "{source}"}}
"""


@pytest.mark.parametrize(
    ("source", "editable", "venv"),
    [
        ("src/greeter", True, ".venv"),
        ("greeter", True, "../env"),
        ("src/greeter", False, "../env"),
        ("greeter", False, ".venv"),
    ],
)
def test_a_broken_patch_is_never_accepted(either, source, editable, venv):
    either.write(".gitignore", ".venv\nbuild\n*.egg-info\n")
    either.write("pyproject.toml", PYPROJECT.format(source=source))
    either.write(f"{source}/__init__.py", "")
    either.write(f"{source}/__main__.py", "from greeter.cli import main\nmain()\n")
    either.write(f"{source}/cli.py", "def main():\n    word = 'hello'\n    print(word)\n")
    prefix = (either.root / venv).resolve()
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    install = [
        "install",
        "-q",
        "--no-index",
        "--no-build-isolation",
        "--ignore-installed",
        "--prefix",
        prefix,
    ]
    subprocess.run([sys.executable, "-m", "pip", *install, *["-e"] * editable, either.root], check=True)
    script = (prefix / "bin/greet").read_text().partition("\n")[2]
    (prefix / "bin/greet").write_text(f"#!{prefix}/bin/python\n{script}")
    either.env["PATH"] = f"{prefix}/bin:{either.env['PATH']}"
    either.write("wrapper.sh", f'#!/bin/sh\ncd /\nexec {prefix}/bin/greet "$@"\n').chmod(0o755)
    ways = {
        "console": {"argv": ["greet"]},
        "module": {"argv": ["python", "-m", "greeter"]},
        "absolute": {"argv": ["python", f"{either.root}/{source}/__main__.py"]},
        "own_path": {"argv": ["greet"], "env": {"PYTHONPATH": "/nowhere"}},
        "wrapper": {"argv": ["./wrapper.sh"]},
        "isolated": {"argv": ["python", "-I", "-m", "greeter"]},
    }
    if editable and either.env["GATEKEEPER_SANDBOX"] == "landlock":  # `-I` would load the repo's own copy
        either.scenarios([{"name": "isolated", **ways.pop("isolated")}])
        assert "the Landlock sandbox denied it a file" in either.run("record").out
    either.record([{"name": name, **fields} for name, fields in ways.items()])
    target, sandboxed = f"{source}/cli.py", either.env["GATEKEEPER_SANDBOX"] == "bubblewrap"

    caught = {drift["name"] for drift in either.judge(target, "hello", "jello")["drift"]}
    assert caught == set(ways) - (set() if sandboxed else {"isolated"})

    if "isolated" not in ways:
        return
    for name in set(ways) - {"isolated"}:
        (either.root / f"oracles/cli/{name}.json").unlink()
    either.scenarios([{"name": "isolated", **ways["isolated"]}])
    assert either.judge(target, "word", "text")["reason"] == ("shown" if sandboxed else "not-run")


def test_a_patch_cannot_link_an_installed_package_to_a_folder_outside(sandboxed, tmp_path):
    copy = tmp_path / "home/.local/lib/python3.0/site-packages/greeter"
    for file in (copy / "cli.py", sandboxed.root / "greeter/cli.py", tmp_path / "private/diary.txt"):
        file.parent.mkdir(parents=True)
        file.write_text("word = 'hello'\n")
    sandboxed.write("list.sh", f"ls {copy}\n")
    sandboxed.record([{"name": "list", "argv": ["sh", "list.sh"]}])
    sandboxed.git("switch", "-qc", "linked")
    sandboxed.git("rm", "-rq", "greeter")
    (sandboxed.root / "greeter").symlink_to(tmp_path / "private")
    sandboxed.commit()
    sandboxed.git("switch", "-q", "main")
    ran = sandboxed.run("verify", "--base", "main", "--head", "linked")
    assert (ran.code, "same result: 1 scenario" in ran.out) == (5, True)
    assert "diary.txt" not in ran.out
