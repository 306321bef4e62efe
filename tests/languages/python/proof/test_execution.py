"""Whenever the proof says that two generated functions are alike, running them must agree."""

import ast
import random
import textwrap
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from gatekeeper.core.change import FileChange
from gatekeeper.languages.protocol import Surroundings
from gatekeeper.languages.python.proof import prove

NAMES = "abcd"
EXPRESSIONS = (
    "{v}", "{v}", "{n}", "t({e})", "t({e}, {e})", "t({v}, {v})", "({e} or {e})", "({e} and {e})", "(not {e})",
    "({e} if {e} else {e})", "({v} <= {e} != {v})", "({v} := {e})", "t([t({v}, i) for i in items({v})])",
    "t([({v} := t(i)) for i in items({v})])", "sum(t({v}, i) for i in items({v}))", "t(*items({e}), {e})",
    "keep(lambda: {v})", "keep((t({v}) for i in items({v})).__next__)",
)  # fmt: skip
SIMPLE = (
    "{v} = {e}", "{v} = t({e})", "{v} = t({e})", "{v} += {e}", "{v}, {v} = {e}, {e}", "t({e})", "t({v}, {v})",
    "{v} = {v} = {e}", "assert {e}, {v}",
)  # fmt: skip
RARE = ("del {v}", "return {e}", "raise Boom({v})", "def g():\n    nonlocal a\n    a = t({v})\nkeep(g)")
COMPOUND = (
    "def g():\n    t({e})\n    return keep(lambda: {v})\ng()\n{v} = t()",
    "def g():\n    x = {v}\n    yield {e}\n    yield t(x, {e})\nkeep(g().__next__)",
    "if {e}:\n{b}", "if {e}:\n{b}\nelse:\n{b}", "for {v} in items({e}):\n{loop}",
    "while t():\n{loop}\nelse:\n{b}",
    "try:\n{b}\nexcept Exception:\n{b}", "try:\n{b}\nexcept Boom as {v}:\n{b}\nelse:\n{b}",
    "try:\n{b}\nfinally:\n{b}", "with Manager() as {v}:\n{b}",
    "match t({e}):\n    case 0: t({v})\n    case {v} if {e}: {v} = {e}",
)  # fmt: skip


class Grammar:
    """Fills each `{hole}` of a template afresh."""

    def __init__(self, rng, depth=0, in_loop=False):
        self.rng, self.depth, self.in_loop = rng, depth, in_loop

    def __getitem__(self, hole):
        rng = self.rng
        inner = Grammar(rng, self.depth + 1, self.in_loop or hole == "loop")
        if hole in "vn":
            return rng.choice(NAMES if hole == "v" else "012")
        if hole == "e":
            return rng.choice(EXPRESSIONS[: 3 if rng.random() < self.depth / 3 + 0.2 else None]).format_map(
                inner
            )
        jumps = ("break", "continue") * 2 if inner.in_loop else ()
        pools = [SIMPLE] * 6 + [RARE + jumps] + [COMPOUND] * (4 if self.depth < 2 else 0)
        count = rng.randint(1, 2 if self.depth else 5)
        return textwrap.indent(
            "\n".join(rng.choice(rng.choice(pools)).format_map(inner) for _ in range(count)), "    "
        )


def function(rng):
    start = "    c = d = t()\n" if rng.random() < 0.7 else "    c = t()\n    if a: d = t()\n"
    return f"def f(a, b):\n{start}{Grammar(rng)['b']}\n    return t({rng.choice(NAMES)})\n"


def names(nodes, *contexts):
    found = (inner for node in nodes for inner in ast.walk(node) if isinstance(inner, ast.Name))
    return sorted({node.id for node in found if isinstance(node.ctx, contexts) and node.id in NAMES})


def slip(rng, items):
    """Mostly `items` as they are; at times with one lost, or in another order."""
    items = list(items)
    if items and rng.random() < 0.2:
        items.pop(rng.randrange(len(items)))
    if rng.random() < 0.1:
        rng.shuffle(items)
    return items


