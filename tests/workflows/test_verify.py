from tests.support.orders import RENAMED, RIGHT, SOURCE, WRONG, set_up


def test_a_reply_from_a_file_or_stdin(orders):
    orders.write("../reply.md", f"Sure!\n\n{RIGHT}".encode("utf-16"))
    assert orders.run("verify", "../reply.md").code == 0
    assert orders.run("verify", "-", "--apply", stdin=WRONG).code == 3
    assert orders.read("orders.py") == SOURCE


def test_what_cannot_be_judged(orders):
    def outcome(*args, stdin=""):
        result = orders.run("verify", "--json", *args, stdin=stdin).json
        return result["exit_code"], result["reason"]

    assert outcome("no-such.diff") == outcome("--base", "HEAD", "--apply") == (2, "bad-argument")
    assert outcome("--apply") == outcome("--head", "HEAD") == outcome(stdin=WRONG) == (2, "bad-argument")
    assert outcome("-") == outcome("-", "--target", "orders.py", stdin="I would not.") == (4, "no-edit")
    assert outcome("-", stdin=RENAMED) == (2, "bad-target")
    assert outcome("-", stdin=RIGHT + RIGHT.replace("orders.py", "other.py")) == (4, "other-file")
    assert outcome("-", stdin=RIGHT.replace("orders.py", "../orders.py")) == (4, "other-file")
    assert outcome("-", stdin=RIGHT.replace("orders.py", "oracles/scenarios.json")) == (4, "protected")
    assert outcome("--receipt", "zz") == (2, "no-receipt")
    assert outcome("--receipt", orders.run("log", "--json").json["receipts"][0]["id"]) == (2, "bad-receipt")


def test_gits_own_diff_in_a_project_below_gits_root(project):
    set_up(project, "app")
    project.write("app/orders.py", RENAMED)
    diff = project.git("diff")
    project.write("app/orders.py", SOURCE)
    assert project.run("verify", "-", "--commit", stdin=diff, cwd="app/data").code == 0
    assert project.git("show", "HEAD:app/orders.py") == RENAMED


def test_with_no_argument_the_working_tree_is_judged_against_head(orders):
    assert orders.run("verify", "--json").json["reason"] == "no-change"
    orders.write("orders.py", RENAMED)
    assert orders.run("verify", "--json").json["verdict"] == "accepted"
    orders.write("orders.py", SOURCE.replace(">= BULK", "> BULK"))
    assert orders.run("verify").code == 3
    assert orders.git("status", "--porcelain") == " M orders.py\n"


def test_commits_and_the_working_tree(orders):
    orders.write("orders.py", RENAMED)
    orders.commit()
    orders.write("orders.py", RENAMED.replace(">= BULK", "> BULK"))
    assert orders.run("verify", "--base", "HEAD~", "--head", "HEAD").code == 0
    assert orders.run("verify", "--base", "HEAD~").code == 3
    assert (
        orders.run("show", "--json").json["receipt"]["baseline"] == orders.git("rev-parse", "HEAD~").strip()
    )
