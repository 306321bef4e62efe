"""A shell script's syntax tree."""

import codecs
from collections.abc import Iterator
from functools import cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from gatekeeper.core.encoding import for_display
from gatekeeper.languages.shell.grammar_workarounds import respellings


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


def parse(source: bytes) -> Node:
    """A BOM and carriage returns become spaces, so that every byte keeps its place."""
    if source.startswith(codecs.BOM_UTF8):
        source = b"   " + source[3:]
    source = source.replace(b"\\\r\n", b" \\\n").replace(b"\r\n", b" \n") + b"\n"
    root = _parser().parse(source).root_node
    for respelt in respellings(source) if root.has_error else ():
        if not (root := _parser().parse(respelt).root_node).has_error:
            break
    return root


def text(node: Node | None) -> str:
    return for_display(node.text or b"") if node else ""


def line(node: Node) -> int:
    return node.start_point[0] + 1


def below(node: Node, *types: str) -> Iterator[Node]:
    """The node and all within it, in the order of the source."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if not types or node.type in types:
            yield node
        waiting += reversed(node.named_children)


def above(node: Node, *types: str) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        if not types or node.type in types:
            yield node


def holds(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def name_of(node: Node) -> str:
    return text(node.child_by_field_name("name"))


def arguments(command: Node) -> list[Node]:
    return command.children_by_field_name("argument")


def variable(node: Node) -> str:
    """The name that `$name`, `"${name}"` or `${name:-x}` reads; empty for anything else."""
    if node.type == "string" and len(node.named_children) == 1:
        node = node.named_children[0]
    if node.type in ("simple_expansion", "expansion") and node.named_children:
        first = node.named_children[0]
        return name_of(first) if first.type == "subscript" else text(first)
    return ""


def branches(node: Node) -> tuple[list[Node], list[Node]]:
    """The condition and the body of an `if`, `elif` or `while`."""
    turn = next((child.start_byte for child in node.children if child.type in ("then", "do_group")), 0)
    own = [child for child in parts(node) if child.type not in ("elif_clause", "else_clause")]
    return [c for c in own if c.start_byte < turn], [c for c in own if c.start_byte >= turn]


def case_patterns(item: Node) -> list[list[Node]]:
    """The patterns of one item of a `case`. Each comes in several nodes if part of it is quoted."""
    patterns: list[list[Node]] = []
    for node in item.children_by_field_name("value"):
        if patterns and patterns[-1][-1].end_byte == node.start_byte:
            patterns[-1].append(node)
        else:
            patterns.append([node])
    return patterns


def redirects(node: Node) -> Iterator[Node]:
    """The redirections of a command. The grammar hangs those of a list's last command on the whole list."""
    yield from (child for child in node.named_children if child.type.endswith("_redirect"))
    for outer in above(node):
        if outer.type == "redirected_statement":
            yield from (child for child in outer.named_children if child.type.endswith("_redirect"))
        elif outer.type not in ("list", "pipeline", "negated_command") or outer.end_byte != node.end_byte:
            return


def comparisons(test: Node) -> Iterator[tuple[Node, str, list[Node]]]:
    """Each `left operator right` in `[ ]`, `[[ ]]` or a `test` command. A pattern comes in several nodes."""
    if test.type == "command":
        words = arguments(test)
        yield from ((a, text(b), [c]) for a, b, c in zip(words, words[1:], words[2:], strict=False))
    elif test.type == "binary_expression" and len(test.children) >= 3:
        left, operator, *right = test.children
        yield left, text(operator), right
