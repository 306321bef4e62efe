"""Lower `try` and `with`. What a block does on the way out is lowered again for each way out."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace

from gatekeeper.languages.python.proof.flow import expressions, statements, variables
from gatekeeper.languages.python.proof.flow.graph import Held, LoweringContext, Operand, Step
from gatekeeper.languages.python.proof.module import last_name

# Any other context manager is taken to be able to swallow an exception.
_NEVER_SWALLOW = frozenset(
    {"open", "fdopen", "closing", "scandir", "StringIO", "BytesIO", "redirect_stdout", "redirect_stderr"}
    | {"TemporaryDirectory", "TemporaryFile", "NamedTemporaryFile", "ZipFile", "Popen", "urlopen"}
)


def try_(node: ast.Try, at: LoweringContext) -> None:
    if not node.finalbody:
        _try_except(node, at)
        return
    failed = Step()
    done = Step()

    def finish() -> None:
        statements.body(node.finalbody, at)

    _try_except(node, _inside(at, failed, finish))
    finish()
    at.graph.jump(done)
    at.graph.add(failed)
    _handling(at, lambda there, error: _then_raise(node.finalbody, there, error))
    at.graph.add(done)


def with_(node: ast.With | ast.AsyncWith, items: Sequence[ast.withitem], at: LoweringContext) -> None:
    if not items:
        statements.body(node.body, at)
        return
    graph = at.graph
    item = items[0]
    failed = Step()
    done = Step()

    def act(what: str, other: Step | None = None) -> Operand:
        result = at.act((type(node).__name__, what), manager, other=other)
        graph.end.suspends = isinstance(node, ast.AsyncWith)
        return result

    manager = expressions.value(item.context_expr, at)
    entered = act("enter")
    inside = _inside(at, failed, lambda: act("exit"))
    if item.optional_vars:
        expressions.assign(item.optional_vars, Held(entered), inside)
    with_(node, items[1:], inside)
    act("exit")
    graph.jump(done)
    graph.add(failed)
    name = last_name(item.context_expr) if isinstance(item.context_expr, ast.Call) else ""
    bound = graph.version.source.uses.get(name, ())
    standard = name in _NEVER_SWALLOW and not any(isinstance(use, ast.stmt) for use in bound)
    act("exit on error", None if standard else done)
    graph.jump(None)
    graph.add(done)


def _inside(at: LoweringContext, handler: Step, cleanup: Callable[[], object]) -> LoweringContext:
    return replace(at, handler=handler, cleanups=(*at.cleanups, cleanup))


def _try_except(node: ast.Try, at: LoweringContext) -> None:
    if not node.handlers:
        statements.body(node.body, at)
        return
    graph = at.graph
    failed = Step()
    done = Step()
    statements.body(node.body, _inside(at, failed, lambda: None))
    statements.body(node.orelse, at)
    graph.jump(done)
    graph.add(failed)

    def clauses(there: LoweringContext, error: Operand) -> None:
        handled = Step()
        for clause in node.handlers:
            miss = Step()
            if clause.type:
                there.act("except", error, expressions.value(clause.type, there), other=miss)
            _clause(clause, there, error)
            graph.jump(handled)
            graph.add(miss)
        _then_raise([], there, error)
        graph.add(handled)

    _handling(at, clauses)
    graph.add(done)


def _handling(at: LoweringContext, lower: Callable[[LoweringContext, Operand], None]) -> None:
    """Code that runs with an exception in hand, which `raise` and `sys.exc_info` can see."""
    graph = at.graph
    failed = Step()
    done = Step()
    error = _mark("catch", at)
    lower(_inside(at, failed, lambda: _mark("handled", at)), error)
    _mark("handled", at)
    graph.jump(done)
    graph.add(failed)
    _mark("failed while handling", at)
    graph.jump(at.handler)
    graph.add(done)


def _mark(label: str, at: LoweringContext) -> Operand:
    """A step that can't raise."""
    result = at.act(label)
    at.graph.end.error = None
    return result


def _then_raise(nodes: Sequence[ast.stmt], at: LoweringContext, error: Operand) -> None:
    statements.body(nodes, at)
    at.act("raise again", error)
    at.graph.jump(None)


def _clause(clause: ast.ExceptHandler, at: LoweringContext, error: Operand) -> None:
    """Python unbinds the name after `as`, however the clause ends."""
    name = clause.name
    if name is None:
        statements.body(clause.body, at)
        return
    failed = Step()
    done = Step()
    variables.store(name, error, at)
    statements.body(clause.body, _inside(at, failed, lambda: variables.unbind(name, at)))
    for start, target in ((Step(), done), (failed, at.handler)):
        at.graph.add(start)
        variables.unbind(name, at)
        at.graph.jump(target)
    at.graph.add(done)
