"""What a changed import may break, although each name still refers to the same definition."""

from __future__ import annotations

import ast
import posixpath
import sys
from collections.abc import Collection, Iterator, Mapping

from gatekeeper.core.change import Side
from gatekeeper.languages.python.proof import libraries
from gatekeeper.languages.python.proof.effects import is_main_guard, is_safe_to_import
from gatekeeper.languages.python.proof.index import INIT, Index, dotted
from gatekeeper.languages.python.proof.layout import Layout
from gatekeeper.languages.python.proof.module import Module, last_name
from gatekeeper.languages.python.proof.parts import Doubt
from gatekeeper.languages.python.proof.reach import Reach
from gatekeeper.languages.python.proof.symbols import Import, Symbol, Symbols, binding_statement

_RELATIVE = "."
_LIST_MODULES = ("iter_modules", "walk_packages")
_MOST_IMPORTED = 6  # modules of one cycle; each takes a process


def of_imports(
    reach: Mapping[Side, Reach], layout: Layout, paths: Collection[str], path: str
) -> Iterator[Doubt]:
    old, new = reach[Side.OLD], reach[Side.NEW]
    messages = list(_of_lost_submodules(old.symbols, new.symbols, path))
    if path in new.index.sources:
        messages += _of_roots(old.index, new.index, paths, path)
        messages += _of_new_edges(old.symbols, new, path)
        was_early = {
            layout.in_new(Side.OLD, Symbol(path, name)).name for name in _used_early(old.index.module(path))
        }
        for name in sorted(_used_early(new.index.module(path)) - was_early):
            messages.append(f"`{name}` is bound below code that may already use it")
        if path not in old.index.sources:
            messages += _of_new_module(old.index, new.index, path)
    return (Doubt(path, message) for message in dict.fromkeys(messages))


def _used_early(module: Module) -> set[str]:
    """The globals that a statement such as `main()` may get to before they are bound."""
    found = set()
    for statement in module.tree.body:
        if isinstance(statement, ast.Expr | ast.If | ast.Try | ast.For | ast.While | ast.With):
            reached: set[str] = set()
            waiting: list[ast.AST] = [statement]
            for root in waiting:  # the list grows as we go
                names = {node.id for node in ast.walk(root) if isinstance(node, ast.Name)} - reached
                reached |= names
                waiting += filter(None, (binding_statement(module, name) for name in names))
            for name in reached & module.globals.keys():
                if all(
                    getattr(node, "lineno", 0) > (statement.end_lineno or 0) for node in module.globals[name]
                ):
                    found.add(name)
    return found


def _of_lost_submodules(old: Symbols, new: Symbols, path: str) -> Iterator[str]:
    """`import a.b` makes `b` an attribute of `a` for every module."""
    for name in sorted(_dotted_imports(old.index.module(path)) - _dotted_imports(new.index.module(path))):
        parent, child = name.split(".")[-2:]
        for other, module in new.index.holding(f"{parent}.{child}"):
            for use in module.uses.get(child, ()):
                is_unresolved = isinstance(use, ast.Attribute) and not new.of(other, use)
                if is_unresolved and other != path and last_name(getattr(use, "value", None)) == parent:
                    yield f"the import of {name} is gone, and {other} may rely on it"


def _dotted_imports(module: Module) -> set[str]:
    plain = (statement for statement in module.imports if isinstance(statement, ast.Import))
    return {alias.name for statement in plain for alias in statement.names if "." in alias.name}


def _of_roots(old: Index, new: Index, paths: Collection[str], path: str) -> Iterator[str]:
    """A file that is imported under two names is loaded twice, and one of the names may not work at all."""
    known = {root for each in ([path] if path in old.sources else paths) for root, _ in _roots(old, each)}
    is_in_package = new.root_of(path) != posixpath.dirname(path)
    for root, target in _roots(new, path):
        if root == _RELATIVE:
            is_natural = is_in_package
        else:
            is_rival = any(each != root and target.startswith(each) for each in known - {_RELATIVE})
            is_natural = root == new.root_of(target) and (is_in_package or not is_rival)
        if root not in known and not is_natural:
            yield f"it imports {target} by a kind of name that it did not use before, which may fail or load it twice"


def _roots(index: Index, path: str) -> Iterator[tuple[str, str]]:
    """For each import of the project's own, the folder that it needs on the path, and the file that it means."""
    for statement in index.module(path).imports:
        level = getattr(statement, "level", 0)
        names = (
            [statement.module or ""]
            if isinstance(statement, ast.ImportFrom)
            else [a.name for a in statement.names]
        )
        for name in names:
            if target := index.find(path, name, level):
                depth = dotted(target).count(".") - name.count(".")
                yield _RELATIVE if level else "/".join(target.split("/")[:depth]), target


def _of_new_edges(old: Symbols, new: Reach, path: str) -> Iterator[str]:
    symbols = new.symbols
    for target in sorted(_imported_by(symbols, path) - _imported_by(old, path)):
        is_script = not new.index.packages_of(target) and any(
            map(is_main_guard, new.index.module(target).tree.body)
        )
        cycle = _loaded_through(symbols, target)
        if (
            is_script
            and (path in cycle or target in old.index.sources)
            and not _is_imported_anywhere(old, target)
        ):
            yield f"it now imports the script {target}, which is then loaded a second time"
        elif path in cycle:
            members = [each for each in cycle if path in _loaded_through(symbols, each)][:_MOST_IMPORTED]
            if not all(
                is_safe_to_import(symbols, each) and libraries.imports(new.surroundings, new.index, each)
                for each in members
            ):
                yield f"importing {target} closes a cycle of imports, which may fail where another module comes first"


def _imported_by(symbols: Symbols, path: str) -> set[str]:
    """At its top level, and leaving out the packages that it is in."""
    imports = (each for each in symbols.index.module(path).tree.body if isinstance(each, Import))
    homes = {symbol.home for statement in imports for symbol in symbols.modules_of(path, statement)}
    return homes - {"", path, *symbols.index.packages_of(path)}


def _loaded_through(symbols: Symbols, path: str) -> list[str]:
    found = [path]
    for each in found:  # the list grows as we go
        found += sorted(_imported_by(symbols, each) - set(found))
    return found


def _is_imported_anywhere(symbols: Symbols, target: str) -> bool:
    holders = symbols.index.holding(symbols.index.name_of(target))
    return any(target in _imported_by(symbols, other) for other, _ in holders)


def _of_new_module(old: Index, new: Index, path: str) -> Iterator[str]:
    *_, name = new.name_of(path).split(".")
    packages = new.packages_of(path)
    if not packages and name in sys.stdlib_module_names:
        yield f"it hides the standard module {name}"
    if packages and binding_statement(new.module(packages[-1]), name):
        yield f"importing it replaces `{name}` in {packages[-1]}"
    folder = posixpath.basename(posixpath.dirname(path))
    for other, module in old.holding(*_LIST_MODULES):
        is_near = posixpath.dirname(other) == posixpath.dirname(path) or folder in {
            *module.uses,
            *module.quoted,
        }
        if is_near and not path.endswith(INIT):
            yield f"{other} lists modules, and may take it for a plugin"
