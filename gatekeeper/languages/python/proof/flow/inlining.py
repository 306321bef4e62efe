"""Replace the call of a helper by its body, with variables of its own."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass

from gatekeeper.languages.python.proof.flow import expressions, lifetimes, statements, variables
from gatekeeper.languages.python.proof.flow.graph import Kind, LoweringContext, Return, Scope, Step
from gatekeeper.languages.python.proof.flow.helpers import Helper
from gatekeeper.languages.python.proof.module import FunctionNode, ProofFailed, last_name


@dataclass(frozen=True)
class HelperCall:
    helper: Helper
    node: ast.Call
    receiver: ast.expr | None  # what the first parameter is bound to


def helper_call(node: ast.expr, at: LoweringContext) -> HelperCall | None:
    """`node` as a call that surely runs a helper. Any other use of its name matches nothing old."""
    call = node.value if isinstance(node, ast.Await) else node
    if not isinstance(call, ast.Call) or not (helper := at.graph.version.helpers.get(last_name(call.func))):
        return None
    if isinstance(helper.node, ast.AsyncFunctionDef) != isinstance(node, ast.Await):
        return None
    match call.func:
        case ast.Name(name) if helper.owner is None and name == helper.node.name:
            return HelperCall(helper, call, None)
        case ast.Attribute(ast.Name(name) as receiver) if helper.owner:
            kind = _receiver_kind(name, helper.owner, at)
            if kind and helper.kind == "staticmethod":
                return HelperCall(helper, call, None)
            if kind == helper.kind:
                return HelperCall(helper, call, receiver)
    return None


def inline(
    call: HelperCall,
    at: LoweringContext,
    deliver: Callable[[ast.expr, LoweringContext], object],
    unpacked: int | None = None,
) -> None:
    """Lower the helper's body here. `deliver` lowers each returned expression, as the caller needs it."""
    graph = at.graph
    helper = call.helper
    name = call.helper.node.name
    if name in at.inlining:
        raise ProofFailed(f"{name} calls itself")
    graph.version.callers.setdefault(name, {})[at.inlining[-1] if at.inlining else graph.name] = None
    graph.inlines = True

    given = [*filter(None, [call.receiver]), *call.node.args, *(named.value for named in call.node.keywords)]
    names = helper.bind(call.node, receiver=call.receiver is not None)
    defaults = [(parameter, value) for parameter, value in helper.defaults.items() if parameter not in names]
    arguments = {
        parameter: expressions.value(argument, at)
        for parameter, argument in [*defaults, *zip(names, given, strict=True)]
    }
    for argument in given:
        lifetimes.mark_argument(argument, at)
    scope = variables.new_scope(graph, helper.node, helper.node.body, None, helper.owner)
    for variable in scope.variables.values():
        variable.inlined = True
    graph.add(Step(Kind.FRESH, outputs=list(scope.variables.values())))
    for parameter, held in arguments.items():
        graph.copy(scope.variables[parameter], held)

    done = Step()
    line = graph.line

    def back(returned: ast.expr, there: LoweringContext) -> None:
        deliver(returned, there)
        graph.jump(done)

    inside = LoweringContext(
        graph, scope, at.handler, Return(back, at, unpacked), inlining=(*at.inlining, name)
    )
    statements.body([*helper.node.body, ast.Return(None)], inside)
    graph.line = line
    graph.add(done)


def _receiver_kind(name: str, owner: ast.ClassDef, at: LoweringContext) -> str | None:
    """Whether `name` is surely the `self` ("method"), the `cls` ("classmethod") or the name of `owner`."""
    source = at.graph.version.source
    variable = at.scope.resolve(name)
    if variable is None:
        # The class has no name until its body has run, and that body could call the method.
        member = next(
            (node for node in [at.scope.node, *source.ancestors(at.scope.node)] if node in owner.body), None
        )
        if not isinstance(member, FunctionNode) or source.globals.get(name) != [owner]:
            return None
        uses = (use for use in source.uses[member.name] if isinstance(use, ast.Name))
        return None if any(owner in source.ancestors(use) for use in uses) else "class"
    scope: Scope | None = at.scope
    while scope and scope.first is not variable:
        scope = scope.parent
    if scope is None or not isinstance(method := scope.node, FunctionNode) or method not in owner.body:
        return None
    rebound = any(isinstance(use, ast.Nonlocal) for use in source.uses[name]) or variable.bindings > 1
    decorators = {last_name(decorator) for decorator in method.decorator_list}
    called_bare = any(  # in the class body it is a plain function, which takes any first argument
        isinstance(use, ast.Name) and source.call_of(use) and source.scope_of(use) is owner
        for use in source.uses[method.name]
    )
    if rebound or called_bare or "staticmethod" in decorators:
        return None
    implicit = method.name in ("__new__", "__init_subclass__", "__class_getitem__")
    if implicit or "classmethod" in decorators:
        return "classmethod"
    return "method" if name == "self" or not decorators else None  # a decorator may pass the class
