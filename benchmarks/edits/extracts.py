"""Extracts: right ones as a model and as rope write them, and ones with a slip."""

from __future__ import annotations

import ast
import random
import tempfile
from dataclasses import dataclass, replace
from typing import TypeVar

from rope.base.exceptions import RopeError
from rope.base.project import Project
from rope.refactor.extract import ExtractMethod

from benchmarks.edits import flow
from benchmarks.edits.module import Edit, Module, blocks, dump, names, parameters, parse, walk

T = TypeVar("T")
# A slip that seldom applies is tried more often, or the others would crowd it out.
_SLIPS = {"dropped return value": 1, "swapped arguments": 1, "changed order": 2}
_SLIPS |= {"swapped results": 3, "not written back": 6}
_VERBS = ("build", "collect", "compute", "handle", "prepare", "apply")


@dataclass(frozen=True)
class Plan:
    """An extract, in parts that can each be made to slip."""

    function: ast.FunctionDef
    moved: list[ast.stmt] | ast.expr
    name: str
    parameters: list[str]
    arguments: list[str]
    returned: list[str]
    assigned: list[str]
    method: bool
    above: bool
    tail: bool = False
    order: list[ast.stmt] | None = None  # the helper's statements, if not as they were
    gives_value: bool = True


def like_a_model(module: Module, function: ast.FunctionDef, rng: random.Random) -> Edit | None:
    plan = (_plan_expression if rng.random() < 0.1 else _plan_statements)(module, function, rng)
    if plan is None:
        return None
    return _write(module, plan, "an expression" if isinstance(plan.moved, ast.expr) else "statements")


def with_a_slip(module: Module, function: ast.FunctionDef, rng: random.Random) -> Edit | None:
    plan = (_plan_expression if rng.random() < 0.05 else _plan_statements)(module, function, rng)
    if plan is None:
        return None
    slips = {}
    if len(plan.arguments) > 1:
        slips["swapped arguments"] = replace(plan, arguments=_swap(plan.arguments, rng))
    if len(plan.returned) > 1:
        slips["swapped results"] = replace(plan, returned=_swap(plan.returned, rng))
    if plan.tail or plan.returned or isinstance(plan.moved, ast.expr):
        slips["dropped return value"] = replace(plan, gives_value=False)
    if updated := [name for name in plan.returned if name in plan.parameters]:
        lost = rng.choice(updated)
        kept = [name for name in plan.returned if name != lost]
        slips["not written back"] = replace(plan, returned=kept, assigned=kept)
    if isinstance(plan.moved, list) and len(plan.moved) - plan.tail > 1:
        order = _swap(plan.moved[: len(plan.moved) - plan.tail], rng) + plan.moved[-1:] * plan.tail
        slips["changed order"] = replace(plan, order=order)
    (how,) = rng.choices(list(_SLIPS), list(_SLIPS.values()))
    return _write(module, slips[how], how) if how in slips else None


def by_rope(module: Module, function: ast.FunctionDef, rng: random.Random) -> Edit | None:
    """rope is not always right, so its choice of parameters and results is checked against `flow`."""
    plan = _plan_statements(module, function, rng)
    if plan is None or not isinstance(plan.moved, list):
        return None
    start, end = (len(module.data[:offset].decode()) for offset in module.line_span(plan.moved))
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder, ropefolder=None)
        file = project.root.create_file("module.py")
        file.write(module.text)
        try:
            new = ExtractMethod(project, file, start, end - 1).get_changes(plan.name).changes[0].new_contents
        except RopeError:
            return None
        finally:
            project.close()
    tree, facts = parse(new), flow.analyse(module, function, plan.moved)
    if tree is None or facts is None:
        return None
    helper = next(node for node in ast.walk(tree) if getattr(node, "name", None) == plan.name)
    assert isinstance(helper, ast.FunctionDef)
    given, back = parameters(helper), names(helper.body[len(plan.moved) :])
    is_method = helper not in tree.body
    if not (
        dump(helper.body[: len(plan.moved)]) == dump(plan.moved)
        and set(facts.inputs) <= set(given) <= facts.bound_before
        and set(facts.outputs) <= set(back) <= flow.Assignments(plan.moved, set(given)).after
        and set(back) <= {*flow.stores(plan.moved), *given}
    ):
        return None
    # What rope wrote must be just what these parameters and results make.
    given = given[1:] if is_method and "staticmethod" not in names(helper.decorator_list) else given
    same = replace(plan, parameters=given, arguments=given, returned=back, assigned=back, method=is_method)
    expected = parse(_write(module, replace(same, above=False), "").new)
    return Edit(module.path, new, "rope") if expected and dump([expected]) == dump([tree]) else None


