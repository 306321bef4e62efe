"""Lower statements to steps."""

from __future__ import annotations

import ast
import copy
from collections.abc import Sequence
from dataclasses import replace

from gatekeeper.languages.python.proof.flow import blocks, closures, expressions, lifetimes, variables
from gatekeeper.languages.python.proof.flow.graph import (
    Graph,
    Held,
    LoopTargets,
    LoweringContext,
    Scope,
    Step,
    Version,
)
from gatekeeper.languages.python.proof.module import NAME_FIELD, FunctionNode, ProofFailed, bound_name


def lower(version: Version, nodes: Sequence[ast.stmt]) -> Graph:
    """Some statements of the module, or of one of its classes."""
    tree = version.source.tree
    graph = Graph(version, ast.Module(list(nodes), []), "the module")
    scope = Scope("module", tree, {})
    owner = version.source.parent[nodes[0]]
    if isinstance(owner, ast.ClassDef):
        scope = variables.new_scope(graph, owner, owner.body, scope, owner)
    body([*nodes, ast.Return(None)], closures.start(graph, scope))
    return graph


def body(nodes: Sequence[ast.stmt], at: LoweringContext) -> None:
    graph = at.graph
    for node in nodes:
        if (
            isinstance(node, ast.Global) and at.scope.kind == "class"
        ):  # it bears on the other statements there
            at.act(ast.dump(node))
        if isinstance(node, ast.Pass | ast.Global | ast.Nonlocal):
            continue
        graph.line, in_use = getattr(node, "lineno", graph.line), graph.in_use
        if not _control(node, at):
            _simple(node, at)
        graph.in_use = in_use


def _control(node: ast.stmt, at: LoweringContext) -> bool:
    """Lower `node` if it decides where to go next."""
    match node:
        case ast.If():
            _if(node, at)
        case ast.While() | ast.For() | ast.AsyncFor():
            _loop(node, at)
        case ast.Break() | ast.Continue():
            assert at.loop is not None
            at.unwind(at.loop.depth)
            at.graph.jump(at.loop.done if isinstance(node, ast.Break) else at.loop.again)
        case ast.Return(returned):
            _return(returned or ast.Constant(None), at)
        case ast.Raise():
            expressions.operation(node, at)
            at.graph.jump(None)
        case ast.Assert(test, message):
            fails = Step()
            done = Step()
            at.act("assertions are on", other=done)
            expressions.branch(test, done, fails, at)
            at.graph.add(fails)
            if message:
                at.act("assertion fails", expressions.value(message, at))
            else:
                at.act("assertion fails")
            at.graph.jump(None)
            at.graph.add(done)
        case ast.Try():
            blocks.try_(node, at)
        case ast.With() | ast.AsyncWith():
            blocks.with_(node, node.items, at)
        case ast.Match():
            _match(node, at)
        case _:
            return False
    return True


def _simple(node: ast.stmt, at: LoweringContext) -> None:
    match node:
        case ast.Expr(inner):
            expressions.value(inner, at)
        case ast.Assign(targets, source):
            held = source if len(targets) == 1 else Held(expressions.value(source, at))
            for target in targets:
                expressions.assign(target, held, at)
                lifetimes.mark(target, source, at)
        case ast.AnnAssign():
            _annotated_assignment(node, at)
        case ast.AugAssign():
            _augmented_assignment(node, at)
        case ast.Delete(targets):
            for target in targets:
                _delete(target, at)
        case ast.Import() | ast.ImportFrom():
            _import(node, at)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            decorators = [expressions.value(decorator, at) for decorator in node.decorator_list]
            made = (
                closures.function(node, at) if isinstance(node, FunctionNode) else closures.class_(node, at)
            )
            variables.store(node.name, at.act("decorate", made, *decorators) if decorators else made, at)
        case _:
            raise ProofFailed(f"line {node.lineno} is a kind of statement that the proof does not follow")


def _if(node: ast.If, at: LoweringContext) -> None:
    yes = Step()
    no = Step()
    done = Step()
    expressions.branch(node.test, yes, no, at)
    for start, arm in ((yes, node.body), (no, node.orelse)):
        at.graph.add(start)
        body(arm, at)
        at.graph.jump(done)
    at.graph.add(done)


