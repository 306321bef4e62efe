import json
import threading

from tests.support.endpoint import Raw, completion
from tests.support.orders import RENAMED, RIGHT, SOURCE, WRONG, edit, random_key, set_up


def propose(project, endpoint, *args, **env):
    return project.run("propose", "orders.py", "--json", *args, env={**endpoint.env, **env}).json


def tree(project):
    return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}


def test_the_built_in_drafter_extracts_and_the_last_line_applies_that_very_diff(orders):
    ran = orders.run("propose", "orders.py", "--output", "../step.diff")
    assert ran.code == 0, ran.out
    assert "no model" in ran.out
    assert "longest function: main (46 lines, complexity 11) -> main (" in ran.out
    assert orders.git("status", "--porcelain", "--ignored") == ""
    assert orders.run(*ran.out.rpartition(": gatekeeper ")[2].split()).code == 0
    assert orders.read("orders.py") != SOURCE
    orders.git("apply", "-R", "../step.diff")
    assert orders.read("orders.py") == SOURCE


def test_the_built_in_drafter_says_why_it_has_nothing(project):
    project.write("small.py", "print(1)\n")
    project.write("orders.py", SOURCE)
    project.record([{"name": "one", "argv": ["python3", "small.py"]}])
    reasons = [project.run("propose", name, "--json").json["reason"] for name in ("small.py", "orders.py")]
    assert reasons == ["nothing-to-draft", "not-reached"]


def test_a_drift_is_repaired_with_feedback_that_holds_no_output_and_nothing_hidden(project, endpoint):
    set_up(project, hidden=["small"])
    endpoint.script = [edit('"-" * 34', '"=" * 34'), edit("495", "496"), RIGHT]
    result = propose(project, endpoint, "--apply")
    assert [attempt["verdict"] for attempt in result["attempts"]] == ["drift", "drift", "accepted"]
    assert project.read("orders.py") == RENAMED
    first, second, third = (
        prompt.partition("discarded: ")[2].partition("\n")[0] for prompt in endpoint.prompts
    )
    assert first == ""
    assert second == 'the program\'s behaviour changed: scenario "office" differs in stdout.'
    assert third == "the program's behaviour changed."
    assert not any("small" + ".csv" in prompt or "Notebook" in prompt for prompt in endpoint.prompts)


def test_a_retry_is_told_the_counterexample(orders, endpoint):
    endpoint.script = [edit("quantity > 0", "quantity != 0"), RIGHT]
    first = propose(orders, endpoint)["attempts"][0]
    receipt = orders.run("show", first["receipt"], "--json").json["receipt"]
    told = endpoint.prompts[1].partition("This input shows the change: ")[2].partition("\n")[0]
    assert first["reason"] == "counterexample"
    assert json.loads(told) == receipt["result"]["drift"][0]["scenario"]


def test_attempts_run_at_once_and_the_next_round_hears_of_each_failure(orders, endpoint):
    together = threading.Barrier(2, timeout=120)
    replies = [edit('"-" * 34', '"=" * 34'), "No.", RIGHT, RIGHT]

    def when_both_have_asked():
        together.wait()
        return completion(replies.pop(0), usage={"prompt_tokens": 5000, "completion_tokens": 10})

    endpoint.script = [when_both_have_asked]
    result = propose(orders, endpoint, "--attempts", "9", GATEKEEPER_PARALLEL_ATTEMPTS="2")
    assert result["drafts"] == {"accepted": 1, "refused": 1, "drift": 1, "unproven": 0}
    assert result["tokens"] == {"prompt": 20_000, "reply": 40}
    assert "differs in stdout" in endpoint.prompts[2]
    assert "So was another: " in endpoint.prompts[2]


def test_a_round_keeps_to_the_attempts_and_fails_only_if_all_its_requests_do(orders, endpoint):
    endpoint.script = [Raw(401), "No."]
    result = propose(orders, endpoint, "--attempts", "3", GATEKEEPER_PARALLEL_ATTEMPTS="8")
    assert (result["exit_code"], len(endpoint.requests)) == (4, 3)
    assert "requests failed" in result["warnings"][0]
    endpoint.script = [Raw(401)]
    assert propose(orders, endpoint, GATEKEEPER_PARALLEL_ATTEMPTS="2")["exit_code"] == 7


def test_a_repeated_draft_is_judged_once_and_the_status_is_the_last_attempts(orders, endpoint):
    endpoint.script = [WRONG]
    ran = orders.run("propose", "orders.py", "--apply", env=endpoint.env)
    assert (ran.code, len(endpoint.requests), ran.err.count("on the patched tree")) == (3, 3, 1)
    assert orders.read("orders.py") == SOURCE


