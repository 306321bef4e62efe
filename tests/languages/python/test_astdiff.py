import ast
import textwrap

import pytest

from gatekeeper.core.change import Side
from gatekeeper.languages.protocol import AnalysisContext, Surroundings
from gatekeeper.languages.python.astdiff.matching import compare
from gatekeeper.languages.python.change_probes import probes_for_change
from gatekeeper.languages.python.risks.hazards import hazards
from gatekeeper.languages.python.risks.single_token_edits import single_token_edits


def function(body):
    return "def f(a, b):\n" + textwrap.indent(body.replace("; ", "\n"), "    ") + "\n"


def read(old, new):
    trees = {"old": {"m.py": ast.parse(old)}, "new": {"m.py": ast.parse(new)}}
    delta = compare(trees["old"], trees["new"], lambda word: False)
    doubts = [
        gap.message for _, gap in (*single_token_edits(delta), *hazards(delta, lambda word: False, False))
    ]
    context = AnalysisContext(Surroundings(), lambda *_: False, dict, {}, dict.fromkeys(Side, 1), False)
    return doubts, probes_for_change(delta, delta, trees, {}, context)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("return a < b", "return a <= b"),
        ("return a.strip()", "return a"),
        ("return g(a, b)", "return g(b, a)"),
        ("return g(a)", "return g(a, strict=True)"),
        ("return a in ('x', 'y')", "return a in {'x', 'z'}"),
        ("if a and b:\n  g()", "if a:\n  g()"),
        ("x = a + 1; y = b; return x", "x = a + 1; y = b; return y"),
        ("x = 1; g(x); return x", "y = 1; g(y); return x"),
        ("if a:\n  g()\nif b:\n  h()", "if a:\n  g()\nelif b:\n  h()"),
        ("if a:\n  return 1\nif b:\n  return 2", "if b:\n  return 2\nif a:\n  return 1"),
        (
            "try:\n  g(); " + "  open(a)\nexcept OSError:\n  pass",
            "try:\n  g()\nexcept OSError:\n  pass\nopen(a)",
        ),
        ("try:\n  g()\nexcept KeyError:\n  h()", "try:\n  g()\nexcept Exception:\n  h()"),
        ("n = 0\ndef g():\n  nonlocal n\n  n = a", "n = 0\ndef g():\n  n = a"),
        ("return ' {0,3}' + a + '[ t]'", "return ' {0,4}' + a + '[ tn]'"),
        ("return '^[a-z]+' + a + '[ t]*'", "return f'^[a-y]+{a}[ t]*'"),
        ("unused, y = g(); return b, y", "b, y = g(); return b, y"),
        ("try:\n  g()\nfinally:\n  h(); " + "  k()", "try:\n  g()\nfinally:\n  h()\nk()"),
        ("return re.match('[a-z]+', a)", "word = re.compile('[a-y]+'); return word.match(a)"),
        ("return g(a, 80)", "width = 79; return g(a, width)"),
    ],
)
def test_an_edit_that_looks_like_a_slip_is_doubted(old, new):
    assert read(function(old), function(new))[0]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("return a * 2", "return a + a"),
        ("return a * 2", "return 2 * a"),
        ("return 'to ' + a + ', ' + 'from ' + b", "return f'to {a}, from {b}'"),
        ("return 'to %s, from %s' % (a, b)", "return 'to {}, from {}'.format(a, b)"),
        ("return a * 90", "return a * 9 * 10"),
        ("if len(a) > 0:\n  g()", "if a:\n  g()"),
        ("if a:\n  if b:\n    g()", "if a and b:\n  g()"),
        ("if a > b:\n  g()", "if a <= b:\n  return\ng()"),
        ("x = g(a); x = h(x); return x", "x = h(g(a)); return x"),
        ("return g(a, 80)", "width = 80; return g(a, width)"),
        ("return sum([x for x in a])", "return sum(x for x in a)"),
        ("out = []; g(); out.append(a)", "g(); out = []; out.append(a)"),
        ("return '%s' % a", "return f'{a}'"),
    ],
)
def test_a_rewrite_is_left_to_the_inputs(old, new):
    assert read(function(old), function(new))[0] == []


