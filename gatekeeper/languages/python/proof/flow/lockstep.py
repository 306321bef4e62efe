"""Walk two graphs side by side, and require the same operation on the same values at every step.

Copies between variables, jumps and tests of constants do nothing that a program can see, so each side
takes them alone. Where paths meet, only what holds on all of them is kept, until nothing changes.
"""

from __future__ import annotations

import ast
import heapq
import itertools
from collections.abc import Callable, Iterator

from gatekeeper.languages.python.proof.flow.graph import MAX_STEPS, UNBOUND, Constant, Graph, Kind, Step
from gatekeeper.languages.python.proof.flow.value_numbering import Pair, ValueNumbering
from gatekeeper.languages.python.proof.module import FunctionNode, OtherValues, ProofFailed, parameters

MAX_VISITS = 200_000  # ends the walk of a function with very many paths; the proof then fails
Point = tuple[Step, Step, frozenset[Pair]]


class Lockstep:
    """`notes` says what differed, harmlessly, in each function."""

    def __init__(self, require_positional: Callable[[FunctionNode, set[str]], None]) -> None:
        """`require_positional` raises unless no caller of a function can pass one of these keywords."""
        self._require_positional = require_positional
        self.notes: dict[str, None] = {}
        self._visits = 0
        self._compared: set[object] = set()

    def compare(self, old: Graph, new: Graph) -> None:
        self._compare(old, new, ValueNumbering(), frozenset())

    def _compare(self, old: Graph, new: Graph, known: ValueNumbering, outer: frozenset[Pair]) -> None:
        """`outer` holds the variables of enclosing functions that may change while this one waits."""
        if (peek := old.peeks or new.peeks) and ast.dump(old.node) != ast.dump(new.node):
            raise ProofFailed(f"{new.name} has its frame or its code looked at, through {peek}")
        self._require_same_signature(old, new)
        for variable in [*old.variables, *new.variables]:
            known.assign(variable, UNBOUND)
        for pair in zip(old.parameters, new.parameters, strict=True):
            known.assign_both(*pair)

        states: dict[Point, ValueNumbering] = {}
        queue: list[tuple[int, int, Point]] = []
        waiting = set()
        ticket = itertools.count()

        def arrive(left: Step, right: Step, there: ValueNumbering) -> None:
            # A helper's variable means nothing on a path that did not call it, so such paths stay apart.
            apart = frozenset(pair for pair in there.captured if pair[1].inlined)
            point = (_advance(left, there), _advance(right, there), apart)
            merged = states[point].weakened_by(there) if point in states else there
            if merged is not None:
                states[point] = merged
                if point not in waiting:
                    waiting.add(point)
                    heapq.heappush(queue, (point[0].order or MAX_STEPS, next(ticket), point))

        arrive(old.entry, new.entry, known)
        while queue:
            point = heapq.heappop(queue)[2]
            waiting.remove(point)
            for successor in self._take(point[0], point[1], states[point].copy(), outer, new):
                arrive(*successor)
        self._note(old, new)

    def _take(
        self, old: Step, new: Step, known: ValueNumbering, outer: frozenset[Pair], graph: Graph
    ) -> Iterator[tuple[Step, Step, ValueNumbering]]:
        """Match one operation, and give each way in which it can end."""
        self._visits += 1
        if self._visits > MAX_VISITS:
            raise ProofFailed("the change is too large")
        _require_match(old, new, known, graph)
        if old.inner and new.inner:
            pairs = self._closure(old.inner, new.inner, known, waits=old.suspends)
            # An enclosing function's variable can change after this one returns; a copy of it can't.
            for was, now in pairs - outer:
                if was.home is not old.inner.parent or now.home is not graph:
                    raise ProofFailed(f"a closure keeps a copy of {was.name}, which may change later")
        for pair in sorted(known.captured, key=lambda pair: (pair[0].name, pair[1].name)):
            if pair[0].shared or pair[1].shared or (old.suspends and pair in outer):
                known.forget(pair)
        for left, right in ((old.error, new.error), (old.other, new.other)):
            if left and right:
                yield left, right, known.copy()
        if old.next and new.next:
            if old.kind is Kind.READ:
                token = known.of(old.inputs[0])
                if token is UNBOUND:  # it always raises
                    return
                known.unsure -= {variable for variable in known.unsure if known.of(variable) == token}
            for pair in zip(old.outputs, new.outputs, strict=True):
                known.assign_both(*pair)
            yield old.next, new.next, known

    def _closure(self, old: Graph, new: Graph, known: ValueNumbering, *, waits: bool) -> frozenset[Pair]:
        """Compare two inner scopes. One that is kept reads its variables later, so they must stay equal."""
        free = [*old.free, *new.free]
        unsure = frozenset(variable for variable in free if variable in known.unsure)
        if old.eager and new.eager and not waits and not any(variable.shared for variable in free):
            inside = ValueNumbering({variable: known.of(variable) for variable in free}, unsure)
            pairs: frozenset[Pair] = frozenset()
        else:
            pairs = _pair_up(old, new, known)
            known.captured |= pairs
            inside = ValueNumbering(unsure=unsure, captured=pairs)
            for pair in pairs:
                inside.forget(pair)
        tokens = [inside.of(variable) for variable in free]
        shape = tuple(token if isinstance(token, Constant) else tokens.index(token) for token in tokens)
        if (key := (old, new, shape, inside.unsure, pairs)) not in self._compared:
            self._compared.add(key)
            self._compare(old, new, inside, pairs)
        return pairs

    def _require_same_signature(self, old: Graph, new: Graph) -> None:
        if not isinstance(old.node, FunctionNode | ast.Lambda) or not isinstance(
            new.node, FunctionNode | ast.Lambda
        ):
            return
        if old.name != new.name and not (old.nameless and new.nameless):
            raise ProofFailed(f"{old.name} is now {new.name}, and others can see that name")
        names = zip(_keyword_names(old.node.args), _keyword_names(new.node.args), strict=True)
        changed = {name for was, now in names if was != now for name in (was, now) if name}
        if changed and isinstance(new.node, FunctionNode):
            self._require_positional(new.node, changed)
        elif changed and not (old.eager and new.eager):
            raise ProofFailed(f"a keyword call could reach a renamed parameter on line {new.node.lineno}")

    def _note(self, old: Graph, new: Graph) -> None:
        before = [variable.name for variable in old.variables]
        after = [variable.name for variable in new.variables]
        if not new.inlines and len(before) == len(after):
            went = [name for name in before if name not in after]
            came = [name for name in after if name not in before]
            for was, now in zip(went, came, strict=False):
                self.notes[f"rename of {was} to {now} in {new.name}"] = None


