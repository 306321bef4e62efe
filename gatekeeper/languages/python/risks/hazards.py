"""Edits that can go wrong on an input that no planted fault would call for."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import chain, combinations

from gatekeeper.core.change import Side
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Gap
from gatekeeper.languages.python.astdiff.matching import Delta, Mentioned
from gatekeeper.languages.python.astdiff.shared_expressions import outline, quote
from gatekeeper.languages.python.astdiff.statements import FunctionNode, Statement, called_name, children
from gatekeeper.languages.python.risks.bindings import Found, lost_writes, reachable_members
from gatekeeper.languages.python.risks.loops import (
    SPEAK,
    folded_into_loop,
    forgotten_rounds,
    passes_merged,
    scan_for_loop,
    speaks,
)
from gatekeeper.languages.python.risks.rounding import regrouped
from gatekeeper.languages.python.risks.sorting import resorted
from gatekeeper.languages.python.risks.stores import stores_across_calls
from gatekeeper.languages.python.risks.unmade_values import (
    hoisted_from_handlers,
    other_name_tested,
    subclasses_let_in,
)
from gatekeeper.languages.regex_samples import looks_like_pattern

_String = tuple[str, str, Statement]  # a literal; whether it is "whole", a "piece" or a "template"; its place

_JUMPS = ast.Return | ast.Break | ast.Continue
_USE_FILES = frozenset(
    "open write write_text write_bytes read_text read_bytes makedirs mkdir remove unlink rename move copy2".split()
)
_OS_ERRORS = frozenset({"OSError", "IOError", "PermissionError", "Exception", "BaseException"})


def hazards(delta: Delta, mentioned: Mentioned, is_library: bool) -> Iterator[tuple[str, Gap]]:
    rules = [_reordered, _chained, _across_blocks, _respelt, _unplantable, _truth_of_items]
    rules += [lost_writes, regrouped, resorted, stores_across_calls, other_name_tested, hoisted_from_handlers]
    rules += [scan_for_loop, folded_into_loop, passes_merged, forgotten_rounds]
    if is_library:
        rules.append(subclasses_let_in)
    for statement, message in chain(*(rule(delta) for rule in rules), reachable_members(delta, mentioned)):
        if delta.is_open(statement):
            yield statement.path, Gap(Reason.UNSEEN_EDIT, message, statement.line, statement.side)


def only_reroutes(delta: Delta) -> bool:
    """Whether a change computes nothing new, as an extract or a rename doesn't, and only routes values anew."""
    nodes = [(s.side, node) for s in delta.changed for node in s.nodes if isinstance(node, ast.expr)]
    operations = Counter(
        (side, outline(node))
        for side, node in nodes
        if not isinstance(node, ast.Name | ast.Tuple | ast.Constant)
        and (called_name(node) or getattr(node, "attr", None)) not in delta.helpers
    )
    names = [{node.id for at, node in nodes if at == side and isinstance(node, ast.Name)} for side in Side]
    is_even = all(operations[Side.OLD, kind] == operations[Side.NEW, kind] for _, kind in operations)
    return is_even and bool(delta.helpers or names[0] != names[1])


def crossed(statement: Statement) -> list[tuple[Statement, str]]:
    """The blocks that hold a moved statement on its own side, and don't hold its counterpart."""
    theirs = set(statement.counterpart.homes()) if statement.counterpart else set()
    return [(home, block) for home, block in statement.homes() if (home.counterpart, block) not in theirs]


def _reordered(delta: Delta) -> Found:
    """Two checks have changed places. That shows only on an input that fails both."""
    speaking = _functions_that_speak(delta.new)
    siblings: dict[object, list[tuple[Statement, Statement]]] = defaultdict(list)
    for new in delta.new:
        if (old := new.counterpart) and _is_a_check(new.node, speaking):
            siblings[new.parent or new.path, new.block, old.parent or old.path, old.block].append((new, old))
    for pairs in siblings.values():
        for (first, was_first), (second, was_second) in combinations(pairs, 2):
            if was_first.order > was_second.order and not _exclude_each_other(first.node, second.node):
                yield first, f"nothing shows that {first.place} may run before {second.place}"
                break


