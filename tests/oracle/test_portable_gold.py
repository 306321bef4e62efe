"""Gold holds what the program does, and nothing that our scratch tree, sandbox or machine caused."""

import json
import os

from tests.conftest import GitProject

RUN = [{"name": "run", "argv": ["python", "tool.py"]}]


def test_gold_passes_in_a_clone_that_lies_elsewhere(either, tmp_path):
    source = (
        "import os, tempfile\nprint(os.path.abspath('a.txt'), os.path.expanduser('~'), tempfile.gettempdir())"
    )
    either.write("tool.py", source)
    either.record(RUN)
    assert str(either.root) not in either.read("oracles/cli/run.json")
    either.git("clone", "-q", ".", str(tmp_path / "elsewhere"))
    either.root = tmp_path / "elsewhere"
    assert either.run("check").code == 0
    either.write("tool.py", source.replace("os.path.abspath('a.txt')", "'<gatekeeper:repo>/b.txt'"))
    assert either.run("check").code == 3


def test_gold_passes_under_another_umask(either):
    either.write("tool.py", "import os\nopen('new', 'w').close()\nprint(oct(os.stat('new').st_mode))")
    earlier = os.umask(0o077)
    try:
        either.record(RUN)
        os.umask(0o002)
        assert either.run("check").code == 0
    finally:
        os.umask(earlier)


def test_data_behind_a_link_that_the_sandbox_hides_is_named_and_not_recorded(confined, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/rows").write_text("1\n")
    (confined.root / "data").symlink_to(tmp_path / "data")
    confined.write(
        "tool.py", "try:\n    print(open('data/rows').read())\nexcept OSError:\n    print('empty')\n"
    )
    confined.scenarios(RUN)
    refused = confined.run("record")
    assert refused.code and "GATEKEEPER_SANDBOX_PATHS" in refused.out
    assert not (confined.root / "oracles/cli/run.json").exists()
    assert confined.run("record", env={"GATEKEEPER_SANDBOX_PATHS": str(tmp_path / "data")}).code == 0
    assert json.loads(confined.read("oracles/cli/run.json"))["stdout"] == "1\n\n"


def test_git_works_in_the_scratch_tree_of_a_shared_clone(either, tmp_path):
    origin = GitProject(tmp_path / "origin", tmp_path / "home")
    origin.commit("the subject")
    origin.git("clone", "-q", "--shared", ".", str(tmp_path / "shared"))
    either.root = tmp_path / "shared"
    either.scenarios([{"name": "run", "argv": ["git", "log", "-1", "--format=%s"]}])
    assert either.run("record").code == 0
    assert json.loads(either.read("oracles/cli/run.json"))["stdout"] == "the subject\n"


def test_a_program_may_write_in_a_large_ignored_folder(either):
    either.write(".gitignore", "out/\n")
    either.write("out/0", "")
    either.write("tool.py", "open('out/last.log', 'w').close()")
    either.record(RUN)
    for number in range(5001):
        (either.root / f"out/{number}").touch()
    assert either.run("check").code == 0
    assert either.env["GATEKEEPER_SANDBOX"] == "off" or not (either.root / "out/last.log").exists()


def test_a_large_ignored_file_is_read_where_it_is(confined, tmp_path):
    confined.write(".gitignore", "*.db\n")
    confined.write("tool.py", "import os\nprint(os.path.exists('app.db') and len(open('app.db').read()))")
    confined.write("app.db", bytes(30_000_000))
    confined.record(RUN)
    assert confined.run("check").code == 0
    copies = [path for path in (tmp_path / "home/.cache").rglob("app.db") if path.lstat().st_size > 1000]
    assert copies == []
