"""What a shell script does with the exit statuses of the scripts that it calls."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from tree_sitter import Node

from gatekeeper.languages.shell import syntax
from gatekeeper.languages.shell.syntax import above, arguments, below, holds, line, name_of, parts, text
from gatekeeper.toolchain.callgraph import heuristics
from gatekeeper.toolchain.callgraph.facts import STATUSES, SUCCEEDS, Arm, ExitStatusCheck, compared, mirrored
from gatekeeper.toolchain.callgraph.shell.values import Values

_OPERATORS = {"-eq": "==", "=": "==", "-ne": "!=", "-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">="}
_IDLE = (":", "echo", "printf", "true")
_BLOCKS = ("program", "compound_statement", "do_group", "subshell", "case_item", "else_clause")


def handlings(root: Node, values: Values) -> Iterator[ExitStatusCheck]:
    for node in below(root, "simple_expansion", "expansion"):
        if syntax.variable(node) != "?" or not (command := _command_before(node)):
            continue
        start = values.start(command)
        if not start.targets or start.computed or _ends_the_script(command, values):
            continue
        uses = [node]
        if kept := next(above(node, "variable_assignment"), None):
            name = name_of(kept)
            named = (n for n in below(root, "variable_name", "word") if text(n) == name and n.parent)
            uses = [n for n in named if _is_read(n) and kept in values.setters(name, n)]
        handling = _Reader(values, uses).handling(start.targets)
        yield replace(handling, loads=name_of(command) in (".", "source"), copied=start.way == "installed")


def _ends_the_script(command: Node, values: Values) -> bool:
    """Whether `set -e` lets no failure of the command get as far as a test of its status."""
    guards = ("list", "pipeline", "negated_command", "function_definition", "declaration_command")
    tests = above(command, "if_statement", "elif_clause", "while_statement")
    if any(above(command, *guards)) or any(holds(c, command) for n in tests for c in syntax.branches(n)[0]):
        return False
    earlier = (text(c) for c in values.commands if name_of(c) == "set" and c.end_byte <= command.start_byte)
    switches = re.findall(r" ([-+])(?:[a-z]*e|[a-z]*o errexit)", " ".join(earlier))
    return switches[-1:] == ["-"]


def _is_read(name: Node) -> bool:
    kind = name.parent.type if name.parent else ""
    return kind.endswith("expansion") or kind == "binary_expression"


def _command_before(use: Node) -> Node | None:
    """The command whose status `$?` holds."""
    for node in above(use):
        parent = node.parent
        if not parent or parent.type not in (*_BLOCKS, "list", "if_statement", "elif_clause"):
            continue
        earlier = [each for each in parts(parent) if each.end_byte <= node.start_byte]
        if node.type in ("else_clause", "elif_clause"):
            earlier = syntax.branches(earlier[-1] if earlier[-1].type == "elif_clause" else parent)[0]
        while earlier:
            last = earlier[-1]
            if last.type == "command":
                return last
            if last.type == "redirected_statement":
                earlier = parts(last)[:1]
            elif last.type in ("variable_assignment", "command_substitution", "string", "pipeline", "list"):
                earlier = parts(last)
            else:
                return None
    return None


class _Reader:
    def __init__(self, values: Values, uses: Sequence[Node]) -> None:
        self._values, self._uses = values, uses
        self._understood = True

    def handling(self, callees: tuple[str, ...]) -> ExitStatusCheck:
        decisions = {node.id: node for use in self._uses if (node := _decision(use))}
        arms = tuple(arm for node in decisions.values() for arm in self._arms(node))
        commands = (next(above(use, "command"), None) for use in self._uses if not _decision(use))
        passed_on = any(not c or name_of(c) not in ("echo", "printf") for c in commands if self._is_free(c))
        return ExitStatusCheck(callees, arms, passed_on or not self._understood)

    def _is_free(self, command: Node | None) -> bool:
        """Whether it runs whatever the status is. One within an arm speaks for that arm alone."""
        decisions = [node for use in self._uses if (node := _decision(use))]
        return not command or not any(holds(node, command) for node in decisions)

    def _arms(self, node: Node) -> Iterator[Arm]:
        left = STATUSES
        for place, statuses, body in self._ways(node):
            if statuses is None:
                self._understood = False
                return
            yield Arm(line(place), statuses & left, self._fails(body), tuple(_deeds(body)))
            left -= statuses
        if left:
            # A test that stands alone makes its own status the failure.
            is_bare = not node.type.endswith("_statement") or text(node).startswith("((")
            is_bare &= self._true_for(node) is not None
            yield Arm(line(node), left, is_bare or any(map(self._stops, _following(node))))

    def _ways(self, node: Node) -> Iterator[tuple[Node, frozenset[int] | None, list[Node]]]:
        if node.type == "case_statement":
            for item in (each for each in parts(node) if each.type == "case_item"):
                patterns = item.children_by_field_name("value")
                globs = [self._values.number(pattern)[0] for pattern in patterns]
                taken = frozenset(n for n in STATUSES if any(fnmatchcase(str(n), glob) for glob in globs))
                yield item, taken or None, [each for each in parts(item) if each not in patterns]
        elif node.type in ("if_statement", "while_statement"):
            for clause in (node, *(each for each in parts(node) if each.type == "elif_clause")):
                condition, body = syntax.branches(clause)
                if condition and any(holds(condition[-1], use) for use in self._uses):
                    yield clause, self._true_for(condition[-1]), body
            yield from ((n, STATUSES, parts(n)) for n in parts(node) if n.type == "else_clause")
        elif node.type == "list" and self._true_for(node) is None:
            test, then = parts(node)[0], parts(node)[-1]
            is_and = any(child.type == "&&" for child in node.children)
            if not is_and and test.type == "list" and self._true_for(test) is None:  # test && a || b
                yield from self._ways(test)
                yield node, STATUSES, [then]
            else:
                statuses = self._true_for(test)
                yield node, statuses if is_and or statuses is None else STATUSES - statuses, [then]
        else:
            yield node, self._true_for(node), []

    def _true_for(self, node: Node) -> frozenset[int] | None:
        inner, marks = parts(node), {text(child) for child in node.children}
        if node.type == "list" or (node.type == "binary_expression" and marks & {"&&", "||", "-a", "-o"}):
            if node.type == "list" and "||" in marks and node.end_byte > inner[0].end_byte:
                first_use = min(use.start_byte for use in self._uses)
                if inner[0].end_byte <= first_use:  # the call itself, as in `call || [ $? = 2 ]`
                    return None if (rest := self._true_for(inner[-1])) is None else rest | {0}
            a, b = self._true_for(inner[0]), self._true_for(inner[-1])
            if a is None or b is None:
                return None
            return a & b if marks & {"&&", "-a"} else a | b
        for left, operator, (right, *_) in syntax.comparisons(node):
            # The grammar reads `a -o x -lt 0` as `(a -o x) -lt 0`.
            for first, joint, (last, *_) in syntax.comparisons(left):
                if joint in ("-a", "-o"):
                    a, b = self._true_for(first), self._compared(last, operator, right)
                    if a is None or b is None:
                        return None
                    return a & b if joint == "-a" else a | b
            if (statuses := self._compared(left, operator, right)) is not None:
                return statuses
        if node.type != "command" and len(inner) == 1 and (statuses := self._true_for(inner[0])) is not None:
            return STATUSES - statuses if "!" in marks else statuses
        return None

    def _compared(self, left: Node, operator: str, right: Node) -> frozenset[int] | None:
        operator = _OPERATORS.get(operator, operator)
        for ours, other, how in ((left, right, operator), (right, left, mirrored(operator))):
            number = self._values.number(other)[0]
            if number.isdecimal() and any(holds(ours, use) for use in self._uses):
                return compared(how, int(number))
        return None

    def _fails(self, body: Sequence[Node]) -> bool:
        said = " ".join(map(text, body))
        return (
            bool(heuristics.FAILURE.search(said) or re.search(r">\s*&2|/dev/stderr", said))
            or any(self._stops(command) for node in body for command in below(node, "command"))
            or any(holds(node, use) and not _decision(use) for node in body for use in self._uses)
        )

    def _stops(self, command: Node) -> bool:
        if name_of(command) in ("exit", "return"):
            return [self._values.number(word) for word in arguments(command)] not in ([], [("0",)])
        return name_of(command) == "false" or bool(heuristics.STOPS.search(name_of(command)))


def _decision(use: Node) -> Node | None:
    """The statement in which `use` decides what runs."""
    test: Node | None = None
    for node in above(use):
        if node.type == "case_statement" and not test:
            return node
        if node.type in ("if_statement", "elif_clause", "while_statement") and test:
            is_condition = any(holds(each, use) for each in syntax.branches(node)[0])
            if not is_condition:
                return test
            return node.parent if node.type == "elif_clause" else node
        is_test = node.type == "test_command" or text(node).startswith("((") or name_of(node) == "test"
        if is_test or (test and node.type in ("list", "negated_command")):
            test = node
        elif node.type in (*_BLOCKS, "command", "variable_assignment"):
            return test
    return None


def _following(node: Node) -> Iterator[Node]:
    """The plain commands that run next, when a decision has let a status through."""
    while (after := node.next_named_sibling) and after.type not in ("else_clause", "elif_clause"):
        node = after
        command = parts(node)[0] if node.type == "redirected_statement" else node
        if command.type == "command":
            yield command
        elif command.type not in ("comment", "variable_assignment", "declaration_command"):
            return


def _deeds(body: Sequence[Node]) -> Iterator[str]:
    for node in body:
        if node.type == "compound_statement":
            yield from _deeds(parts(node))
        elif re.fullmatch(r"(exit|return) +0", text(node)):
            yield SUCCEEDS
        elif node.type != "command" or name_of(node) not in _IDLE:
            yield text(node)
