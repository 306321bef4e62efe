"""Lower functions, lambdas, classes and comprehensions, each to a graph of its own."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Sequence

from gatekeeper.languages.python.proof.flow import expressions, statements, variables
from gatekeeper.languages.python.proof.flow.graph import (
    Graph,
    Held,
    Kind,
    LoweringContext,
    Operand,
    Return,
    Scope,
    Step,
    Variable,
)
from gatekeeper.languages.python.proof.module import (
    Comprehension,
    FunctionNode,
    Module,
    ProofFailed,
    last_name,
    own_nodes,
    parameters,
)

_CONSUMERS = frozenset({"all", "any", "dict", "frozenset", "list", "max", "min", "next", "set", "sorted"})
_CONSUMERS |= {"sum", "tuple"}
_COMPILERS = frozenset({"jit", "njit", "vectorize", "guvectorize", "script", "kernel"})  # they read the code


def start(graph: Graph, scope: Scope) -> LoweringContext:
    """The place at which a graph's body begins."""

    def leave(returned: ast.expr, there: LoweringContext) -> None:
        graph.add(Step(Kind.ACT, "return", [expressions.value(returned, there)]))
        graph.jump(None)

    return LoweringContext(graph, scope, Step(Kind.ACT, "raise to the caller"), Return(leave))


def function(node: FunctionNode | ast.Lambda, at: LoweringContext) -> Operand:
    """Make the function object. Its name and those of its parameters are left to `lockstep`."""
    source = at.graph.version.source
    arguments = node.args
    annotations = [getattr(node, "returns", None), *(found.annotation for found in parameters(arguments))]
    evaluated = [*arguments.defaults, *arguments.kw_defaults, *annotations]
    inputs = [expressions.value(part, at) for part in evaluated if part]

    body: list[ast.stmt] = [ast.Return(node.body)] if isinstance(node, ast.Lambda) else node.body
    generator = any(isinstance(inner, ast.Yield | ast.YieldFrom) for inner in own_nodes(body))
    graph = _graph(node, at, eager=_is_consumed(node, source) and not generator)
    graph.peeks = next(
        (name for name in map(last_name, getattr(node, "decorator_list", ())) if name in _COMPILERS), None
    )
    graph.nameless = isinstance(node, ast.Lambda) or _is_only_called(node, at)
    scope = variables.new_scope(graph, node, body, at.scope, at.scope.owner)
    graph.parameters = [scope.variables[parameter.arg] for parameter in parameters(arguments)]
    statements.body([*body, ast.Return(None)], start(graph, scope))
    label = (
        generator,
        (len(arguments.posonlyargs), len(arguments.args), len(arguments.defaults)),
        (bool(arguments.vararg), bool(arguments.kwarg), *map(bool, arguments.kw_defaults)),
        tuple(annotation and ast.dump(annotation) for annotation in annotations),
    )
    return _make(graph, label, inputs, at)


def class_(node: ast.ClassDef, at: LoweringContext) -> Operand:
    bases = expressions.operation(ast.Call(ast.Constant("class"), node.bases, node.keywords), at)
    graph = _graph(node, at, eager=False)
    scope = variables.new_scope(graph, node, node.body, at.scope, node)
    statements.body([*node.body, ast.Return(None)], start(graph, scope))
    return _make(graph, node.name, [bases], at)


def comprehension(node: Comprehension, at: LoweringContext) -> Operand:
    """The first iterable is evaluated outside, and all the rest in a function that is given it."""
    iterable = expressions.value(node.generators[0].iter, at)
    eager = not isinstance(node, ast.GeneratorExp) or _is_consumed(node, at.graph.version.source)
    graph = _graph(node, at, eager=eager)
    scope = variables.new_scope(
        graph, node, [loop.target for loop in node.generators], at.scope, at.scope.owner
    )
    graph.parameters = [Variable()]

    item = ast.Tuple([node.key, node.value], ast.Load()) if isinstance(node, ast.DictComp) else node.elt
    inner: ast.stmt = ast.Expr(ast.Yield(item))
    for loop in reversed(node.generators):
        for condition in reversed(loop.ifs):
            inner = ast.If(condition, [inner], [])
        over = Held(graph.parameters[0]) if loop is node.generators[0] else loop.iter
        inner = (ast.AsyncFor if loop.is_async else ast.For)(loop.target, over, [inner], [])
    statements.body([inner, ast.Return(None)], start(graph, scope))
    return _make(graph, None, [iterable], at)


def _graph(node: ast.stmt | ast.expr, at: LoweringContext, *, eager: bool) -> Graph:
    if getattr(node, "type_params", None):
        raise ProofFailed(f"line {node.lineno} has type parameters")
    name = getattr(node, "name", at.inlining[-1] if at.inlining else at.graph.name)
    defined_at = at.graph.defined_at or (0 if at.inlining else node.lineno)
    return Graph(at.graph.version, node, name, at.graph, eager, defined_at=defined_at, line=node.lineno)


def _make(graph: Graph, label: Hashable, inputs: Sequence[Operand], at: LoweringContext) -> Operand:
    """Add the step that makes `graph`, and pass on to the outer graph what it captures and does."""
    passing = [variable for variable in graph.free if variable.home is not at.graph]
    at.graph.free.update(dict.fromkeys(passing))
    at.graph.eager &= graph.eager or not passing
    if isinstance(graph.node, Comprehension) or at.scope.kind == "function":
        at.graph.peeks = at.graph.peeks or graph.peeks
    result = at.act((type(graph.node).__name__, label), *inputs)
    at.graph.end.inner = graph
    # An asynchronous comprehension awaits inside the step.
    at.graph.end.suspends = isinstance(graph.node, Comprehension) and any(
        isinstance(part, ast.Await) or getattr(part, "is_async", False) for part in ast.walk(graph.node)
    )
    return result


def _is_consumed(node: ast.AST, source: Module) -> bool:
    """Whether a generator or a lambda is handed to a builtin that is done with it on return."""
    user = source.parent[node]
    call = source.parent[user] if isinstance(user, ast.keyword) else user
    if not isinstance(call, ast.Call) or any(isinstance(part, ast.NamedExpr) for part in ast.walk(call)):
        return False
    name = call.func.id if isinstance(call.func, ast.Name) and source.is_builtin(call.func.id) else None
    method = call.func.attr if isinstance(call.func, ast.Attribute) else None
    first = call.args[:1] == [node]
    if isinstance(node, ast.GeneratorExp):
        return first and (name in _CONSUMERS or method == "join")
    if isinstance(node, ast.Lambda) and isinstance(user, ast.keyword):
        return user.arg == "key" and (name in ("sorted", "min", "max") or method == "sort")
    outer = source.parent[call]
    if isinstance(node, ast.Lambda) and first and name in ("map", "filter") and isinstance(outer, ast.Call):
        consumer = outer.func.id if isinstance(outer.func, ast.Name) else ""
        return (
            outer.args == [call]
            and not outer.keywords
            and consumer in _CONSUMERS
            and source.is_builtin(consumer)
        )
    return False


def _is_only_called(node: FunctionNode, at: LoweringContext) -> bool:
    """A local function that is only ever called shows its name to no one."""
    if node.decorator_list or at.scope.kind != "function" or node.name not in at.scope.variables:
        return False
    loads = (use for use in ast.walk(at.scope.node) if isinstance(use, ast.Name) and use.id == node.name)
    return all(map(at.graph.version.source.call_of, loads))
