"""Code that looks into functions and frames, and so sees what an extract or a rename changes there."""

from __future__ import annotations

import ast

from gatekeeper.languages.python.proof.index import Index
from gatekeeper.languages.python.proof.module import FunctionNode, Module, ProofFailed, last_name

_CODE_READERS = ("co_varnames", "co_names", "co_code", "co_consts", "__closure__")
_TRACERS = ("settrace", "setprofile")
_WALK_THE_STACK = frozenset({"f_back", "tb_frame", "stack", "trace", "walk_stack", "walk_tb"})
_LOG_CALLS = frozenset({"debug", "info", "warning", "warn", "error", "exception", "critical", "log"})


def require_not_looked_into(index: Index, node: ast.stmt) -> None:
    """Nothing reads the variables or the code of this statement or function."""
    mentioned = {last_name(each) for each in ast.walk(node)}
    for path, module in index.holding("f_locals", *_CODE_READERS, *_TRACERS):
        for word in ("f_locals", *_CODE_READERS, *_TRACERS):
            for use in module.uses.get(word, ()):
                reader = module.scope_of(use)
                if isinstance(reader, FunctionNode) and _is_never_used(index, reader):
                    continue
                if word in _CODE_READERS and isinstance(node, FunctionNode) and _is_only_called(index, node):
                    continue
                sees_only_callers = _WALK_THE_STACK.isdisjoint(map(last_name, ast.walk(reader)))
                if word == "f_locals" and sees_only_callers and _never_calls(mentioned, module, reader):
                    continue
                raise ProofFailed(f"{word} in {path} could look into it")


def _never_calls(mentioned: set[str], module: Module, reader: ast.AST) -> bool:
    name = getattr(reader, "name", "")
    return name in module.frame_readers and mentioned.isdisjoint(module.frame_readers)


def _is_never_used(index: Index, function: FunctionNode) -> bool:
    if function.decorator_list or function.name.endswith("__"):
        return False
    for _, module in index.holding(function.name):
        if function.name in module.quoted or isinstance(module.parent.get(function), ast.ClassDef):
            return False
        if any(use is not function for use in module.uses.get(function.name, ())):
            return False
    return True


def _is_only_called(index: Index, function: FunctionNode) -> bool:
    if function.decorator_list or any(
        isinstance(each, ast.Lambda | FunctionNode) for line in function.body for each in ast.walk(line)
    ):
        return False
    for _, module in index.holding(function.name):
        for use in module.uses.get(function.name, ()):
            if not isinstance(use, FunctionNode | ast.alias) and not module.call_of(use):
                return False
    return True


def log_calls(node: ast.AST) -> list[ast.Call]:
    return [each for each in ast.walk(node) if isinstance(each, ast.Call) and last_name(each) in _LOG_CALLS]


def logs_field(index: Index, *fields: str) -> str | None:
    """One of these attributes of a log record that a format in the program prints."""
    for field in fields:
        for _, module in index.holding(field):
            is_in_format = any(
                f"({field})" in str(each.value) or f"{{{field}" in str(each.value) for each in module.strings
            )
            is_read = any(
                isinstance(use, ast.Attribute) and last_name(use.value) == "record"
                for use in module.uses.get(field, ())
            )
            if (is_in_format or is_read) and (field == "funcName" or index.uses("logging")):
                return field
    return None
