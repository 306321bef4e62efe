"""The facts of a Python file."""

import ast
import os
import re
import sys
from collections.abc import Iterator

from gatekeeper.languages.python.syntax.parsing import TOO_DEEP, parse, syntax_error
from gatekeeper.toolchain.callgraph import heuristics
from gatekeeper.toolchain.callgraph.facts import COMMITS, Call, Exit, Match, Purpose, Script, Text
from gatekeeper.toolchain.callgraph.python.statuses import EXITS, handlings
from gatekeeper.toolchain.callgraph.python.values import FunctionNode, Values
from gatekeeper.toolchain.callgraph.resolve import Resolver

_SEARCHES = ("search", "match", "fullmatch", "findall", "finditer")
_TEXT_TESTS = ("startswith", "endswith", "find", "rfind", "index", "count")
_TELLS = re.compile(r"(?i)print|echo|log|say|info|warn|error|critical|exception|exit|die|fail|report")
_LOADERS = ("importlib.import_module", "__import__", "runpy.run_module")
# What finds files, or loads code, by a name that the source need not hold.
_ROAMING_MODULES = frozenset(
    "code compileall ctypes doctest filecmp glob imp importlib pickle pkgutil pty pydoc runpy site tarfile "
    "unittest zipapp zipfile zipimport".split()
)
_ROAMING_CALLS = frozenset(
    "__import__ copytree dictConfig eval exec fileConfig fwalk glob iterdir listdir "
    "make_archive rglob scandir walk".split()
)


def read_python(path: str, source: bytes, names: Resolver) -> Script:
    if (tree := parse(source)) is None:
        error = syntax_error(source) or TOO_DEEP
        return Script(path, "python", source, problem=Text(error.line or 1, error.text))
    values = Values(tree, path, names)
    calls = [node for node in values.nodes if isinstance(node, ast.Call)]
    starts = [(call, values.start(call)) for call in calls]
    imports = list(_imports(values, os.path.dirname(path), names))
    return Script(
        path,
        "python",
        source,
        calls=(
            *(call for call, _ in imports if call.targets),
            *(Call(start.targets, call.lineno, way=start.way) for call, start in starts if start.targets),
        ),
        texts=tuple(_texts(values)),
        matches=tuple(match for match in _matches(values) if match.origins),
        exits=tuple(_exits(values, calls)),
        handlings=tuple(handlings(values)) if any(start.targets for _, start in starts) else (),
        has_dynamic_access=any(has_dynamic_access for _, has_dynamic_access in imports)
        or any(start.has_dynamic_access for _, start in starts)
        or _roams(values),
        bodies=tuple(
            (node.name, range(node.lineno, (node.end_lineno or 0) + 1))
            for node in tree.body
            if isinstance(node, FunctionNode | ast.ClassDef)
        ),
        mentions=frozenset(
            (values.dotted(node).rpartition(".")[2], node.lineno)
            for node in values.nodes
            if isinstance(node, ast.Name | ast.Attribute)
        ),
        empty=len(tree.body) == (ast.get_docstring(tree) is not None),
    )


def _imports(values: Values, folder: str, names: Resolver) -> Iterator[tuple[Call, bool]]:
    """Each import, and whether what it loads may do anything at all."""
    for node in values.nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, base = getattr(node, "level", 0), getattr(node, "module", None) or ""
            home = (
                os.path.normpath(os.path.join(folder, *[".."] * (level - 1))).removeprefix(".")
                if level > 1
                else folder
            )
            is_certain = isinstance(values.parent[node], ast.Module)
            for alias in node.names:
                dotted = f"{base}.{alias.name}".strip(".")
                found = names.module(dotted, home, relative=level > 0)
                if not found and isinstance(node, ast.ImportFrom):
                    found = names.module(base, home, relative=level > 0)
                top = dotted.partition(".")[0]
                has_dynamic_access = not found and (
                    top in _ROAMING_MODULES or top not in sys.stdlib_module_names or alias.name == "*"
                )
                yield (
                    Call(found, node.lineno, True, None if is_certain else node.col_offset),
                    has_dynamic_access,
                )
        elif isinstance(node, ast.Call) and values.dotted(node.func) in _LOADERS and node.args:
            yield Call(names.module(values.word(node.args[0])[0], folder), node.lineno), True


