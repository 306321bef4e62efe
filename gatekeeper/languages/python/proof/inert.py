"""A module without what does nothing when it runs: docstrings, annotations and code for type checkers."""

from __future__ import annotations

import ast
import builtins

from gatekeeper.languages.python.proof.copier import Copier
from gatekeeper.languages.python.proof.module import FunctionNode, Module, last_name, parameters
from gatekeeper.languages.python.proof.readers import Owner, Readers
from gatekeeper.languages.python.proof.respelling import Respeller
from gatekeeper.languages.python.proof.symbols import Symbols
from gatekeeper.languages.python.syntax.nodes import unparse
from gatekeeper.languages.python.syntax.parsing import parse

_TYPE_SYNTAX = (
    ast.Name,
    ast.Attribute,
    ast.Subscript,
    ast.Constant,
    ast.Tuple,
    ast.List,
    ast.Load,
    ast.BitOr,
)
_ARGUMENTS = {
    **dict.fromkeys(
        "Optional List Set FrozenSet Sequence Iterable Iterator Type IO Match Pattern".split(), 1
    ),
    **dict.fromkeys("Dict Mapping Callable".split(), 2),
    "Generator": 3,
}
_MARK_FIELDS = (
    "ClassVar",
    "InitVar",
    "KW_ONLY",
    "Required",
)  # these change what a dataclass makes of a field


def without_inert(symbols: Symbols, readers: Readers, path: str, oldest_python: tuple[int, ...]) -> Module:
    module = symbols.index.module(path)
    tree = _Stripper(symbols, readers, path, Respeller(symbols, path, oldest_python)).copy(module.tree)
    return Module(tree, module.launch_comments)


