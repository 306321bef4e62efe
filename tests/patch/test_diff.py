import subprocess

import pytest

from gatekeeper.core.change import FileChange
from gatekeeper.patch.diff import unified_diff

LONG = b"".join(b"line %d\n" % n for n in range(40))
CHANGES = {
    "two hunks": [FileChange("m.py", LONG, LONG.replace(b"e 2\n", b"e two\n").replace(b"line 30\n", b""))],
    "final newline": [FileChange("a", b"x\ny", b"x\ny\n"), FileChange("b", b"x\n", b"x\nz")],
    "line ends": [FileChange("a", b"x\r\ny\rz\x0c\n", b"x\r\nw\r\ny\rz\x0c\n")],
    "added and deleted": [FileChange("new", None, b"x\n"), FileChange("old", b"x\n", None)],
    "empty": [FileChange("a", None, b""), FileChange("b", b"x\n", b""), FileChange("c", b"", None)],
    "binary": [FileChange("a", b"\0a", bytes(range(256))), FileChange("b", None, b"\0")],
    "odd names": [FileChange(name, b"x\n", b"\xe9\n") for name in ("a b.py", 'q"\t.py', "café.py")],
}


def git_apply(folder, change):
    for file in change:
        if file.old is not None:
            (folder / file.path).write_bytes(file.old)
    subprocess.run(["git", "apply", "-"], input=unified_diff(tuple(change)), cwd=folder, check=True)
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_git_applies_the_diff(tmp_path, change):
    assert git_apply(tmp_path, change) == {file.path: file.new for file in change if file.new is not None}


def test_an_edit_applies_in_a_project_below_gits_root(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "sub").mkdir()
    assert git_apply(tmp_path / "sub", [FileChange("m.py", b"x\n", b"y\n")]) == {"m.py": b"y\n"}


def test_an_unchanged_file_has_no_diff():
    assert unified_diff((FileChange("m.py", b"x\n", b"x\n"),)) == b""
