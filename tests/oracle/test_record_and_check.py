import base64
import json

import pytest


def one(project, source, **fields):
    project.write("tool.py", source)
    project.record([{"name": "run", "argv": ["python", "tool.py"], **fields}])


def gold(project, name="run"):
    return json.loads(project.read(f"oracles/cli/{name}.json"))


def channels(ran):
    return [difference["channel"] for difference in ran.json["drift"][0]["differences"]]


def test_every_field_reaches_the_program_and_gold_has_the_classic_bytes(either):
    either.write("sub/keep", "")
    either.write(
        "tool.py",
        """\
        import os, sys
        print(sys.argv[1:], sys.stdin.read(), os.environ["MODE"], os.listdir())
        print("é at 2024-01-02T03:04:05 pid=7", file=sys.stderr)
        sys.exit(3)
        """,
    )
    argv = ["python", "../tool.py", "$HOME *"]
    either.record([{"name": "run", "argv": argv, "stdin": "in", "env": {"MODE": "m"}, "cwd": "sub"}])
    assert either.read("oracles/cli/run.json") == (
        '{\n  "argv": [\n    "python",\n    "../tool.py",\n    "$HOME *"\n  ],\n  "exit_code": 3,\n  "name": "run",\n'
        '  "stderr": "\\u00e9 at <stable> <stable>\\n",\n  "stdout": "[\'$HOME *\'] in m [\'keep\']\\n"\n}\n'
    )
    assert either.run("check", "--json", cwd="sub").json["verdict"] == "clean"


def test_drift_goes_by_channel_and_spells_out_invisible_characters(project):
    one(project, "import sys; sys.stdout.write('a\\n'); open('out.txt', 'w').write('1')", files=["*.txt"])
    project.write(
        "tool.py",
        "import sys; sys.stdout.write('a \\r\\n'); open('out.txt', 'w').write('2'); sys.exit('\\x1b[2J')",
    )
    assert channels(project.run("check", "--json")) == ["exit_code", "stdout", "stderr", "file"]
    shown = project.run("check")
    assert shown.code == 3
    assert "+ a \\r\n" in shown.out
    assert "\x1b" not in shown.out
    assert not (project.root / "out.txt").exists()


def test_a_change_of_line_ends_alone_is_drift(project):
    one(project, "print('a')")
    project.write("tool.py", "print('a\\r')")
    assert project.run("check").code == 3


def test_a_file_no_longer_written_is_drift_though_an_old_copy_lies_there(project):
    project.write("out.txt", "1")
    one(project, "open('out.txt', 'w').write('1')", files=["out.txt"])
    project.write("tool.py", "pass")
    assert channels(project.run("check", "--json")) == ["file"]


def test_binary_input_and_output_keep_every_byte(project):
    source = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())"
    one(project, source, stdin_base64=base64.b64encode(b"\xff\x00").decode())
    assert base64.b64decode(gold(project)["stdout_base64"]) == b"\xff\x00"
    project.write("tool.py", source.replace("read()", "read().replace(b'\\xff', b'\\\\xff')"))
    assert project.run("check").code == 3


def test_a_huge_output_is_judged_by_its_masked_digest(project):
    source = "import os\nprint('x' * 6_000_000)\nprint(f'pid={os.urandom(2)[0]}', 'end')"
    one(project, source)
    assert len(project.read("oracles/cli/run.json")) < 5000
    assert project.run("check").code == 0
    project.write("tool.py", source.replace("end", "End"))
    assert project.run("check").code == 3


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"argv": ["python", "-c", "import os; print(os.urandom(8))"]}, "two runs differ"),
        ({"argv": ["python", "-c", "import time; print(int(time.time()))"]}, "two runs differ"),
        ({"argv": ["sleep", "30"], "timeout_sec": 0.2}, "timed out"),
        (
            {"argv": ["sh", "-c", "for n in 1 2 3; do head -c 1000000 /dev/zero > $n; done"], "files": ["?"]},
            "over 16",
        ),
        ({"argv": ["no-such-program"]}, "did not start"),
        ({"argv": ["python", "-m", "no_such_module"]}, "No module named"),
        ({"argv": ["sh", "-c", "kill -SEGV $$"]}, "SIGSEGV"),
    ],
)
def test_record_will_not_store_an_accident(either, fields, cause):
    either.scenarios([{"name": "run", **fields}])
    ran = either.run("record", "--json")
    assert ran.code == 8
    assert cause in ran.json["message"]
    assert not (either.root / "oracles/cli").exists()


def test_gold_is_overwritten_only_with_a_reason(project):
    one(project, "print(1)")
    project.write("tool.py", "print(2)")
    assert project.run("record", "--json").json["kept"] == ["run"]
    assert project.run("record", "--update").code == 2
    assert gold(project)["stdout"] == "1\n"
    assert project.run("record", "--update", "--reason", "counts from two").code == 0
    assert gold(project)["stdout"] == "2\n"
    assert json.loads(project.read("oracles/gold.lock"))["scenarios"]["run"]["reason"] == "counts from two"


