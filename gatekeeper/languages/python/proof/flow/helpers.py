"""The functions and methods that a change adds, where a call of one can be replaced by its body."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from gatekeeper.languages.python.proof.flow.import_time import require_defined_in_time
from gatekeeper.languages.python.proof.module import (
    FunctionNode,
    Module,
    ProofFailed,
    bound_name,
    last_name,
    literal,
    own_nodes,
    parameters,
)

METHOD_KINDS = frozenset({"staticmethod", "classmethod"})


@dataclass(frozen=True)
class Helper:
    node: FunctionNode
    owner: ast.ClassDef | None
    kind: str  # "function", "method", "staticmethod" or "classmethod"

    def bind(self, call: ast.Call, *, receiver: bool) -> list[str]:
        """The parameter that each argument of `call` goes to, the receiver first."""
        arguments = self.node.args
        positional = [parameter.arg for parameter in [*arguments.posonlyargs, *arguments.args]]
        given = len(call.args) + receiver
        keywords = [keyword.arg or "**" for keyword in call.keywords]
        names = [*positional[:given], *keywords]
        if (
            given > len(positional)
            or any(isinstance(argument, ast.Starred) for argument in call.args)
            or len(set(names)) < len(names)
            or not set(keywords) <= {parameter.arg for parameter in [*arguments.args, *arguments.kwonlyargs]}
            or any(p.arg not in names and p.arg not in self.defaults for p in parameters(arguments))
        ):
            raise ProofFailed(
                f"the call on line {call.lineno} does not fit the parameters of {self.node.name}"
            )
        if not all(literal(default) for name, default in self.defaults.items() if name not in names):
            raise ProofFailed(f"a default of {self.node.name} is not a constant")
        return names

    @property
    def defaults(self) -> dict[str, ast.expr]:
        arguments = self.node.args
        positional = [*arguments.posonlyargs, *arguments.args]
        pairs = [
            *zip(reversed(positional), reversed(arguments.defaults), strict=False),
            *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
        ]
        return {parameter.arg: default for parameter, default in pairs if default}


def as_helper(node: FunctionNode, new: Module) -> Helper:
    """Raises `ProofFailed` unless its body can stand in for its calls."""
    home = new.parent[node]
    owner = home if isinstance(home, ast.ClassDef) else None
    name = node.name
    decorators = [ast.unparse(decorator) for decorator in node.decorator_list]
    if decorators and not (owner and decorators[0] in METHOD_KINDS and len(decorators) == 1):
        raise ProofFailed(f"the function {name} is decorated")
    if decorators and not new.is_builtin(decorators[0]):
        raise ProofFailed(f"{decorators[0]} is redefined")
    undecorated_kind = "method" if owner else "function"
    helper = Helper(node, owner, decorators[0] if decorators else undecorated_kind)
    if sum(bound_name(use) == name for use in new.uses[name]) > 1:
        raise ProofFailed(f"{name} is bound more than once")
    if node.args.vararg or node.args.kwarg or getattr(node, "type_params", None):
        raise ProofFailed(f"{name} takes *args, **kwargs or type parameters")
    for inner in own_nodes(node.body):
        if isinstance(inner, ast.Yield | ast.YieldFrom | ast.ClassDef):
            raise ProofFailed(f"{name} is a generator, or defines a class")
    if isinstance(node, ast.AsyncFunctionDef) and (
        "StopIteration" in new.uses or any(last_name(inner) == "next" for inner in ast.walk(node))
    ):
        raise ProofFailed(f"StopIteration would not pass through the coroutine {name}")
    if node.returns or any(parameter.annotation for parameter in parameters(node.args)):
        raise ProofFailed(f"an annotation of {name} may be read, or may fail when it is evaluated")
    if not owner:
        require_defined_in_time(node, new)
    return helper