def _keyword_names(arguments: ast.arguments) -> list[str | None]:
    """For each parameter, the keyword that reaches it."""
    named = [*arguments.args, *arguments.kwonlyargs]
    return [parameter.arg if parameter in named else None for parameter in parameters(arguments)]


def _advance(step: Step, known: ValueNumbering) -> Step:
    """Take the steps that no one can see."""
    for _ in range(MAX_STEPS):
        following = step.next
        if step.kind is Kind.COPY:
            known.assign(step.outputs[0], known.of(step.inputs[0]))
        elif step.kind is Kind.FRESH:
            for variable in step.outputs:
                if any(variable in pair for pair in known.captured):
                    raise ProofFailed(f"a closure keeps {variable.name} from an earlier call")
                known.assign(variable, UNBOUND)
        elif step.kind is Kind.TEST:
            token = known.of(step.inputs[0])
            if not isinstance(token, Constant) or token.truth is None:
                return step
            following = step.next if token.truth else step.other
        elif step.kind is Kind.ACT or (step.kind is Kind.READ and step.inputs[0] in known.unsure):
            return step
        assert following is not None
        step = following
    raise ProofFailed(f"line {step.line} loops for ever")


def _require_match(old: Step, new: Step, known: ValueNumbering, graph: Graph) -> None:
    where = f"line {new.line}" if new.line else graph.name
    if _shape(old) != _shape(new):
        for step in (new, old):
            if step.kind is Kind.READ and step.inputs[0] in known.unsure:
                raise ProofFailed(f"{getattr(step.inputs[0], 'name', '')} may be unbound near {where}")
        raise ProofFailed(f"{where} does something other than before")
    if not all(map(known.same, old.inputs, new.inputs)):
        raise OtherValues(f"{where} may work on other values than before")
    if stale := sorted(now.name for was, now in known.captured if not known.same(was, now)):
        raise OtherValues(f"a closure may see another value of {stale[0]} than before")


def _shape(step: Step) -> object:
    ways_out = (bool(step.next), bool(step.other), bool(step.error))
    return step.kind, step.label, len(step.inputs), len(step.outputs), ways_out, step.suspends


def _pair_up(old: Graph, new: Graph, known: ValueNumbering) -> frozenset[Pair]:
    """Give each captured variable a partner of equal value, by name where that can be done."""
    pairs = {(was, now) for was in old.free for now in new.free if was.name == now.name}
    pairs = {pair for pair in pairs if known.same(*pair)}
    paired = {variable for pair in pairs for variable in pair}
    left = [variable for variable in new.free if variable not in paired]
    for was in old.free:
        if was in paired:
            continue
        partner = next((variable for variable in left if known.same(was, variable)), None)
        if partner is None:
            raise OtherValues(f"a closure in {new.name} may see another value of {was.name} than before")
        left.remove(partner)
        pairs.add((was, partner))
    if left:
        raise ProofFailed(f"a closure in {new.name} now keeps {left[0].name}")
    return frozenset(pairs)
