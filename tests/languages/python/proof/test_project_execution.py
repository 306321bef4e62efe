"""Whenever the proof shows an edit to a generated project, running both versions must agree."""
# ruff: noqa: E501

import ast
import contextlib
import importlib
import io
import random
import sys
from collections import Counter

import pytest

from tests.support.proving import prove_versions

MODULES = ("a", "b", "c")
NAMES = ("f", "g", "h", "K", "L", "C")
DRIVER = "import p.a\nfor n in range(4):\n    print(p.a.main(n))\n"


def reference(rng, known):
    """An expression that uses one of these globals."""
    name = rng.choice(known)
    bare = name.rpartition(".")[2]
    if bare in "fgh":
        return f"{name}(x)"
    return {"K": name, "L": f"len({name})", "C": f"{name}().m(x)"}[bare]


def definition(rng, name, known):
    value = reference(rng, known) if known and rng.random() < 0.8 else str(rng.randrange(9))
    if name == "K":
        return f"K = {rng.randrange(9)}"
    if name == "L":
        return f"L = [{rng.randrange(9)}]"
    if name == "C":
        return f"class C:\n    n = {rng.randrange(9)}\n    def m(self, x):\n        return self.k(x) + self.n\n    def k(self, x):\n        return {value}"
    bodies = [
        f"return {value} + {rng.randrange(9)}",
        f"return '{{}}!'.format({value}).count('1')",
        f"K = x\n    return K + {value}",
    ]
    if "L" in known:
        bodies.append(f"L.append(x)\n    return {value}")
    return f"def {name}(x):\n    'Doc.'\n    {rng.choice(bodies)}"


def project(rng):
    """Each module may import from those after it. Several define the same names."""
    files, defined = {}, {}
    for module in reversed(MODULES):
        lines, known = [], []
        for other, names in defined.items():
            if rng.random() < 0.4:
                lines.append(f"from p import {other}")
                known += [f"{other}.{name}" for name in names]
            for name in rng.sample(names, rng.randrange(2)):
                if name not in known:
                    lines.append(f"from {rng.choice(('p.', '.'))}{other} import {name}")
                    known.append(name)
        defined[module] = rng.sample([name for name in NAMES if name not in known], 3)
        for name in defined[module]:
            lines.append(definition(rng, name, known))
            known.append(name)
            if rng.random() < 0.35:
                lines.append(f"print({module + name!r}{', L' * ('L' in known)})")
        if module == "a":
            extra = rng.choice(
                ["0"] * 8
                + ["globals().get('fgh'[x % 3]) is None", "sorted(vars(C()))" * ("C" in known) or "0"]
            )
            docs = "main.__doc__" if rng.random() < 0.2 else "0"
            lines.append(
                f"def main(x):\n    'Main.'\n    return {reference(rng, known)}, {reference(rng, known)}, {extra}, {docs}"
            )
        files[f"p/{module}.py"] = "\n".join(lines) + "\n"
    return {"p/__init__.py": "", "run.py": DRIVER, **files}


def pick(rng, trees, kinds):
    found = [
        (module, node) for module, tree in trees.items() for node in tree.body if isinstance(node, kinds)
    ]
    return rng.choice(
        [(module, node) for module, node in found if getattr(node, "name", "") != "main"] or found
    )


def name_of(node):
    return node.targets[0].id if isinstance(node, ast.Assign) else node.name


def move(rng, trees):
    """To a new module or a later one, with the imports that it needs. At times some are forgotten."""
    module, node = pick(rng, trees, ast.FunctionDef | ast.ClassDef | ast.Assign)
    target = rng.choice(["d", "d", *MODULES[MODULES.index(module) + 1 :]])
    body = trees[module].body
    used = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
    imports = [each for each in body if isinstance(each, ast.ImportFrom) and each.names[0].name in used]
    copied = [
        each for each in body if isinstance(each, ast.Assign) and name_of(each) in used and each is not node
    ]
    body[body.index(node)] = ast.parse(f"from p.{target} import {name_of(node)}").body[0]
    trees.setdefault(target, ast.Module([], [])).body += [
        *(each for each in imports + copied if rng.random() < 0.9),
        node,
    ]


