"""Blocks that are worth a function of their own, best first.

A block is a paragraph, which its author already saw as one thing, or else all the statements that make one value.
A poor step costs more than a missed one, since a person has to read it.
"""

import ast
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import accumulate, takewhile

from gatekeeper.drafters.blocks.dataflow import Dataflow, Flow, Suite
from gatekeeper.drafters.blocks.effects import Effects, effects_of
from gatekeeper.languages.python.functions import Function, FunctionNode, decisions
from gatekeeper.languages.python.syntax.nodes import TypeAlias

# Lengths are in lines of code, without blank lines, comments and the docstring.
LONG_FUNCTION = 25  # a shorter one can be read at a glance
SHORTEST_BLOCK = 6  # a call and a `def` would save nothing on fewer
LONGEST_BLOCK = 300  # only a list of declarations, such as a parser's options, gets near it
SHORTEST_REST = 5  # keeps the old function from becoming a wrapper
# These keep the new function from being as tangled as the old, and the survey of a long one quick.
MOST_DECISIONS = 10
MOST_VARIABLES = 12
MOST_STATEMENTS = 80
MOST_PARAGRAPHS = 4  # unless they fill an object
MOST_INPUTS = 4
MOST_OUTPUTS = 2
LOWEST_SCORE = 23  # below it, a short block with several parameters leaves a function of middling length
_TIED_TO_FRAME = (ast.Return, ast.Yield, ast.YieldFrom, ast.Await, ast.AsyncFor, ast.AsyncWith)
_BINDS_A_NAME = (FunctionNode, ast.ClassDef, ast.Global, ast.Nonlocal, TypeAlias)
_FRAME_READERS = frozenset(("locals", "vars", "eval", "exec", "super", "__class__"))


@dataclass(frozen=True)
class Candidate:
    function: Function
    statements: tuple[ast.stmt, ...]
    heading: tuple[str, ...]  # the comment above it, by lines, without the hashes
    inputs: tuple[str, ...]  # without the receiver
    outputs: tuple[str, ...]
    receiver: str | None  # `self` or `cls`, if the block uses it
    effects: Effects  # those that are seen outside it
    makes_one_value: bool  # each statement serves the only output
    is_titled: bool  # it has a heading, and no later comment shares the block with that
    length: int
    score: float = 0

    @property
    def first(self) -> int:
        return self.statements[0].lineno

    @property
    def last(self) -> int:
        return self.statements[-1].end_lineno or self.first

    @property
    def key(self) -> tuple[str, ...]:
        """The same block has the same key after other steps have moved its lines."""
        return self.function.name, *map(ast.dump, self.statements)

    def overlaps(self, other: "Candidate") -> bool:
        return self.first <= other.last and other.first <= self.last


def candidates(lines: Sequence[str], functions: Sequence[Function], shortest: int) -> list[Candidate]:
    """From the functions that have at least `shortest` lines of code."""
    code = list(accumulate((line.lstrip()[:1] not in ("", "#") for line in lines), initial=0))
    found: list[Candidate] = []
    for function in functions:
        if function.body and code[function.last] - code[function.body[0].lineno - 1] >= shortest:
            found += _Survey(lines, code, function).blocks()
    return sorted(found, key=lambda candidate: -candidate.score)


def receiver_of(function: Function) -> str | None:
    """The first parameter of a method that is not static."""
    node = function.node
    parameters = [*node.args.posonlyargs, *node.args.args]
    is_static = any(getattr(each, "id", "") == "staticmethod" for each in node.decorator_list)
    return parameters[0].arg if "." in function.name and parameters and not is_static else None


@dataclass
class _Run:
    """Some statements of a suite, summed up as they are added."""

    start: int
    stop: int
    flow: Flow = field(default_factory=Flow)
    effects: Effects = field(default_factory=Effects)
    decisions: int = 0
    paragraphs: int = 0
    comments: int = 0  # between its statements


