"""What a run of statements needs and gives, by a plain textbook analysis that refuses whatever is subtle."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.edits.module import COMPREHENSIONS, SCOPES, Module, names, parameters, walk

_SUBTLE = (ast.Global, ast.Nonlocal, ast.Match, ast.NamedExpr, ast.ClassDef, ast.AsyncFunctionDef)
_IMMOVABLE = (ast.Yield, ast.YieldFrom, ast.Await, ast.FunctionDef, ast.Import, ast.ImportFrom)
_JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)


@dataclass(frozen=True)
class Flow:
    inputs: list[str]
    outputs: list[str]
    bound_before: set[str]
    bound_after: set[str]
    tail: bool  # it ends the function, so the call is `return helper(...)`


def is_plain(function: ast.FunctionDef) -> bool:
    for node in ast.walk(function):
        if isinstance(node, _SUBTLE) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del)):
            return False
    return not {"locals", "vars", "eval", "exec", "dir"} & set(names([function]))


def local_names(function: ast.FunctionDef) -> set[str]:
    found = {*parameters(function), *stores(function.body)}
    for node in walk(function.body):
        if isinstance(node, ast.FunctionDef | ast.ExceptHandler) and node.name:
            found.add(node.name)
        elif isinstance(node, ast.alias):
            found.add((node.asname or node.name).partition(".")[0])
    return found


def stores(nodes: Sequence[ast.AST]) -> list[str]:
    """The variables of this scope that `nodes` assign."""
    found: list[str] = []
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            found.append(node.id)
        elif not isinstance(node, SCOPES + COMPREHENSIONS):
            found += stores(list(ast.iter_child_nodes(node)))
    return list(dict.fromkeys(found))


def reads(node: ast.AST) -> list[str]:
    """The variables that `node` reads, less those that its comprehensions and lambdas bind."""
    if isinstance(node, ast.Name):
        return [node.id] if isinstance(node.ctx, ast.Load) else []
    found = [name for child in ast.iter_child_nodes(node) for name in reads(child)]
    if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        found.insert(0, node.target.id)
    elif isinstance(node, COMPREHENSIONS):
        own = stores([loop.target for loop in node.generators])
        found = [*reads(node.generators[0].iter), *(name for name in found if name not in own)]
    elif isinstance(node, ast.Lambda):
        own = [argument.arg for argument in ast.walk(node.args) if isinstance(argument, ast.arg)]
        found = [*reads(node.args), *(name for name in found if name not in own)]
    return list(dict.fromkeys(found))


class Assignments:
    """Which variables are surely assigned before each statement, and which may be read before that."""

    def __init__(self, block: Sequence[ast.stmt], bound: set[str]) -> None:
        self.before: dict[ast.stmt, set[str]] = {}
        self.exposed: dict[str, None] = {}
        self.after = self._block(block, bound)

    def _block(self, block: Sequence[ast.stmt], bound: set[str]) -> set[str]:
        for statement in block:
            self.before[statement] = bound
            bound = self._statement(statement, bound)
        return bound

    def _read(self, node: ast.AST, bound: set[str]) -> None:
        self.exposed |= dict.fromkeys(name for name in reads(node) if name not in bound)

    def _statement(self, node: ast.stmt, bound: set[str]) -> set[str]:
        if isinstance(node, ast.If):
            self._read(node.test, bound)
            ends = [(self._block(arm, bound), arm) for arm in (node.body, node.orelse)]
            going_on = [end for end, arm in ends if not (arm and isinstance(arm[-1], _JUMPS))]
            return set.intersection(*going_on) if going_on else bound
        if isinstance(node, ast.For | ast.While | ast.With | ast.Try):
            heads = [c for c in ast.iter_child_nodes(node) if not isinstance(c, ast.stmt | ast.ExceptHandler)]
            for head in heads:
                self._read(head, bound)
            self._block(node.body, bound | set(stores(heads)))
            for part in ("orelse", "finalbody"):
                self._block(getattr(node, part, []), bound)
            for handler in getattr(node, "handlers", []):
                self._read(handler.type or ast.Pass(), bound)
                self._block(handler.body, bound | {handler.name})
            return bound
        self._read(node, bound)
        if isinstance(node, ast.FunctionDef):
            return bound | {node.name}
        return bound if isinstance(node, ast.AnnAssign) and not node.value else bound | set(stores([node]))


def analyse(module: Module, function: ast.FunctionDef, moved: Sequence[ast.stmt]) -> Flow | None:
    """How `moved` can become a function, or None if that is not plainly right."""
    around = list(module.ancestors(moved[0]))
    tail = isinstance(moved[-1], ast.Return)
    if not can_move(module, function, moved) or (
        not tail and any(isinstance(n, ast.Return) for n in walk(moved))
    ):
        return None
    whole = Assignments(function.body, set(parameters(function)))
    alone, before, written = Assignments(moved, set()), whole.before[moved[0]], stores(moved)
    inside, local = set(walk(moved)), local_names(function)
    looping = any(isinstance(node, ast.For | ast.While) for node in around)
    later = [
        node.target if isinstance(node, ast.AugAssign) else node
        for node in walk(function.body)
        if isinstance(node, ast.AugAssign) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))
        if node not in inside and (looping or node.lineno > moved[0].lineno)
    ]
    live = {node.id for node in later if isinstance(node, ast.Name)} | set(alone.exposed if looping else ())
    outputs = [name for name in written if name in live]
    closures: list[ast.AST] = [
        node for node in walk(function.body) if isinstance(node, SCOPES) and node not in inside
    ]
    closures += [node for node in walk(function.body) if _is_kept_generator(module, node)]
    caught = {node.name for node in walk(moved) if isinstance(node, ast.ExceptHandler)}
    if (
        (outputs and any(isinstance(node, ast.Try | ast.With) for node in around))
        or set(written) & set(names(closures))
        or caught & (live | before)
    ):
        return None
    outputs = [] if tail else outputs
    inputs = [name for name in alone.exposed if name in local]
    inputs += [name for name in outputs if name not in alone.after and name not in inputs]
    return Flow(inputs, outputs, before, before | alone.after, tail) if set(inputs) <= before else None


def can_move(module: Module, function: ast.FunctionDef, moved: Sequence[ast.AST]) -> bool:
    """Nothing in `moved` is tied to its frame, its class or an outer loop, or reads a variable later."""
    inside, assigned = set(walk(moved)), set(stores(function.body))
    for node in inside:
        spelling = str(getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "arg", ""))
        if isinstance(node, _IMMOVABLE) or spelling in ("super", "stacklevel", "open", "TextIOWrapper"):
            return False
        if spelling.startswith("__") and not spelling.endswith("__"):
            return False
        if (isinstance(node, ast.Lambda) or _is_kept_generator(module, node)) and assigned & set(reads(node)):
            return False
        if isinstance(node, ast.Break | ast.Continue):
            chain = [node, *module.ancestors(node)]
            loop = next(
                above
                for below, above in itertools.pairwise(chain)
                if isinstance(above, ast.For | ast.While) and below in above.body
            )
            if loop not in inside:
                return False
    return True


def _is_kept_generator(module: Module, node: ast.AST) -> bool:
    user = module.parent.get(node)
    callee = ast.unparse(user.func).rpartition(".")[2] if isinstance(user, ast.Call) else ""
    consumers = ("any", "all", "sum", "min", "max", "list", "tuple", "set", "sorted", "join")
    return isinstance(node, ast.GeneratorExp) and callee not in consumers
