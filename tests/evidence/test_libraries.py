"""A library is judged by its tests, and by other calls like theirs."""

import subprocess
import sys

import pytest

from tests.support import shelf
from tests.support.orders import random_key
from tests.support.pythons import python


@pytest.fixture
def library(sandboxed):
    return shelf.set_up(sandboxed)


def passes(project, test):
    project.write("test_found.py", test.encode())
    argv = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", "test_found.py"]
    return subprocess.run(argv, cwd=project.root, capture_output=True).returncode == 0


SLIPS = {
    "a result": ("name.strip(), width", "name.lstrip(), width"),
    "its type": (shelf.LOOP, "return sum(prices) if prices else 0.0"),
    "a message": ('"a label needs a name"', 'f"a label needs a name: {name}"'),
    "a private function": ('text + " " * (width - len(text))', 'f"{text:<{width}.{width}}"'),
    "an argument": ("ordered = sorted(prices)\n    return ordered", "prices.sort()\n    return prices"),
    "when it reads": ("for number in numbers:", "for number in list(numbers):"),
    "a test's function": ("len([item for item in items if test(item)])", "len(set(filter(test, items)))"),
    "a warning": (", stacklevel=2", ""),
    "what it prints": ("    return text.strip()", "    print(text)\n    return text.strip()"),
    "an annotated function": ("name[:1].upper()", "name[0].upper()"),
    "a doctest's function": ("number // 2, number - number // 2", "(number // 2,) * 2"),
    "an object's state": ("if book in self._books:\n            self._books.remove(book)\n        ", ""),
    "a copy": ("return list(self._books)", "return self._books"),
    "a lost name": ("def halves(", "def split_in_two("),
    "a lost parameter": ("def cheapest(prices, count):", "def cheapest(prices, most):\n    count = most"),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_that_the_tests_miss_comes_back_as_a_test(library, slip):
    old, new = SLIPS[slip]
    verdict = library.judge("shelf.py", old, new)
    assert verdict["reason"] == "counterexample", verdict
    [drift] = verdict["drift"]
    assert drift["kind"] == "call"
    assert passes(library, drift["test"])
    library.write("shelf.py", shelf.SOURCE.replace(old, new))
    assert not passes(library, drift["test"])


def test_a_right_rewrite_is_accepted_under_each_sandbox(confined):
    verdict = shelf.set_up(confined).judge("shelf.py", shelf.LOOP, "return sum(prices)")
    assert verdict["reason"] == "tested", verdict
    assert (verdict["evidence"]["scenarios"], verdict["evidence"]["tests"]) == (0, 9)


def test_without_a_sandbox_only_the_proof_accepts(project):
    project.env["GATEKEEPER_SANDBOX"] = "auto"
    env = shelf.set_up(project).without_sandboxes(project.root.parent)
    assert project.judge("shelf.py", "_padded", "_filled", env=env)["reason"] == "shown"
    assert project.judge("shelf.py", shelf.LOOP, "return sum(prices)", env=env)["reason"] == "no-sandbox"


def test_a_value_that_cannot_be_captured_is_a_named_gap(library):
    verdict = library.judge(
        "shelf.py", 'return file.readline().rstrip("\\n")', "return next(iter(file))[:-1]"
    )
    assert verdict["reason"] == "not-captured", verdict
    assert "an instance of `TextIOWrapper`" in verdict["evidence"]["files"][0]["gaps"][0]["message"]


def test_a_value_that_cannot_be_compared_is_a_named_gap(library):
    added = "import contextlib\n@contextlib.contextmanager\ndef {}(size: int):\n    yield size\n"
    source = added.format("_opened") + "def opened(size: int):\n    return _opened(abs(size))\n"
    library.write("shelf.py", shelf.SOURCE + source)
    library.commit()
    verdict = library.judge("shelf.py", "abs(size)", "max(size, 0)")
    assert "not-compared" in [gap["reason"] for gap in verdict["evidence"]["files"][0]["gaps"]]


def with_module(project, source, test):
    project.write("clock.py", source)
    project.write("test_clock.py", "import datetime\nimport clock\n\ndef test_clock():\n    " + test)
    project.commit()


def test_a_value_that_cannot_be_compared_is_no_gap_of_another_call(library):
    source = (
        "import threading\n\ndef guard():\n    return threading.Lock()\n\ndef twice(n):\n    return n + n\n"
    )
    with_module(library, source, "assert clock.guard() and clock.twice(2) == 4\n")
    verdict = library.judge("clock.py", "return n + n", "return sum([n, n])")
    assert verdict["reason"] == "tested", verdict


def test_a_time_is_tried_with_and_without_a_zone(library):
    source = "def stamp(moment):\n    return moment.replace(microsecond=0, tzinfo=None).isoformat()\n"
    with_module(library, source, "assert clock.stamp(datetime.datetime(2020, 1, 2))\n")
    verdict = library.judge(
        "clock.py", "replace(microsecond=0, tzinfo=None).isoformat()", "isoformat('T', 'seconds')"
    )
    assert "tzinfo=" in verdict["drift"][0]["test"], verdict


def test_a_dropped_operation_that_no_input_needed_is_a_gap(library):
    source = "import html\n\ndef tag(n):\n    text = html.unescape(f'<{n + 1}>')\n    return text * 2\n"
    with_module(library, source, "assert clock.tag(1)\n")
    verdict = library.judge(
        "clock.py", "text = html.unescape(f'<{n + 1}>')\n    return text * 2", "return f'<{n + 1}>' * 2"
    )
    assert "no input needed `html.unescape" in str(verdict["evidence"]["files"][0]["gaps"]), verdict


def test_rounding_in_place_of_truncation_is_not_accepted(library):
    old = "micros = int(float('.' + text.split('.')[1]) * 1000000)\n    return datetime.time(int('1'), 0, 0, micros)"
    new = "return datetime.time(int('1'), 0, 0, round(float('.' + text.split('.')[1]) * 1000000))"
    with_module(library, f"import datetime\n\ndef at(text):\n    {old}\n", "assert clock.at('1.5')\n")
    assert library.judge("clock.py", old, new)["verdict"] != "accepted"


NUMBERS = """
    class Numbers:
        def __init__(self, words):
            self.words, self._at = words, 0

        def __iter__(self):
            return self

        def __next__(self):
            if self._at == len(self.words):
                raise StopIteration
            word = self.words[self._at]
            self._at += 1
            return convert(word)

    def convert(word):
        return CONVERSION
"""


@pytest.mark.parametrize(("conversion", "reason"), [("int(word)", "counterexample"), ("word", "unseen-edit")])
def test_state_that_is_now_set_after_a_call_that_may_raise(library, conversion, reason):
    with_module(
        library, NUMBERS.replace("CONVERSION", conversion), "assert list(clock.Numbers(['1', '2']))\n"
    )
    old = "self._at += 1\n        return convert(word)"
    new = "number = convert(word)\n        self._at += 1\n        return number"
    assert library.judge("clock.py", old, new)["reason"] == reason


def test_what_one_maker_keeps_out_of_an_attribute_another_may_let_in(library):
    source = """
        class Tag:
            def __init__(self, *parts):
                self._label = parts[1] if len(parts) == 40 else None

            @classmethod
            def parse(cls, text):
                tag = cls()
                tag._label = text.partition("-")[2] or None
                return tag

            def label(self):
                return "none" if self._label is None else self._label
    """
    with_module(library, source, "assert clock.Tag.parse('v1-rc').label() == 'rc'\n")
    old = '"none" if self._label is None else self._label'
    assert library.judge("clock.py", old, 'self._label or "none"')["verdict"] == "unproven"


def test_a_builtins_test_for_truth_in_place_of_a_test_for_none_is_a_gap(library):
    old = "[word for word in (None, f'<{n}>') if word is not None]"
    with_module(library, f"def words(n):\n    return {old}\n", "assert clock.words(1)\n")
    verdict = library.judge("clock.py", old, "list(filter(None, (None, f'<{n}>')))")
    assert "takes 0 and empty values for None" in str(verdict["evidence"]["files"][0]["gaps"]), verdict


KINDS = """
    NOTE = "{}"

    def name(value, kind):
        try:
            number = int(value)
        except ValueError:
            return NOTE.format(1)
        if kind == int:
            return type(value) is str
        return number
"""
UNMADE = {
    "holds for a subclass": ("type(value) is str", "isinstance(value, str)"),
    "tests for `float` where": ("kind == int", "kind is not float"),
    "ran only after an error": (
        "try:\n        number = int(value)\n    except ValueError:\n        return NOTE.format(1)",
        "said = NOTE.format(1)\n    try:\n        number = int(value)\n    except ValueError:\n        return said",
    ),
}


@pytest.mark.parametrize("words", UNMADE)
def test_an_edit_that_needs_a_value_which_the_search_cannot_make_is_a_gap(library, words):
    with_module(library, KINDS, "assert clock.name('1', int) and clock.name('1', float)\n")
    verdict = library.judge("clock.py", *UNMADE[words])
    assert words in str(verdict["evidence"]["files"][0]["gaps"]), verdict


def test_a_difference_on_a_guessed_argument_is_only_a_lead(library):
    source = "def span(start=None, end=None):\n    return start + 1 if end is None else end * 2\n"
    with_module(library, source, "assert clock.span(1) == 2\n")
    verdict = library.judge("clock.py", "end * 2", "end * 3")
    assert verdict["verdict"] == "unproven"
    assert "state-differs" in [gap["reason"] for gap in verdict["evidence"]["files"][0]["gaps"]]


RIGHT = {
    "a parameter that no test passes": (
        "def last(items, fallback=None):\n    if items:\n        return items[-1]\n"
        "    if fallback is None:\n        raise KeyError('empty')\n    return fallback\n",
        "assert clock.last([1]) == 1\n",
        (
            "is None:\n        raise KeyError('empty')\n    return fallback",
            "is not None:\n        return fallback\n    raise KeyError('empty')",
        ),
    ),
    "a hash that holds an address": (
        "class Key:\n    def __init__(self, n):\n        self.n = n + n\n\n"
        "    def __hash__(self):\n        return hash((Key, self.n))\n",
        "assert hash(clock.Key(1)) != hash(clock.Key(2))\n    assert clock.Key(2).n == 4\n",
        ("n + n", "sum([n, n])"),
    ),
    "a short cut goes": (
        "def evens(numbers):\n    if not numbers:\n        return []\n    return [n for n in numbers if n % 2 == 0]\n",
        "assert clock.evens([1, 2]) == [2]\n",
        ("    if not numbers:\n        return []\n", ""),
    ),
    "a chain becomes guards": (
        "def size(n):\n    if n > 9:\n        word = 'big'\n    elif n > 3:\n        word = 'fair'\n"
        "    else:\n        word = 'small'\n    return word\n",
        "assert clock.size(5) == 'fair'\n",
        (
            "word = 'big'\n    elif n > 3:\n        word = 'fair'\n    else:\n        word = 'small'\n    return word",
            "return 'big'\n    if n > 3:\n        return 'fair'\n    return 'small'",
        ),
    ),
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_usual_clean_up_is_accepted(library, name):
    source, test, edit = RIGHT[name]
    with_module(library, source, test)
    verdict = library.judge("clock.py", *edit)
    assert verdict["verdict"] == "accepted", verdict


def test_a_difference_that_needs_another_type_of_argument_is_only_a_lead(library):
    verdict = library.judge("shelf.py", shelf.LOOP, "return sum(price for price in prices if price)")
    assert verdict["verdict"] == "unproven"
    assert "old and new differ" in str(verdict["evidence"]["files"][0]["gaps"])


def test_tests_that_fail_already_or_are_flaky_are_set_aside_and_listed(library):
    tests = """
def test_broken():
    assert shelf.total([]) == 1

@pytest.mark.parametrize("case", [__import__("os").urandom(4).hex()])
def test_with_new_ids(case):
    assert shelf.total([]) == 0
"""
    library.write("test_shelf.py", shelf.TESTS + tests)
    library.commit()
    assert "test_shelf.py::test_broken" in library.run("record").out
    verdict = library.judge("shelf.py", "_padded", "_filled")
    assert verdict["reason"] == "shown"
    assert verdict["evidence"]["failing_tests"] == ["test_shelf.py::test_broken"]
    [drift] = library.judge("shelf.py", "result += price", "result = price")["drift"]
    assert [each["summary"] for each in drift["differences"]] == [
        "test_shelf.py::test_total (passed -> failed)"
    ]


def test_a_patch_that_stops_the_runner_or_skips_a_test_is_drift(library):
    for body in ("__import__('os')._exit(0)", "__import__('pytest').skip()"):
        assert library.judge("shelf.py", shelf.LOOP, body)["reason"] == "drift"


def test_a_programs_tests_are_evidence_and_its_functions_are_no_api(sandboxed):
    sandboxed.write("shelf.py", shelf.SOURCE)
    sandboxed.write("main.py", "import shelf\nprint('ok')\n")
    sandboxed.write("test_shelf.py", shelf.UNITTESTS)
    sandboxed.write("oracles/gatekeeper.toml", shelf.CONFIG.replace("pytest", "unittest"))
    sandboxed.record([{"name": "run", "argv": ["python", "main.py"]}])
    assert sandboxed.judge("shelf.py", shelf.LOOP, "return sum(prices)")["reason"] == "tested"
    verdict = sandboxed.judge("shelf.py", shelf.LOOP, "return sum(set(prices))")
    assert verdict["verdict"] == "unproven"
    assert "no public API" in str(verdict["evidence"]["files"][0]["gaps"])


def test_tests_cover_and_kill_where_calls_alone_do_not_get(library):
    source = """
import os
def greeting(name):
    if 'SHELF_LOUD' in os.environ:
        return 'HI %s' % name
    return 'hi %s' % name
"""
    test = """
def test_loud(monkeypatch):
    assert shelf.greeting('a') == 'hi a'
    monkeypatch.setenv('SHELF_LOUD', '')
    assert shelf.greeting('a') == 'HI a'
"""
    library.write("shelf.py", shelf.SOURCE + source)
    library.write("test_shelf.py", shelf.TESTS + test)
    library.commit()
    old = "'HI %s' % name\n    return 'hi %s' % name"
    verdict = library.judge("shelf.py", old, "f'HI {name}'\n    return f'hi {name}'")
    assert verdict["reason"] == "tested", verdict


@pytest.mark.parametrize("version", ["3.9", "3.14"])
def test_unittest_on_other_pythons(library, version):
    library.write("test_shelf.py", shelf.UNITTESTS)
    library.write(
        "oracles/gatekeeper.toml",
        shelf.CONFIG.replace('"python"', f'"{python(version)}"').replace("pytest", "unittest"),
    )
    library.commit()
    [drift] = library.judge("shelf.py", *SLIPS["a message"])["drift"]
    assert "unittest.TestCase().assertRaises(ValueError)" in drift["test"]
    assert passes(library, drift["test"])


def test_a_secret_in_a_captured_call_is_not_shown_or_stored(library):
    key = random_key("ghp_", 36)
    library.write("test_shelf.py", f"import shelf\ndef test():\n    assert shelf.label({key!r})\n")
    library.commit()
    verdict = library.judge(
        "shelf.py", "return _padded(name.strip(), width)", "return _padded(name.strip()[:39], width)"
    )
    assert verdict["reason"] == "counterexample"
    assert key not in str(verdict) + library.run("show", verdict["receipt"]).out