class _Stripper(Copier):
    def __init__(self, symbols: Symbols, readers: Readers, path: str, respeller: Respeller) -> None:
        self._symbols = symbols
        self._readers = readers
        self._path = path
        self._respeller = respeller
        self._module = symbols.index.module(path)
        futures = [each for each in self._module.imports if getattr(each, "module", "") == "__future__"]
        self._is_lazy = any(alias.name == "annotations" for each in futures for alias in each.names)

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt] | None:
        match node:
            case ast.Pass() | ast.ImportFrom("__future__") if "barry_as_FLUFL" not in self._module.uses:
                return []
            case ast.Expr(ast.Constant()):
                # One that is read becomes an operation, so that nothing later takes it for one that is not.
                kept = ast.copy_location(ast.Expr(ast.JoinedStr([self.copy(node.value)])), node)
                return kept if self._is_read_docstring(node) else []
            case ast.Call(function, [kind, value], []) if self._is_typing(
                function, "cast"
            ) and self._evaluates(kind):
                return self.visit(value)
            case ast.AnnAssign():
                return self._annotated(node)
            case ast.If() if not isinstance(self._module.scope_of(node), FunctionNode):
                made = self.copy(node)
                if isinstance(made.test, ast.Constant):
                    return made.body if made.test.value else made.orelse
                return made
        if self._is_typing(node, "TYPE_CHECKING"):
            return ast.copy_location(ast.Constant(False), node)
        if isinstance(node, FunctionNode):
            return self._function(node)
        return self._respeller.plainest(node, self.copy(node))

    def _is_typing(self, node: ast.AST, name: str) -> bool:
        return last_name(node) == name and self._symbols.outside(self._path, node) == f"typing.{name}"

    def _is_read_docstring(self, node: ast.Expr) -> bool:
        owner = self._module.parent[node]
        is_first = isinstance(owner, Owner) and owner.body[0] is node
        return is_first and isinstance(owner, Owner) and self._readers.reads_docstring(self._path, owner)

    def _function(self, node: FunctionNode) -> FunctionNode | list[ast.stmt]:
        is_read = self._readers.reads_signature(self._path, node)
        if not is_read and any(self._is_typing(each, "overload") for each in node.decorator_list):
            siblings = getattr(self._module.parent[node], "body", ())
            if any(getattr(each, "name", "") == node.name and each.lineno > node.lineno for each in siblings):
                return []
        made = self.copy(node)
        made.returns = self._kept(node.returns, is_read)
        for was, now in zip(parameters(node.args), parameters(made.args), strict=True):
            now.annotation = self._kept(was.annotation, is_read)
        return made

    def _annotated(self, node: ast.AnnAssign) -> ast.stmt | list[ast.stmt]:
        made = self.copy(node)
        scope = self._module.scope_of(node)
        if isinstance(scope, FunctionNode):  # there it is never evaluated, but it does make its name a local
            made.annotation = ast.Constant("")
            is_bound = isinstance(node.target, ast.Name) and self._is_bound_in(scope, node.target)
            if not made.value and not is_bound:
                return made
        else:
            if isinstance(scope, ast.ClassDef):
                is_read = self._readers.reads_field_types(self._path, scope)
                has_fields = self._readers.has_fields(self._path, scope)
            else:
                is_read, has_fields = "__annotations__" in self._module.uses, False
            kept = self._kept(node.annotation, is_read)
            if kept or has_fields:
                marks = [mark for mark in _MARK_FIELDS if mark in unparse(node.annotation)]
                made.annotation = kept or (node.annotation if marks else ast.Constant(""))
                return made
        return ast.copy_location(ast.Assign([made.target], made.value), node) if made.value else []

    def _is_bound_in(self, function: FunctionNode, target: ast.Name) -> bool:
        for use in self._module.uses[target.id]:
            is_stored = isinstance(use, ast.Name) and isinstance(use.ctx, ast.Store)
            is_by_statement = isinstance(self._module.parent[use], ast.Assign | ast.For | ast.withitem)
            if is_stored and is_by_statement and self._module.scope_of(use) is function:
                return True
        return False

    def _kept(self, annotation: ast.expr | None, is_read: bool) -> ast.expr | None:
        """What remains of an annotation: nothing, unless it is read or evaluating it could fail."""
        if not annotation:
            return None
        if not is_read:
            return None if self._is_lazy or self._evaluates(annotation) else self.copy(annotation)
        # Whatever reads it may evaluate its text later, and needs the names in it then.
        texts = [str(node.value) for node in ast.walk(annotation) if isinstance(node, ast.Constant)]
        quoted = [
            node.value
            for tree in filter(None, map(parse, texts))
            for node in tree.body
            if isinstance(node, ast.Expr)
        ]
        later = ast.Lambda(
            ast.arguments([], [], None, [], [], None, []),
            ast.Tuple([self.copy(annotation), *quoted], ast.Load()),
        )
        now = ast.Constant(unparse(annotation)) if self._is_lazy else self.copy(annotation)
        return ast.fix_missing_locations(ast.copy_location(ast.Tuple([now, later], ast.Load()), annotation))

    def _evaluates(self, annotation: ast.expr) -> bool:
        """Outside functions, a type that this Python can't evaluate shows as soon as the module is imported."""
        is_late = any(
            isinstance(self._module.scope_of(each), FunctionNode) for each in self._statement_of(annotation)
        )
        for part in ast.walk(annotation):
            if isinstance(part, ast.Name) and not self._is_bound(part, is_late):
                return False
            if not isinstance(part, _TYPE_SYNTAX) and (is_late or not isinstance(part, ast.BinOp)):
                return False
            if is_late and isinstance(part, ast.Attribute | ast.Subscript) and not self._is_known_type(part):
                return False
        return True

    def _statement_of(self, node: ast.AST) -> list[ast.AST]:
        return [each for each in self._module.ancestors(node) if isinstance(each, ast.stmt)]

    def _is_known_type(self, node: ast.Attribute | ast.Subscript) -> bool:
        symbol = self._symbols.of(self._path, node.value if isinstance(node, ast.Subscript) else node)
        if not symbol:
            return False
        if isinstance(node, ast.Subscript):
            library, _, name = symbol.outside.rpartition(".")
            count = len(node.slice.elts) if isinstance(node.slice, ast.Tuple) else 1
            if library == "typing":
                return name in ("Tuple", "Union", "Literal") or count == _ARGUMENTS.get(name)
            return library == "collections.abc" or name in ("list", "dict", "set", "tuple", "type")
        return self._symbols.stays(symbol)

    def _is_bound(self, name: ast.Name, is_late: bool) -> bool:
        bindings = self._module.globals.get(name.id)
        if not bindings:
            return hasattr(builtins, name.id)
        for binding in bindings:
            is_certain = not any(isinstance(above, ast.If) for above in self._module.ancestors(binding))
            if is_certain and (is_late or getattr(binding, "end_lineno", 0) < name.lineno):
                return True
        return False