HELPER = "def tidy(a, b):\n    a = a.strip()\n    g(a, b)\n"
WHOLE = function("a = a.strip(); g(a, b); return a")


def test_moved_code_must_run_but_gets_no_faults():
    doubts, plans = read(WHOLE, HELPER + "    return a\n" + function("a = tidy(a, b); return a"))
    assert doubts == []
    assert {fault.statement.line for fault in plans["new"].mutations.values()} == {4, 6}
    assert {2, 3} <= {need.location.line for need in plans["new"].goals}


@pytest.mark.parametrize("call", ["tidy(a, b)", "a = tidy(b, a)"], ids=["not written back", "swapped"])
def test_a_slip_in_an_extract_is_doubted(call):
    assert read(WHOLE, HELPER + "    return a\n" + function(f"{call}; return a"))[0]


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("x = g(); h(x); if a:\n  k(x)", "y = g(); h(y); if a:\n  k(x)", 5),
        ("r = []; for x in a:\n  r.append(x)\nif b:\n  k(x)", "r = [x for x in a]; if b:\n  k(x)", 4),
        ("if a:\n  k(len(b))\nreturn g(a) + 1", "if a:\n  k(len(b))\nlen = g(a); return len + 1", 3),
    ],
    ids=["half renamed", "loop variable", "shadowed builtin"],
)
def test_an_unchanged_line_must_run_if_a_name_that_it_reads_is_bound_otherwise(old, new, line):
    assert line in {need.location.line for need in read(function(old), function(new))[1]["new"].goals}


def test_a_name_that_is_gone_or_overrides_is_doubted_while_other_code_has_it():
    user = "def user(x):\n    return x.tidy()\n"
    with_it = (
        "class A(B):\n    def tidy(self):\n        g()\n    def run(self):\n        self.tidy()\n" + user
    )
    without = "class A(B):\n    def run(self):\n        g()\n" + user
    assert "is gone" in read(with_it, without)[0][0]
    assert "may override" in read(without, with_it)[0][0]


def test_results_handed_back_in_another_order_are_doubted_and_that_swap_is_a_fault():
    old = function("x = g(a); y = g(b); h(x, y)")
    new = "def both(a, b):\n    x = g(a)\n    y = g(b)\n    return %s\n" + function(
        "x, y = both(a, b); h(x, y)"
    )
    assert "reads the caller's own `x`" in read(old, new % "y, x")[0][0]
    doubts, plans = read(old, new % "x, y")
    assert doubts == []
    assert any("from `(y, x)`" in fault.message for fault in plans["new"].mutations.values())


GATHERS = "s = set()\nfor x in a:\n  for y in x:\n    s.add(y)\nreturn s"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (GATHERS, "s = set()\nfor x in a:\n  s = {y for y in x}\nreturn s", "starts anew"),
        ("for x in a:\n  n = 0\n  n += x\n  g(n)", "n = 0\nfor x in a:\n  n += x\n  g(n)", "starts anew"),
        (GATHERS, "s = set()\nfor x in a:\n  s |= set(x)\nreturn s", None),
        (
            "return [i for i in range(len(a)) if b.match(a, i)]",
            "return [m.start() for m in b.finditer(a)]",
            "matches that overlap",
        ),
        (
            "if not b:\n  print(a)\n  return\nwhile a:\n  print(a[:b])\n  a = a[b:]",
            "for i in range(0, len(a), b or len(a) or 1):\n  print(a[i:][:b or None])",
            "left to a loop",
        ),
        (
            "for x in a:\n  os.rename(x, b)\nfor x in a:\n  os.rename(b, x)",
            "for x in a:\n  os.rename(x, b)\n  os.rename(b, x)",
            "fewer passes",
        ),
    ],
)
def test_a_loop_that_differs_only_on_a_rare_round_is_doubted(old, new, said):
    doubts, _ = read(function(old), function(new))
    assert [each for each in doubts if said in each] if said else not doubts