def _roams(values: Values) -> bool:
    for node in values.nodes:
        if isinstance(node, ast.Name | ast.Attribute):
            is_called = getattr(values.parent[node], "func", None) is node
            name = values.dotted(node)
            if name.rpartition(".")[2] in _ROAMING_CALLS or (
                not is_called and values.is_launch(ast.Call(node, [], []))
            ):
                return True
        elif isinstance(node, ast.Constant) and node.value in (".py", ".sh"):
            return True
        if isinstance(node, ast.JoinedStr | ast.BinOp | ast.Call) and heuristics.SCRIPT_PATTERN.search(
            values.word(node)[0]
        ):
            return True
    return False


def _texts(values: Values) -> Iterator[Text]:
    for node in values.nodes:
        if isinstance(node, ast.Call):
            messages = heuristics.committed(values.command(node) or [])
            yield from (Text(node.lineno, message, "committed") for message in messages)
            if values.dotted(node.func) in ("print", "sys.stdout.write", "click.echo"):
                is_shown = not any(keyword.arg in ("file", "err") for keyword in node.keywords)
                said = " ".join(values.word(each)[0] for each in node.args)
                yield Text(node.lineno, said, "printed" if is_shown else "warned")
        elif isinstance(node, ast.Constant | ast.JoinedStr | ast.BinOp):
            is_docstring = isinstance(values.parent[node], ast.Expr)
            words = () if is_docstring else values.word(node)
            yield from (Text(node.lineno, each, _purpose(node, values)) for each in words)


def _purpose(text: ast.expr, values: Values) -> Purpose:
    holder = values.parent[text]
    if isinstance(holder, ast.Call):
        name = values.dotted(holder.func).rpartition(".")[2]
        if name in (*_SEARCHES, *_TEXT_TESTS, "compile") or values.is_launch(holder):
            return "other"
        if name != "print" and _TELLS.search(name):
            return "told"
    return "other" if isinstance(holder, ast.Compare) else "kept"


def _exits(values: Values, calls: list[ast.Call]) -> Iterator[Exit]:
    def codes(node: ast.expr, line: int, depth: int) -> Iterator[Exit]:
        if isinstance(node, ast.Call) and (function := values.function(node)):
            for inner in ast.walk(function) if depth else ():
                if isinstance(inner, ast.Return) and inner.value and values.scope(inner) is function:
                    yield from codes(inner.value, inner.lineno, depth - 1)
        elif isinstance(node, ast.IfExp):
            yield from (*codes(node.body, line, depth), *codes(node.orelse, line, depth))
        elif isinstance(node, ast.Constant) and type(node.value) is int:
            yield Exit(line, node.value % 256)
        elif depth:
            for value in values.meanings(node, {}):
                yield from codes(value, line, depth - 1)

    for call in calls:
        name = values.dotted(call.func)
        if call.args and (name in EXITS or name.endswith(("parser.exit", "ctx.exit"))):
            yield from codes(call.args[0], call.lineno, 5)


def _matches(values: Values) -> Iterator[Match]:
    def plain(node: ast.expr, pattern: ast.expr, text: ast.expr, whole: bool = False) -> Iterator[Match]:
        if origins := values.origins(text):
            words = (word for each in getattr(pattern, "elts", [pattern]) for word in values.word(each))
            yield from (Match(node.lineno, word, "plain", origins, whole) for word in words)

    for node in values.nodes:
        match node:
            case ast.Compare(left=left, ops=[ast.In() | ast.NotIn()], comparators=[right]):
                yield from plain(node, left, right)
                yield from plain(node, right, left, whole=True)
            case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq()], comparators=[right]):
                yield from (*plain(node, left, right, whole=True), *plain(node, right, left, whole=True))
            case ast.Match(subject=subject, cases=cases):
                for inner in (each for case in cases for each in ast.walk(case.pattern)):
                    if isinstance(inner, ast.MatchValue):
                        yield from plain(inner.value, inner.value, subject, whole=True)
            case ast.Call(func=ast.Attribute(value=text, attr=method), args=[first, *_]) if (
                method in _TEXT_TESTS
            ):
                yield from plain(node, first, text)
            case ast.Call(func=function, args=[first, *rest]):
                name = values.dotted(function)
                if name.rpartition(".")[2] in _SEARCHES:
                    is_compiled = isinstance(function, ast.Attribute) and not name.startswith("re.")
                    pattern, searched = (
                        (function.value, [first])
                        if is_compiled and isinstance(function, ast.Attribute)
                        else (first, rest[:1])
                    )
                    for text in searched:
                        yield Match(node.lineno, values.word(pattern)[0], "regex", values.origins(text))
                for phrase in heuristics.searched_in_commits(values.argv(node)):
                    yield Match(node.lineno, phrase, "regex", frozenset({COMMITS}))
