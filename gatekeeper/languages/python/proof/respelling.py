"""One spelling for what Python lets be written in several ways, such as `set([1])` and `{1}`."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from string import Formatter
from typing import Any

from gatekeeper.languages.python.proof.effects import is_main_guard
from gatekeeper.languages.python.proof.module import Comprehension, FunctionNode, bound_name, last_name
from gatekeeper.languages.python.proof.symbols import Symbols

_COMPARE: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_OWN_FORMATS = ("__format__", "enum", "numpy", "pandas")  # with these, `format(x)` may differ from `str(x)`
_PLAIN, _STR = -1, ord("s")


class Respeller:
    def __init__(self, symbols: Symbols, path: str, oldest_python: tuple[int, ...]) -> None:
        self._symbols = symbols
        self._path = path
        self._module = symbols.index.module(path)
        self._oldest = oldest_python

    def plainest(self, node: ast.AST, made: ast.AST) -> ast.AST:
        """`made` is the copy of `node`, whose children have had their turn."""
        found = self._respelt(node, made)
        return ast.fix_missing_locations(ast.copy_location(found, node)) if found else made

    def _respelt(self, node: ast.AST, made: ast.AST) -> ast.AST | None:
        match made:
            case ast.Call(ast.Attribute(ast.Constant(str(template)), "format"), args, keywords):
                return self._joined(_fields_of_format(template, args, keywords))
            case ast.BinOp(ast.Constant(str(template)), ast.Mod(), ast.Tuple(items)):
                return self._joined(_fields_of_percent(template, items))
            case ast.JoinedStr(values) if isinstance(self._module.parent[node], ast.FormattedValue):
                return None  # a format's specification
            case ast.JoinedStr(values):
                return self._joined(values)
            case ast.Call(ast.Name(name)) if isinstance(node, ast.Call) and self._is_builtin(node.func):
                return self._super(node) if name == "super" else _without_call(made)
            case ast.Name("IOError" | "EnvironmentError", ast.Load()) if self._is_builtin(node):
                return ast.Name("OSError", ast.Load()) if self._module.is_builtin("OSError") else None
            case ast.ClassDef(bases=[ast.Name("object")]) if self._module.is_builtin("object"):
                made.bases = []
            case ast.Assign([ast.Name("__all__")], ast.List() | ast.Tuple()) if self._is_only_listed:
                names = sorted(self._module.exported or ())
                made.value = ast.List([ast.Constant(name) for name in names], ast.Load())
            case ast.Expr(ast.Call(_, [_] as arguments, [])) if self._exits_from_main(node):
                return ast.Raise(ast.Call(ast.Name("SystemExit", ast.Load()), arguments, []), None)
            case ast.Compare() if isinstance(node, ast.Compare):
                return self._version_test(node)
        return None

    def _exits_from_main(self, node: ast.AST) -> bool:
        """For `sys.exit(main())` at a module's end."""
        guard = self._module.parent[node]
        if not isinstance(node, ast.Expr) or not isinstance(guard, ast.stmt) or not is_main_guard(guard):
            return False
        called = self._symbols.outside(self._path, getattr(node.value, "func", None))
        return called in ("sys.exit", "builtins.exit") and self._module.is_builtin("SystemExit")

    def _is_builtin(self, node: ast.AST) -> bool:
        return self._symbols.outside(self._path, node) == f"builtins.{last_name(node)}"

    @cached_property
    def _is_only_listed(self) -> bool:
        """Whether nothing goes through `__all__` in its order."""
        uses = [
            use
            for _, module in self._symbols.index.holding("__all__")
            for use in module.uses.get("__all__", ())
        ]
        return self._module.exported is not None and all(map(bound_name, uses))

    @cached_property
    def _formats_as_str(self) -> bool:
        return not self._symbols.index.uses(*_OWN_FORMATS)

    def _joined(self, pieces: Sequence[ast.expr] | None) -> ast.expr | None:
        if pieces is None:
            return None
        values: list[ast.expr] = []
        for piece in pieces:
            match piece, values[-1:]:
                case ast.Constant(""), _:
                    pass
                case ast.Constant(str(text)), [ast.Constant(str(before))]:
                    values[-1] = ast.Constant(before + text)
                case ast.FormattedValue(value, conversion, None), _ if (
                    conversion == _STR and self._formats_as_str
                ):
                    values.append(ast.FormattedValue(value, _PLAIN, None))
                case _:
                    values.append(piece)
        return (
            values[0] if len(values) == 1 and isinstance(values[0], ast.Constant) else ast.JoinedStr(values)
        )

    def _super(self, call: ast.Call) -> ast.expr | None:
        """`super(Class, self)`, right in a method of that class."""
        scopes = FunctionNode | ast.ClassDef | ast.Lambda | Comprehension
        match call.args, [each for each in self._module.ancestors(call) if isinstance(each, scopes)]:
            case [ast.Name() as named, ast.Name(first)], [
                ast.FunctionDef() as method,
                ast.ClassDef() as owner,
            ]:
                is_own = self._symbols.definition(self._symbols.of(self._path, named)) is owner
                if (
                    is_own
                    and not owner.decorator_list
                    and [each.arg for each in method.args.args[:1]] == [first]
                ):
                    return (
                        None if method.args.posonlyargs else ast.Call(ast.Name("super", ast.Load()), [], [])
                    )
        return None

    def _version_test(self, node: ast.Compare) -> ast.expr | None:
        """A test of the version that comes out the same on each Python that the project supports."""
        match node.left:
            case ast.Subscript(subject, ast.Constant(0)) | ast.Attribute(subject, "major"):
                versions: list[object] = [3]
            case ast.Subscript(subject, ast.Slice(None, ast.Constant(2), None)):
                versions = [(3, minor) for minor in range(self._oldest[1], 100)]
            case subject:
                versions = [
                    (3, minor, micro, "final") for minor in range(self._oldest[1], 100) for micro in (0, 999)
                ]
        if self._symbols.outside(self._path, subject) != "sys.version_info" or len(node.ops) > 1:
            return None
        try:
            limit = ast.literal_eval(node.comparators[0])
            results = {_COMPARE[type(node.ops[0])](version, limit) for version in versions}
        except (ValueError, TypeError, KeyError):
            return None
        return ast.Constant(results.pop()) if len(results) == 1 else None


