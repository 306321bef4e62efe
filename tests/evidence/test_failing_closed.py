"""A spent budget, an unsteady program or too large a change is never accepted."""

from gatekeeper.core.limits import CHANGED_STATEMENTS

TOOL = """\
import sys
def describe(count):
    text = "%d items" % count
    return text
print(describe(int(sys.argv[1])))
"""
RUN = [{"name": "run", "argv": ["python", "tool.py", "3"]}]


def test_a_search_that_runs_out_of_time_accepts_nothing(project):
    project.write("tool.py", TOOL)
    project.record(RUN)
    project.write("tool.py", TOOL.replace('"%d items" % count', 'f"{count} items"'))
    assert project.run("verify", "--base", "HEAD").code == 0
    assert (
        project.run("verify", "--base", "HEAD", "--budget", "0.01", "--json").json["reason"] == "out-of-time"
    )
    project.write("tool.py", TOOL.replace("text", "words"))
    assert project.run("verify", "--base", "HEAD", env={"GATEKEEPER_BUDGET_SEC": "0.01"}).code == 5


def test_differences_that_the_real_files_do_not_confirm_accept_nothing(project):
    # Only the instrumented copies of the two versions differ in this digest.
    peek = """\
if sys.argv[1:] != ["3"] and hasattr(sys.modules["builtins"], "_gatekeeper_"):
    print(hash(open(__file__).read()))
"""
    project.write("tool.py", TOOL.replace("def describe", peek + "def describe"))
    project.record(RUN)
    assert project.judge("tool.py", '"%d items" % count', 'f"{count} items"')["reason"] == "unsteady"


def test_too_large_a_change_is_not_judged_by_running(project):
    steps = "".join(f"    count = count + {number}\n" for number in range(CHANGED_STATEMENTS // 2 + 1))
    project.write("tool.py", TOOL.replace("    text =", steps + "    text ="))
    project.record(RUN)
    assert project.judge("tool.py", "count = count +", "count +=")["reason"] == "too-large"


def test_a_branch_that_no_input_takes_is_a_gap(project):
    guard = "    if count * count == 1522756 + 2469:\n        pass\n"
    project.write("tool.py", TOOL)
    project.record(RUN)
    assert (
        project.judge("tool.py", "    return text\n", guard + "    return text\n")["reason"]
        == "branch-not-taken"
    )


def test_a_loop_that_never_goes_round_twice_is_a_gap(project):
    project.write("tool.py", TOOL)
    project.record(RUN)
    loop = "    for text in [text][:count * count + 1]:\n        pass\n"
    verdict = project.judge("tool.py", "    return text\n", loop + "    return text\n")
    assert verdict["reason"] == "branch-not-taken"
    assert "twice" in verdict["evidence"]["files"][0]["gaps"][0]["message"]
