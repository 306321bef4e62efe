"""A script as commands that run or don't, and the branches between them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tree_sitter import Node

from gatekeeper.core.change import Side
from gatekeeper.core.encoding import for_display
from gatekeeper.languages.shell import syntax
from gatekeeper.languages.shell.tokens import tokens_of

_STATEMENTS = frozenset(
    "command variable_assignment variable_assignments declaration_command unset_command test_command "
    "negated_command redirected_statement pipeline list if_statement for_statement c_style_for_statement "
    "while_statement case_statement compound_statement subshell function_definition".split()
)
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_BLOCKS = ("program", "compound_statement", "subshell", "do_group", "else_clause", *_SUBSTITUTIONS)


@dataclass(eq=False)
class Command:
    """A pipeline, the frame of a compound command, or the patterns of one item of a `case`."""

    node: Node  # it may start earlier: the grammar hangs a list's last redirection on the whole list
    start: int
    end: int
    line: int
    after: str  # "&&" or "||" if it follows one
    context: tuple[str, ...]  # the kinds of block around it, within its function
    function: Node | None
    is_condition: bool = False
    tokens: tuple[bytes, ...] = ()  # less those of the commands within it
    inner: list[Command] = field(default_factory=list)

    @property
    def function_name(self) -> str | None:
        return syntax.name_of(self.function) if self.function else None

    @property
    def is_compound(self) -> bool:
        return (
            any(each.context[-1:] != ("substitution",) for each in self.inner)
            or self.node.type == "case_item"
        )

    def own_nodes(self, *types: str) -> Iterator[Node]:
        """The nodes that belong to no command within it."""
        inner = {(each.start, each.end) for each in self.inner}
        waiting = [self.node]
        while waiting:
            node = waiting.pop()
            is_outside = node.end_byte <= self.start or node.start_byte >= self.end
            if is_outside or any(start <= node.start_byte and node.end_byte <= end for start, end in inner):
                continue
            if node.start_byte >= self.start and (not types or node.type in types):
                yield node
            waiting += reversed(node.children)


@dataclass(frozen=True, eq=False)
class Branch:
    """Each time that `entry` runs, at most one of `ways` follows."""

    entry: Command
    deciders: Sequence[Command]
    ways: Sequence[Command]
    can_skip: bool = True


class Script:
    def __init__(self, source: bytes) -> None:
        self.source = source
        self.root = syntax.parse(source)
        self.tokens = tokens_of(self.root, source)
        self.commands: list[Command] = []
        self.branches: list[Branch] = []
        self._visit(self.root, None, (), None)
        self.commands.sort(key=lambda command: command.start)
        self._share_out_tokens()

    def text(self, node: Node) -> bytes:
        return self.source[node.start_byte : node.end_byte]

    def quote(self, command: Command) -> str:
        """Its first line, for a message."""
        line = for_display(self.source[command.start : command.end]).partition("\n")[0].strip()
        return f"`{line[:57]}...`" if len(line) > 60 else f"`{line}`"

    def locate(self, command: Command, side: Side) -> str:
        return f"{self.quote(command)} on line {command.line}{' of the old file' if side is Side.OLD else ''}"

    def _visit(
        self, node: Node, parent: Command | None, context: tuple[str, ...], function: Node | None
    ) -> None:
        statements = [child for child in node.children if child.type in _STATEMENTS]
        if node.type == "function_definition":
            context, function = (), node
        if node.type in ("if_statement", "elif_clause", "while_statement"):
            self._visit_conditional(node, parent, context, function)
        elif node.type == "case_statement" and parent:
            self._visit_case(node, parent, context, function)
        elif node.type in _BLOCKS and self._takes_probes(node, statements):
            if node.type in _SUBSTITUTIONS:
                context += ("substitution",)
            elif node.type not in ("program", "compound_statement"):
                context += (node.type,)
            self._add(statements, parent, context, function)
        elif node.type != "heredoc_body":
            for child in node.named_children:
                if not parent or child.end_byte > parent.start:
                    self._visit(child, parent, context, function)

    def _takes_probes(self, block: Node, statements: Sequence[Node]) -> bool:
        if block.type not in _SUBSTITUTIONS:
            return bool(block.children) and block.children[0].type != "(("
        if block.children[0].type == "`":  # a probe's quotes would need escaping there
            return False
        return len(statements) > 1 or any(len(_operands(each)) > 1 or _is_block(each) for each in statements)

    def _visit_conditional(
        self, node: Node, parent: Command | None, context: tuple[str, ...], function: Node | None
    ) -> None:
        condition, body = syntax.branches(node)
        kind = "while" if node.type == "while_statement" else "if"
        tests = self._add(condition, parent, (*context, kind), function)
        for test in tests:
            test.is_condition = True
        if kind == "while":
            for block in body:
                self._visit(block, parent, context, function)
            return
        taken = self._add(body, parent, (*context, "then"), function)
        if tests and taken:
            self.branches.append(Branch(tests[0], tests, taken[:1]))
        for clause in node.named_children:
            if clause.type in ("elif_clause", "else_clause"):
                self._visit(clause, parent, context, function)

    def _visit_case(
        self, node: Node, parent: Command, context: tuple[str, ...], function: Node | None
    ) -> None:
        items = []
        has_default = False
        for child in node.named_children:
            if child.type != "case_item":
                self._visit(child, parent, context, function)
                continue
            end = next(each.end_byte for each in child.children if each.type == ")")
            items.append(Command(child, child.start_byte, end, syntax.line(child), "", context, function))
            self.commands.append(items[-1])
            parent.inner.append(items[-1])
            has_default |= any(self.text(each) == b"*" for each in child.children_by_field_name("value"))
            body = [each for each in child.children if each.start_byte >= end and each.type in _STATEMENTS]
            self._add(body, parent, (*context, "case"), function)
        self.branches.append(Branch(parent, [parent, *items], items, can_skip=not has_default))

    def _add(
        self,
        statements: Sequence[Node],
        parent: Command | None,
        context: tuple[str, ...],
        function: Node | None,
    ) -> list[Command]:
        added: list[Command] = []
        for statement in statements:
            first = len(added)
            for after, node, start in _operands(statement):
                line = self.source.count(b"\n", 0, start) + 1
                command = Command(node, start, node.end_byte, line, after, context, function)
                if after:
                    added[-1].is_condition = True
                    self.branches.append(Branch(added[first], [*added[first:], command], [command]))
                added.append(command)
                self._visit(node, command, context + ((after,) if after else ()), function)
        self.commands += added
        if parent:
            parent.inner += added
        return added

    def _share_out_tokens(self) -> None:
        tokens = sorted((token for token in self.tokens if not token.is_mark), key=lambda token: token.start)
        starts = [token.start for token in tokens]
        taken: set[int] = set()
        for command in sorted(self.commands, key=lambda command: command.end - command.start):
            first, last = bisect_left(starts, command.start), bisect_left(starts, command.end)
            if last < len(tokens) and tokens[last].text == b"&":
                last += 1
            own = [at for at in range(first, last) if at not in taken]
            taken.update(own)
            command.tokens = tuple(tokens[at].text for at in own)


def _is_block(node: Node) -> bool:
    return node.type in ("if_statement", "for_statement", "while_statement", "case_statement")


def _operands(node: Node) -> list[tuple[str, Node, int]]:
    """The pipelines of `a && b || c`, each with the operator before it and with its start."""
    parts = syntax.parts(node)
    if node.type == "list":
        operator = next(child.type for child in node.children if child.type in ("&&", "||"))
        (_, first, start), *rest = _operands(parts[-1])
        return [*_operands(parts[0]), (operator, first, start), *rest]
    if node.type in ("redirected_statement", "pipeline") and parts and len(inner := _operands(parts[0])) > 1:
        after, _, start = inner[-1]
        return [*inner[:-1], (after, node, start)]
    return [("", node, node.start_byte)]
