"""Small rewrites that keep behaviour by the rules of the language. Each gives all that a file allows."""

from __future__ import annotations

import ast
import re
import string
from collections.abc import Iterator
from itertools import islice

from benchmarks.edits import flow
from benchmarks.edits.module import COMPREHENSIONS, Edit, Module, blocks, names, walk

_OPPOSITE: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.Is: ast.IsNot, ast.In: ast.NotIn}
_OPPOSITE |= {after: before for before, after in _OPPOSITE.items()}


def guard_clauses(module: Module) -> Iterator[Edit]:
    """A last `if` of a function or a loop becomes an early `return` or `continue`."""
    for node in ast.walk(module.tree):
        last = node.body[-1] if isinstance(node, ast.FunctionDef | ast.For | ast.While) else None
        if not isinstance(last, ast.If) or not module.can_shift([last]) or not module.can_shift(last.body):
            continue
        if last.orelse and (
            module.source(last.orelse[0]).startswith("elif") or not module.can_shift(last.orelse)
        ):
            continue
        margin = " " * last.col_offset
        text = f"{margin}if {ast.unparse(_negation(last.test))}:\n"
        text += module.lines(last.orelse, last.col_offset + 4) if last.orelse else ""
        if not (
            last.orelse and isinstance(last.orelse[-1], ast.Return | ast.Raise | ast.Break | ast.Continue)
        ):
            text += f"{margin}    {'return' if isinstance(node, ast.FunctionDef) else 'continue'}\n"
        text += module.lines(last.body, last.col_offset)
        yield module.edit("guard clause", (*module.line_span([last]), text))


def comprehensions(module: Module) -> Iterator[Edit]:
    """A loop that fills a new list becomes a comprehension. Such loops are few, so also the reverse."""
    for function in filter(flow.is_plain, module.functions()):
        for block in blocks(function):
            if any(isinstance(node, ast.Try | ast.With) for node in module.ancestors(block[0])):
                continue  # a handler could see the list half filled
            for index, statement in enumerate(block):
                filled = set(names([statement], ast.Store))
                users = (later for later in block[index + 1 :] if filled & set(names([later])))
                yield from _from_loop(module, function, [statement, *islice(users, 1)])
                yield from _to_loop(module, function, statement)


def f_strings(module: Module) -> Iterator[Edit]:
    """`"..".format(a)` and `".." % (a, b)` become f-strings."""
    for node in ast.walk(module.tree):
        parts = _format_parts(node)
        if parts and isinstance(node, ast.expr) and not module.in_f_string(node):
            try:
                text = ast.unparse(ast.JoinedStr(parts))
            except ValueError:  # a backslash in an expression, before Python 3.12
                continue
            yield module.edit("f-string", (*module.span(node), text))


def _negation(test: ast.expr) -> ast.expr:
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            return inner
        case ast.Compare(left, [operator], right) if type(operator) in _OPPOSITE:
            return ast.Compare(left, [_OPPOSITE[type(operator)]()], right)
        case ast.Compare(left, [ast.Eq()], [ast.Constant(str() | int())] as right):
            return ast.Compare(left, [ast.NotEq()], right)
    return ast.UnaryOp(ast.Not(), test)


def _is_private_to(function: ast.FunctionDef, part: ast.AST, variables: list[str]) -> bool:
    """Whether `variables` can enter or leave the function's scope unnoticed."""
    inside = set(ast.walk(part))
    outside = {
        getattr(node, "id", None) or getattr(node, "arg", None) for node in set(ast.walk(function)) - inside
    }
    subtle = any(
        isinstance(node, ast.Lambda | ast.GeneratorExp | ast.Yield | ast.YieldFrom) for node in inside
    )
    return not outside & set(variables) and not subtle and "super" not in names([part])


def _from_loop(module: Module, function: ast.FunctionDef, pair: list[ast.stmt]) -> Iterator[Edit]:
    """`pair` is an assignment, and the next statement that uses its variable."""
    match pair:
        case [
            ast.Assign([ast.Name(name)], ast.List([]))
            | ast.AnnAssign(ast.Name(name), _, ast.List([])) as empty,
            ast.For(target, over, [inner], []) as loop,
        ]:
            tests: list[ast.expr] = []
            while isinstance(inner, ast.If) and len(inner.body) == 1 and not inner.orelse:
                tests, inner = [*tests, inner.test], inner.body[0]
            item = _appended(name, inner)
            if (
                item
                and name not in names([over, item, *tests])
                and _is_private_to(function, loop, names([target]))
            ):
                text = ast.unparse(ast.ListComp(item, [ast.comprehension(target, over, tests, 0)]))
                splices = (*module.line_span([empty]), ""), (*module.span(loop), f"{name} = {text}")
                yield module.edit("loop to comprehension", *splices)


def _appended(name: str, statement: ast.stmt) -> ast.expr | None:
    """The one item that `statement` appends to the list `name`, if that is all it does."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(filled), "append"), [item])) if filled == name:
            return item
        case ast.If(test, [yes], [no]):
            first, second = _appended(name, yes), _appended(name, no)
            return ast.IfExp(test, first, second) if first and second else None
    return None


def _to_loop(module: Module, function: ast.FunctionDef, statement: ast.stmt) -> Iterator[Edit]:
    match statement:
        case ast.Assign([ast.Name(name)], ast.ListComp(item, [loop]) as whole) if name not in names([whole]):
            variables = names([loop.target])
            nested = any(isinstance(node, COMPREHENSIONS) for node in walk([item, loop]))
            if nested or set(variables) & set(names([loop.iter])) or not module.can_shift([statement]):
                return
            if _is_private_to(function, whole, variables):
                lines = [f"for {ast.unparse(loop.target)} in {ast.unparse(loop.iter)}:"]
                lines += [
                    *(f"if {ast.unparse(test)}:" for test in loop.ifs),
                    f"{name}.append({ast.unparse(item)})",
                ]
                text = "".join(
                    f"\n{' ' * (statement.col_offset + 4 * n)}{line}" for n, line in enumerate(lines)
                )
                yield module.edit("comprehension to loop", (*module.span(statement), f"{name} = []{text}"))


def _format_parts(node: ast.AST) -> list[ast.expr] | None:
    """The parts of an f-string that says the same, if each argument is used once and in order."""
    fields: list[tuple[str, str | None]]  # some text, then the conversion of the field after it, if any
    match node:
        case ast.Call(ast.Attribute(ast.Constant(str(template)), "format"), arguments, []):
            parsed = list(string.Formatter().parse(template))
            if any(field or spec for _, field, spec, _ in parsed):
                return None
            fields = [(text, None if field is None else how or "") for text, field, _, how in parsed]
        case ast.BinOp(ast.Constant(str(template)), ast.Mod(), ast.Tuple(arguments)):
            pieces = re.split("%([sr])", template)
            if "%" in "".join(pieces):
                return None
            fields = list(zip(pieces[::2], [*pieces[1::2], None], strict=True))
        case _:
            return None
    if sum(how is not None for _, how in fields) != len(arguments):
        return None
    if any(isinstance(argument, ast.Starred) for argument in arguments):
        return None
    parts: list[ast.expr] = []
    remaining = iter(arguments)
    for text, how in fields:
        parts += [ast.Constant(text)] if text else []
        parts += [] if how is None else [ast.FormattedValue(next(remaining), ord(how) if how else -1, None)]
    return parts