class _Survey:
    """Finds the runs of statements in one function that can move out, and weighs them."""

    def __init__(self, lines: Sequence[str], code: Sequence[int], function: Function) -> None:
        """`code` counts the lines of code up to each line."""
        self.lines = lines
        self.code = code
        self.function = function
        self.length = self._length(function.body[0], function.body[-1])
        self.flows = Dataflow(function.body)
        self.receiver = receiver_of(function)
        self.shared: set[str] = set()  # declared `global`
        self.definitions: set[str] = set()  # modules and functions, which make odd arguments
        # The variables, in the order in which a reader meets them.
        self.order: dict[str, tuple[int, int]] = {}
        for node in ast.walk(function.node):
            if isinstance(node, ast.Global | ast.Nonlocal):
                self.shared.update(node.names)
            elif isinstance(node, ast.Import | ast.ImportFrom | FunctionNode) and node is not function.node:
                self.definitions |= self.flows.of_one(node).binds
            elif isinstance(node, ast.arg | ast.Name):
                name = node.arg if isinstance(node, ast.arg) else node.id
                at = node.lineno, node.col_offset
                self.order[name] = min(at, self.order.get(name, at))
        parameters = {node.arg for node in ast.walk(function.node.args) if isinstance(node, ast.arg)}
        self.variables = frozenset(parameters | self.flows.of(function.body).binds) - self.shared
        self._effects_of = cache(partial(effects_of, variables=self.variables))
        self._changes = cache(
            lambda statement: self.flows.of_one(statement).binds | self._effects_of(statement).alters
        )
        self._decisions_of = cache(lambda statement: decisions([statement]))

    def blocks(self) -> Iterator[Candidate]:
        for suite in self.flows.suites():
            movable = [self._is_movable(each) for each in suite.statements]
            for start in range(len(movable)):
                yield from self._blocks_from(suite, movable, start)

    def _blocks_from(self, suite: Suite, movable: Sequence[bool], start: int) -> Iterator[Candidate]:
        run = _Run(start, start)
        for statement in suite.statements[start : start + MOST_STATEMENTS]:
            length = self._length(suite.statements[start], statement)
            if not movable[run.stop] or length > min(LONGEST_BLOCK, self.length - SHORTEST_REST):
                return
            run.flow = run.flow.then(self.flows.of_one(statement))
            run.effects |= self._effects_of(statement)
            run.decisions += self._decisions_of(statement)
            run.paragraphs += run.stop == start or self._opens_paragraph(suite, run.stop)
            run.comments += run.stop > start and self._follows_a_comment(suite, run.stop)
            run.stop += 1
            needs_too_much = len(run.flow.needs & self.variables) > MOST_INPUTS + 1
            if needs_too_much or run.decisions > MOST_DECISIONS or len(run.flow.binds) > MOST_VARIABLES:
                return
            if run.paragraphs > MOST_PARAGRAPHS and not run.effects.alters:
                return
            if length >= SHORTEST_BLOCK and (block := self._block(suite, run)):
                yield block

    def _length(self, first: ast.stmt, last: ast.stmt) -> int:
        return self.code[last.end_lineno or 0] - self.code[first.lineno - 1]

    def _is_movable(self, statement: ast.stmt) -> bool:
        flow = self.flows.of_one(statement)
        if flow.jumps or flow.leaves or flow.binds & self.shared:
            return False
        end = statement.end_lineno or 0
        line = self.lines[statement.lineno - 1].encode(errors="replace")  # the tree's columns count bytes
        last = self.lines[end - 1].encode(errors="replace")
        following = "".join(self.lines[end : end + 1])
        if following.lstrip().startswith("#") and following.index("#") > statement.col_offset:
            return False  # a comment at the end of its body would be left behind
        shares_a_line = (
            line[: statement.col_offset].strip() or last[statement.end_col_offset :].strip()[:1] == b";"
        )
        if shares_a_line or re.match(rb"\s*elif\b", line):
            return False
        return self._length(statement, statement) <= LONGEST_BLOCK and not any(
            map(_is_tied, ast.walk(statement))
        )

    def _block(self, suite: Suite, run: _Run) -> Candidate | None:
        start, stop, flow = run.start, run.stop, run.flow
        outputs = flow.binds & suite.live[stop - 1]
        inputs = ((flow.needs & self.variables) | (outputs - flow.sets)) - {self.receiver}
        if len(inputs) > MOST_INPUTS or len(outputs) > MOST_OUTPUTS or self.definitions & (inputs | outputs):
            return None
        block = tuple(suite.statements[start:stop])
        closes = self._opens_paragraph(suite, stop)
        is_set_apart = closes and self._opens_paragraph(suite, start)
        if not is_set_apart and not self._is_whole_value(suite, run, inputs, outputs):
            return None
        heading = self._heading(block[0])
        if not closes or re.search(r"\b(above|below)\b", " ".join(heading)):
            heading = ()  # it speaks of other code too, so it stays with the call
        effects = replace(run.effects, alters=run.effects.alters - run.effects.makes)
        is_quiet = not (effects.alters - outputs or effects.prints or effects.calls)
        makes_one_value = len(outputs) == 1 and is_quiet and self._all_serve(block, flow.binds, outputs)
        if not (makes_one_value or (is_set_apart and run.paragraphs == 1)):
            return None
        candidate = Candidate(
            self.function,
            block,
            heading,
            self._sorted(inputs),
            self._sorted(outputs),
            self.receiver if self.receiver in flow.needs else None,
            effects,
            makes_one_value,
            is_titled=bool(heading) and (run.paragraphs == 1 or (makes_one_value and not run.comments)),
            length=self._length(block[0], block[-1]),
        )
        return replace(candidate, score=self._score(candidate, suite))

    def _sorted(self, names: frozenset[str]) -> tuple[str, ...]:
        return tuple(sorted(names, key=lambda name: (self.order.get(name, (0, 0)), name)))

    def _opens_paragraph(self, suite: Suite, at: int) -> bool:
        if at in (0, len(suite.statements)):
            return True
        return suite.statements[at].lineno - (suite.statements[at - 1].end_lineno or 0) > 1

    def _follows_a_comment(self, suite: Suite, at: int) -> bool:
        return any(
            map(str.strip, self.lines[suite.statements[at - 1].end_lineno : suite.statements[at].lineno - 1])
        )

    def _heading(self, statement: ast.stmt) -> tuple[str, ...]:
        above = (
            self.lines[at].strip() for at in range(statement.lineno - 2, self.function.node.lineno - 1, -1)
        )
        comments = list(takewhile(lambda line: line.startswith("#"), above))
        return tuple(line.lstrip("#").strip() for line in reversed(comments))

    def _is_whole_value(
        self, suite: Suite, run: _Run, inputs: frozenset[str], outputs: frozenset[str]
    ) -> bool:
        """Whether the statements on either side have no part in making the only output."""
        start, stop = run.start, run.stop
        if len(outputs) != 1 or outputs & inputs:
            return False
        statements = suite.statements
        if stop < len(statements) and outputs & self._changes(statements[stop]):
            return False
        if not outputs & self._changes(statements[stop - 1]):
            return False
        if self._opens_paragraph(suite, start):
            return True
        only_for_this = (self._changes(statements[start - 1]) & inputs) - suite.live[stop - 1]
        return not only_for_this and not self._heading(statements[start - 1])

    def _all_serve(self, block: Sequence[ast.stmt], own: frozenset[str], outputs: frozenset[str]) -> bool:
        wanted = outputs
        for statement in reversed(block):
            needs = self.flows.of_one(statement).needs
            changes = self._changes(statement)
            if changes & wanted:
                wanted |= needs
            elif changes & needs:  # it fills a part, such as a parser's group, under a name of its own
                wanted |= needs & own
            elif not needs & wanted or statement in (block[0], block[-1]):  # it does not even check the value
                return False
        return True

    def _score(self, block: Candidate, suite: Suite) -> float:
        return (
            4 * math.log2(min(block.length, 40))
            + 2 * math.log2(min(self.length, 150))
            + 3 * bool(block.heading)
            + 3 * block.makes_one_value
            - 1.5 * len(block.inputs)
            - 4 * (len(block.outputs) > 1)
            - 4 * len(set(block.inputs) & {*block.outputs, *block.effects.alters})
            - min(suite.depth, 2)
        )


def _is_tied(node: ast.AST) -> bool:
    if isinstance(node, ast.Name):
        return node.id in _FRAME_READERS or isinstance(node.ctx, ast.Del)
    return isinstance(node, (*_TIED_TO_FRAME, *_BINDS_A_NAME))
