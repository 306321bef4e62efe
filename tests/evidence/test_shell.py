"""Shell scripts through the whole gate."""

import pytest

COUNT = """\
#!/bin/bash
set -e
count() {
    n=`wc -l < "$1"`
    if [ "$n" -gt 2 ]; then
        echo "$1: long"
    else
        echo "$1: $n"
    fi
}
for file in "$@"; do
    count "$file"
done
"""
BODY = COUNT[COUNT.index("    n=") : COUNT.index("}\nfor")]


@pytest.fixture
def counter(sandboxed):
    sandboxed.write("count.sh", COUNT).chmod(0o755)
    sandboxed.write("oracles/in.txt", "a\n")
    sandboxed.record(
        [
            {"name": "short", "argv": ["./count.sh", "oracles/in.txt"]},
            {"name": "missing", "argv": ["./count.sh", "no-such-file"]},
        ]
    )
    return sandboxed


def test_a_comment_is_shown_though_it_moves_the_line_in_the_shells_error(confined):
    confined.write("count.sh", COUNT)
    confined.record([{"name": "missing", "argv": ["bash", "count.sh", "no such\nfile"]}])
    assert "line 4" in confined.read("oracles/cli/missing.json")
    assert confined.judge("count.sh", "set -e\n", "set -e\n\n# Count the lines.\n")["reason"] == "shown"


@pytest.mark.parametrize("fails", ["echo a > /dev/full", ": > loop", "cd a b c", "return 1"])
def test_any_error_of_the_system_or_of_a_builtin_may_move(project, fails):
    project.write("t.sh", f"ln -s loop loop\n{fails}\n:\n")
    project.record([{"name": "a", "argv": ["bash", "t.sh"]}])
    assert "line 2" in project.read("oracles/cli/a.json")
    project.write("t.sh", "\n" + project.read("t.sh"))
    assert project.run("check").code == 0


def test_a_line_number_that_the_script_prints_itself_is_compared(project):
    project.write(
        "t.sh", 'n=3\necho "$0: line $n: syntax error" >&2\necho "in.csv: line $n: not found" >&2\n'
    )
    project.record([{"name": "a", "argv": ["sh", "t.sh"]}])
    [difference] = project.judge("t.sh", "n=3", "n=4")["drift"][0]["differences"]
    assert len([line for line in difference["lines"] if line.startswith("+")]) == 2


def test_a_right_rewrite_is_tested(counter):
    new = '    n=$(wc -l < "$1")\n    if [ "$n" -gt 2 ]; then\n        n=long\n    fi\n    echo "$1: $n"\n'
    verdict = counter.judge("count.sh", BODY, new)
    assert verdict["reason"] == "tested"
    [file] = verdict["evidence"]["files"]
    assert file["faults_noticed"] == file["faults"] > 0


@pytest.mark.parametrize(
    ("old", "new"),
    [('count "$file"', "count $file"), ("-gt 2", "-ge 2"), ('in "$@"', "in $*")],
)
def test_the_search_finds_a_slip(counter, old, new):
    assert counter.judge("count.sh", old, new)["reason"] == "counterexample"


def test_the_search_makes_a_command_in_a_pipe_fail(sandboxed):
    sandboxed.write("t.sh", "#!/bin/bash\nset -o pipefail\ngrep a | sort\n")
    sandboxed.record([{"name": "a", "argv": ["bash", "t.sh"], "stdin": "ba\nab\n"}])
    assert sandboxed.judge("t.sh", "grep a | sort", "sed -n /a/p | sort")["reason"] == "counterexample"


def test_a_branch_that_no_input_takes_is_a_gap(counter):
    new = "    [ -c /no/such/device ] && echo odd\n    n=`wc"
    [file] = counter.judge("count.sh", "    n=`wc", new)["evidence"]["files"]
    assert "`echo odd` on line 4 never ran" in [gap["message"] for gap in file["gaps"]]


def test_strength_measures_a_script(counter):
    [file] = counter.run("strength", "--json").json["files"]
    [count] = [function for function in file["functions"] if function["name"] == "count"]
    assert count["lines_missed"] == [6]
    assert {fault["noticed"] for fault in count["faults"]} == {True, False}


def test_a_model_may_propose_a_step(counter, endpoint):
    endpoint.script = ["```bash\n" + COUNT.replace('n=`wc -l < "$1"`', 'n=$(wc -l < "$1")') + "```\n"]
    ran = counter.run("propose", "count.sh", "--json", env=endpoint.env)
    assert ran.json["reason"] == "tested"
