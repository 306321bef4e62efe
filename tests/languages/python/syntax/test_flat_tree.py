import argparse
import ast
import dataclasses
import inspect
import marshal
import random
import typing

import pytest

from gatekeeper.languages.python.syntax.flat_tree import build_tree, flatten_tree
from gatekeeper.languages.python.syntax.nodes import class_named
from gatekeeper.languages.python.syntax.parsing import syntax_error


def carried(tree):
    return build_tree(marshal.loads(marshal.dumps(flatten_tree(tree), 4)), class_named)


@pytest.mark.parametrize("module", [argparse, dataclasses, typing])
def test_a_real_module_compiles_to_the_same_code(module):
    source = inspect.getsource(module)
    assert compile(carried(ast.parse(source)), "m", "exec") == compile(source, "m", "exec")


def test_random_expressions_arrive_whole():
    rng = random.Random(11)
    leaves = ["None", "...", "1j", "b'\\xff'", "'\\udc80'", "-0.0", "x", "10**30", "()"]
    forms = [
        "{{**{}, 1: {}}}",
        "(lambda *, a, b={}: {})",
        "{}[{}:, ::2]",
        "[{} for _ in {} if y]",
        "f(*{}, **{})",
    ]

    def expression(depth):
        if not depth:
            return rng.choice(leaves)
        return rng.choice(forms).format(expression(depth - 1), expression(rng.randrange(depth)))

    for _ in range(200):
        tree = ast.parse(expression(4))
        assert ast.dump(carried(tree)) == ast.dump(tree)


def test_a_tree_too_deep_for_python_is_refused_and_does_not_crash():
    assert syntax_error(b"x = " + b"+".join([b"y"] * 2500)) is None
    assert syntax_error(b"x = " + b"+".join([b"y"] * 400_000))
