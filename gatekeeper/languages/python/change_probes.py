"""What must be seen of a change before it is accepted, as probes in its two versions."""

import ast
import zlib
from collections import Counter
from collections.abc import Collection, Mapping

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.languages.python.astdiff.matching import Delta
from gatekeeper.languages.python.astdiff.shared_expressions import shared_by_side
from gatekeeper.languages.python.astdiff.statements import BLOCKS, FunctionNode, Statement
from gatekeeper.languages.python.mutators import mutations_in
from gatekeeper.languages.python.probes import NodeProbes, can_run
from gatekeeper.languages.python.risks.bindings import affected_readers
from gatekeeper.languages.python.risks.hazards import crossed


def probes_for_change(
    delta: Delta,
    trees: Mapping[Side, Mapping[str, ast.Module]],
    unshown: Collection[str],
    first_probe: Mapping[Side, int],
    sample_values: bool,
) -> dict[Side, NodeProbes]:
    """Files that the static proof has shown get only the probes that guide the search."""
    sides = {side: NodeProbes(first_probe[side]) for side in Side}
    for side, probes in sides.items():
        probes.cover(trees[side], delta.side(side))
    touched = [*delta.changed, *delta.moved]
    shared = shared_by_side(delta.changed)
    for statement in touched:
        probes = sides[statement.side]
        probes.focus |= Coverage.of([probes.probe_of(statement)])
        if statement.path not in unshown:
            continue
        probes.must_run(statement)
        if statement.counterpart:
            for home, _ in crossed(statement):
                probes.must_branch(home)
        else:
            probes.must_branch(statement)
            probes.add_mutations(mutations_in(statement, shared[statement.side]))
            if sample_values and not isinstance(statement.node, FunctionNode):
                probes.sampled.add(id(statement.node))
        first = _first_in_body(statement, delta)  # a `def` runs long before anything calls it
        if first and first not in touched:
            probes.must_run(first)
    for reader in sorted(affected_readers(delta) - set(touched), key=lambda statement: statement.order):
        if reader.path in unshown:
            sides[reader.side].must_run(reader)
    _watch(delta, sides, unshown)
    return sides


def _first_in_body(definition: Statement, delta: Delta) -> Statement | None:
    if isinstance(definition.node, FunctionNode):
        for statement in delta.side(definition.side):
            if statement.function is definition.node and can_run(statement):
                return statement
    return None


def _watch(delta: Delta, sides: Mapping[Side, NodeProbes], unshown: Collection[str]) -> None:
    """Near a change, the statements that stay must run as often as before, on the same values."""
    near = []
    for statement in (*delta.old, *delta.new):
        if statement.scope in delta.scopes and statement.path in unshown and can_run(statement):
            near.append(statement)
    counts = Counter((statement.side, statement.key) for statement in near)
    for statement in near:
        node, function = statement.node, statement.function
        watched = sides[statement.side].watched
        if isinstance(node, ast.Return) and function:
            name = statement.names.get(function.name, function.name)
            if name not in delta.helpers:
                watched[id(node)] = zlib.crc32(name.encode())
        elif counts[Side.OLD, statement.key] == counts[Side.NEW, statement.key] and _is_worth_watching(
            statement
        ):
            watched[id(node)] = zlib.crc32(" ".join(statement.key).encode())


def _is_worth_watching(statement: Statement) -> bool:
    """Not a constant's assignment or a jump, which may move freely; nor a `def`, `with` or `while`."""
    node = statement.node
    if not isinstance(node, ast.If | ast.For) and any(hasattr(node, block) for block in BLOCKS):
        return False
    return isinstance(node, ast.AugAssign) or bool(statement.variables(ast.Load))
