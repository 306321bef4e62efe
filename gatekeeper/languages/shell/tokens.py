"""A script as tokens, without its comments and without the white space that means nothing.

Two scripts with the same tokens do the same. In doubt, white space is kept as a token: the grammar is not the
shell's own, and a mistake of its must not make two scripts look alike.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

# Within these, every byte counts.
_WORDS = frozenset(
    "string concatenation expansion simple_expansion translated_string subscript variable_assignment "
    "heredoc_body brace_expression number arithmetic_expansion".split()
)
# Within these, a line may end anywhere, and an operator needs no space beside it.
_BLOCKS = frozenset(
    "program list pipeline function_definition if_statement elif_clause else_clause for_statement while_statement "
    "do_group case_statement case_item compound_statement subshell command_substitution process_substitution "
    "array".split()
)
_REDIRECTS = ("redirected_statement", "file_redirect", "herestring_redirect")
_BLANK = re.compile(rb"[ \t]*")
_BLANK_LINES = re.compile(rb"[ \t\n]*")


class Token(NamedTuple):
    start: int
    text: bytes
    is_mark: bool = False  # it stands for the tree's shape, or for two tokens that touch


def tokens_of(root: Node, source: bytes) -> list[Token]:
    found = []
    waiting: list[Node | Token] = [root]
    while waiting:
        item = waiting.pop()
        if isinstance(item, Token):
            found.append(item)
        elif item.children or item is root:
            waiting += reversed(list(_parts(item, source, is_root=item is root)))
        else:
            found.append(Token(item.start_byte, source[item.start_byte : item.end_byte]))
    return found


def _parts(node: Node, source: bytes, is_root: bool) -> Iterator[Node | Token]:
    start, end = (0, len(source)) if is_root else (node.start_byte, node.end_byte)
    yield Token(start, f"({node.type}".encode(), is_mark=True)
    before: Node | None = None
    gap = b""
    for child in node.children:
        gap += source[start : child.start_byte]
        start = child.end_byte
        if _is_layout(child, node, source):
            gap += b" "
            continue
        yield from _between(node, before, child, gap)
        yield child
        before, gap = child, b""
    yield from _between(node, before, None, gap + source[start:end])
    yield Token(end - 1, b")", is_mark=True)


def _is_layout(child: Node, parent: Node, source: bytes) -> bool:
    if parent.type in _WORDS:
        return False
    if child.type == "comment":
        text = source[child.start_byte : child.end_byte]
        starts_a_word = source[child.start_byte - 1 : child.start_byte] in (b"", b" ", b"\t", b"\n", b";")
        is_shebang = not child.start_byte and text.startswith(b"#!")
        # Within backticks, the closing one ends a comment.
        return starts_a_word and not is_shebang and b"\n" not in text and not _is_in_backticks(child)
    return child.type in (";", "\n") and parent.type in _BLOCKS


def _is_in_backticks(node: Node) -> bool:
    while node.parent:
        node = node.parent
        if node.children[0].type == "`":
            return True
    return False


def _between(node: Node, before: Node | None, after: Node | None, gap: bytes) -> Iterator[Token]:
    at = before.end_byte - 1 if before else node.start_byte
    joined = gap.replace(b"\\\n", b"")
    blank = _BLANK_LINES if node.type in _BLOCKS else _BLANK
    if gap and (node.type in _WORDS or not blank.fullmatch(joined)):
        yield Token(at, gap)
    elif before and after:
        are_words = before.is_named and after.is_named and not after.type.endswith("_redirect")
        if not joined and (are_words or not (node.type in _BLOCKS or node.type in _REDIRECTS)):
            yield Token(at, b"touch", is_mark=True)
        # Outside any block, an error in an expansion skips the rest of its line.
        if node.type == "program" and b"\n" not in joined:
            yield Token(at, b"same line", is_mark=True)
