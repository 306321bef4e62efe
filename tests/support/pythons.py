"""Interpreters of other versions. CI puts them on PATH."""

import shutil
import subprocess

import pytest


def python(version):
    name = f"python{version}"
    if shutil.which(name):
        found = subprocess.run(
            [name, "-c", "import sys; print(sys.executable)"], capture_output=True, text=True
        )
        if not found.returncode:
            return found.stdout.strip()
    pytest.skip(f"needs {name} on PATH")
