import os
import site
import subprocess
import sys
from pathlib import Path

import pytest

TOP = Path(__file__).parents[2]


def run(*argv, **options):
    return subprocess.run(argv, check=True, capture_output=True, text=True, **options).stdout


@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_it_runs_when_installed_outside_the_checkout(orders, tmp_path, source):
    copy = type(orders)(tmp_path / "source", tmp_path / "home")
    for path in [
        TOP / "pyproject.toml",
        TOP / "README.md",
        *TOP.glob("prompts/*"),
        *TOP.glob("gatekeeper/**/*"),
    ]:
        if path.is_file() and "__pycache__" not in path.parts:
            copy.write(path.relative_to(TOP), path.read_bytes())
    copy.commit()
    pip, offline = (sys.executable, "-m", "pip"), ("-q", "--no-deps", "--no-index", "--no-build-isolation")
    wanted = f"git+file://{copy.root}"
    if source == "wheel":
        run(*pip, "wheel", *offline, "-w", tmp_path, copy.root)
        [wanted] = tmp_path.glob("*.whl")
    run(*pip, "install", *offline, "--target", tmp_path / "site", wanted)

    # With -S no .pth file is read, so the checkout itself can't be imported.
    env = orders.env | {"PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), *site.getsitepackages()])}
    installed = (sys.executable, "-S", tmp_path / "site/bin/gatekeeper")
    assert "orders.py" in run(*installed, "bundle", "orders.py", cwd=orders.root, env=env)
    assert "derived inputs" in run(*installed, "propose", "orders.py", cwd=orders.root, env=env)