def test_an_edited_scenario_or_gold_is_named_as_such(project):
    one(project, "print(len(input()))", stdin="a")
    for stdin, status in (("b", 8), ("bb", 3)):
        project.scenarios([{"name": "run", "argv": ["python", "tool.py"], "stdin": stdin}])
        ran = project.run("check")
        assert (ran.code, "was edited after its gold" in ran.out) == (status, True)
    project.git("checkout", ".")
    project.write("tool.py", "print(9)")
    project.write("oracles/cli/run.json", json.dumps(gold(project) | {"stdout": "9\n"}))
    assert project.run("check", "--json").json["reason"] == "stale-gold"
    (project.root / "oracles/gold.lock").unlink()
    assert project.run("check").code == 0


def test_a_lock_of_format_1_still_matches(project):
    project.scenarios([{"name": "run", "argv": ["cat"], "stdin": "a", "env": {"A": "b"}}])
    stored = {"name": "run", "argv": ["cat"], "exit_code": 0, "stdout": "a", "stderr": ""}
    project.write("oracles/cli/run.json", json.dumps(stored))
    entry = {
        "scenario": "d58a73cad0976d88813fa58d8b6cdf698ffb6ef7ee18ad82a3c5391635816fcb",
        "gold": "fec3b5944a534cc84ca201b338d283a26c9124e5fb96a709a9bc646905b5d8dd",
        "reason": "first recording",
        "environment": {},
    }
    project.write("oracles/gold.lock", json.dumps({"format": 1, "scenarios": {"run": entry}}))
    assert project.run("check").code == 0


def test_an_oracle_with_parts_missing_cannot_judge(project):
    assert project.run("check", "--json").json["reason"] == "no-scenarios"
    one(project, "print(1)")
    project.write("oracles/cli/gone.json", "{}")
    assert project.run("check", "--json").json["reason"] == "orphan-gold"
    project.scenarios([{"name": "gone", "argv": ["true"]}, {"name": "run", "argv": ["true"]}])
    assert project.run("check", "--json").json["reason"] == "bad-gold"
    project.scenarios([{"name": "new", "argv": ["true"]}])
    assert project.run("check", "--json").json["reason"] == "missing-gold"
    project.scenarios([])
    assert project.run("check").code == 8


def test_a_program_cannot_rewrite_its_own_gold(either):
    one(either, "print(1)")
    forged = json.dumps(gold(either) | {"stdout": "2\n"})
    either.write("tool.py", f"open('oracles/cli/run.json', 'w').write({forged!r}); print(2)")
    assert either.run("check").code == 3
    assert gold(either)["stdout"] == "1\n"


def test_masks_and_ignores_leave_out_only_what_they_name(project):
    project.write("oracles/gatekeeper.toml", "[[volatile]]\npattern = 'id=\\w+'\nreason = 'random'\n")
    source = "import os\nprint('id=' + os.urandom(4).hex())\nraise ValueError('bad')\n"
    one(project, source, ignore=["frames"], reason="it ends in a traceback")
    project.write("tool.py", "\n\n" + source)
    assert project.run("check").code == 0
    project.write("tool.py", source.replace("bad", "worse"))
    assert channels(project.run("check", "--json")) == ["stderr"]


def test_record_warns_of_a_traceback(project):
    project.scenarios([{"name": "run", "argv": ["python", "-c", "1 / 0"]}])
    assert '"ignore": ["frames"]' in project.run("record", "--json").json["warnings"][0]


def test_a_check_is_judged_by_its_exit_status(project):
    project.write("oracles/gatekeeper.toml", "[[check]]\nname = 'suite'\nargv = ['sh', 'suite.sh']\n")
    project.write("suite.sh", "echo $$")
    one(project, "print(1)")
    assert project.run("check").code == 0
    project.write("suite.sh", "echo 2 failed; exit 1")
    ran = project.run("check")
    assert (ran.code, "2 failed" in ran.out) == (3, True)


def test_setup_builds_in_the_scratch_tree_from_the_current_source(either):
    either.write("oracles/gatekeeper.toml", "setup = ['sh', '-c', 'mkdir built; cp source built/out']\n")
    either.write("source", "1")
    either.record([{"name": f"run{n}", "argv": ["cat", "built/out"]} for n in range(5)])
    assert either.run("check").code == 0
    assert not (either.root / "built").exists()
    either.write("source", "2")
    assert len(either.run("check", "--json").json["drift"]) == 5


def test_only_variables_in_pass_env_reach_a_scenario(either):
    either.env |= {"GATEKEEPER_API_KEY": "k" * 20, "TZ": "Asia/Tokyo", "COLUMNS": "9", "REGION": "north"}
    either.write("oracles/gatekeeper.toml", "pass_env = ['REGION']\n")
    names = "GATEKEEPER_API_KEY TZ COLUMNS REGION"
    one(either, f"import os; print(*map(os.getenv, {names.split()}))")
    assert gold(either)["stdout"] == "None UTC None north\n"
    drift = either.run("check", "--json", env={"REGION": "south"}).json["drift"]
    assert "$REGION has another value" in drift[0]["cause"]


def test_check_imports_nothing_heavy(project):
    one(project, "print(1)")
    imported = project.run("check", env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    assert "gatekeeper.oracle.checking" in imported
    for heavy in ("httpx", "pydantic", "rope", "gatekeeper.settings.schema", "fastapi", "kingfisher_sdk"):
        assert heavy not in imported


def test_names_and_arguments_are_utf_8_in_an_ascii_locale(project):
    project.record([{"name": "café", "argv": ["echo", "é"]}])
    assert project.run("check", env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}).code == 0