def _without_call(call: ast.Call) -> ast.expr | None:
    """For a call of a builtin."""
    if any(
        last_name(node) == "next" for node in ast.walk(call)
    ):  # a generator turns StopIteration into an error
        return None
    match last_name(call), call.args, call.keywords:
        case "list", [], []:
            return ast.List([], ast.Load())
        case "tuple", [], []:
            return ast.Tuple([], ast.Load())
        case "dict", [], keywords if all(keyword.arg for keyword in keywords):
            return ast.Dict([ast.Constant(each.arg) for each in keywords], [each.value for each in keywords])
        case "set", [ast.List([_, *_] as items) | ast.Tuple([_, *_] as items)], []:
            return ast.Set(items)
        case "set", [ast.GeneratorExp(item, loops) | ast.ListComp(item, loops)], []:
            return ast.SetComp(item, loops)
        case "list", [ast.GeneratorExp(item, loops) | ast.ListComp(item, loops)], []:
            return ast.ListComp(item, loops)
        case "dict", [ast.GeneratorExp(ast.Tuple([key, value]), loops)], []:
            if not isinstance(key, ast.Starred) and not isinstance(value, ast.Starred):
                return ast.DictComp(key, value, loops)
        case "open", [path, ast.Constant("r" | "rt")], keywords:
            return ast.Call(call.func, [path], keywords)
    return None


def _fields_of_format(
    template: str, args: list[ast.expr], keywords: list[ast.keyword]
) -> list[ast.expr] | None:
    given: dict[str | None, ast.expr] = {str(at): value for at, value in enumerate(args)}
    given |= {keyword.arg: keyword.value for keyword in keywords}
    try:
        parsed = list(Formatter().parse(template))
    except ValueError:
        return None
    names = [name for _, name, _, _ in parsed if name is not None]
    if not any(names):
        names = [str(at) for at in range(len(names))]
    if names != list(given) or not _may_be_formatted_in_turn(list(given.values())):
        return None
    values = iter(given.values())
    pieces: list[ast.expr] = []
    for text, name, specification, conversion in parsed:
        pieces.append(ast.Constant(text))
        if name is not None:
            if "{" in (specification or ""):
                return None
            written = ast.JoinedStr([ast.Constant(specification)]) if specification else None
            pieces.append(
                ast.FormattedValue(next(values), ord(conversion) if conversion else _PLAIN, written)
            )
    return pieces


def _fields_of_percent(template: str, items: list[ast.expr]) -> list[ast.expr] | None:
    """Only `%s` and `%r`: the others convert their values, as `%d` does a float."""
    first, *rest = re.split(r"%(.?)", template, flags=re.DOTALL)
    kinds = [kind for kind in rest[::2] if kind != "%"]
    if len(kinds) != len(items) or not set(kinds) <= {"s", "r"} or not _may_be_formatted_in_turn(items):
        return None
    values = iter(items)
    pieces: list[ast.expr] = [ast.Constant(first)]
    for kind, text in zip(rest[::2], rest[1::2], strict=True):
        pieces.append(ast.Constant("%") if kind == "%" else ast.FormattedValue(next(values), ord(kind), None))
        pieces.append(ast.Constant(text))
    return pieces


def _may_be_formatted_in_turn(values: Sequence[ast.expr]) -> bool:
    """A template evaluates all values first, and an f-string does not. So a later one must not change an earlier."""
    if any(isinstance(value, ast.Starred) for value in values):
        return False
    for node in (node for value in values[1:] for node in ast.walk(value)):
        is_call = isinstance(node, ast.Call) and last_name(node) not in ("len", "type", "id", "str", "repr")
        if is_call or isinstance(node, ast.NamedExpr | ast.Await | ast.Yield | ast.YieldFrom):
            return False
    return True
