"""Scopes, and the steps that read, write and delete a name."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Sequence

from gatekeeper.languages.python.proof.flow.graph import (
    UNBOUND,
    Constant,
    Graph,
    Kind,
    LoweringContext,
    Operand,
    Scope,
    Step,
    Variable,
)
from gatekeeper.languages.python.proof.module import (
    LINKED,
    FunctionNode,
    ProofFailed,
    bindings,
    own_nodes,
    parameters,
)
from gatekeeper.languages.python.proof.symbols import UNBOUND as UNBOUND_NAME


def new_scope(
    graph: Graph, node: ast.AST, body: Sequence[ast.AST], parent: Scope | None, owner: ast.ClassDef | None
) -> Scope:
    arguments = getattr(node, "args", None)
    counts = {parameter.arg: 1 for parameter in parameters(arguments)} if arguments else {}
    for name, nodes in bindings(body).items():
        counts[name] = counts.get(name, 0) + len(nodes)
    declarations = [inner for inner in own_nodes(body) if isinstance(inner, ast.Global | ast.Nonlocal)]
    outer = {name for declaration in declarations for name in declaration.names}
    declared_global = {
        name for found in declarations if isinstance(found, ast.Global) for name in found.names
    }
    variables = {name: Variable(name, graph, count) for name, count in counts.items() if name not in outer}
    kind = "class" if isinstance(node, ast.ClassDef) else "function"
    if kind == "function":
        graph.variables += variables.values()
    positional = [*arguments.posonlyargs, *arguments.args] if arguments else []
    first = variables[positional[0].arg] if positional else None
    return Scope(kind, node, variables, frozenset(declared_global), parent, owner, first)


def load(name: str, at: LoweringContext) -> Operand:
    variable = _local(name, at)
    if variable is None:
        if name in ("super", "__class__"):  # they mean the class and the first argument of this very frame
            first = [at.scope.first] if at.scope.first and name == "super" else []
            return at.act((name, at.scope.owner and at.scope.owner.name), *first)
        if at.scope.kind == "function" and _is_settled(name, at):
            return Constant(f"global {name}")
        return at.act(("load", _namespace(name, at), name))
    label = ("unbound", name, variable.home is at.graph)  # all that the error's message tells
    at.graph.add(Step(Kind.READ, label, [variable], error=at.handler))
    return at.graph.copy(at.graph.temporary(), variable)


def store(name: str, value: Operand, at: LoweringContext) -> None:
    variable = _local(name, at)
    if variable is None:
        at.act(("store", _namespace(name, at), name), value)
    else:
        variable.shared |= variable.home is not at.graph
        at.graph.copy(variable, value)


def unbind(name: str, at: LoweringContext) -> None:
    variable = _local(name, at)
    if variable is None:
        at.act(("delete", _namespace(name, at), name))
    elif variable.home is not at.graph:
        raise ProofFailed(f"an inner function deletes {name}")
    else:
        variable.deleted = True
        at.graph.copy(variable, UNBOUND)


def _local(name: str, at: LoweringContext) -> Variable | None:
    variable = at.scope.resolve(name)
    if variable and variable.home is not at.graph:
        at.graph.free[variable] = None
    return variable


def _is_settled(name: str, at: LoweringContext) -> bool:
    """Whether a global is surely bound, and for good, so that it does not matter when it is read."""
    source = at.graph.version.source
    if name.startswith(LINKED):
        return not name.startswith(f"{LINKED}{UNBOUND_NAME}")
    if "*" in source.uses or "NameError" in source.uses or name.startswith("__"):
        return False
    match source.globals.get(name):
        case None:
            return hasattr(builtins, name) and name != "_"
        case [binding] if isinstance(binding, ast.alias | ast.ClassDef | FunctionNode):
            statement = source.parent[binding] if isinstance(binding, ast.alias) else binding
            earlier = getattr(statement, "end_lineno", 0) < at.graph.defined_at
            return earlier and source.parent[statement] is source.tree
    return False


def _namespace(name: str, at: LoweringContext) -> str:
    return "class" if at.scope.kind == "class" and name not in at.scope.declared_global else "module"