def _swap(items: list[T], rng: random.Random) -> list[T]:
    at = rng.randrange(len(items) - 1)
    return [*items[:at], items[at + 1], items[at], *items[at + 2 :]]


def _plan_statements(module: Module, function: ast.FunctionDef, rng: random.Random) -> Plan | None:
    choices = list(blocks(function))
    if not choices or not flow.is_plain(function):
        return None
    (block,) = rng.choices(choices, [len(block) for block in choices])
    start = rng.randrange(len(block))
    moved = block[start : start + rng.randint(1, 5)]
    size = sum(isinstance(node, ast.stmt) for node in walk(moved))
    if size < 2 or not module.can_shift(moved) or module.source(moved[0]).startswith("elif"):
        return None
    if (facts := flow.analyse(module, function, moved)) is None:
        return None
    return replace(_plan(module, function, moved, facts.inputs, facts.outputs, rng), tail=facts.tail)


def _plan_expression(module: Module, function: ast.FunctionDef, rng: random.Random) -> Plan | None:
    sites = [
        (statement, node)
        for block in blocks(function)
        for statement in block
        if isinstance(statement, ast.Assign | ast.AugAssign | ast.Return | ast.If | ast.While | ast.Expr)
        for root in [getattr(statement, "test", None) or getattr(statement, "value", None)]
        for node in [root, *(root.args if isinstance(root, ast.Call) else ())]
        if isinstance(node, ast.BoolOp | ast.BinOp | ast.Compare | ast.IfExp | ast.ListComp | ast.Call)
        if len(list(ast.walk(node))) > 10
    ] if flow.is_plain(function) else []  # fmt: skip
    if not sites:
        return None
    statement, node = rng.choice(sites)
    inputs = [name for name in flow.reads(node) if name in flow.local_names(function)]
    bound = flow.Assignments(function.body, set(parameters(function))).before[statement]
    if not set(inputs) <= bound or not flow.can_move(module, function, [node]):
        return None
    return _plan(module, function, node, inputs, [], rng)


def _plan(
    module: Module,
    function: ast.FunctionDef,
    moved: list[ast.stmt] | ast.expr,
    inputs: list[str],
    outputs: list[str],
    rng: random.Random,
) -> Plan:
    subject = (outputs or [function.name])[0].strip("_").lower()
    name = f"{'_' if rng.random() < 0.8 else ''}{rng.choice(_VERBS)}_{subject}"
    name += "_step" if name in module.text else ""
    in_class = isinstance(module.parent[function], ast.ClassDef)
    method = in_class and parameters(function)[:1] == ["self"] and "self" not in flow.stores(function.body)
    inputs = [variable for variable in inputs if not (method and variable == "self")]
    above = rng.random() < 0.6
    return Plan(function, moved, name, inputs, inputs, outputs, outputs, method, above)


def _write(module: Module, plan: Plan, how: str) -> Edit:
    home = module.parent[plan.function]
    anchor = home if isinstance(home, ast.ClassDef) and not plan.method else plan.function
    margin, gap = " " * anchor.col_offset, "\n" if plan.method else "\n\n"
    call = f"{'self.' * plan.method}{plan.name}({', '.join(plan.arguments)})"
    helper = f"{margin}def {plan.name}({', '.join(['self'] * plan.method + plan.parameters)}):\n"
    if isinstance(plan.moved, ast.expr):
        text = module.source(plan.moved)
        helper += f"{margin}    {'return ' * plan.gives_value}" + (
            f"({text})\n" if "\n" in text else f"{text}\n"
        )
        site = (*module.span(plan.moved), call)
    else:
        for part in [[statement] for statement in plan.order] if plan.order else [plan.moved]:
            helper += module.lines(part, len(margin) + 4)
        if plan.returned and plan.gives_value:
            helper += f"{margin}    return {', '.join(plan.returned)}\n"
        lead = (
            "return " * plan.gives_value
            if plan.tail
            else f"{', '.join(plan.assigned)} = " * bool(plan.assigned)
        )
        site = (*module.line_span(plan.moved), f"{' ' * plan.moved[0].col_offset}{lead}{call}\n")
    if plan.above:
        place = module.offset(min([anchor.lineno, *(node.lineno for node in anchor.decorator_list)]))
        return module.edit(how, site, (place, place, helper + gap))
    place = module.line_span([anchor])[1]
    return module.edit(how, site, (place, place, gap + helper))