def _loop(node: ast.While | ast.For | ast.AsyncFor, at: LoweringContext) -> None:
    graph = at.graph
    again = Step()
    spent = Step()
    done = Step()
    if isinstance(node, ast.While):
        enter = Step()
        graph.add(again)
        expressions.branch(node.test, enter, spent, at)
        graph.add(enter)
    else:
        iterator = at.act(type(node).__name__, expressions.value(node.iter, at))
        graph.add(again)
        item = at.act("next", iterator, other=spent)
        graph.end.suspends = isinstance(node, ast.AsyncFor)
        expressions.assign(node.target, Held(item), at)
    body(node.body, replace(at, loop=LoopTargets(again, done, len(at.cleanups))))
    graph.jump(again)
    graph.add(spent)
    body(node.orelse, at)
    graph.add(done)


def _return(returned: ast.expr, at: LoweringContext) -> None:
    """From inside a block, the value is found first and only used once the block is left."""
    if not at.cleanups:
        at.returns.deliver(returned, at)
        return
    if isinstance(returned, ast.Tuple) and expressions.is_tuple_of(returned, at.returns.unpacked):
        returned = ast.Tuple([Held(expressions.value(part, at)) for part in returned.elts], ast.Load())
    else:
        returned = Held(expressions.value(returned, at))
    at.unwind()
    at.returns.deliver(returned, at.returns.caller or at)


def _match(node: ast.Match, at: LoweringContext) -> None:
    subject = expressions.value(node.subject, at)
    done = Step()
    for case in node.cases:
        pattern = copy.deepcopy(case.pattern)
        captures = []
        miss = Step()
        for part in ast.walk(pattern):
            if isinstance(part, ast.Name) and (at.scope.resolve(part.id) or at.scope.kind == "class"):
                raise ProofFailed(f"the pattern on line {case.pattern.lineno} reads a local")
            if name := bound_name(part):
                captures += [] if name in captures else [name]
                setattr(part, NAME_FIELD[type(part)], str(captures.index(name)))
        certain = isinstance(pattern, ast.MatchAs) and pattern.pattern is None
        at.act(("match", ast.dump(pattern)), subject, other=None if certain else miss)
        results = at.graph.end.outputs = [at.graph.temporary() for _ in captures]
        for name, result in zip(captures, results, strict=True):
            variables.store(name, result, at)
        if case.guard:
            hit = Step()
            expressions.branch(case.guard, hit, miss, at)
            at.graph.add(hit)
        body(case.body, at)
        at.graph.jump(done)
        at.graph.add(miss)
    at.graph.add(done)


def _annotated_assignment(node: ast.AnnAssign, at: LoweringContext) -> None:
    if node.value:
        expressions.assign(node.target, node.value, at)
        lifetimes.mark(node.target, node.value, at)
    elif not isinstance(node.target, ast.Name):
        expressions.location(node.target, at)
    if at.scope.kind != "function":  # where annotations are evaluated and kept
        at.act(("annotate", ast.dump(node.target), node.simple), expressions.value(node.annotation, at))


def _augmented_assignment(node: ast.AugAssign, at: LoweringContext) -> None:
    label = ("in place", type(node.op).__name__)
    if isinstance(node.target, ast.Name):
        before = variables.load(node.target.id, at)
        variables.store(node.target.id, at.act(label, before, expressions.value(node.value, at)), at)
        return
    member, inputs = expressions.location(node.target, at)
    before = at.act(("get", member), *inputs)
    at.act(("set", member), at.act(label, before, expressions.value(node.value, at)), *inputs)


def _delete(target: ast.expr, at: LoweringContext) -> None:
    match target:
        case ast.Name(name):
            if at.scope.resolve(name):
                at.act(("release", len(at.inlining)), variables.load(name, at))
            variables.unbind(name, at)
        case ast.Tuple(parts) | ast.List(parts):
            for part in parts:
                _delete(part, at)
        case _:
            member, inputs = expressions.location(target, at)
            at.act(("remove", member), *inputs)


def _import(node: ast.Import | ast.ImportFrom, at: LoweringContext) -> None:
    origin = (node.module, node.level) if isinstance(node, ast.ImportFrom) else None
    for alias in node.names:
        # `import a.b` gives a, and `import a.b as c` gives a.b.
        imported = at.act(("import", origin, alias.name, "." in alias.name and not alias.asname))
        variables.store(bound_name(alias) or alias.name, imported, at)
