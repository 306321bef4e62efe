"""What a probe logs before its command runs: operands, paths and values, as far as expanding them is harmless."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from gatekeeper.languages.shell import syntax
from gatekeeper.languages.shell.literals import variables_in
from gatekeeper.languages.shell.script import Command

_PLAIN = re.compile(r"[\w./:=,@%+*#? -]*")
_VARIABLE = re.compile(r"\w+|[@*#]")
_READERS = frozenset("awk cat cmp comm cp cut diff grep head join mv paste rm sed sort tail uniq wc".split())
_LISTERS = ("cd", "find", "ls")
_FILE_TESTS = ("-d", "-e", "-f", "-h", "-L", "-r", "-s", "-w", "-x")
_COMPARISONS = ("=", "==", "!=", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "<", "<=", ">", ">=")
_MOST_NOTES = 8


class Note(NamedTuple):
    """`kind` is that of an entry in fuzzing/observations.py, or "operand" for a word that may be a path."""

    kind: str
    words: tuple[str, ...]  # shell text, to stand within double quotes


def notes_for(command: Command, is_changed: bool) -> list[Note]:
    notes = [Note("value", (word,)) for word in map(_variable, variables_in(command)) if word and is_changed]
    for kind, nodes in _operands(command):
        words = [_expanded(node) for node in nodes]
        if (
            words
            and words[0] is not None
            and (kind != "compared" or any("$" in (word or "") for word in words))
        ):
            notes.append(Note(kind, tuple(word for word in words if word is not None)))
    return list(dict.fromkeys(notes))[:_MOST_NOTES]


def _operands(command: Command) -> Iterator[tuple[str, list[Node]]]:
    for node in command.own_nodes():
        parts = syntax.parts(node)
        if node.type == "binary_expression":
            for left, operator, right in syntax.comparisons(node):
                if operator in _COMPARISONS:
                    yield "compared", [left, *right[:1]]
        elif node.type == "unary_expression" and len(parts) == 2 and syntax.text(parts[0]) in _FILE_TESTS:
            yield "listed" if syntax.text(parts[0]) == "-d" else "read", parts[1:]
        elif node.type == "file_redirect":
            is_input = any(child.type == "<" for child in node.children)
            yield "read" if is_input else "wrote", node.children_by_field_name("destination")[:1]
        elif node.type == "case_statement":
            patterns = [each for item in parts[1:] for each in item.children_by_field_name("value")]
            yield "compared", [parts[0], *patterns[:40]]
        elif node.type == "for_statement":
            yield from (("operand", [each]) for each in node.children_by_field_name("value"))
        elif node.type == "command" and syntax.name_of(node) in _READERS:
            yield from (("operand", [each]) for each in syntax.arguments(node))
        elif node.type == "command" and syntax.name_of(node) in _LISTERS:
            yield (
                "listed",
                [each for each in syntax.arguments(node) if not syntax.text(each).startswith("-")][:1],
            )


def _variable(name: str) -> str | None:
    """Spelt so that `set -u` has nothing against it."""
    if not _VARIABLE.fullmatch(name) or name in ("_", "RANDOM"):
        return None
    return {"#": "$#", "@": "${*-}"}.get(name, f"${{{name}-}}")


def _expanded(node: Node) -> str | None:
    """None if expanding it could run a command, set a variable or fail."""
    text = syntax.text(node)
    if node.type in ("string", "concatenation"):
        pieces = [_expanded(child) for child in node.named_children]
        return None if None in pieces else "".join(filter(None, pieces))
    if node.type in ("simple_expansion", "expansion", "variable_name"):
        return _variable(text.strip().removeprefix("$").removeprefix("{").removesuffix("}"))
    if node.type == "word" and text.startswith("~/") and _PLAIN.fullmatch(text[1:]):
        return "${HOME-}" + text[1:]
    text = text.strip("'") if node.type == "raw_string" else text
    return text if not node.children and _PLAIN.fullmatch(text) else None