def _chained(delta: Delta) -> Found:
    """An `if` has become an `elif`, or the reverse. That shows only on an input for which both tests are true."""
    for statement in delta.moved:
        other, home = statement.counterpart, statement.parent
        if (
            not other
            or not home
            or not isinstance(statement.node, ast.If)
            or not isinstance(home.node, ast.If)
        ):
            continue
        first = home.counterpart  # in the version where the two stand one after the other
        if (
            statement.block == "orelse"
            and first
            and isinstance(first.node, ast.If)
            and first.parent is other.parent
            and first.order < other.order
            and _may_go_on(first.node.body)
            and not _exclude_each_other(home.node, statement.node)
        ):
            yield (
                statement,
                f"nothing shows that the tests on {home.place} and {statement.place} are never both true",
            )


def _may_go_on(body: Sequence[ast.stmt]) -> bool:
    last = body[-1]
    if isinstance(last, ast.If) and last.orelse:
        return _may_go_on(last.body) or _may_go_on(last.orelse)
    ends_the_run = isinstance(last, ast.Expr) and called_name(last.value) in ("exit", "error", "die", "fail")
    return not isinstance(last, _JUMPS | ast.Raise) and not ends_the_run


def _functions_that_speak(statements: Sequence[Statement]) -> set[str]:
    """Those that may print, raise or end the program, by name."""
    speaking = set(SPEAK)
    size = 0
    while size < len(speaking):
        size = len(speaking)
        for statement in statements:
            if statement.function and any(speaks(node, speaking) for node in statement.nodes):
                speaking.add(statement.function.name)
    return speaking


def _is_a_check(node: ast.AST, speaking: set[str]) -> bool:
    """Whether it may do something that shows, on some inputs and not on others."""
    if isinstance(node, FunctionNode | ast.ClassDef):
        return False
    if isinstance(node, ast.If | ast.Try):
        return any(isinstance(inner, _JUMPS) or speaks(inner, speaking) for inner in ast.walk(node))
    return any(called_name(inner) in speaking - SPEAK for inner in ast.walk(node))


def _exclude_each_other(one: ast.AST, other: ast.AST) -> bool:
    match one, other:
        case (
            ast.If(ast.Compare(subject, [ast.Eq()], [ast.Constant(value)])),
            ast.If(ast.Compare(other_subject, [ast.Eq()], [ast.Constant(other_value)])),
        ):
            return ast.dump(subject) == ast.dump(other_subject) and value != other_value
    return False


def _across_blocks(delta: Delta) -> Found:
    """The search makes values wrong and files missing. It does not fill the disk, or interrupt a run."""
    for statement in delta.moved:
        uses_files = any(called_name(node) in _USE_FILES for node in statement.nodes)
        way = "into" if statement.side is Side.NEW else "out of"
        for home, block in crossed(statement):
            if block == "finalbody" and called_name(getattr(statement.node, "value", home.node)) != "close":
                what = "a `finally`"
            elif block == "body" and uses_files and _catches_os_errors(home.node):
                what = "a `try`"
            else:
                continue
            yield statement, f"{statement.place} moved {way} {what}, which matters only on a rare way out"
            break


def _catches_os_errors(node: ast.AST) -> bool:
    for handler in getattr(node, "handlers", ()):
        if not handler.type or any(getattr(each, "id", "") in _OS_ERRORS for each in ast.walk(handler.type)):
            return True
    return False


