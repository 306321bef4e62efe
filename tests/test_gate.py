import os

import pytest

TOOL = """\
import sys
from lib import shout

print(shout(sys.stdin.read()))
"""
LIB = """\
def shout(text):
    loud = text.upper()
    return loud + "!"
"""


@pytest.fixture
def tool(project):
    project.write("tool.py", TOOL)
    project.write("lib.py", LIB)
    project.write("in.txt", "hi")
    project.record([{"name": "run", "argv": ["python", "tool.py"], "stdin_file": "in.txt"}])
    return project


def against_base(project, *options):
    return project.run("verify", "--json", "--base", "main", *options).json


def test_a_right_patch_is_accepted_and_the_repo_is_left_alone(tool):
    tool.write("tool.py", TOOL + "# not committed\n")
    before = tool.git("status", "--porcelain", "--ignored"), tool.git("worktree", "list"), tool.git("diff")
    verdict = tool.judge("lib.py", "loud", "upper")
    assert (verdict["verdict"], verdict["evidence"]["files"][0]["ran"]) == ("accepted", True)
    assert (
        tool.git("status", "--porcelain", "--ignored"),
        tool.git("worktree", "list"),
        tool.git("diff"),
    ) == before


def test_drift_is_never_waived(tool):
    assert tool.judge("lib.py", '"!"', '"?"', "--allow-unproven")["reason"] == "drift"


def test_a_patch_must_compile_and_may_not_touch_its_judge(tool):
    assert tool.judge("lib.py", "return loud", "return return")["reason"] == "does-not-compile"
    assert tool.judge("oracles/cli/run.json", "HI", "HO")["reason"] == "protected"


def test_a_red_or_flaky_baseline_judges_nothing(tool):
    tool.write("tool.py", TOOL + "print()\n")
    assert tool.judge("lib.py", "loud", "upper")["reason"] == "red-baseline"
    tool.write("tool.py", TOOL + "print(__import__('os').urandom(8))\n")
    assert tool.judge("lib.py", "loud", "upper")["reason"] == "flaky-baseline"


def test_a_failing_check_is_drift(tool):
    tool.write(
        "oracles/gatekeeper.toml", "[[check]]\nname = 'words'\nargv = ['grep', '-q', 'loud', 'lib.py']"
    )
    assert tool.judge("lib.py", "loud", "upper")["drift"][0]["kind"] == "check"


def test_a_file_that_nothing_loads_is_unproven_unless_allowed(tool):
    tool.write("spare/other.py", LIB)
    assert tool.judge("spare/other.py", "loud", "upper")["reason"] == "not-run"
    assert tool.judge("spare/other.py", "loud", "upper", "--allow-unproven")["reason"] == "allowed-unproven"
    tool.write("oracles/gatekeeper.toml", "allow_unproven = ['spare/*.py']")
    assert tool.judge("spare/other.py", "loud", "upper")["exit_code"] == 0


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("2020-01-01", "2021-01-01", "drift"),
        ("rapid=5", "rapid=6", "drift"),
        ("{now}", "<stable>", "drift"),
        ("now", "moment", "accepted"),
    ],
)
def test_a_mask_hides_only_what_really_varies(project, old, new, verdict):
    source = """\
    import time
    def main():
        now = time.strftime("%Y-%m-%dT%H:%M:%S")
        print(f"{now} since 2020-01-01T00:00:00 rapid=5")
    main()
    """
    project.write("tool.py", source)
    project.record([{"name": "run", "argv": ["python", "tool.py"]}])
    assert project.judge("tool.py", old, new)["verdict"] == verdict


