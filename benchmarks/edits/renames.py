"""Renames of locals, of private functions' parameters and of private names; right, or with a slip."""

from __future__ import annotations

import ast
import random
import re
from collections.abc import Sequence

from benchmarks.edits import flow
from benchmarks.edits.module import SCOPES, Edit, Module, Splice, dump, names, parameters, parse, walk

_STYLES = ("{}_value", "current_{}", "the_{}", "{}2")


def of_a_local(module: Module, function: ast.FunctionDef, rng: random.Random) -> Edit | None:
    choices = _locals(function)
    if not choices:
        return None
    was = rng.choice(choices)
    now = rng.choice(_STYLES).format(was)
    uses = [node for node in walk(function.body) if isinstance(node, ast.Name) and node.id == was]
    return None if _holds(module.text, now) else _checked(module, uses, was, now, "a local")


def of_a_private_name(
    module: Module, function: ast.FunctionDef, rng: random.Random, others: str
) -> Edit | None:
    """`function`, one of its parameters, or a constant that it reads. `others` is the rest of the project."""
    constants = [name for name in names([function]) if name in flow.stores(module.tree.body)]
    choices = [name for name in [function.name, *constants] if re.fullmatch(r"_[A-Za-z]\w*[^_]", name)]
    if not choices or _holds(others, was := rng.choice(choices)):
        return None
    uses = [
        node for node in ast.walk(module.tree) if was in (getattr(node, f, 0) for f in ("id", "attr", "name"))
    ]
    texts = [
        node.value
        for node in ast.walk(module.tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        if not isinstance(module.parent[node], ast.Expr)
    ]
    stems = [was, *(was[: cut.end()] for cut in re.finditer(r"(?<=[a-z])_", was))]  # as in "_visit_" + kind
    if any(_holds(" ".join([*texts, others]), stem) for stem in stems):
        return None
    if any(
        isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "cls") for node in uses
    ):
        return None
    home = module.parent[function]
    if (
        was == function.name
        and isinstance(home, ast.ClassDef)
        and "." in "".join(map(ast.unparse, home.bases))
    ):
        return None  # it may override a method of a library's class
    if was == function.name and rng.random() < 0.4:
        return _of_a_parameter(module, function, uses, rng)
    now = was + ("_VALUE" if was.isupper() else "_impl")
    return None if _holds(module.text + others, now) else _checked(module, uses, was, now, "a private name")


def with_a_slip(module: Module, function: ast.FunctionDef, rng: random.Random) -> Edit | None:
    choices = _locals(function)
    if len(choices) < 2:
        return None
    was, other = rng.sample(choices, 2)
    uses = [node for node in walk(function.body) if isinstance(node, ast.Name) and node.id == was]
    if rng.random() < 0.5:
        return module.edit("renamed to a name in use", *(_splice(module, node, was, other) for node in uses))
    assigned = [node for node in uses if isinstance(node.ctx, ast.Store)]
    missed = rng.choice(assigned if len(assigned) > 1 else uses)
    splices = (_splice(module, node, was, f"{was}_value") for node in uses if node is not missed)
    return module.edit("one use not renamed", *splices)


def _of_a_parameter(
    module: Module, function: ast.FunctionDef, uses: Sequence[ast.AST], rng: random.Random
) -> Edit | None:
    calls = [module.parent[node] for node in uses if node is not function]
    positional = all(isinstance(call, ast.Call) and call.func in uses and not call.keywords for call in calls)
    choices = [name for name in parameters(function) if name not in ("self", "cls", *_rebound(function))]
    if not positional or not choices or function.decorator_list or not flow.is_plain(function):
        return None
    was = rng.choice(choices)
    now = rng.choice(_STYLES).format(was)
    found: list[ast.AST] = [node for node in walk(function.body) if getattr(node, "id", None) == was]
    found += [node for node in ast.iter_child_nodes(function.args) if getattr(node, "arg", None) == was]
    return None if _holds(module.text, now) else _checked(module, found, was, now, "a parameter")


def _rebound(function: ast.FunctionDef) -> set[str]:
    """Names that something other than an assignment binds."""
    found = {node.arg for node in walk(function.body) if isinstance(node, ast.arg)}
    for node in walk(function.body):
        if isinstance(node, ast.alias):
            found.add((node.asname or node.name).partition(".")[0])
        elif isinstance(node, (*SCOPES, ast.ExceptHandler)):
            found.add(getattr(node, "name", None) or "")
    return found


def _locals(function: ast.FunctionDef) -> list[str]:
    taken = {"_", *parameters(function), *_rebound(function)}
    return (
        [name for name in flow.stores(function.body) if name not in taken] if flow.is_plain(function) else []
    )


def _holds(text: str, word: str) -> bool:
    return bool(re.search(rf"\b{word}\b", text))


def _splice(module: Module, node: ast.AST, was: str, now: str) -> Splice:
    assert isinstance(node, ast.stmt | ast.expr | ast.arg)
    start, end = module.span(node)
    if isinstance(node, ast.Attribute):
        start = end - len(was)
    elif isinstance(node, ast.stmt):
        start = module.data.index(b" " + was.encode(), start) + 1
    return start, start + len(was), now


def _checked(module: Module, uses: Sequence[ast.AST], was: str, now: str, how: str) -> Edit | None:
    """Rename in the text, and confirm that the tree changed in that name and nothing else."""
    if any(isinstance(node, ast.ClassDef | ast.alias) for node in uses):
        return None
    edit = module.edit(how, *(_splice(module, node, was, now) for node in uses))
    tree = parse(edit.new)
    if tree is None:
        return None
    text = dump([tree])[0]
    same = text.count(f"'{now}'") == len(uses) and [text.replace(f"'{now}'", f"'{was}'")] == dump(
        [module.tree]
    )
    return edit if same else None
