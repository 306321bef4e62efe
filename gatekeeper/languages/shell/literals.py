"""The words and variables of a script, for making inputs."""

import re
from collections.abc import Iterable, Iterator

from gatekeeper.languages.shell import syntax
from gatekeeper.languages.shell.script import Command, Script
from gatekeeper.languages.words import boundaries

_SET_BY_THE_SHELL = re.compile(
    r"BASH\w*|IFS|OPT(ARG|IND|ERR)|REPLY|FUNCNAME|LINENO|PIPESTATUS|RANDOM|SECONDS|OLDPWD|E?UID|PPID|PS\d|SHELLOPTS"
)


def literals(commands: Iterable[Command]) -> Iterator[str]:
    for command in commands:
        for node in command.own_nodes(
            "word", "number", "raw_string", "string_content", "extglob_pattern", "regex"
        ):
            word = syntax.text(node).strip("'")
            if re.fullmatch(r"[0-9]{1,18}", word):
                yield from boundaries(int(word))
            elif node.parent and node.parent.type == "command_name":
                continue
            elif word.startswith("-") and command.node.type != "case_item" and not command.is_condition:
                continue  # another program's flag
            elif word.strip("*"):
                yield from dict.fromkeys((word.replace("*", "x"), word.replace("*", "")))


def families(script: Script) -> Iterator[tuple[str, ...]]:
    """The plain patterns of each `case`."""
    for case in syntax.below(script.root, "case_statement"):
        items = [item for item in case.named_children if item.type == "case_item"]
        words = [
            syntax.text(node).strip("\"'") for item in items for node in item.children_by_field_name("value")
        ]
        yield tuple(word for word in words if re.fullmatch(r"[\w.-]+", word))


def getopts_flags(script: Script) -> Iterator[str]:
    for letters in re.findall(rb"\bgetopts +[\"']?([\w:+@]+)", script.source):
        yield from (f"-{letter}" for letter in letters.decode() if letter.isalnum())


def variables_in(command: Command) -> list[str]:
    """Those that it reads, `$1` and `$@` among them."""
    assigned = {node.start_byte for node in command.own_nodes("variable_assignment")}
    nodes = command.own_nodes("variable_name", "special_variable_name")
    return list(dict.fromkeys(syntax.text(node) for node in nodes if node.start_byte not in assigned))


def assigned_in(command: Command) -> Iterator[str]:
    yield from (syntax.name_of(node) for node in command.own_nodes("variable_assignment"))


def from_the_environment(script: Script, commands: Iterable[Command]) -> list[str]:
    """The variables that these commands read, and that the script gives no value or only a default."""
    fixed = set()
    for command in script.commands:
        if not command.context and not command.function and not command.after:
            fixed |= set(assigned_in(command)) - set(variables_in(command))
    names = dict.fromkeys(name for command in commands for name in variables_in(command))
    return [
        name
        for name in names
        if name.isupper() and name not in fixed and not _SET_BY_THE_SHELL.fullmatch(name)
    ]
