"""Commits that touch several files: each part is shown, tested, not judged or a gap."""

import pytest

TOOL = """
    import sys
    from shop.prices import total

    print(total([int(word) for word in sys.argv[1:]]))
"""
PRICES = """
    def _net(price):
        return price * 2

    def _unused():
        return 0

    def total(prices):
        return sum(_net(price) for price in prices)

    def refund(price):
        if price == 987654321987:
            return "none"
        return -price
"""
TESTS = """
    import unittest
    from shop.prices import _net, _unused, refund

    class Prices(unittest.TestCase):
        def test_net(self):
            self.assertEqual(_net(2), 4)

        def test_unused(self):
            self.assertEqual(_unused(), 0)

        def test_refund(self):
            self.assertEqual(refund(2), -2)
"""
CHECK = (
    '[[check]]\nname = "tests"\nargv = ["python", "-m", "unittest", "discover", "-s", "tests", "-t", "."]\n'
)
PYPROJECT = '[project]\nname = "shop"\ndependencies = []\n\n[tool.ruff]\nline-length = 80\n'


@pytest.fixture
def shop(sandboxed):
    files = {
        "tool.py": TOOL,
        "shop/__init__.py": "",
        "shop/prices.py": PRICES,
        "shop/export.py": "import json\n\ndef dump(rows):\n    return json.dumps(rows)\n",
        "tests/__init__.py": "",
        "tests/test_prices.py": TESTS,
        "pyproject.toml": PYPROJECT,
        "oracles/gatekeeper.toml": CHECK,
    }
    for path, text in files.items():
        sandboxed.write(path, text)
    sandboxed.record([{"name": "two", "argv": ["python", "tool.py", "1", "2"]}])
    return sandboxed


def edit(project, path, *pairs):
    text = project.read(path)
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    project.write(path, text.encode())


def verify(project, *options):
    return project.run("verify", "--base", "HEAD", "--json", *options).json


def parts(verdict):
    return {
        (file["path"], part["name"]): part["state"]
        for file in verdict["evidence"]["files"]
        for part in file["parts"]
    }


def gaps(verdict):
    return [gap for file in verdict["evidence"]["files"] for gap in file["gaps"]]


def test_tests_docs_and_linter_settings_are_listed_and_not_judged(shop):
    edit(shop, "tests/test_prices.py", "import unittest", "# why\nimport unittest")
    edit(shop, "pyproject.toml", "80", "100")
    shop.write("docs/conf.py", "project = 'shop'\n")
    shop.write(".github/workflows/test.yml", "on: push\n")
    ran = shop.run("verify", "--base", "HEAD")
    assert ran.code == 0, ran.out
    listed = ".github/workflows/test.yml, docs/conf.py, pyproject.toml and tests/test_prices.py"
    assert f"not judged, since the program does not use them: {listed}" in ran.out


def test_a_dependency_is_a_gap(shop):
    edit(shop, "pyproject.toml", "[]", '["rich"]', "80", "100")
    assert parts(verify(shop)) == {("pyproject.toml", "the whole file"): "gap"}


@pytest.mark.parametrize("use", ["import tests.helper", "open('docs/usage.txt')"])
def test_what_the_program_uses_on_a_rare_path_is_judged_whatever_its_name(shop, use):
    shop.write("shop/export.py", f"def dump():\n    {use}\n")
    for path in ("tests/helper.py", "docs/usage.txt"):
        shop.write(path, "x = 1\n")
    shop.commit()
    shop.write("tests/helper.py" if "import" in use else "docs/usage.txt", "x = 2\n")
    assert verify(shop)["verdict"] in ("unproven", "refused")


def test_the_bases_tests_judge_a_change_that_edits_them(shop):
    edit(shop, "shop/prices.py", "-price", "price")
    edit(shop, "tests/test_prices.py", "-2", "2")
    verdict = verify(shop)
    assert (verdict["verdict"], verdict["drift"][0]["kind"]) == ("drift", "check")
    assert "the base's tests" in verdict["drift"][0]["cause"]


def test_its_own_tests_must_pass_too(shop):
    edit(shop, "tests/test_prices.py", "-2", "2")
    assert "the change's own do not" in verify(shop)["drift"][0]["cause"]


