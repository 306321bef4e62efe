"""The functions and methods that a change adds, where a call of one can be replaced by its body."""

from __future__ import annotations

import ast
import builtins
from dataclasses import dataclass

from gatekeeper.languages.python.proof.import_time import require_defined_in_time
from gatekeeper.languages.python.proof.module import (
    FunctionNode,
    Module,
    ProofFailed,
    bindings,
    bound_name,
    last_name,
    literal,
    own_nodes,
    parameters,
)
from gatekeeper.languages.python.proof.visibility import METHOD_KINDS, Visibility

_TYPE_SYNTAX = (
    ast.Name | ast.Attribute | ast.Subscript | ast.Constant | ast.Tuple | ast.List | ast.BinOp
) | (ast.BitOr | ast.Load)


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


def find(old: Module, new: Module, visibility: Visibility) -> dict[str, Helper]:
    """Every function, at the top of the module or of a class, whose name is new."""
    homes = [None, *(node for node in new.tree.body if isinstance(node, ast.ClassDef))]
    for home in homes:
        homes += [node for node in home.body if isinstance(node, ast.ClassDef)] if home else []
    helpers = {}
    for home in homes:
        for node in (home or new.tree).body:
            if isinstance(node, FunctionNode) and _is_new(node.name, old, method=home is not None):
                helpers[node.name] = _inlinable_helper(node, home, visibility)
    if helpers and visibility.logs_function_names():
        for name, helper in helpers.items():
            called = {last_name(node) for node in ast.walk(helper.node) if isinstance(node, ast.Call)}
            if called & {"debug", "info", "warning", "error", "exception", "critical", "log"}:
                raise ProofFailed(f"a log format with funcName could print {name}")
    return helpers


def typing_imports(old: Module, new: Module) -> list[ast.stmt]:
    """Drop the names newly imported from `typing` for annotations; give the imports left empty."""
    emptied: list[ast.stmt] = []
    for node in new.tree.body:
        if isinstance(node, ast.ImportFrom) and node.module in ("typing", "collections.abc"):
            fresh = [alias for alias in node.names if alias.name not in old.uses and alias.name != "*"]
            if not node.level and fresh and not any(alias.asname for alias in fresh):
                node.names = [alias for alias in node.names if alias not in fresh]
                emptied += [] if node.names else [node]
    return emptied


def _is_new(name: str, old: Module, *, method: bool) -> bool:
    uses = old.uses.get(name, ())
    if method:
        return not uses
    return name not in old.globals and not any(isinstance(node, ast.Name | ast.Attribute) for node in uses)


def _inlinable_helper(node: FunctionNode, owner: ast.ClassDef | None, visibility: Visibility) -> Helper:
    new = visibility.new
    name = node.name
    decorators = [ast.unparse(decorator) for decorator in node.decorator_list]
    if decorators and not (owner and decorators[0] in METHOD_KINDS and len(decorators) == 1):
        raise ProofFailed(f"the new function {name} is decorated")
    if decorators and not new.is_builtin(decorators[0]):
        raise ProofFailed(f"{decorators[0]} is redefined")
    undecorated_kind = "method" if owner else "function"
    helper = Helper(node, owner, decorators[0] if decorators else undecorated_kind)
    if sum(bound_name(use) == name for use in new.uses[name]) > 1:
        raise ProofFailed(f"{name} is bound more than once")
    if node.args.vararg or node.args.kwarg or getattr(node, "type_params", None):
        raise ProofFailed(f"{name} takes *args, **kwargs or type parameters")
    if not all(literal(default) for default in helper.defaults.values()):
        raise ProofFailed(f"a default of {name} is not a constant")
    for inner in own_nodes(node.body):
        if isinstance(inner, ast.Yield | ast.YieldFrom | ast.ClassDef):
            raise ProofFailed(f"{name} is a generator, or defines a class")
    if isinstance(node, ast.AsyncFunctionDef) and (
        "StopIteration" in new.uses or any(last_name(inner) == "next" for inner in ast.walk(node))
    ):
        raise ProofFailed(f"StopIteration would not pass through the coroutine {name}")
    _require_inert_annotations(node, new)
    if owner:
        visibility.require_free_member(name, owner)
    else:
        visibility.require_free_global(name)
        require_defined_in_time(node, new)
    return helper


def _require_inert_annotations(node: FunctionNode, source: Module) -> None:
    """Annotations are evaluated with the `def`, so they may only name types that exist by then."""
    annotations = [node.returns, *(parameter.annotation for parameter in parameters(node.args))]
    parts = [part for annotation in annotations if annotation for part in ast.walk(annotation)]
    if source.lazy_annotations or not parts:
        return
    earlier = bindings(
        statement
        for statement in source.tree.body
        if (statement.end_lineno or 0) < node.lineno and not isinstance(statement, ast.If)
    )
    for part in parts:
        unknown = isinstance(part, ast.Name) and part.id not in earlier and not hasattr(builtins, part.id)
        if unknown or not isinstance(part, _TYPE_SYNTAX):
            raise ProofFailed(f"an annotation of {node.name} may fail or act when it is evaluated")