def _respelt(delta: Delta) -> Found:
    """One pattern went, and one like it came. The two may differ on few inputs, though both matter on many."""
    old, new = ([each for s in delta.changed if s.side == side for each in _strings(s)] for side in Side)

    def lacking(ours: list[_String], theirs: list[_String]) -> dict[str, Statement]:
        """Text may be cut into other pieces, as from a template to an f-string."""
        return {
            text: statement
            for text, role, statement in ours
            if role != "template" and text not in (other for other, _, _ in theirs)
            if role == "whole"
            or not any(text in other or (other and other in text) for other, _, _ in theirs)
        }

    lost = sorted(lacking(old, new))
    for text, statement in lacking(new, old).items():
        alike = get_close_matches(text, lost, 1, 0.5)
        if alike and looks_like_pattern(text) and looks_like_pattern(alike[0]):
            was, now = (quote(ast.Constant(each)) for each in (alike[0], text))
            yield statement, f"nothing tells {now} from the old {was} on {statement.place}"


def _strings(statement: Statement) -> Iterator[_String]:
    roles: dict[ast.AST, str] = {}
    for node in statement.nodes:
        match node:
            case ast.BinOp(template, ast.Mod()) | ast.Attribute(template, "format" | "join"):
                roles[template] = "template"
            case ast.JoinedStr() | ast.BinOp():
                roles |= dict.fromkeys(children(node), "piece")
            case ast.Constant(str(text)):
                yield text, roles.get(node, "whole"), statement


def _truth_of_items(delta: Delta) -> Found:
    """A test for None has become a builtin's own test for truth, or the reverse. No probe sees those items."""
    builtins: dict[Side, list[tuple[Statement, ast.AST]]] = {side: [] for side in Side}
    none_tests: Counter[Side] = Counter()
    for statement in delta.changed:
        for node in statement.nodes:
            match node:
                case ast.Compare(ast.Constant(None)) | ast.Compare(comparators=[ast.Constant(None)]):
                    none_tests[statement.side] += 1
                case ast.Call(ast.Name("any" | "all"), [ast.GeneratorExp(elt) | ast.ListComp(elt)]) if (
                    isinstance(elt, ast.Compare | ast.Call | ast.UnaryOp | ast.BoolOp)
                ):
                    pass
                case ast.Call(ast.Name("any" | "all")) | ast.Call(
                    ast.Name("filter"), [ast.Constant(None) | ast.Name("bool"), _]
                ):
                    builtins[statement.side].append((statement, node))
    for side in Side:
        if len(builtins[side]) > len(builtins[side.other]) and none_tests[side] < none_tests[side.other]:
            statement, node = builtins[side][0]
            yield statement, f"{quote(node)} on {statement.place} takes 0 and empty values for None"


def _unplantable(delta: Delta) -> Found:
    for statement in delta.changed:
        match statement.node:
            case ast.Global(names) | ast.Nonlocal(names) if not statement.call and _is_still_set(
                names, statement, delta
            ):
                yield statement, f"{quote(statement.node)} on {statement.place} changes what those names mean"
            case ast.ImportFrom("__future__", aliases) if [alias.name for alias in aliases] != [
                "annotations"
            ]:
                yield (
                    statement,
                    f"{quote(statement.node)} on {statement.place} changes how the file is compiled",
                )


def _is_still_set(names: Sequence[str], declaration: Statement, delta: Delta) -> bool:
    """Whether the version without this declaration sets one of its names there, and has an outer one as well."""
    inside: set[str] = set()
    outside: set[str] = set()
    declared: set[str] = set()
    for each in delta.side(declaration.side.other):
        if each.scope == declaration.scope:
            inside |= each.variables(ast.Store)
            if isinstance(each.node, ast.Global | ast.Nonlocal):
                declared.update(each.node.names)
        if not each.function or isinstance(declaration.node, ast.Nonlocal):
            outside |= each.variables(ast.Store)
    # A global may be bound by nothing but such functions.
    outside |= {
        name
        for each in delta.side(declaration.side.other)
        if isinstance(each.node, ast.Global)
        for name in each.node.names
    }
    return not ((inside - declared) & outside).isdisjoint(names)