def test_a_test_of_what_is_shown_to_be_gone_is_set_aside_and_the_others_still_judge(shop):
    edit(shop, "shop/prices.py", "_net", "_doubled", "def _unused():\n    return 0\n", "")
    unused = "    def test_unused(self):\n        self.assertEqual(_unused(), 0)\n"
    edit(
        shop,
        "tests/test_prices.py",
        unused,
        "",
        " _unused,",
        "",
        "_net(2)",
        "_doubled(2)",
        "import _net",
        "import _doubled",
    )
    verdict = verify(shop)
    assert (verdict["reason"], gaps(verdict)) == ("shown", [])
    assert verdict["evidence"]["tests_set_aside"] == ["tests/test_prices.py::Prices::test_unused"]

    edit(shop, "shop/prices.py", "-price", "price")
    edit(shop, "tests/test_prices.py", "-2", "2")
    assert verify(shop)["verdict"] == "drift"


def test_each_part_has_its_own_state_and_the_proof_says_why_it_declined(shop):
    edit(
        shop,
        "shop/prices.py",
        "price * 2",
        "price + price + 0 * price",
        "prices)",
        "amounts)",
        '"none"',
        '"none".lower()',
    )
    verdict = verify(shop)
    assert {name: state for (_, name), state in parts(verdict).items()} == {
        "_net": "tested",
        "total": "shown",
        "refund": "gap",
    }
    assert {gap["function"] for gap in gaps(verdict)} == {"refund"}
    assert (
        "refund: not shown (line 13 does something other than before)"
        in shop.run("verify", "--base", "HEAD").out
    )


def test_a_shown_module_that_no_input_loads_must_still_import(shop):
    edit(shop, "shop/export.py", "(rows)", "(rows: list[int])", "dumps(rows: list[int])", "dumps(rows)")
    assert verify(shop)["reason"] == "shown"
    edit(shop, "shop/export.py", "list[int]", "json.Rows")
    assert verify(shop)["reason"] == "not-run"


def test_a_name_that_now_means_something_else_must_be_read(shop):
    shop.write(
        "shop/prices.py",
        "from math import floor\n" + shop.read("shop/prices.py").replace("-price", "floor(-price)"),
    )
    shop.commit()
    edit(shop, "shop/prices.py", "import floor", "import ceil as floor")
    # The tests pass whole numbers alone, on which the two agree.
    [gap] = gaps(verify(shop))
    assert (gap["reason"], "`ceil` from the old `floor`" in gap["message"]) == ("fault-survived", True)

    shop.write("oracles/gatekeeper.toml", "")
    shop.git("commit", "-qm", "No tests", "oracles")
    not_covered = [gap["function"] for gap in gaps(verify(shop)) if gap["reason"] == "not-covered"]
    assert not_covered == ["refund"] * 2


def test_a_gap_is_waived_by_its_id_for_as_long_as_its_function_stays_the_same(shop):
    edit(shop, "shop/prices.py", '"none"', '"none".lower()')
    ids = [gap["id"] for gap in gaps(verify(shop))]
    assert len(set(ids)) == len(ids) > 1
    partly = verify(shop, "--waive", ids[0], "--reason", "read by eye")
    assert (partly["verdict"], gaps(partly)[0]["waiver"]["reason"]) == ("unproven", "read by eye")

    waive = [*(word for each in ids for word in ("--waive", each)), "--reason", "read by eye"]
    edit(shop, "shop/prices.py", "def _net", "# moves every line down\ndef _net")
    assert verify(shop, *waive)["reason"] == "waived"
    assert "waived: read by eye" in shop.run("show").out

    edit(shop, "shop/prices.py", "lower", "upper")
    verdict = verify(shop, *waive)
    assert (verdict["verdict"], "no gap has the id" in verdict["warnings"][0]) == ("unproven", True)
    edit(shop, "shop/prices.py", "* 2", "* 3")
    assert verify(shop, *waive)["verdict"] == "drift"
    assert shop.run("verify", "--base", "HEAD", "--waive", ids[0]).code == 2


def test_a_helper_inside_a_recursion_is_a_gap(sandboxed):
    head = "import sys\ndef depth(text):\n"
    tail = "print(depth(sys.argv[1]))\n"
    sandboxed.write("t.py", f"{head}    return depth(text[1:]) + 1 if text else 0\n{tail}")
    sandboxed.record([{"name": "a", "argv": ["python", "t.py", "abc"]}])
    helper = "def _rest(text):\n    return depth(text[1:])\n"
    sandboxed.write("t.py", f"{head}    return _rest(text) + 1 if text else 0\n{helper}{tail}")
    verdict = verify(sandboxed)
    assert verdict["verdict"] == "drift" or "2 frames where it took 1" in gaps(verdict)[0]["message"]