def test_another_language_gets_a_search_and_ends_unproven(project):
    project.write("size.pl", '#!/usr/bin/perl\nprint $ARGV[0] > 40 ? "big" : "small";\n').chmod(0o755)
    project.record([{"name": "run", "argv": ["./size.pl", "3"]}])
    wrong = project.judge("size.pl", "> 40", ">= 40")
    assert wrong["drift"][0]["scenario"]["argv"] == ["./size.pl", "40"]
    right = project.judge("size.pl", '"big"', "'big'")
    assert (right["reason"], right["evidence"]["files"][0]["ran"]) == ("not-python", True)


def test_with_no_sandbox_and_no_consent_only_the_proof_accepts(tool, tmp_path):
    env = tool.without_sandboxes(tmp_path)
    shown = tool.judge("lib.py", "loud", "upper", env=env)
    assert (shown["verdict"], shown["sandbox"], shown["evidence"]["inputs"]) == ("accepted", "none", 0)
    assert (
        tool.judge("lib.py", "loud", "upper", env=env | {"GATEKEEPER_SANDBOX": "require"})["exit_code"] == 2
    )
    rewrite = ('loud + "!"', 'f"{loud}!"')
    assert tool.judge("lib.py", *rewrite, env=env)["reason"] == "no-sandbox"
    assert tool.judge("lib.py", *rewrite, env=env | {"GATEKEEPER_SANDBOX": "off"})["reason"] == "tested"


def test_commits_may_move_code_between_files(tool):
    tool.git("switch", "-qc", "topic")
    tool.git("mv", "lib.py", "voice.py")
    tool.write("tool.py", TOOL.replace("lib", "voice"))
    tool.write("NOTES.md", "Moved.\n")
    tool.commit()
    tool.git("switch", "-q", "main")
    tool.write("lib.py", "broken in the working tree, which --head does not judge")
    verdict = against_base(tool, "--head", "topic")
    assert verdict["verdict"] == "accepted", verdict
    assert [file["path"] for file in verdict["evidence"]["files"]] == [
        "NOTES.md",
        "lib.py",
        "tool.py",
        "voice.py",
    ]


def test_the_oracle_comes_from_the_base(tool):
    tool.git("switch", "-qc", "topic")
    tool.write("lib.py", LIB.replace("!", "?"))
    assert tool.run("record", "--update", "--reason", "to get to green").code == 0
    tool.commit()
    assert against_base(tool)["verdict"] == "drift"
    tool.write("lib.py", LIB.replace("loud", "upper"))
    assert against_base(tool)["reason"] == "protected"


def test_the_working_tree_is_judged_with_what_git_was_told_to_overlook(tool):
    tool.git("update-index", "--assume-unchanged", "lib.py")
    tool.write("lib.py", LIB.replace("!", "?"))
    assert against_base(tool)["verdict"] == "drift"


def test_a_lost_executable_bit_is_drift(project):
    project.write("tool.py", "#!/usr/bin/env python\nprint(1)\n").chmod(0o755)
    project.record([{"name": "run", "argv": ["./tool.py"]}])
    os.chmod(project.root / "tool.py", 0o644)
    assert against_base(project)["verdict"] == "drift"


def test_a_project_may_lie_below_gits_root(project):
    project.write("app/tool.py", TOOL)
    project.write("app/lib.py", LIB)
    project.write("app/oracles/scenarios.json", '[{"name": "run", "argv": ["python", "tool.py"]}]')
    assert project.run("record", cwd="app").code == 0
    project.commit()
    project.write("app/lib.py", LIB.replace("loud", "upper"))
    verdict = project.run("verify", "--json", "--base", "main", cwd="app").json
    assert (verdict["verdict"], verdict["evidence"]["files"][0]["path"]) == ("accepted", "lib.py")


def test_what_is_protected_is_read_from_the_base(project):
    project.write("in.txt", "hi")
    project.write("same.txt", "hi")
    project.record([{"name": "run", "argv": ["cat", "in.txt"]}])
    (project.root / "in.txt").unlink()
    (project.root / "in.txt").symlink_to("same.txt")
    assert against_base(project, "--allow-unproven")["reason"] == "protected"