def test_a_model_that_cannot_write_edits_is_asked_for_less_and_less(orders, endpoint):
    plan = json.dumps({"block": 1, "name": "tidy_items"})
    endpoint.script = [completion(RIGHT, "length"), "I can't.", completion(RIGHT, "content_filter"), plan]
    result = propose(orders, endpoint, "--attempts", "4")
    assert [attempt["reason"] for attempt in result["attempts"][:3]] == ["cut-off", "no-edit", "declined"]
    asked = ["unified diff", "<<<<<<< SEARCH", "each function that you change", "Choose a block"]
    assert all(words in prompt for words, prompt in zip(asked, endpoint.prompts, strict=True))
    assert (result["exit_code"], result["subject"]) == (0, "Extract _tidy_items from main")


def test_only_a_goal_lifts_the_rule_of_one_step(orders, endpoint):
    endpoint.script = [edit("# Parse the rows", "# Parse the rows" + "\n    #" * 201)]
    assert propose(orders, endpoint, "--attempts", "1")["reason"] == "not-one-step"
    assert propose(orders, endpoint, "--goal", "lengthen the comment")["exit_code"] == 0
    assert "lengthen the comment" in endpoint.prompts[-1]


def test_a_safe_draft_that_makes_nothing_better_gets_a_warning_and_no_commit_from_the_loop(orders, endpoint):
    endpoint.script = [edit("cost", "tmp")]
    result = propose(orders, endpoint)
    assert (result["exit_code"], "tmp, which says nothing" in result["warnings"][0]) == (0, True)
    result = orders.run("loop", "orders.py", "--attempts", "1", "--json", env=endpoint.env).json
    assert (result["exit_code"], result["reason"], result["steps"]) == (4, "no-progress", [])


def test_bundle_and_dry_run_show_what_is_then_sent_and_write_nothing(orders, endpoint):
    before = tree(orders)
    printed = orders.run("bundle", "orders.py", env=endpoint.env).out
    assert propose(orders, endpoint, "--dry-run", "--commit", "--output", "x")["prompt"] == printed
    assert (endpoint.requests, tree(orders)) == ([], before)
    propose(orders, endpoint, "--attempts", "1")
    assert endpoint.prompts == [printed]
    assert "reach these functions, so change no other: main." in printed


def test_nothing_is_sent_with_a_secret_or_a_red_baseline(orders, endpoint):
    orders.write("orders.py", f"{SOURCE}# {random_key()}\n")
    assert propose(orders, endpoint)["exit_code"] == 6
    orders.write("orders.py", SOURCE.replace("Total", "Sum"))
    assert propose(orders, endpoint)["exit_code"] == 8
    assert endpoint.requests == []


def test_the_key_reaches_no_output_and_no_file(orders, endpoint, tmp_path):
    key = random_key()
    endpoint.script = [f"your key is {key}", Raw(401, {"error": {"message": f"bad key {key}"}})]
    ran = orders.run("propose", "orders.py", env={**endpoint.env, "GATEKEEPER_API_KEY": key})
    assert ran.code == 7
    assert key not in ran.out + ran.err
    assert not any(key.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_prompt_that_the_server_cut_short_gets_a_warning(orders, endpoint):
    endpoint.script = [completion("no", usage={"prompt_tokens": 100, "completion_tokens": 1})]
    result = propose(orders, endpoint, "--attempts", "1")
    assert result["tokens"] == {"prompt": 100, "reply": 1}
    assert "larger context" in result["warnings"][0]


def test_an_edit_made_while_the_model_thinks_is_not_overwritten(orders, endpoint):
    def meanwhile():
        orders.write("orders.py", SOURCE + "# mine\n")
        return RIGHT

    endpoint.script = [meanwhile]
    result = propose(orders, endpoint, "--apply")
    assert (result["exit_code"], result["reason"], result["applied"]) == (4, "target-changed", False)
    assert orders.run("verify", "--receipt", result["receipt"], "--apply").code == 0
    assert orders.read("orders.py") == RENAMED + "# mine\n"


def test_slips_are_named_before_anything_runs(orders):
    slips = {
        ("missing.py",): (2, "bad-target"),
        ("data",): (2, "bad-target"),
        ("../home",): (2, "bad-target"),
        ("orders.py", "--function", "nope"): (2, "bad-target"),
        ("orders.py", "--goal", "tidy"): (2, "goal-needs-model"),
        ("orders.py", "--output", "orders.py"): (2, "bad-argument"),
        ("data/office.csv",): (4, "protected"),
    }
    for args, expected in slips.items():
        ran = orders.run("propose", *args, "--json")
        assert (ran.code, ran.json["reason"], ran.err) == (*expected, "")
