"""What must be seen of a change before it is accepted, as probes in its two versions."""

import ast
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.languages.protocol import AnalysisContext
from gatekeeper.languages.python.astdiff.matching import Delta
from gatekeeper.languages.python.astdiff.shared_expressions import SharedExpressions
from gatekeeper.languages.python.astdiff.statements import NAME, FunctionNode, Key, Statement, called_name
from gatekeeper.languages.python.change_mutants import case_mutants, mutants_to_kill, only_sets
from gatekeeper.languages.python.mutators import conditions
from gatekeeper.languages.python.operations import Operation, operations_in, required_kinds, swaps
from gatekeeper.languages.python.probes import NodeProbes, can_run
from gatekeeper.languages.python.risks.bindings import affected_readers
from gatekeeper.languages.python.risks.hazards import crossed


def probes_for_change(
    whole: Delta,
    delta: Delta,
    trees: Mapping[Side, Mapping[str, ast.Module]],
    rebound: Mapping[str, Collection[str]],
    context: AnalysisContext,
) -> dict[Side, NodeProbes]:
    """`delta` is what the static proof has left open of `whole`. The rest gets only probes that guide the search.

    `rebound` are the globals that mean something else than before, by file.
    """
    sides = {side: NodeProbes(context.first_probe[side], traces_tests=True) for side in Side}
    for side, probes in sides.items():
        probes.cover(trees[side], delta.side(side))
    touched = [*delta.changed, *delta.moved]
    readers = _readers(delta, rebound)
    for statement in [*touched, *readers] or [*whole.changed, *whole.moved]:
        probes = sides[statement.side]
        probes.focus |= Coverage.of([probes.probe_of(statement)])
    if not touched and not readers:
        return sides
    for side, probes in sides.items():
        _add_goals(delta, side, probes, partial(_is_gone, delta, context))
        for reader in readers:
            if reader.side is side:
                probes.must_run(reader)
        _add_value_goals(delta, side, probes)
        for statement in touched:
            if statement.side is side and not isinstance(statement.node, FunctionNode | ast.ClassDef):
                probes.trace_values(statement)
                if context.has_masked_output and not statement.counterpart:
                    probes.sampled.add(id(statement.node))
        for statement in delta.side(side):
            probes.log_comparisons(statement)
            if statement.scope in delta.scopes:
                probes.guide(statement, {})
    _watch(delta, sides)
    return sides


def _is_gone(delta: Delta, context: AnalysisContext, attribute: str) -> bool:
    """Whether nothing in the new version could read it, by its name or among all of an object's."""
    paths = {statement.path for statement in delta.new}
    for word in (attribute, "vars", "__dict__", "pickle"):
        is_here = any(
            NAME + word in statement.written or ascii(word) in statement.written for statement in delta.new
        )
        if is_here or context.is_mentioned_outside(paths, word):
            return False
    return True


def _readers(delta: Delta, rebound: Mapping[str, Collection[str]]) -> list[Statement]:
    """Statements that are as they were, but read a name that is now set in another way."""
    found = affected_readers(delta)
    for statement in (*delta.new, *delta.old):
        names = {
            node.id
            for node in statement.nodes
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        }
        if delta.is_open(statement) and not names.isdisjoint(rebound.get(statement.path, ())):
            found.add(statement)
    return sorted(
        found - {*delta.changed, *delta.moved}, key=lambda statement: (statement.side, statement.order)
    )


def _add_goals(delta: Delta, side: Side, probes: NodeProbes, is_gone: Callable[[str], bool]) -> None:
    """What changed must run, go each way and have an effect. What only moved must run."""
    touched = [*delta.changed, *delta.moved]
    theirs = [statement for statement in delta.changed if statement.side is not side]
    shared = SharedExpressions(theirs)
    for statement in touched:
        if statement.side is not side:
            continue
        probes.must_run(statement)
        if statement.counterpart:
            for home, _ in crossed(statement):
                probes.must_branch(home)
                probes.must_branch(statement)
        else:
            probes.must_branch(statement)
            for operand in _operands_of_conditions(statement):
                if not shared.condition(statement, operand):
                    probes.must_go_both_ways(statement, operand)
            if side is Side.NEW or not only_sets(statement.node, is_gone):
                for mutant in mutants_to_kill(statement, shared, delta.side(side), theirs):
                    probes.add_mutant(*mutant)
            for mutant in case_mutants(statement) if side is Side.OLD else ():
                probes.add_mutant(*mutant)
        first = _first_in_body(statement, delta)  # a `def` runs long before anything calls it
        if first and first not in touched:
            probes.must_run(first)


def _operands_of_conditions(statement: Statement) -> Iterator[ast.expr]:
    waiting = [test for node in statement.nodes for test in conditions(node) if isinstance(test, ast.BoolOp)]
    for test in waiting:  # the list grows as we go
        for operand in test.values:
            if isinstance(operand, ast.BoolOp):
                waiting.append(operand)
            else:
                yield operand


