"""Blocks that are worth a function of their own, best first.

The data flow here is rough, and only ranks. rope works out the real one, and the gate judges rope.
"""

import ast
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gatekeeper.languages.python.functions import Function, FunctionNode, decisions, walk
from gatekeeper.languages.python.syntax.nodes import TypeAlias, unparse

SHORTEST_FUNCTION = 8  # lines; splitting a shorter one makes it harder to read
SHORT_ENOUGH = 15  # a function below this is split only if it is the longest there is
SHORTEST_BLOCK = 3  # lines; a call would save nothing on fewer
LONGEST_BLOCK = 45  # keeps the new function from being too long itself
MOST_INPUTS = 6  # prevents a long list of parameters
MOST_OUTPUTS = 3  # prevents a long tuple as the result
_TIED_TO_FRAME = (ast.Yield, ast.YieldFrom, ast.Await, ast.AsyncFor, ast.AsyncWith, ast.Global, ast.Nonlocal)
_BINDS_A_NAME = (FunctionNode, ast.ClassDef, ast.Import, ast.ImportFrom, TypeAlias)
_FRAME_READERS = frozenset(("locals", "vars", "eval", "exec", "super"))


@dataclass(frozen=True)
class Candidate:
    function: Function
    parent: ast.AST  # what holds the block: the function, a loop, a branch
    statements: tuple[ast.stmt, ...]
    outputs: tuple[str, ...]
    score: float

    @property
    def first(self) -> int:
        return self.statements[0].lineno

    @property
    def last(self) -> int:
        return self.statements[-1].end_lineno or self.first

    @property
    def key(self) -> tuple[str, ...]:
        """The same block has the same key after other steps have moved its lines."""
        return self.function.name, *map(unparse, self.statements)

    def overlaps(self, other: "Candidate") -> bool:
        return self.first <= other.last and other.first <= self.last


def candidates(
    lines: Sequence[str], functions: Sequence[Function], reached: frozenset[int] | None
) -> list[Candidate]:
    """Where `reached` is known, only blocks that a scenario enters."""
    longest = max((function.length for function in functions), default=0)
    found = [
        candidate
        for function in functions
        if function.length >= max(SHORTEST_FUNCTION, min(SHORT_ENOUGH, longest))
        for candidate in _Survey(lines, function, reached).blocks()
    ]
    return sorted(found, key=lambda candidate: -candidate.score)


