"""What a Python file does with the exit statuses of the scripts that it starts."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gatekeeper.toolchain.callgraph import heuristics
from gatekeeper.toolchain.callgraph.facts import STATUSES, SUCCEEDS, Arm, ExitStatusCheck, compared, mirrored
from gatekeeper.toolchain.callgraph.python.values import Values

_OPERATORS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_GIVE_A_STATUS = ("subprocess.call", "os.system")
EXITS = ("sys.exit", "exit", "quit", "SystemExit", "os._exit")


def handlings(values: Values) -> Iterator[ExitStatusCheck]:
    uses: dict[ast.Call, list[ast.expr]] = defaultdict(list)
    for node in values.nodes:
        if isinstance(node, ast.expr) and not isinstance(getattr(node, "ctx", None), ast.Store):
            for call in set(_statuses_in(node, values)):
                uses[call].append(node)
    for call, found in uses.items():
        if (start := values.start(call)).targets and not start.computed:
            handling = _Reader(values, call, found).handling(start.targets[-1:])
            yield replace(handling, copied=start.way == "installed")


def _statuses_in(node: ast.AST, values: Values, depth: int = 3) -> Iterator[ast.Call]:
    """The calls whose exit status an expression is."""
    match node:
        case ast.Attribute(value=result, attr="returncode") | ast.Call(func=ast.Attribute(result, "wait")):
            yield from values.launches(result)
            yield from _raisers(result, values)
        case ast.Call() if values.dotted(node.func) in _GIVE_A_STATUS:
            yield node
        case ast.Call() if depth and (function := values.function(node)) and values.command(node):
            returned = (n.value for n in ast.walk(function) if isinstance(n, ast.Return) and n.value)
            if any(any(_statuses_in(value, values, depth - 1)) for value in returned):
                yield node
        case ast.Name() if depth:
            for value in values.meanings(node, {}):
                yield from _statuses_in(value, values, depth - 1)


def _raisers(error: ast.expr, values: Values) -> Iterator[ast.Call]:
    """The calls behind the `error` of `except CalledProcessError as error`."""
    for handler in values.above(error):
        if isinstance(handler, ast.ExceptHandler) and handler.name == values.dotted(error):
            tried = (n for line in getattr(values.parent[handler], "body", []) for n in ast.walk(line))
            yield from (node for node in tried if isinstance(node, ast.Call) and values.command(node))


class _Reader:
    def __init__(self, values: Values, call: ast.Call, uses: Sequence[ast.expr]) -> None:
        self._values, self._call, self._uses = values, call, set(uses)
        self._understood = True

    def handling(self, callees: tuple[str, ...]) -> ExitStatusCheck:
        by_use = {use: self._decision(use) for use in self._uses}
        decisions = sorted({node for node in by_use.values() if node}, key=lambda node: node.lineno)
        arms = tuple(arm for node in decisions for arm in self._arms(node))
        free = (use for use in by_use if not any(node in decisions for node in self._values.above(use)))
        passed_on = any(map(self._passes_on, free)) or self._is_checked()
        return ExitStatusCheck(callees, arms, passed_on or not self._understood)

    def _passes_on(self, use: ast.expr) -> bool:
        holder = self._values.parent[use]
        if isinstance(holder, ast.Assign):
            return not isinstance(holder.targets[0], ast.Name)
        is_shown = isinstance(holder, ast.Call) and self._values.dotted(holder.func) == "print"
        return not (is_shown or isinstance(holder, ast.FormattedValue | ast.Expr))

    def _is_checked(self) -> bool:
        checks = (
            n for n in self._values.nodes if isinstance(n, ast.Attribute) and n.attr == "check_returncode"
        )
        return any(self._call in self._values.launches(check.value) for check in checks)

    def _decision(self, use: ast.expr) -> ast.If | ast.IfExp | ast.Match | ast.Return | None:
        inner: ast.AST = use
        for node in self._values.above(use):
            if isinstance(node, ast.If | ast.IfExp) and node.test is inner:
                while isinstance(outer := self._values.parent[node], ast.If) and outer.orelse == [node]:
                    node = outer
                return node
            if isinstance(node, ast.Match) or (isinstance(node, ast.Return) and inner is not use):
                return node
            if not isinstance(node, ast.Compare | ast.BoolOp | ast.UnaryOp):
                break
            inner = node
        return None

    def _arms(self, node: ast.If | ast.IfExp | ast.Match | ast.Return) -> Iterator[Arm]:
        if isinstance(node, ast.Return):  # a yes or no: one that a crash shares with success hides it
            statuses = self._true_for(node.value) if node.value else None
            self._understood &= statuses is not None
            for side in (statuses, STATUSES - statuses) if statuses else ():
                yield Arm(node.lineno, side, 0 not in side)
            return
        left = STATUSES
        for line, statuses, body in self._ways(node):
            if statuses is None:
                self._understood = False
                return
            yield Arm(line, statuses & left, self._fails(body), tuple(_deeds(body)))
            left -= statuses
        if left and isinstance(node, ast.stmt):
            block = self._values.block(node)
            following = block[block.index(node) + 1 :]
            plain = next((at for at, n in enumerate(following) if hasattr(n, "body")), len(following))
            yield Arm(node.lineno, left, any(self._stops(n) for s in following[:plain] for n in ast.walk(s)))

    def _ways(self, node: ast.AST) -> Iterator[tuple[int, frozenset[int] | None, Sequence[ast.AST]]]:
        if isinstance(node, ast.Match):
            yield from (
                (c.pattern.lineno, None if c.guard else self._taken_by(c.pattern), c.body) for c in node.cases
            )
        elif isinstance(node, ast.IfExp):
            yield node.lineno, self._true_for(node.test), [node.body]
            yield node.lineno, STATUSES, [node.orelse]
        elif isinstance(node, ast.If):
            if not self._uses.isdisjoint(ast.walk(node.test)):
                yield node.lineno, self._true_for(node.test), node.body
            if len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If):
                yield from self._ways(node.orelse[0])
            elif node.orelse:
                yield node.orelse[0].lineno, STATUSES, node.orelse

    def _taken_by(self, pattern: ast.pattern) -> frozenset[int] | None:
        if isinstance(pattern, ast.MatchOr):
            return self._numbers(
                [each.value for each in pattern.patterns if isinstance(each, ast.MatchValue)]
            )
        return self._numbers([pattern.value]) if isinstance(pattern, ast.MatchValue) else STATUSES

    def _numbers(self, nodes: Sequence[ast.AST]) -> frozenset[int] | None:
        texts = [text for node in nodes for text in self._values.word(node)]
        return frozenset(map(int, texts)) if all(map(str.isdecimal, texts)) else None

    def _true_for(self, test: ast.expr) -> frozenset[int] | None:
        match test:
            case _ if test in self._uses:
                return STATUSES - {0}
            case ast.UnaryOp(op=ast.Not(), operand=inner):
                return None if (statuses := self._true_for(inner)) is None else STATUSES - statuses
            case ast.BoolOp(op=joint, values=tests):
                known = [statuses for each in tests if (statuses := self._true_for(each)) is not None]
                if len(known) == len(tests):
                    return (
                        STATUSES.intersection(*known)
                        if isinstance(joint, ast.And)
                        else frozenset().union(*known)
                    )
            case ast.Compare(left=left, ops=[ast.In() | ast.NotIn() as how], comparators=[group]) if (
                left in self._uses
            ):
                literal = next(self._values.meanings(group, {}), group)
                numbers = self._numbers(getattr(literal, "elts", [literal]))
                return numbers if numbers is None or isinstance(how, ast.In) else STATUSES - numbers
            case ast.Compare(left=left, ops=[comparison], comparators=[right]):
                operator = _OPERATORS.get(type(comparison), "")
                for ours, other, sign in ((left, right, operator), (right, left, mirrored(operator))):
                    if ours in self._uses and (numbers := self._numbers([other])):
                        return compared(sign, min(numbers))
        return None

    def _fails(self, body: Sequence[ast.AST]) -> bool:
        said = " ".join(map(ast.unparse, body))
        inner = [node for statement in body for node in ast.walk(statement)]
        reports = any(
            node in self._uses and not self._decision(node) for node in inner if isinstance(node, ast.expr)
        )
        return (
            bool(heuristics.FAILURE.search(said))
            or "stderr" in said
            or reports
            or any(map(self._stops, inner))
        )

    def _stops(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Call):
            if (name := self._values.dotted(node.func)) in EXITS:
                return [self._values.word(each) for each in node.args] not in ([], [("0",)])
            return bool(heuristics.STOPS.search(name))
        if isinstance(node, ast.Return) and node.value:
            return any(text.isdecimal() and text != "0" for text in self._values.word(node.value))
        return isinstance(node, ast.Raise) and "SystemExit" not in ast.unparse(node)


def _deeds(body: Sequence[ast.AST]) -> Iterator[str]:
    for said in map(ast.unparse, body):
        if re.fullmatch(r"return 0|(sys\.)?exit\(0\)", said):
            yield SUCCEEDS
        elif not re.match(r"pass$|print\(", said):
            yield said
