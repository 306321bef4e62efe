import queue
import threading

from tests.support.endpoint import Raw
from tests.support.orders import RENAMED, RIGHT, SOURCE, WRONG, edit

BRANCH = "gatekeeper/main"
SECOND = edit("rows", "records").replace("# Parse the records", "# Parse the rows")


def subjects(project):
    return project.git("log", "--reverse", "--format=%s", f"main..{BRANCH}").splitlines()


def loop(project, *args, **more):
    return project.run("loop", "orders.py", "--json", *args, **more).json


def test_steps_land_on_a_branch_of_their_own_until_nothing_is_left(orders):
    orders.write("notes.txt", "mine")
    orders.git("add", "notes.txt")
    result = loop(orders)
    assert (result["verdict"], result["stopped"]) == ("accepted", "nothing-left")
    assert subjects(orders) == [step["subject"] for step in result["steps"]]
    assert subjects(orders) == ["Extract _parse_rows from main", "Extract _calculate_shipping from main"]
    assert f"Gatekeeper-Receipt: {result['steps'][-1]['receipt']}" in orders.git("log", "-1", BRANCH)
    assert orders.git("status", "--porcelain", "--branch") == "## main\nA  notes.txt\n"
    orders.git("merge", "--ff-only", BRANCH)
    assert orders.run("check").code == 0
    again = loop(orders)
    assert (again["exit_code"], again["reason"], again["stopped"]) == (4, "nothing-to-draft", "nothing-left")


def test_only_what_nothing_in_the_project_uses_is_removed(project):
    project.write(
        "lib.py", "import os\nimport re\n\n\ndef _gone():\n    pass\n\n\ndef _borrowed():\n    return 1\n"
    )
    project.write("app.py", "import lib\n\nprint(lib._borrowed(), lib.os.sep)\n")
    project.record([{"name": "one", "argv": ["python3", "app.py"]}])
    project.commit()
    result = project.run("loop", "lib.py", "--json").json
    assert subjects(project) == [
        "Remove unused import re from lib.py",
        "Remove unused definition _gone from lib.py",
    ]
    assert project.git("show", f"{BRANCH}:lib.py") == "import os\n\n\ndef _borrowed():\n    return 1\n"
    assert result["drafts"] == {"accepted": 2, "refused": 0, "drift": 0, "unproven": 0}


def test_a_killed_loop_keeps_its_steps_and_the_next_goes_on(orders, endpoint):
    asked, over = queue.Queue(), threading.Event()
    endpoint.script = [RIGHT, lambda: asked.put(True) or (over.wait(120) and "late"), SECOND]
    with orders.start("loop", "orders.py", env=endpoint.env) as process:
        try:
            asked.get(timeout=120)
        finally:
            process.kill()
            over.set()
    assert subjects(orders) == ["Rename cost to amount in main"]
    assert loop(orders, "--steps", "1", env=endpoint.env)["stopped"] == "steps"
    assert subjects(orders) == ["Rename cost to amount in main", "Rename rows to records in main"]
    assert RENAMED in endpoint.prompts[-1]


def test_the_user_may_edit_meanwhile_and_a_step_is_never_taken_back(orders, endpoint):
    def meanwhile():
        orders.write("orders.py", "half an edit(")
        return RIGHT

    endpoint.script = [meanwhile, f"```python\n{SOURCE}```", Raw(401)]
    result = loop(orders, env=endpoint.env)
    assert (result["exit_code"], result["stopped"], result["drafts"]["refused"]) == (0, "error", 1)
    assert "401" in result["warnings"][0]
    assert (orders.git("show", f"{BRANCH}:orders.py"), orders.read("orders.py")) == (RENAMED, "half an edit(")


def test_budgets_end_it_with_the_last_attempts_status(orders, endpoint):
    endpoint.script = [WRONG]
    for option, value, stopped in (("--tokens", "1", "tokens"), ("--minutes", "1e-9", "time")):
        result = loop(orders, option, value, env=endpoint.env)
        assert (result["exit_code"], result["stopped"], result["drafts"]["drift"]) == (3, stopped, 1)
    assert BRANCH not in orders.git("branch")


def test_review_asks_before_each_commit(orders, endpoint):
    endpoint.script = [RIGHT, SECOND, edit("cost", "due")]
    result = loop(orders, "--review", env=endpoint.env, stdin="n\nwhat\ny\n")
    assert (result["stopped"], subjects(orders)) == ("review", ["Rename rows to records in main"])


def test_a_branch_that_no_longer_fits_or_is_in_use_is_left_alone(orders):
    tip = loop(orders, "--steps", "1")["steps"][0]["commit"]
    orders.git("worktree", "add", "-q", "../other", BRANCH)
    assert "is checked out" in loop(orders)["message"]
    orders.git("worktree", "remove", "../other")
    orders.write("orders.py", RENAMED)
    assert loop(orders)["reason"] == "target-uncommitted"
    orders.commit()
    assert "not as it was" in loop(orders)["message"]
    assert orders.git("rev-parse", BRANCH).strip() == tip


def test_one_slip_does_not_cost_a_model_the_form_that_it_has_managed(orders, endpoint):
    endpoint.script = [RIGHT, "Hm."]
    loop(orders, "--attempts", "3", env=endpoint.env)
    assert ["unified diff" in prompt for prompt in endpoint.prompts] == [True, True, True, False]
