"""What each function of a shell script does with the words that it is given."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from gatekeeper.languages.shell import syntax
from gatekeeper.languages.shell.syntax import above, arguments, name_of, text
from gatekeeper.toolchain.callgraph.facts import PARAMETER, REST, Command
from gatekeeper.toolchain.callgraph.resolve import SYSTEM, Resolver
from gatekeeper.toolchain.callgraph.shell.values import Values


def relays(root: Node, path: str, names: Resolver) -> dict[str, tuple[Command, ...]]:
    """For each function, the commands that hold one of its parameters and may start something."""
    found: dict[str, list[Command]] = defaultdict(list)
    values = _Unbound(root, path, names)
    for command in values.commands:
        function = next(above(command, "function_definition"), None)
        if function and name_of(command) not in SYSTEM - {"eval"}:
            words = tuple(values.words(command))
            if any(PARAMETER in each or REST in each for word in words for each in word):
                found[name_of(function)].append(words)
    return {name: tuple(dict.fromkeys(commands)) for name, commands in found.items()}


class _Unbound(Values):
    """Reads a function's parameters as placeholders, for a caller in any file to fill in."""

    def _texts(self, node: Node, depth: int) -> Iterator[str]:
        name = syntax.variable(node) if node.type != "string" else ""
        function = next(above(node, "function_definition"), None) if re.fullmatch(r"[1-9@*]", name) else None
        if not function or text(node.child_by_field_name("operator")) not in ("", ":-", "-", ":?", "?"):
            yield from super()._texts(node, depth)
            return
        shifts = (
            "".join(map(text, arguments(command))) or "1"
            for command in self.commands
            if function.start_byte < command.start_byte < node.start_byte and name_of(command) == "shift"
            if command.parent and command.parent.parent == function  # one in a loop takes options off
        )
        at = sum(int(each) for each in shifts if each.isdecimal()) + (int(name) if name.isdigit() else 1)
        yield f"{PARAMETER if name.isdigit() else REST}{min(at, 9)}"