class _Survey:
    """Finds the runs of statements in one function that can move out, and what each would take and return.

    It goes by line numbers and not by control flow. That is enough to rank them, and the gate judges the edit.
    """

    def __init__(self, lines: Sequence[str], function: Function, reached: frozenset[int] | None) -> None:
        self.lines = lines
        self.function = function
        self.reached = reached
        self.statements = sum(isinstance(node, ast.stmt) for node in walk(function.body))
        self.first_bound = {node.arg: 0 for node in ast.walk(function.node.args) if isinstance(node, ast.arg)}
        self.uses: dict[str, list[tuple[int, bool]]] = defaultdict(list)  # (line, whether it overwrites)
        updated = {node.target for node in walk(function.body) if isinstance(node, ast.AugAssign)}
        for name in sorted(_names(function.body), key=lambda name: name.lineno):
            if isinstance(name.ctx, ast.Store):
                self.first_bound.setdefault(name.id, name.lineno)
            self.uses[name.id].append((name.lineno, isinstance(name.ctx, ast.Store) and name not in updated))

    def _is_read_after(self, name: str, line: int) -> bool:
        _, overwrites = min((use for use in self.uses[name] if use[0] > line), default=(0, True))
        return not overwrites

    def blocks(self) -> Iterator[Candidate]:
        for parent, suite in _suites(self.function.node, self.function.body):
            movable = [_is_movable(statement) for statement in suite]
            for start, opening in enumerate(suite):
                if not self._starts_a_line(opening) or not (
                    self.reached is None or opening.lineno in self.reached
                ):
                    continue
                for stop in range(start, len(suite)):
                    length = (suite[stop].end_lineno or 0) - opening.lineno + 1
                    if not movable[stop] or length > LONGEST_BLOCK:
                        break
                    if length >= SHORTEST_BLOCK and (
                        candidate := self._weigh(parent, suite, start, stop + 1)
                    ):
                        yield candidate

    def _starts_a_line(self, statement: ast.stmt) -> bool:
        line = self.lines[statement.lineno - 1]
        return not line[: statement.col_offset].strip() and not line.lstrip().startswith("elif")

    def _weigh(self, parent: ast.AST, suite: list[ast.stmt], start: int, stop: int) -> Candidate | None:
        block = suite[start:stop]
        first = block[0].lineno
        last = block[-1].end_lineno or 0
        inside = [node for node in walk(block) if isinstance(node, ast.stmt)]
        returns = [node for node in inside if isinstance(node, ast.Return)]
        if any(node is not block[-1] or not isinstance(node.value, ast.Name | ast.Tuple) for node in returns):
            return None
        names = _names(block)
        inputs = {name.id for name in names if self.first_bound.get(name.id, first) < first} - {"self", "cls"}
        bound = dict.fromkeys(name.id for name in names if isinstance(name.ctx, ast.Store))
        outputs = tuple(name for name in bound if self._is_read_after(name, last))
        if len(inputs) > MOST_INPUTS or len(outputs) > MOST_OUTPUTS:
            return None
        if len(inside) < 2 or self.statements - len(inside) < max(2, self.statements / 4):
            return None
        headings = sum(self.lines[node.lineno - 2].lstrip().startswith("#") for node in block[1:])
        if not decisions(block) and (headings or (len(inside) < 4 and last - first < 8)):
            return None  # a few calls in a row are what an extract leaves behind, and read well as they are
        # A paragraph, or the whole of a branch, is what the author already saw as one thing.
        edges = (start == 0 or self._is_break(first - 1)) + (stop == len(suite) or self._is_break(last + 1))
        unreached = (
            sum(node.lineno not in self.reached for node in inside) / len(inside) if self.reached else 0
        )
        score = (
            min(last - first + 1, 20, self.function.length / 2) / 2
            + min(decisions(block), 6)
            + 3 * edges
            + 4 * math.log2(self.function.length)
            - 8 * headings
            - len(inputs)
            - len(outputs) ** 2
            - 4 * unreached
            - 8 * max(0, len(inside) / self.statements - 0.5)
        )
        return Candidate(self.function, parent, tuple(block), outputs, score)

    def _is_break(self, number: int) -> bool:
        return self.lines[number - 1].lstrip()[:1] in ("", "#")


def _names(statements: Sequence[ast.stmt]) -> list[ast.Name]:
    """Without the variables of comprehensions, which are theirs alone."""
    nodes = list(walk(statements))
    targets = set(walk(node.target for node in nodes if isinstance(node, ast.comprehension)))
    return [node for node in nodes if isinstance(node, ast.Name) and node not in targets]


def _suites(parent: ast.AST, suite: list[ast.stmt]) -> Iterator[tuple[ast.AST, list[ast.stmt]]]:
    yield parent, suite
    for statement in suite:
        if isinstance(statement, FunctionNode | ast.ClassDef):
            continue
        for holder in (statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
            for field in ("body", "orelse", "finalbody"):
                if inner := getattr(holder, field, None):
                    yield from _suites(holder, inner)


def _is_movable(node: ast.AST, in_loop: bool = False) -> bool:
    if isinstance(node, (*_TIED_TO_FRAME, *_BINDS_A_NAME)):
        return False
    if isinstance(node, ast.Name):
        return node.id not in _FRAME_READERS and not isinstance(node.ctx, ast.Del)
    if isinstance(node, ast.Break | ast.Continue):
        return in_loop
    body = node.body if isinstance(node, ast.For | ast.While) else []
    return all(_is_movable(child, in_loop or child in body) for child in ast.iter_child_nodes(node))