def extract(rng, trees):
    """What a function returns, into a helper in another module, which may lack an import or have other globals."""
    module, node = pick(rng, trees, ast.FunctionDef)
    target = rng.choice(["d", *MODULES[MODULES.index(module) + 1 :]])
    imports = [each for each in trees[module].body if isinstance(each, ast.ImportFrom) and target == "d"]
    helper = ast.parse(f"def helper(x):\n    {ast.unparse(node.body[-1])}").body
    trees.setdefault(target, ast.Module([], [])).body += [*imports, *helper]
    node.body[-1] = ast.parse("return helper(x)").body[0]
    trees[module].body.insert(0, ast.parse(f"from p.{target} import helper").body[0])


def split(rng, trees):
    module = rng.choice(MODULES)
    body = trees[module].body
    start = rng.choice([at for at, node in enumerate(body) if isinstance(node, ast.Expr)] or [0])
    trees["d"] = ast.Module([body.pop(start)], [])
    body.insert(start if rng.random() < 0.5 else 0, ast.parse("from p.d import *").body[0])


def rename(rng, trees):
    was = rng.choice([*NAMES, "m", "k", "n"])
    now = rng.choice(["fresh"] * 4 + list(NAMES))
    for node in (node for tree in trees.values() for node in ast.walk(tree)):
        for field in ("id", "name", "attr"):
            if getattr(node, field, None) == was and rng.random() < 0.95:
                setattr(node, field, now)


def remove(rng, trees):
    module, node = pick(rng, trees, ast.stmt)
    trees[module].body.remove(node)


def annotate(rng, trees):
    for node in (node for tree in trees.values() for node in ast.walk(tree)):
        if isinstance(node, ast.FunctionDef) and rng.random() < 0.5:
            node.args.args[-1].annotation = ast.Name(rng.choice(["int"] * 20 + ["Missing"]))
            if ast.get_docstring(node):
                node.body[0] = ast.Expr(ast.Constant("Other words."))


def respell(rng, trees):
    """An import in another style, a number given a name, or a template as an f-string."""
    module = rng.choice(MODULES)
    text = ast.unparse(trees[module])
    other, name, number = rng.choice(MODULES[1:]), rng.choice(NAMES), rng.randrange(9)
    text = rng.choice(
        [
            f"from p.{other} import {name}\n" + text.replace(f"{other}.{name}", name),
            f"N = {rng.choice([number] * 3 + [9])}\n" + text.replace(f"+ {number}", "+ N"),
            text.replace("'{}!'.format(K)", rng.choice(["f'{K}!'", "f'{K + 1}!'"])),
        ]
    )
    trees[module] = ast.parse(text)


def run(files, folder):
    """What the driver prints and raises. None if a module does not import, which the gate checks by running."""
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    output = io.StringIO()
    sys.path.insert(0, str(folder))
    try:
        with contextlib.redirect_stdout(output):
            try:
                importlib.import_module("p.a")
            except Exception:  # noqa: BLE001
                return None
            try:
                exec(DRIVER, {})
            except Exception as error:  # noqa: BLE001
                output.write(str(type(error)))
    finally:
        sys.path.remove(str(folder))
        for name in [name for name in sys.modules if name.partition(".")[0] == "p"]:
            del sys.modules[name]
    return output.getvalue()


@pytest.mark.parametrize("edit", [move, extract, split, rename, remove, annotate, respell])
def test_what_is_shown_runs_alike(edit, tmp_path):
    tally = Counter()
    for seed in range(80):
        rng = random.Random(seed)
        old = project(rng)
        trees = {module: ast.parse(old[f"p/{module}.py"]) for module in MODULES}
        old |= {f"p/{module}.py": ast.unparse(tree) for module, tree in trees.items()}
        edit(rng, trees)
        new = old | {
            f"p/{module}.py": ast.unparse(ast.fix_missing_locations(tree)) for module, tree in trees.items()
        }
        before, after = (run(files, tmp_path / f"{seed}{side}") for side, files in enumerate((old, new)))
        if before and after and old != new:
            proof = prove_versions(old, new)
            assert before == after or not proof.shown, (seed, proof.summary, old, new)
            tally["shown" if proof.shown else "alike" if before == after else "differs"] += 1
    assert (tally["shown"] > 10, tally["differs"] > 1) == (True, True), tally
