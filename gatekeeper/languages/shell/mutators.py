"""The small faults to plant in a command."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from gatekeeper.core.change import Side
from gatekeeper.languages.shell import syntax
from gatekeeper.languages.shell.script import Command, Script

Edit = tuple[int, int, bytes]  # the bytes from a start to an end, and what takes their place

# Dropping these changes nothing, or they only fill a place.
_IDLE = re.compile(rb"(:|true|return|return 0|return \$\?|exit 0|local [\w ]+(=(0|\"\"|''|\(\))?)?)")
_BOUNDS = {"-lt": "-le", "-gt": "-ge", "<": "<=", ">": ">="}
_BOUNDS |= {other: one for one, other in _BOUNDS.items()}
_SAME_BOUND = {"<": "-lt", "<=": "-le", ">": "-gt", ">=": "-ge"}
_EXTENTS = {"#": "##", "%": "%%", ":-": "-", ":=": "=", ":+": "+", "/": "//"}
_EXTENTS |= {other: one for one, other in _EXTENTS.items()}


@dataclass(frozen=True)
class Mutation:
    edits: tuple[Edit, ...]
    message: str  # what it means if no input notices
    # What it changes, such as a flag, spelt so that it can be looked for in the other version. Those with none
    # all ask whether the command matters at all.
    detail: tuple[str, ...] = ()

    @property
    def telling(self) -> str:
        """The characters that make it differ from the original."""
        match self.detail:
            case ("extent", _, pattern):
                return re.sub(r"[*}]", "", pattern)
            case ("flag", "read", "r") | ("flag", "echo", "e"):
                return "\\"
            case ("flag", "grep", "F"):
                return ".*["
        return ""


def mutations_of(command: Command, script: Script, side: Side = Side.NEW) -> Iterator[Mutation]:
    where = script.locate(command, side)
    yield from _of_whole(command, script, where)
    for node in command.own_nodes():
        for start, end, new, detail in _details(node, command):
            old = script.source[start:end].decode(errors="replace")
            what = f"`{new}` for `{old}`" if new else f"the loss of `{old}`"
            yield Mutation(((start, end, new.encode()),), f"no input noticed {what} in {where}", detail)


def _of_whole(command: Command, script: Script, where: str) -> Iterator[Mutation]:
    start, end = command.start, command.end
    if command.is_compound or _IDLE.fullmatch(script.source[start:end].strip()):
        return
    if command.is_condition and not any(command.own_nodes("heredoc_redirect")):
        message = f"no output depends on whether {where} succeeds"
        yield Mutation(((start, start, b"{ "), (end, end, b" && false; }")), message)
        if "while" not in command.context[-1:]:
            yield Mutation(((start, start, b"{ "), (end, end, b" || :; }")), message)
        return
    message = f"no output depends on {where}"
    values = [node.child_by_field_name("value") for node in command.own_nodes("variable_assignment")]
    for value in filter(None, values):
        other = b"(1)" if value.type == "array" else script.text(value) + b"1"
        yield Mutation(((value.start_byte, value.end_byte, other),), message)
    yield Mutation(((start, end, b":"),), message)


def _details(node: Node, command: Command) -> Iterator[tuple[int, int, str, tuple[str, ...]]]:
    start, end, text = node.start_byte, node.end_byte, syntax.text(node)
    parent = node.parent.type if node.parent else ""
    if node.type == "command":
        yield from _flags(node)
        is_later_stage = parent == "pipeline" and node.prev_named_sibling
        if is_later_stage and syntax.name_of(node) not in ("cat", "read"):
            yield start, end, "cat", ("program", syntax.name_of(node))
    elif parent == "binary_expression" and text in _BOUNDS:
        yield start, end, _BOUNDS[text], ("bound", _SAME_BOUND.get(text, text))
    elif node.type == "number" and parent == "binary_expression" and re.fullmatch(r"[1-9][0-9]{0,8}", text):
        yield start, end, str(int(text) + 1), ("word", text)
    elif parent == "expansion" and text in _EXTENTS and node.prev_named_sibling and node.parent:
        rest = syntax.text(node.parent)[end - node.parent.start_byte :]
        # With a fixed pattern, the longest match is the shortest. With no default, unset is as good as empty.
        if "*" in rest if text[0] in "#%" else rest != "}":
            yield start, end, _EXTENTS[text], ("extent", text, rest)
    elif parent == "case_item" and node.is_named and end < command.end and re.fullmatch(r"[\w.-]+", text):
        yield start, end, "no-such-word", ("word", text)


def _flags(command: Node) -> Iterator[tuple[int, int, str, tuple[str, ...]]]:
    name = syntax.name_of(command)
    for word in syntax.arguments(command):
        text = syntax.text(word)
        if re.fullmatch(r"-[A-Za-z]{1,4}", text):
            for letter in text[1:]:
                rest = text.replace(letter, "", 1)
                yield word.start_byte, word.end_byte, "" if rest == "-" else rest, ("flag", name, letter)