def extract_statements(rng, tree):
    lists = (
        getattr(node, part, None)
        for node in ast.walk(tree.body[0])
        for part in ("body", "orelse", "finalbody")
    )
    block = rng.choice([found for found in lists if isinstance(found, list) and found])
    start = rng.randrange(len(block))
    moved = block[start : start + rng.randint(1, 3)]
    given, back = slip(rng, names(moved, ast.Load, ast.Store)), slip(rng, names(moved, ast.Store))
    call = f"_h({', '.join(slip(rng, given) if rng.random() < 0.3 else given)})"
    body = [ast.unparse(node) for node in slip(rng, moved)]
    if isinstance(moved[-1], ast.Return):
        call = f"return {call}"
    elif back:
        call = f"{', '.join(back)} = {call}"
        body.append(f"return {', '.join(slip(rng, back))}")
    block[start : start + len(moved)] = ast.parse(call).body
    return f"def _h({', '.join(given)}):\n{textwrap.indent(chr(10).join(body), '    ')}\n{ast.unparse(tree)}"


def extract_expression(rng, tree):
    chosen = rng.choice(
        [node for node in ast.walk(tree) if isinstance(node, ast.Call | ast.BoolOp | ast.IfExp)]
    )
    given = slip(rng, names([chosen], ast.Load))
    helper = f"def _h({', '.join(given)}):\n    return {ast.unparse(chosen)}\n"

    class Replace(ast.NodeTransformer):
        def visit(self, node):
            return (
                ast.parse(f"_h({', '.join(slip(rng, given))})").body[0].value
                if node is chosen
                else super().visit(node)
            )

    return helper + ast.unparse(Replace().visit(tree))


def rename(rng, tree):
    was, now = rng.choice("cd"), rng.choice("abcdxxxxxxxx")
    for node in ast.walk(tree):
        for field in ("id", "name"):
            if getattr(node, field, None) == was and rng.random() < 0.95:
                setattr(node, field, now)
    return ast.unparse(tree)


class Boom(Exception):
    pass


def run(code, seed):
    """Everything that `f` lets be seen. Each call of `t` may raise, or call a closure that was kept."""
    rng, log, kept, busy = random.Random(seed), [], [], []

    def t(*arguments):
        log.append(repr(arguments))
        if kept and not busy:
            busy.append(True)
            try:
                log.append(repr(rng.choice(kept)()))
            except (NameError, StopIteration, Boom) as error:
                log.append(repr(error))
            busy.pop()
        if len(log) < 200 and rng.random() < 0.07:
            raise Boom(len(log))
        return rng.choice([0, len(log), len(log)]) if len(log) < 200 else 0

    def items(value):
        yield from [t(value) for _ in range(rng.randrange(3))]

    class Manager:
        def __enter__(self):
            return t()

        def __exit__(self, kind, error, trace):
            return t(error)

    scope = {
        "t": t,
        "items": items,
        "keep": lambda it: kept.append(it) or 1,
        "Manager": Manager,
        "Boom": Boom,
    }
    exec(code, scope)
    try:
        log.append(repr(scope["f"](seed % 2, seed % 3 * 100)))
    except (NameError, TypeError, ValueError, AttributeError, AssertionError, Boom) as error:
        log.append(repr(error))
    return log


def trial(rng, edit):
    """Say whether a generated edit was shown, differs when run, or neither."""
    old = function(rng)
    try:
        new = edit(rng, ast.parse(old))
        codes = [compile(text, "<generated>", "exec") for text in (old, new)]
    except SyntaxError:
        return "invalid"
    proof = prove((FileChange("m.py", old.encode(), new.encode()),), Surroundings())
    alike = all(run(codes[0], seed) == run(codes[1], seed) for seed in range(30))
    assert alike or not proof.shown, f"{proof.summary}\n{old}\n{new}"
    return "shown" if proof.shown else "alike" if alike else "differs"


EDITS = (extract_statements, extract_expression, rename)


@given(st.randoms(use_true_random=True), st.sampled_from(EDITS))
@settings(max_examples=400, derandomize=True, deadline=None)
def test_what_is_shown_runs_alike(rng, edit):
    trial(rng, edit)


def test_most_edits_that_run_alike_are_shown_and_many_edits_are_wrong():
    for edit in EDITS:
        tally = Counter(trial(random.Random(seed), edit) for seed in range(120))
        assert tally["shown"] > 2 * tally["alike"], (edit.__name__, tally)
        assert tally["differs"] > 15, (edit.__name__, tally)