def _add_value_goals(delta: Delta, side: Side, probes: NodeProbes) -> None:
    modules: set[str] = set()
    own: set[str] = set()
    for statement in (*delta.old, *delta.new):
        if isinstance(statement.node, ast.Import):
            modules.update(alias.asname or alias.name.partition(".")[0] for alias in statement.node.names)
        elif isinstance(statement.node, FunctionNode | ast.ClassDef):
            own.add(statement.node.name)
    constants = {each: _named_literals(delta.side(each)) for each in Side}
    operations: dict[Side, list[Operation]] = {each: [] for each in Side}
    for statement in delta.changed:
        operations[statement.side] += operations_in(statement, modules, own, constants[statement.side])
    theirs = [statement for statement in delta.changed if statement.side is not side]
    swapped = list(swaps(operations[side], operations[side.other], theirs)) if side is Side.NEW else []
    for operation, kinds in required_kinds(operations[side], operations[side.other]):
        if kinds or operation.kinds or operation.key or operation.identity == "truth":
            probes.must_meet(
                operation, kinds, [(other, kind) for each, other, kind in swapped if each is operation]
            )


def _named_literals(statements: Sequence[Statement]) -> dict[str, object]:
    stores = Counter(name for statement in statements for name in statement.variables(ast.Store))
    found: dict[str, object] = {}
    for statement in statements:
        match statement.node:
            case ast.Assign([ast.Name(name)], ast.Constant(value)) if stores[name] == 1:
                found[name] = value
    return found


def _first_in_body(definition: Statement, delta: Delta) -> Statement | None:
    if isinstance(definition.node, FunctionNode):
        for statement in delta.side(definition.side):
            if statement.function is definition.node and can_run(statement):
                return statement
    return None


def _watch(delta: Delta, sides: Mapping[Side, NodeProbes]) -> None:
    """Near a change, the statements that stay and have an effect must work on the same values as before.

    So must those with which a function alters what outlives the call, if both versions of the change call it.
    A call that only one version has must show its effect in the output, like any statement.
    """
    calls = {side: set[str | None]() for side in Side}
    for statement in delta.changed:
        calls[statement.side].update(map(called_name, statement.nodes))
    called = calls[Side.OLD] & calls[Side.NEW]
    near = []
    for statement in (*delta.old, *delta.new):
        if can_run(statement):
            is_called = statement.function and statement.function.name in called
            if (statement.scope in delta.scopes and delta.is_open(statement)) or (
                is_called and _changes_outer_state(statement, delta)
            ):
                near.append(statement)
    generators = set()
    for statement in near:
        if statement.function and any(
            isinstance(node, ast.Yield | ast.YieldFrom) for node in statement.nodes
        ):
            generators.add(statement.function.name)
    counts = Counter((statement.side, statement.key) for statement in near)
    tuple_sizes = _sizes_of_returned_tuples(near)
    # A changed statement that stores the same item, or yields too, may do some of the work of one that stays.
    shared_work = {(each.scope, item) for each in delta.changed if (item := _destination(each))}
    for statement in near:
        node, function = statement.node, statement.function
        watched = sides[statement.side].watched
        if isinstance(node, ast.Return) and function:
            name = statement.names.get(function.name, function.name)
            if name not in delta.helpers and name not in generators:
                watched[id(node)] = zlib.crc32(name.encode())
                if (
                    len(tuple_sizes[Side.OLD, name]) == 1
                    and tuple_sizes[Side.OLD, name] == tuple_sizes[Side.NEW, name]
                ):
                    sides[statement.side].watched_items.add(id(node))
        elif (
            counts[Side.OLD, statement.key] == counts[Side.NEW, statement.key]
            and _is_worth_watching(statement)
            and (statement.scope, _destination(statement)) not in shared_work
        ):
            watched[id(node)] = zlib.crc32(" ".join(statement.key).encode())


def _destination(statement: Statement) -> Key | None:
    match statement.node:
        case ast.Assign([ast.Subscript() as target]) | ast.AugAssign(ast.Subscript() as target):
            return statement.key_of(target)
        case ast.Expr(ast.Yield() | ast.YieldFrom()):
            return ("yield",)
    return None


def _sizes_of_returned_tuples(statements: Sequence[Statement]) -> Mapping[tuple[Side, str], set[int]]:
    """By function. A tuple may well become an object in a right patch, but where it stays, so must its items."""
    sizes: dict[tuple[Side, str], set[int]] = defaultdict(set)
    for statement in statements:
        match statement.node, statement.function:
            case ast.Return(ast.Tuple(items) | ast.IfExp(body=ast.Tuple(items))), ast.FunctionDef(name):
                sizes[statement.side, statement.names.get(name, name)].add(len(items))
    return sizes


def _changes_outer_state(statement: Statement, delta: Delta) -> bool:
    """Whether it stores into, or calls a method of, a parameter or a global."""
    target: ast.expr
    match statement.node:
        case ast.Assign([ast.Attribute(target) | ast.Subscript(target)]):
            pass
        case ast.AugAssign(ast.Attribute(target) | ast.Subscript(target)) | ast.Expr(
            ast.Call(ast.Attribute(target))
        ):
            pass
        case _:
            return False
    while isinstance(target, ast.Attribute | ast.Subscript):
        target = target.value
    body = [each for each in delta.side(statement.side) if each.function is statement.function]
    return isinstance(target, ast.Name) and not any(target.id in each.variables(ast.Store) for each in body)


def _is_worth_watching(statement: Statement) -> bool:
    """A test or a plain assignment may be skipped for other values than before, by a guard that has moved up."""
    match statement.node:
        case ast.Expr() | ast.AugAssign() | ast.Delete() | ast.Raise():
            return True
        case ast.Assign(targets):
            return any(isinstance(target, ast.Attribute | ast.Subscript) for target in targets)
    return False
