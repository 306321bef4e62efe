"""What a change amounts to: whether it is one step, whether it helps, and what to call it."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from gatekeeper.core import limits
from gatekeeper.core.change import FileChange
from gatekeeper.core.reasons import Reason
from gatekeeper.core.results import FunctionSize
from gatekeeper.core.wording import listed
from gatekeeper.languages.python.detect import is_python
from gatekeeper.languages.python.functions import Function, FunctionNode, functions_in, walk
from gatekeeper.languages.python.syntax.parsing import parse
from gatekeeper.patch.diff import changed_spans, split_lines
from gatekeeper.patch.refusal import Refusal

_EMPTY_WORDS = frozenset(
    "a an and bar baz block blocks call case chunk code def do extract extracted fn foo func function "
    "functions helper helpers impl inner internal it logic main method my name new noun number of old one "
    "part piece python qux refactor refactored run section snake step stuff sub temp the thing things this "
    "tmp to two util utility var verb wrapper".split()
)


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*", name)]


def is_meaningful(name: str) -> bool:
    return any(len(word) > 1 and word not in _EMPTY_WORDS for word in words_of(name))


def not_one_step(change: FileChange, function: str | None = None) -> Refusal | None:
    """Why the change is more than one step, or makes nothing better. `function` is where it should be."""
    old = change.old or b""
    new = change.new or b""
    size = sum(b - a + d - c for a, b, c, d in changed_spans(split_lines(old), split_lines(new)))
    if size > limits.STEP_LINES:
        return Refusal(
            Reason.NOT_ONE_STEP, f"the draft changes {size} lines; one step is at most {limits.STEP_LINES}"
        )
    if not is_python(change.path, old) or not (before := parse(old)) or not (after := parse(new)):
        return None
    if ast.dump(before) == ast.dump(after):
        return _no_progress("changes only comments or layout")
    added = _function_names(after) - _function_names(before)
    if len(added) > 1:
        return Refusal(
            Reason.NOT_ONE_STEP, f"the draft adds {listed(sorted(added))}; one step adds one function"
        )
    renames = _renames(before, after)
    for name in added | {name for _, name in renames}:
        if not is_meaningful(name):
            return _no_progress(f"brings in the name {name}, which says nothing")
    helpers, changed = _functions(change)
    if (
        function
        and not any(each.is_called(function) for each, _ in changed)
        and function not in dict(renames)
    ):
        return _no_progress(f"leaves {function} as it is")
    return _is_wrapper(helpers[0], changed) if helpers and not renames else None


def subject(change: FileChange) -> str:
    """A commit's first line."""
    helpers, changed = _functions(change)
    names = [old.name for old, _ in changed]
    before, after = (parse(code or b"") for code in (change.old, change.new))
    if (
        is_python(change.path, change.old or b"")
        and before
        and after
        and (renames := _renames(before, after))
    ):
        where = names[0] if len(names) == 1 and not helpers else change.path
        return f"Rename {listed([f'{old} to {new}' for old, new in renames], most=2)} in {where}"
    if len(changed) == 1 and (removal := _removal(changed[0][0].node, changed[0][1].node)) and not helpers:
        return f"Remove {removal} from {names[0]}"
    if before and after and not changed and (removal := _removal(before, after)):
        return f"Remove {removal} from {change.path}"
    if helpers and changed:
        return f"Extract {listed([each.node.name for each in helpers], most=2)} from {listed(names, most=2)}"
    return f"Refactor {listed(names, most=2)} in {change.path}" if names else f"Refactor {change.path}"


def longest_function(path: str, source: bytes) -> FunctionSize | None:
    longest = max(functions_in(path, source), key=lambda function: function.length, default=None)
    return FunctionSize(longest.name, longest.length, longest.complexity) if longest else None


def _no_progress(why: str) -> Refusal:
    return Refusal(Reason.NO_PROGRESS, f"the draft {why}")


def _removal(before: ast.AST, after: ast.AST) -> str:
    """What is gone, if the change only takes code out, and with it names that nothing used."""
    if Counter(map(type, ast.walk(after))) - Counter(map(type, ast.walk(before))):
        return ""
    old, new = Counter(_names(before)), Counter(_names(after))
    if new - old:
        return ""
    imports = [node.asname or node.name for node in ast.walk(before) if isinstance(node, ast.alias)]
    defined = [node.name for node in ast.walk(before) if isinstance(node, FunctionNode | ast.ClassDef)]
    assigned = [
        node.id for node in ast.walk(before) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    ]
    for kind, names in (("definition", defined), ("import", imports), ("variable", assigned)):
        if unused := [name for name in names if old[name] == 1 and name not in new]:
            return f"unused {kind}{'s' * (len(unused) > 1)} {listed(unused, most=3)}"
    return ""


def _function_names(tree: ast.Module) -> set[str]:
    return {node.name for node in ast.walk(tree) if isinstance(node, FunctionNode)}


def _functions(change: FileChange) -> tuple[list[Function], list[tuple[Function, Function]]]:
    """The new functions, and the changed ones as (old, new)."""
    old = {function.name: function for function in functions_in(change.path, change.old or b"")}
    new = {function.name: function for function in functions_in(change.path, change.new or b"")}
    pairs = [(old[name], function) for name, function in new.items() if name in old]
    changed = [(a, b) for a, b in pairs if ast.dump(a.node) != ast.dump(b.node)]
    return [function for name, function in new.items() if name not in old], changed


def _is_wrapper(helper: Function, changed: Sequence[tuple[Function, Function]]) -> Refusal | None:
    name = helper.node.name
    body = helper.body
    callers = [new for _, new in changed if name in _names(new.node)]
    if not callers:
        return _no_progress(f"adds {name}, which no function calls")
    hands_back = (
        body and isinstance(body[-1], ast.Return) and isinstance(body[-1].value, ast.Name | ast.Tuple)
    )
    work = body[:-1] if hands_back and len(body) > 1 else body
    if not work or work[0].lineno == work[-1].end_lineno:
        return _no_progress(f"makes {name} a wrapper round one line")
    if len(callers) == 1 and sum(isinstance(node, ast.stmt) for node in walk(callers[0].body)) == 1:
        return _no_progress(f"leaves {callers[0].name} a wrapper round {name}")
    return None


def _names(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        for field in ("id", "arg", "attr", "name", "asname"):
            if isinstance(name := getattr(node, field, None), str):
                yield name


def _renames(before: ast.Module, after: ast.Module) -> list[tuple[str, str]]:
    """The names that differ, where the two trees have one shape."""

    def shape(tree: ast.Module) -> list[object]:
        return [repr(node.value) if isinstance(node, ast.Constant) else type(node) for node in ast.walk(tree)]

    if shape(before) != shape(after):
        return []
    pairs = zip(_names(before), _names(after), strict=False)
    return list(dict.fromkeys((old, new) for old, new in pairs if old != new))
