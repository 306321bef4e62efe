"""Edits that remove what a file no longer uses: imports, private definitions, and variables.

Whether anything else in the project uses one is left to the static proof. What is decided here is whether a maintainer
keeps it on purpose.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from gatekeeper.bundle.task import Task
from gatekeeper.core.change import FileChange
from gatekeeper.languages.python.functions import FunctionNode, first_line, functions
from gatekeeper.languages.python.syntax.parsing import parse
from gatekeeper.patch.reply import checked_change
from gatekeeper.patch.source import Source

_WORD = re.compile(r"\w+")
_PRIVATE = re.compile(r"_[A-Za-z]\w*[^_]")
_HANDS_NAMES_ON = re.compile(r"(^|/)(__init__|conftest|\w*compat\w*)\.py$")
_KEPT = re.compile(r"#.*\b(noqa|pylint|unused|keep|kept|compat\w*|deprecated|export\w*)\b", re.IGNORECASE)


def removals(task: Task) -> Iterator[FileChange]:
    """All unused imports in one edit, and then each alone. After them, each unused definition or variable."""
    tree = parse(task.source)
    if not tree or _HANDS_NAMES_ON.search(task.target):
        return
    source = Source.read(task.source)
    words = Counter(_WORD.findall(source.text))
    aliases = list(_unused_imports(tree, source.lines))
    edits = [_without_imports(tree, source.lines, aliases)] if len(aliases) > 1 else []
    edits += [_without_imports(tree, source.lines, [alias]) for alias in aliases]
    edits += [_without(source.lines, node) for node in _unused_definitions(tree, source.lines, words)]
    edits += [_cut(source.lines, *span) for span in _unused_variables(tree, source.lines)]
    for lines in edits:
        change = checked_change(task.target, task.source, source.rewritten(lines))
        if isinstance(change, FileChange):
            yield change


def _unused_imports(tree: ast.Module, lines: Sequence[str]) -> Iterator[ast.alias]:
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for node in tree.body:
        if not isinstance(node, ast.Import | ast.ImportFrom) or getattr(node, "module", "") == "__future__":
            continue
        own = "\n".join(lines[node.lineno - 1 : node.end_lineno])
        if "#" in own or ";" in own or _is_kept(node, lines):
            continue
        others = [*lines[: node.lineno - 1], *lines[node.end_lineno :]]
        for alias in node.names:
            name = alias.asname or alias.name
            # `x as x` hands a name on, and `import a.b` may be there to load b.
            is_plain = name.isidentifier() and alias.asname != alias.name
            if is_plain and name not in used and not _is_quoted(name, others):
                yield alias


def _is_quoted(name: str, lines: Sequence[str]) -> bool:
    """In a string or a comment: a doctest, a type, `__all__`. A plain word such as "time" must look like code."""
    looks_like_code = r"""(\.\w|[(\[\]'"])""" if name.islower() else r"\b"
    return bool(re.search(rf"\b{name}{looks_like_code}", "\n".join(lines)))


def _unused_definitions(tree: ast.Module, lines: Sequence[str], words: Counter[str]) -> Iterator[ast.stmt]:
    """A word in a comment or a string counts as a use."""
    if any(map(_looks_up_a_computed_name, ast.walk(tree))):
        return
    # A base class from elsewhere may call a private method of its subclass.
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef) and not node.bases]
    methods = [node for each in classes for node in each.body[1:] if isinstance(node, FunctionNode)]
    for node in (*tree.body, *methods):
        match node:
            case ast.FunctionDef(name, decorator_list=[]) | ast.ClassDef(name, decorator_list=[]):
                if _PRIVATE.fullmatch(name) and words[name] == 1 and not _is_kept(node, lines):
                    yield node


def _looks_up_a_computed_name(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name("getattr"), [_, name, *_]):
            return not isinstance(name, ast.Constant)
    return False


def _unused_variables(tree: ast.Module, lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The lines of a constant that is put in a variable which nothing reads."""
    for function in functions(tree):
        words = Counter(_WORD.findall("\n".join(lines[function.first - 1 : function.last])))
        for node in function.body[:-1]:
            match node:
                case ast.Assign([ast.Name(name)], ast.Constant() | ast.List([]) | ast.Dict([])):
                    line = lines[node.lineno - 1]
                    # A comment explains it, and a debugger or a test runner may look for a name with an underscore.
                    is_meant = "#" in line or _top(node, lines) < node.lineno - 1 or name.startswith("_")
                    if words[name] == 1 and not is_meant and ";" not in line:
                        yield node.lineno - 1, node.end_lineno or 0


def _is_kept(node: ast.stmt, lines: Sequence[str]) -> bool:
    return any(map(_KEPT.search, lines[_top(node, lines) : node.lineno]))


def _top(node: ast.stmt, lines: Sequence[str]) -> int:
    """The index of its first line, or of the comment that stands right above it."""
    top = first_line(node) - 1
    while top and lines[top - 1].lstrip().startswith("#"):
        top -= 1
    return top


def _without(lines: Sequence[str], node: ast.stmt) -> list[str]:
    """A definition takes its comment along, unless that opens the file."""
    return _cut(lines, _top(node, lines) or first_line(node) - 1, node.end_lineno or 0)


def _cut(lines: Sequence[str], start: int, stop: int) -> list[str]:
    """Of the blank lines on either side, the wider gap stays."""
    before, after = start, stop
    while before and not lines[before - 1].strip():
        before -= 1
    while after < len(lines) and not lines[after].strip():
        after += 1
    gap = max(lines[before:start], lines[stop:after], key=len) if before and after < len(lines) else ()
    return [*lines[:before], *gap, *lines[after:]]


def _without_imports(tree: ast.Module, original: Sequence[str], aliases: Sequence[ast.alias]) -> list[str]:
    lines = list(original)
    for node in reversed(tree.body):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        gone = [alias for alias in node.names if alias in aliases]
        if gone == node.names:
            lines = _cut(lines, node.lineno - 1, node.end_lineno or 0)
            continue
        for alias in reversed(gone):
            line = lines[alias.lineno - 1].encode(errors="surrogateescape")  # the tree's columns count bytes
            head, tail = line[: alias.col_offset], line[alias.end_col_offset :]
            if tail.lstrip().startswith(b","):
                tail = tail.lstrip()[1:].lstrip()
            else:
                head = re.sub(rb",\s*$", b"", head)
            left = (head + tail).rstrip().decode(errors="surrogateescape")
            lines[alias.lineno - 1 : alias.lineno] = [left] if left else []
    return lines
