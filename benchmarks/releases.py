"""Download releases of other people's programs into the user's cache folder."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gatekeeper-benchmarks"


def release(name: str, version: str, sdist_sha256: str | None = None) -> Path:
    """The unpacked sdist if its digest is given, else the unpacked wheel."""
    folder = CACHE / "releases" / f"{name}-{version}-{'sdist' if sdist_sha256 else 'wheel'}"
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as temporary:
        work = Path(temporary)
        pin = f"{name}=={version}" + (f" --hash=sha256:{sdist_sha256}" if sdist_sha256 else "")
        (work / "pin.txt").write_text(pin + "\n")
        form = "--no-binary" if sdist_sha256 else "--only-binary"
        command = [
            sys.executable,
            "-m",
            "pip",
            "download",
            "--no-deps",
            form,
            name,
            "-r",
            "pin.txt",
            "-d",
            "got",
        ]
        done = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(f"pip could not download {name} {version}:\n{done.stderr}")
        (archive,) = (work / "got").iterdir()
        shutil.unpack_archive(archive, work / "unpacked", "gztar" if sdist_sha256 else "zip")
        unpacked = next((work / "unpacked").iterdir()) if sdist_sha256 else work / "unpacked"
        if not folder.exists():  # another run may have got there first
            unpacked.rename(folder)
    return folder
